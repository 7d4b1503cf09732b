"""The golden table as the harness steps it: a move in, an observation out."""

from dataclasses import dataclass

from sparring_golden.belote import (
    DEFAULT_TARGET,
    Deal,
    Entry,
    IllegalMoveError,
    Move,
    Obligation,
    Scorer,
    Seat,
    Standing,
    Table,
)
from sparring_sim.scenarios.notation import Play


@dataclass(frozen=True)
class Setup:
    target: int = DEFAULT_TARGET
    start: tuple[int, int] = (0, 0)
    dealer: Seat = Seat.B2


@dataclass(frozen=True)
class Observation:
    standing: Standing
    dealer: Seat
    deal: Deal | None
    entry: Entry | None = None
    """Of the round that this very move scored."""
    broken: Obligation | None = None
    """By this move, which was then refused."""
    refusal: str = ""


BelotePlay = Play[Setup, Move, Observation]


class BeloteModel:
    def __init__(self, setup: Setup) -> None:
        self._scorer = Scorer(setup.target, setup.start)
        self._table = Table(self._scorer, setup.dealer)

    def step(self, move: Move, /) -> Observation:
        try:
            entry = self._table.apply(move)
        except IllegalMoveError as error:
            return self.observe(broken=error.obligation, refusal=str(error))
        return self.observe(entry)

    def observe(
        self, entry: Entry | None = None, broken: Obligation | None = None, refusal: str = ""
    ) -> Observation:
        table = self._table
        return Observation(self._scorer.standing, table.dealer, table.deal, entry, broken, refusal)


def transitions(play: BelotePlay) -> list[tuple[Observation, Move, Observation]]:
    """Each move between the observations before and after it."""
    befores = [BeloteModel(play.setup).observe(), *play.observations]
    return list(zip(befores, play.actions, play.observations, strict=False))
