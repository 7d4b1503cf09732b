"""The bench of `belote_scorer`. The golden Scorer has the rules; here are only the ports' codes."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from sparring_golden.belote import TRICK_POINTS, Outcome, Round, RoundKind, Scorer, Standing, Team
from sparring_sim import Bench, Reset, Verilog

Hook = Callable[..., object]
TEAMS = (None, Team.A, Team.B)
NEXT_ROUNDS = (RoundKind.NORMAL, RoundKind.RESOLUTION, RoundKind.TIE_BREAK, None)


def shown(now: Standing, counted: tuple[int, int], refused: bool) -> dict[str, int]:
    scores = {"total_a": now.totals[0], "total_b": now.totals[1], "reserve": now.reserve}
    codes = {"next_round": NEXT_ROUNDS.index(now.next_round), "winner": TEAMS.index(now.winner)}
    return dict(**scores, counted_a=counted[0], counted_b=counted[1], **codes, refused=refused)


class ScorerModel:
    def __init__(self) -> None:
        self.scorer, self.counted, self.refused, self.tie_break = Scorer(), (0, 0), False, 0
        self.scored: tuple[RoundKind, Outcome] | None = None

    now = property(lambda self: self.scorer.standing)

    def outputs(self, i: Any) -> dict[str, int]:
        return shown(self.now, self.counted, self.refused)

    def tick(self, i: Any) -> None:
        self.refused, self.scored = False, None
        if i.new_game:
            start, self.counted, self.tie_break = (i.start_a, i.start_b), (0, 0), 0
            self.scorer = Scorer(i.target, start) if i.target else Scorer(start=start)
        elif i.round_valid:
            taker, points = TEAMS[1:][i.taker], (i.points_a, TRICK_POINTS - i.points_a)
            try:
                extras = TEAMS[i.belote], TEAMS[i.capot], (i.declarations_a, i.declarations_b)
                entry = self.scorer.record(Round(taker, points, *extras))
                self.counted, self.scored = entry.counted, (entry.kind, entry.outcome)
                self.tie_break = TEAMS.index(entry.winner) * (entry.kind is RoundKind.TIE_BREAK)
            except (ValueError, IndexError):  # the engine refuses it, or a code names no team
                self.refused = True


_COVERS: dict[str, Hook] = {
    f"{outcome} in a {kind} round": lambda m, i, pair=(kind, outcome): m.scored == pair
    for kind, outcome in product(RoundKind, Outcome)
} | {
    "a litige on top of a reserve": lambda m, i: m.now.reserve > sum(m.counted) > 0,
    "an impossible round": lambda m, i: m.refused and not m.now.winner,
    "a round after the end": lambda m, i: m.refused and m.now.winner,
}
# They make the proof inductive, and it proves them too. The first two rule out an overflow.
_INVARIANTS: dict[str, Hook] = {
    "the totals cover the reserve": lambda m, i: m.now.reserve <= sum(m.now.totals),
    "a total and the reserve fit 13 bits": lambda m, i: max(m.now.totals) + m.now.reserve < 2**13,
    "a won tie-break ends the game": lambda m, i: m.tie_break in (0, TEAMS.index(m.now.winner)),
}


def _close_calls(m: ScorerModel, i: Any) -> dict[str, int]:
    """Level starts, capots and level rounds. An input that the cycle ignores picks which."""
    if i.new_game:
        return {"start_b": i.start_a} if i.taker else {}
    if i.target & 3 == 3:
        return {"capot": 1, "points_a": 162} if i.target & 4 else {"capot": 2, "points_a": 0}
    points = i.points_a % 163
    level = (i.declarations_a + 2 * points - 162 + (0, 20, -20, 1)[i.belote]) % 1024
    declared = level if i.target & 1 else i.declarations_b
    return {"capot": 0, "belote": i.belote % 3, "points_a": points, "declarations_b": declared}


def bench(files: Sequence[Path]) -> Bench:
    return Bench(
        Verilog(*files, top="belote_scorer"),
        ScorerModel,
        reset=Reset("rst", asynchronous=False),
        registered=list(ScorerModel().outputs(None)),
        covers=_COVERS,
        invariants=_INVARIANTS,
        steer=_close_calls,
    )
