"""An episode told as rounds, without its idle, refused and ignored inputs, and written back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from sparring_golden.fighter.lanes import GameClock, GameLanes
from sparring_sim.games.fighter.lanes import BUY_CODES, BUY_STROBES, read_inputs
from sparring_sim.games.fighter.ports import GAME_TOP
from sparring_sim.ports import RESET, RESET_PULSE, Records


class Act(NamedTuple):
    """One player's move, bought or played."""

    player: int
    move: int


@dataclass(frozen=True)
class Round:
    moves: tuple[Act, ...] = ()
    """Bought, then played."""
    spares: tuple[Act, ...] = ()
    """Bought and not played."""
    started: bool = False
    won: bool = False
    reset: str | None = None
    """The input that cut the round short, if one did."""

    @property
    def purchases(self) -> tuple[Act, ...]:
        return self.moves + self.spares


Story = tuple[Round, ...]
"""Its last round is still going on."""


def replay(episode: Records) -> list[GameClock]:
    game = GameLanes(1)
    return [game.step(read_inputs(row)) for row in episode[:, None]]


def read_story(clocks: Sequence[GameClock]) -> Story:
    """`clocks` are those of one lane, from its opening reset."""
    rounds = [Round()]
    for clock in clocks[1:]:
        if clock.inputs.reset[0] or clock.inputs.pulse[0]:
            cause = RESET if clock.inputs.reset[0] else RESET_PULSE
            rounds[-1:] = replace(rounds[-1], reset=cause), Round()
        rounds[-1] = _continued(rounds[-1], clock)
        if rounds[-1].won:
            rounds.append(Round())
    return tuple(rounds)


def _continued(round_: Round, clock: GameClock) -> Round:
    bought = np.argwhere(clock.sale.granted[..., 0]).tolist()
    moves, spares = list(round_.moves), [*round_.spares, *map(Act._make, bought)]
    if clock.blow.used[0]:
        moves.append(Act(int(clock.inputs.turn[0]), int(clock.inputs.move[0])))
        spares.remove(moves[-1])
    won = bool(clock.blow.won[0])
    return Round(tuple(moves), tuple(spares), won or not clock.after.shopping[0], won)


def write_story(story: Story) -> Records:
    """The fewest clocks that tell it, from an opening reset, with every price 0."""
    clocks = [{RESET: 1}, *(clock for round_ in story for clock in _clocks(round_))]
    episode = np.zeros(len(clocks), GAME_TOP.input_dtype)
    for index, clock in enumerate(clocks):
        for name, value in clock.items():
            episode[name][index] = value
    return episode


def _clocks(round_: Round) -> Iterator[dict[str, int]]:
    baskets = [[act for act in round_.purchases if act.player == player] for player in (0, 1)]
    shopping = [_buying(acts) for acts in zip_longest(*baskets)]
    if round_.started:
        last = shopping.pop() if shopping else {}
        shopping.append(last | {"start_round": 1})
    yield from shopping
    for player, move in round_.moves:
        yield {"play_valid": 1, "turn": player, "play_action": move}
    if round_.reset:
        yield {round_.reset: 1}


def _buying(acts: Sequence[Act | None]) -> dict[str, int]:
    inputs: dict[str, int] = {}
    for player, move in filter(None, acts):
        inputs |= {BUY_STROBES[player]: 1, BUY_CODES[player]: move}
    return inputs
