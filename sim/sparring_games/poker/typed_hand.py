"""The players, cards and order of a hand, as they are typed for `poker settle`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sparring_games.poker.typed_amounts import CURRENCY, AmountReader
from sparring_golden.poker import Chips, parse_cards
from sparring_golden.poker.cards import UNKNOWN_CARD, Card
from sparring_golden.poker.dealt import HOLE_CARDS
from sparring_golden.poker.stakes import FEWEST_PLAYERS, MOST_PLAYERS
from sparring_sim.scenarios.fields import words
from sparring_sim.support.errors import InputError, located, quoted, unknown

LONGEST_NAME = 40

_SUIT_SIGNS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", ",-/\N{VARIATION SELECTOR-16}")
_FRENCH_RANKS = {"r": "K", "d": "Q", "v": "J"}
_STATES = {
    "folded": r"f|fold(s|ed)?|(se )?couch[eé]e?|passe",
    "mucked": r"muck(s|ed)?|jette|jet[eé]e?",
    "in": r"all[- _]?in|([aà] )?tapis|call(s|ed)?|check(s|ed)?|suit|suivi|paye|pay[eé]|parole",
}
_AMOUNT = re.compile(rf"(?:(?:{CURRENCY}) ?)?[.,]?\d[\d.,' ]*(?:k|€\d\d| ?(?:{CURRENCY}))?,?")
_CARDS = re.compile(r"(?:(?:10|[2-9tjqkardv])[cdhs♣♦♥♠♧♢♡♤]\ufe0f?,?)+")


@dataclass(frozen=True)
class TypedPlayer:
    name: str
    put_in: Chips
    folded: bool = False
    mucked: bool = False
    cards: tuple[Card, ...] = ()


def is_player(argument: str) -> bool:
    """Tells Ann=200 from the tie Ann=Cy."""
    return bool(re.match(rf" ?(?:{CURRENCY})? ?[-+.,]?\d", amount_of(words(argument))))


def one_text_each(arguments: Sequence[str]) -> list[str]:
    """Joins what spaces took apart, so that `Ann 50 fold` becomes `Ann=50:fold`."""
    texts: list[str] = []
    for at, argument in enumerate(arguments):
        word, last = words(argument), texts[-1] if texts else ""
        following = words(arguments[at + 1]) if at + 1 < len(arguments) else ""
        has_amount = bool(re.search("[=:].", last))
        if last and (argument == "=" or (last.endswith("=") and _AMOUNT.fullmatch(word))):
            texts[-1] += argument
        elif last and not has_amount and _AMOUNT.fullmatch(word):
            texts[-1] += f"={argument}"
        elif has_amount and re.fullmatch(rf"\d{{3}}([.,]\d+)?[$€£]?|{CURRENCY}|in", word):
            texts[-1] += f" {argument}"
        elif has_amount and following != "=" and not _AMOUNT.fullmatch(following):
            is_detail = _state(word) or _CARDS.fullmatch(word) or word == "all"
            texts[-1:] = [f"{last}:{argument}"] if is_detail else [last, argument]
        else:
            texts.append(argument)
    return [text.removesuffix(",") for text in texts]


def amount_of(text: str) -> str:
    """The amount in a player's text, as typed."""
    return [*re.split("[=:]", text), ""][1]


def read_players(texts: Sequence[str], amounts: AmountReader) -> list[TypedPlayer]:
    players: dict[str, TypedPlayer] = {}
    for text in texts:
        with located(quoted(text)):
            player = _read_player(text, amounts)
            if players.setdefault(words(player.name), player) is not player:
                raise InputError("two players have this name; give each once, with their total")
    if not FEWEST_PLAYERS <= len(players) <= MOST_PLAYERS:
        limits = f"{FEWEST_PLAYERS} to {MOST_PLAYERS}"
        raise InputError(f"a hand needs {limits} players, not {len(players)}, as in Ann=20 Bob=20")
    if all(player.folded for player in players.values()):
        raise InputError("everyone has folded; leave :fold off the last player in the hand")
    return list(players.values())


def read_cards(text: str, count: int) -> tuple[Card, ...]:
    # French ranks need a suit sign, because the c of "Rc" could be coeur or carreau.
    text = re.sub("(?i)[rdv](?=[♣♦♥♠♧♢♡♤])", lambda rank: _FRENCH_RANKS[rank[0].lower()], text)
    example = "AhKd" if count == HOLE_CARDS else "7s 2h Jd 3c 9h"
    try:
        cards = parse_cards(text.translate(_SUIT_SIGNS).replace("10", "T"))
    except ValueError as error:
        cause = str(error).removesuffix(f", or {UNKNOWN_CARD}")
        raise InputError(f"{cause}, as in {example}") from None
    if UNKNOWN_CARD in cards:
        raise InputError("an unknown card cannot be ranked; use --order or --winner instead")
    if len(cards) != count:
        raise InputError(f"{count} cards are needed, not {len(cards)}, as in {example}")
    return cards


def read_order(text: str, players: Sequence[TypedPlayer]) -> list[list[int]]:
    """The seats in each place, best hand first. A name may hold spaces."""
    seats = {words(player.name): seat for seat, player in enumerate(players)}
    names = "|".join(map(re.escape, sorted(seats, key=len, reverse=True)))
    places: list[list[int]] = []
    is_tied = False
    for word in re.findall(rf"(?:{names})(?![^\s,>=])|=|[^\s,>=]+", words(text)):
        if (seat := seats.get(word)) is not None:
            name = players[seat].name
            if any(seat in place for place in places):
                raise InputError(f"{name} is named twice; give each player one place")
            if players[seat].folded or players[seat].mucked:
                raise InputError(f"{name} has folded or mucked, and so has no hand to name")
            places.append([*places.pop(), seat] if is_tied else [seat])
            is_tied = False
        elif word == "=" and places:
            is_tied = True
        elif word not in ("then", "puis", "beats", "bat"):
            typed = next((it for it in re.split(r"[\s,>=]+", text) if words(it) == word), word)
            error = unknown("player", typed, (player.name for player in players))
            raise InputError(f"{error} (a tie is written {players[0].name}={players[1].name})")
    if is_tied or not places:
        raise InputError(f"a name is missing; write {players[0].name}={players[1].name} for a tie")
    return places


def _read_player(text: str, amounts: AmountReader) -> TypedPlayer:
    name, *rest = (part.strip() for part in re.split("[=:]", text))
    if not name or not rest:
        raise InputError("write a player as Ann=200, Ann=200:AhKd, Ann=200:fold or Ann=200:muck")
    if len(name) > LONGEST_NAME or not name.isprintable() or re.search("[,>]", name):
        raise InputError(f"a name is up to {LONGEST_NAME} printable characters, without , or >")
    player = TypedPlayer(name, amounts.read(rest[0]))
    states = {_state(detail) for detail in rest[1:]}
    if cards := " ".join(detail for detail in rest[1:] if not _state(detail)):
        with located("after the amount come two cards, fold or muck, or allin"):
            player = replace(player, cards=read_cards(cards, HOLE_CARDS))
    if ("folded" in states and len(states) > 1) or ("mucked" in states and cards):
        raise InputError(f"these cannot all be true; write {name}={rest[0]}:fold, or leave it out")
    return replace(player, folded="folded" in states, mucked="mucked" in states)


def _state(word: str) -> str | None:
    return next((it for it, form in _STATES.items() if re.fullmatch(form, words(word))), None)
