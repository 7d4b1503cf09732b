"""Replaying hand histories: each hand ends in one verdict, whatever became of the others."""

from dataclasses import dataclass
from enum import StrEnum

from sparring_games.poker.notation import write_action
from sparring_games.poker.phh import Entry, HandHistory
from sparring_games.poker.record import ODD_CHIP, describe_mismatch, excuse_for
from sparring_golden.poker import Hand, HandState, IllegalActionError
from sparring_sim.support.errors import InputError


class ReplayStatus(StrEnum):
    MATCHED = "matched"
    ODD_CHIP = "odd chip"
    REPLAYED = "replayed"
    UNDETERMINED = "undetermined"
    UNFINISHED = "unfinished"
    MISMATCHED = "mismatched"
    ILLEGAL = "illegal"
    MALFORMED = "malformed"


@dataclass(frozen=True)
class RefusedAction:
    number: int
    """Of the action, from 1."""
    action: str
    rule: str
    reason: str


@dataclass(frozen=True)
class Replay:
    entry: Entry
    status: ReplayStatus
    state: HandState | None = None
    """After the last legal action; None if the hand could not be read."""
    note: str | None = None
    error: str | None = None
    """What failed, starting with the place."""
    refusal: RefusedAction | None = None


def replay(entry: Entry) -> Replay:
    try:
        history = entry.read()
    except InputError as error:
        return Replay(entry, ReplayStatus.MALFORMED, error=str(error))
    hand = Hand(history.setup.stakes, history.setup.stacks)
    for number, action in enumerate(history.actions, 1):
        try:
            if action is not None:
                hand.apply(action)
        except IllegalActionError as illegal:
            refusal = RefusedAction(number, write_action(action), illegal.rule, illegal.reason)
            message = f"{entry.place}: action {number} '{refusal.action}' is illegal: {illegal}"
            return Replay(entry, ReplayStatus.ILLEGAL, hand.state(), error=message, refusal=refusal)
    return _compared(entry, history, hand.state())


def _compared(entry: Entry, history: HandHistory, state: HandState) -> Replay:
    recorded = history.finishing_stacks
    if recorded is None:
        if not state.is_decided:
            return Replay(entry, ReplayStatus.UNFINISHED, state)
        status = ReplayStatus.REPLAYED if state.finishing_stacks else ReplayStatus.UNDETERMINED
        return Replay(entry, status, state)
    if recorded == state.finishing_stacks:
        return Replay(entry, ReplayStatus.MATCHED, state)
    note = excuse_for(recorded, history.setup, state)
    if note is None:
        message = f"{entry.place}: {describe_mismatch(recorded, state)}"
        return Replay(entry, ReplayStatus.MISMATCHED, state, error=message)
    if not state.is_decided:
        status = ReplayStatus.MATCHED if recorded == state.stacks else ReplayStatus.UNFINISHED
        return Replay(entry, status, state, note)
    if state.finishing_stacks is None:
        return Replay(entry, ReplayStatus.UNDETERMINED, state, note)
    return Replay(
        entry, ReplayStatus.ODD_CHIP if note == ODD_CHIP else ReplayStatus.REPLAYED, state, note
    )
