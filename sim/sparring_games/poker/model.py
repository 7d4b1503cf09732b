"""The golden hand as the harness steps it: a refusal is an observation."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from sparring_golden.poker import Action, Chips, Hand, HandState, IllegalActionError, Stakes
from sparring_sim.scenarios.notation import Play
from sparring_sim.support.errors import InputError


@dataclass(frozen=True)
class Setup:
    stakes: Stakes
    stacks: tuple[Chips, ...]


# The hands of a file share their stakes, so those are checked once.
_stakes = lru_cache(maxsize=64)(Stakes)


def checked_setup(stacks: tuple[Chips, ...], **stakes: Any) -> Setup:
    """The setup, or an InputError if no hand could be played with it."""
    try:
        setup = Setup(_stakes(**stakes), stacks)
        setup.stakes.check_stacks(stacks)
    except ValueError as error:
        raise InputError(str(error)) from None
    return setup


@dataclass(frozen=True)
class Observation:
    setup: Setup
    state: HandState
    rule: str | None = None
    """The rule under which the action was refused, if it was."""
    reason: str = ""


class HandModel:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.hand = Hand(setup.stakes, setup.stacks)

    def step(self, action: Action | None) -> Observation:
        try:
            if action is not None:
                self.hand.apply(action)
        except IllegalActionError as refusal:
            return Observation(self._setup, self.hand.state(), refusal.rule, refusal.reason)
        return Observation(self._setup, self.hand.state())


PokerPlay: TypeAlias = Play[Setup, Action | None, Observation]


@dataclass(frozen=True)
class Transition:
    before: HandState
    action: Action | None
    after: HandState
    rule: str | None


def transitions(play: PokerPlay) -> list[Transition]:
    """Each action of `play` with the states around it."""
    states = [HandModel(play.setup).hand.state(), *(seen.state for seen in play.observations)]
    steps = zip(states, play.actions, play.observations, strict=False)
    return [Transition(before, action, seen.state, seen.rule) for before, action, seen in steps]
