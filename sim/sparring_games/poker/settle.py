"""Settling one hand at a table, from what each player put in and whose hand is best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sparring_games.poker.amounts import smallest_chip
from sparring_games.poker.typed_amounts import AmountReader, lost_dollar
from sparring_games.poker.typed_hand import (
    TypedPlayer,
    amount_of,
    one_text_each,
    read_cards,
    read_order,
    read_players,
)
from sparring_golden.poker import (
    Award,
    Category,
    Chips,
    HandRank,
    PotRule,
    award_pot,
    build_pots,
    rank_hand,
    uncalled,
)
from sparring_golden.poker.chips import format_chips, is_whole_chips
from sparring_golden.poker.dealt import BOARD_CARDS
from sparring_sim.support.errors import InputError, located


@dataclass(frozen=True)
class Settlement:
    """Amounts are one for each player, from left of the button."""

    players: Sequence[TypedPlayer]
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
    winner: str | None,
    dead: str,
    chip: str | None,
    rule: PotRule,
) -> Settlement:
    """All but `rule` are as typed on the command line."""
    texts = one_text_each(spelled)
    amounts = AmountReader([*map(amount_of, texts), dead, chip or ""])
    players = read_players(texts, amounts)
    with located("--dead"):
        antes = amounts.read(dead)
    for player in players:
        if not (player.put_in or player.folded or antes):
            raise lost_dollar(f"{player.name}=0")
    bets = [player.put_in for player in players]
    with located("--chip"):
        smallest = smallest_chip([*bets, antes]) if chip is None else amounts.read(chip)
    _check_chip(smallest, [*bets, antes])
    by_cards = order is None and winner is None
    if by_cards:
        ranks = _ranks_by_cards(players, board)
    elif board is not None or any(player.cards for player in players):
        raise InputError("give the cards, or else --order or --winner, not both")
    else:
        ranks = _ranks_by_order(players, order, winner)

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
            awards.append(award if by_cards else replace(award, rank=None))
    return Settlement(players, awards, returned)


def _check_chip(chip: Chips, amounts: Sequence[Chips]) -> None:
    if not chip:
        raise InputError("--chip: the smallest chip must be more than 0, as in --chip 25")
    for amount in amounts:
        if not is_whole_chips(amount, chip):
            raise InputError(
                f"{format_chips(amount)} is not a whole number of chips of {format_chips(chip)}, "
                "below 10^24; give the smallest chip in play with --chip"
            )


def _ranks_by_cards(players: Sequence[TypedPlayer], spelled: str | None) -> dict[int, HandRank]:
    if spelled is None:
        if any(player.cards for player in players):
            raise InputError(
                "hands are ranked with the five cards on the table; add --board 7s 2h Jd 3c 9h"
            )
        return {}
    with located("--board"):
        board = read_cards(spelled, BOARD_CARDS)
    dealt = [*board, *(card for player in players for card in player.cards)]
    if len(set(dealt)) < len(dealt):
        raise InputError(f"{max(dealt, key=dealt.count)} is given twice; a deck has one of each")
    contenders = [player for player in players if not player.folded and not player.mucked]
    for player in contenders:
        if not player.cards and len(contenders) > 1:
            raise InputError(f"{player.name} has no cards; add them (:AhKd), :fold or :muck")
    return {seat: rank_hand(it.cards + board) for seat, it in enumerate(players) if it.cards}


def _ranks_by_order(
    players: Sequence[TypedPlayer], order: str | None, winner: str | None
) -> dict[int, HandRank]:
    """Stand-ins that compare as the hands do. Whoever is left out loses to all who are named."""
    if order is not None and winner is not None:
        raise InputError("give --winner or --order, not both; --order starts with the winner")
    with located("--order" if winner is None else "--winner"):
        places = read_order(order or winner or "", players)
        if winner is not None and len(places) > 1:
            seats = [seat for place in places for seat in place]
            if len({players[seat].put_in for seat in seats}) > 1:
                names = [players[seat].name for seat in seats]
                raise InputError(
                    f"write --winner {'='.join(names)} for a tie, "
                    f"or --order {','.join(names)} if they won different pots"
                )
            places = [seats]
    return {
        seat: HandRank(Category.HIGH_CARD, (-place,))
        for place, seats in enumerate(places)
        for seat in seats
    }
