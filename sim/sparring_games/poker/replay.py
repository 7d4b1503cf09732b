"""Replaying hand histories: each hand ends in one verdict, whatever became of the others."""

from dataclasses import dataclass
from enum import StrEnum

from sparring_games.poker.notation import write_action
from sparring_games.poker.phh import Entry, History
from sparring_games.poker.record import ODD_CHIP, describe_mismatch, excuse_for
from sparring_golden.poker import Hand, HandState, IllegalActionError
from sparring_sim.support.errors import InputError


class Status(StrEnum):
    MATCHED = "matched"
    ODD_CHIP = "odd chip"
    REPLAYED = "replayed"
    UNDETERMINED = "undetermined"
    UNFINISHED = "unfinished"
    MISMATCHED = "mismatched"
    ILLEGAL = "illegal"
    MALFORMED = "malformed"


@dataclass(frozen=True)
class Refusal:
    number: int
    """Of the action, from 1."""
    action: str
    rule: str
    reason: str


@dataclass(frozen=True)
class Replay:
    entry: Entry
    status: Status
    state: HandState | None = None
    """After the last legal action; None if the hand could not be read."""
    note: str | None = None
    error: str | None = None
    """What failed, starting with the place."""
    refusal: Refusal | None = None


def replay(entry: Entry) -> Replay:
    try:
        history = entry.read()
    except InputError as error:
        return Replay(entry, Status.MALFORMED, error=str(error))
    hand = Hand(history.setup.stakes, history.setup.stacks)
    for number, action in enumerate(history.actions, 1):
        try:
            if action is not None:
                hand.apply(action)
        except IllegalActionError as illegal:
            refusal = Refusal(number, write_action(action), illegal.rule, illegal.reason)
            message = f"{entry.place}: action {number} '{refusal.action}' is illegal: {illegal}"
            return Replay(entry, Status.ILLEGAL, hand.state(), error=message, refusal=refusal)
    return _judge(entry, history, hand.state())


def _judge(entry: Entry, history: History, state: HandState) -> Replay:
    recorded = history.finishing_stacks
    if recorded is None:
        if not state.is_decided:
            return Replay(entry, Status.UNFINISHED, state)
        status = Status.REPLAYED if state.finishing_stacks else Status.UNDETERMINED
        return Replay(entry, status, state)
    if recorded == state.finishing_stacks:
        return Replay(entry, Status.MATCHED, state)
    note = excuse_for(recorded, history.setup, state)
    if note is None:
        message = f"{entry.place}: {describe_mismatch(recorded, state)}"
        return Replay(entry, Status.MISMATCHED, state, error=message)
    if not state.is_decided:
        status = Status.MATCHED if recorded == state.stacks else Status.UNFINISHED
        return Replay(entry, status, state, note)
    if state.finishing_stacks is None:
        return Replay(entry, Status.UNDETERMINED, state, note)
    return Replay(entry, Status.ODD_CHIP if note == ODD_CHIP else Status.REPLAYED, state, note)
