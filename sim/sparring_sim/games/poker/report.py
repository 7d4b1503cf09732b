"""A replayed hand as text for people and as JSON for programs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from decimal import Decimal

from sparring_golden.poker import UNKNOWN_STACK, Award, HandState
from sparring_golden.poker.actions import player_name
from sparring_golden.poker.chips import format_chips
from sparring_sim.games.poker.replay import Replay


def names(players: Iterable[int]) -> list[str]:
    return [player_name(player) for player in players]


def as_text(replay: Replay, state: HandState) -> str:
    board = f"board {' '.join(state.board)}" if state.board else "no board"
    lines = [f"{replay.entry.place}: {board}"]
    for index, award in enumerate(_awards(state)):
        title = "side pot" if index else "main pot"
        eligible = " ".join(names(award.pot.eligible))
        pot = f"{title} {format_chips(award.pot.amount)} ({eligible})"
        lines.append(f"{pot}: {_fate(award)}" if state.is_decided else pot)
    for title, amounts in (("uncalled", state.returned), ("bets", state.bets)):
        if listed := [f"{player_name(p)} {format_chips(a)}" for p, a in enumerate(amounts) if a]:
            lines.append(f"{title}: {', '.join(listed)}")
    if not state.is_decided:
        lines.append(f"unfinished: the history stops before the hand is decided ({state.street})")
    title = "final stacks" if state.finishing_stacks else "stacks so far"
    lines.append(f"{title}: {', '.join(_stacks(state))}")
    if replay.note:
        lines.append(f"note: {replay.note}")
    return "\n  ".join(lines)


def as_json(replay: Replay) -> str:
    """One line. The keys are the same for every hand, with null where one does not apply."""
    state = replay.state
    played_out = None if replay.refusal else state
    return _encode(
        {
            "file": str(replay.entry.path),
            "hand": replay.entry.key,
            "status": replay.status,
            "finishing_stacks": played_out and played_out.finishing_stacks,
            "pots": [_pot(award) for award in _awards(state)] if state else [],
            "stacks": state and state.stacks,
            "gains": state and state.gains,
            "returned": state and state.returned,
            "board": state and state.board,
            "note": replay.note,
            "error": replay.error,
            "refusal": replay.refusal and asdict(replay.refusal),
        }
    )


def _awards(state: HandState) -> tuple[Award, ...]:
    return state.awards or tuple(map(Award, state.pots))


def _fate(award: Award) -> str:
    if not award.winners:
        return "undetermined, as the cards that decide it are unknown"
    how = f"with {award.rank}" if award.rank else "uncontested"
    if len(award.winners) == 1:
        return f"{player_name(award.winners[0])} wins {how}"
    shares = zip(names(award.winners), map(format_chips, award.shares), strict=True)
    return f"split {', '.join(map(' '.join, shares))} {how}"


def _stacks(state: HandState) -> Iterator[str]:
    for player, (stack, gain) in enumerate(zip(state.stacks, state.gains, strict=True)):
        amount = "unknown" if stack == UNKNOWN_STACK else format_chips(stack)
        change = f" ({'+' * (gain > 0)}{format_chips(gain)})" if gain else ""
        yield f"{player_name(player)} {amount}{change}"


def _pot(award: Award) -> dict[str, object]:
    return {
        "amount": award.pot.amount,
        "eligible": names(award.pot.eligible),
        "winners": names(award.winners),
        "shares": award.shares,
        "hand": award.rank and str(award.rank),
    }


def _encode(value: object) -> str:
    """As json.dumps, which can write a Decimal only by way of an inexact float."""
    if type(value) is int:
        return str(value)
    if isinstance(value, Decimal):
        return "null" if value == UNKNOWN_STACK else format_chips(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_encode, value))}]"
    if isinstance(value, dict):
        members = (f'"{key}": {_encode(item)}' for key, item in value.items())
        return f"{{{', '.join(members)}}}"
    return "null" if value is None else json.dumps(value)
