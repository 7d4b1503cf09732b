"""Settling one hand at a table, from what each player put in and whose hand is best."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sparring_golden.poker import (
    Award,
    Category,
    Chips,
    HandRank,
    PotRule,
    award_pot,
    build_pots,
    parse_cards,
    rank_hand,
    uncalled,
)
from sparring_golden.poker.cards import UNKNOWN_CARD, Card
from sparring_golden.poker.chips import format_chips, is_whole_chips
from sparring_golden.poker.dealt import BOARD_CARDS, HOLE_CARDS
from sparring_golden.poker.stakes import FEWEST_PLAYERS, MOST_PLAYERS
from sparring_sim.games.poker.amounts import read_amount, smallest_chip
from sparring_sim.scenarios.fields import words
from sparring_sim.support.errors import InputError, located, quoted, unknown

LONGEST_NAME = 40

_SUIT_SIGNS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", ",\N{VARIATION SELECTOR-16}")


@dataclass(frozen=True)
class Player:
    name: str
    put_in: Chips
    folded: bool = False
    mucked: bool = False
    cards: tuple[Card, ...] = ()


@dataclass(frozen=True)
class Settlement:
    """Amounts are one for each player, from left of the button."""

    players: Sequence[Player]
    awards: Sequence[Award]
    returned: Sequence[Chips]

    @property
    def names(self) -> list[str]:
        return [player.name for player in self.players]

    @property
    def won(self) -> list[Chips]:
        won: list[Chips] = [0] * len(self.players)
        for award in self.awards:
            for winner, share in zip(award.winners, award.shares, strict=True):
                won[winner] += share
        return won

    @property
    def takes(self) -> list[Chips]:
        return [won + back for won, back in zip(self.won, self.returned, strict=True)]

    @property
    def gains(self) -> list[Chips] | None:
        """None until every pot has a winner."""
        if not all(award.winners for award in self.awards):
            return None
        return [takes - it.put_in for takes, it in zip(self.takes, self.players, strict=True)]


def settle(
    spelled: Sequence[str],
    *,
    board: str | None,
    order: str | None,
    dead: str,
    chip: str | None,
    rule: PotRule,
) -> Settlement:
    """All but `rule` are as typed on the command line."""
    players = _read_players(spelled)
    with located("--dead"):
        antes = read_amount(dead)
    bets = [player.put_in for player in players]
    smallest = _read_chip(chip, [*bets, antes])
    if order is None:
        ranks = _ranks_by_cards(players, board)
    elif board is not None or any(player.cards for player in players):
        raise InputError("give the cards or --order, not both")
    else:
        with located("--order"):
            ranks = _ranks_by_order(players, order)

    in_hand = [seat for seat, player in enumerate(players) if not player.folded]
    returned = uncalled(bets, in_hand)
    staked = [bet - back for bet, back in zip(bets, returned, strict=True)]
    awards = []
    for pot in build_pots(staked, in_hand, dead=antes, rule=rule):
        contenders = [seat for seat in pot.eligible if not players[seat].mucked] or pot.eligible
        if len(contenders) == 1:
            awards.append(Award(pot, tuple(contenders), (pot.amount,)))
        else:
            award = award_pot(pot, ranks, chip=smallest)
            awards.append(award if order is None else replace(award, rank=None))
    return Settlement(players, awards, returned)


def _read_players(spelled: Sequence[str]) -> list[Player]:
    players: dict[str, Player] = {}
    for text in spelled:
        with located(quoted(text)):
            player = _read_player(text)
            if players.setdefault(words(player.name), player) is not player:
                raise InputError("two players have this name; give each once, with their total")
    if not FEWEST_PLAYERS <= len(players) <= MOST_PLAYERS:
        limits = f"{FEWEST_PLAYERS} to {MOST_PLAYERS}"
        raise InputError(f"a hand needs {limits} players, not {len(players)}")
    if all(player.folded for player in players.values()):
        raise InputError("everyone has folded; the last player in the hand does not fold")
    return list(players.values())


def _read_player(text: str) -> Player:
    name, *rest = (part.strip() for part in re.split("[=:]", text))
    if not name or len(rest) not in (1, 2):
        raise InputError("write a player as Ann=200, Ann=200:AhKd, Ann=200:fold or Ann=200:muck")
    if len(name) > LONGEST_NAME or not name.isprintable() or re.search("[,>]", name):
        raise InputError(f"a name is up to {LONGEST_NAME} printable characters, without , or >")
    player = Player(name, read_amount(rest[0]))
    if len(rest) == 1:
        return player
    if words(rest[1]) in ("f", "fold", "folds", "folded"):
        return replace(player, folded=True)
    if words(rest[1]) in ("muck", "mucks", "mucked"):
        return replace(player, mucked=True)
    with located("after the amount come two cards, fold or muck"):
        return replace(player, cards=_read_cards(rest[1], HOLE_CARDS))


def _read_cards(text: str, count: int) -> tuple[Card, ...]:
    try:
        cards = parse_cards(text.translate(_SUIT_SIGNS).replace("10", "T"))
    except ValueError as error:
        raise InputError(str(error).removesuffix(f", or {UNKNOWN_CARD}")) from None
    if UNKNOWN_CARD in cards:
        raise InputError("an unknown card cannot be ranked; use --order")
    if len(cards) != count:
        raise InputError(f"{count} cards are needed, not {len(cards)}")
    return cards


def _read_chip(spelled: str | None, amounts: Sequence[Chips]) -> Chips:
    with located("--chip"):
        chip = smallest_chip(amounts) if spelled is None else read_amount(spelled)
        if not chip:
            raise InputError("the smallest chip must be more than 0")
    for amount in amounts:
        if not is_whole_chips(amount, chip):
            raise InputError(
                f"{format_chips(amount)} is not a whole number of chips of {format_chips(chip)}, "
                "below 10^24"
            )
    return chip


def _ranks_by_cards(players: Sequence[Player], spelled: str | None) -> dict[int, HandRank]:
    if spelled is None:
        if any(player.cards for player in players):
            raise InputError("hands are ranked with the five cards on the table; add --board")
        return {}
    with located("--board"):
        board = _read_cards(spelled, BOARD_CARDS)
    dealt = [*board, *(card for player in players for card in player.cards)]
    if len(set(dealt)) < len(dealt):
        raise InputError(f"{max(dealt, key=dealt.count)} is given twice")
    contenders = [player for player in players if not player.folded and not player.mucked]
    for player in contenders:
        if not player.cards and len(contenders) > 1:
            raise InputError(f"{player.name} has no cards; add them (:AhKd), :fold or :muck")
    return {seat: rank_hand(it.cards + board) for seat, it in enumerate(players) if it.cards}


def _ranks_by_order(players: Sequence[Player], order: str) -> dict[int, HandRank]:
    """Stand-ins that compare as the hands do. Whoever is left out loses to all who are named."""
    seats = {words(player.name): seat for seat, player in enumerate(players)}
    ranks = {}
    for place, tied in enumerate(re.split("[,>]", order)):
        for name in map(str.strip, tied.split("=")):
            if (seat := seats.get(words(name))) is None:
                error = unknown("player", name, (player.name for player in players))
                raise InputError(f"{error} (write , between places and = for a tie)")
            if seat in ranks:
                raise InputError(f"{name} is named twice")
            if players[seat].folded or players[seat].mucked:
                raise InputError(f"{name} has folded or mucked, and so has no hand")
            ranks[seat] = HandRank(Category.HIGH_CARD, (-place,))
    return ranks
