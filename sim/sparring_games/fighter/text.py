"""The text form of a cycle of `game_top`."""

from collections.abc import Iterator, Sequence

from sparring_games.fighter.model import PLAYERS
from sparring_games.fighter.ports import GAME_TOP, STROBES
from sparring_games.shop.ports import PRICES
from sparring_games.shop.text import MOVES, PricedVocabulary, read_code, write_code
from sparring_sim.scenarios.vocabulary import Cycle, Term
from sparring_sim.support.errors import InputError, unknown

_VERBS = ("buy", "move", *MOVES)


def buying(who: int, code: int) -> Cycle:
    return {f"buy_valid_{PLAYERS[who]}": 1, f"buy_code_{PLAYERS[who]}": code}


def moving(who: int, code: int) -> Cycle:
    return {"play_valid": 1, "turn": who, "play_action": code}


class FighterVocabulary(PricedVocabulary):
    first_words = (*PLAYERS, "start", *PricedVocabulary.first_words)

    def __init__(self) -> None:
        super().__init__(GAME_TOP, [port.name for port in PRICES], STROBES)

    def read_term(self, term: Sequence[str]) -> Cycle:
        if term[0] in PLAYERS:
            return _read_deed(PLAYERS.index(term[0]), term[1:])
        if term[0] in _VERBS:
            raise InputError(f"say who does it, as in 'p1 {' '.join(term[:2])[:20]}'")
        if term[0] != "start":
            return super().read_term(term)
        if len(term) > 1:
            raise InputError("write 'start' alone; join actions with '+'")
        return {"start_round": 1}

    def terms(self, cycle: Cycle) -> Iterator[Term]:
        yield from super().terms(cycle)
        for player in PLAYERS:
            strobe, selector = f"buy_valid_{player}", f"buy_code_{player}"
            if strobe in cycle:
                yield f"{player} buy {write_code(cycle.get(selector, 0))}", (strobe, selector)
        if "start_round" in cycle:
            yield "start", ("start_round",)
        if "play_valid" in cycle:
            code = cycle.get("play_action", 0)
            move = MOVES[code] if code < len(MOVES) else f"move {code}"
            yield f"{PLAYERS[cycle.get('turn', 0)]} {move}", ("play_valid", "turn", "play_action")


def _read_deed(who: int, deed: Sequence[str]) -> Cycle:
    match deed:
        case ["buy", code]:
            return buying(who, read_code(code))
        case ["move", code]:
            return moving(who, read_code(code))
        case [move] if move in MOVES:
            return moving(who, read_code(move))
        case [verb, *_] if verb not in _VERBS:
            raise unknown("action", verb, _VERBS)
    player = PLAYERS[who]
    raise InputError(f"write it like '{player} buy kick', '{player} kick' or '{player} move 5'")
