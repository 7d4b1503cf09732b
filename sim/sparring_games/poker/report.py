"""A replayed or settled hand as text for people and as JSON for programs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal

from sparring_games.poker.replay import Replay
from sparring_games.poker.settle import Settlement
from sparring_games.poker.typed_hand import LONGEST_NAME
from sparring_golden.poker import UNKNOWN_STACK, Award, Chips, HandState
from sparring_golden.poker.actions import player_name
from sparring_golden.poker.chips import format_chips
from sparring_golden.poker.stakes import MOST_PLAYERS

_SEATS = tuple(map(player_name, range(MOST_PLAYERS)))


def as_text(replay: Replay, state: HandState) -> str:
    board = f"board {' '.join(state.board)}" if state.board else "no board"
    names = _names(replay.entry.players, len(state.stacks))
    lines = [f"{replay.entry.place}: {board}"]
    for index, award in enumerate(_awards(state)):
        pot = _pot_as_text(index, award, names)
        lines.append(f"{pot}: {_fate(award, names)}" if state.is_decided else pot)
    lines += _amounts("uncalled", state.returned, names) + _amounts("bets", state.bets, names)
    if not state.is_decided:
        lines.append(f"unfinished: the history stops before the hand is decided ({state.street})")
    title = "final stacks" if state.finishing_stacks else "stacks so far"
    lines.append(f"{title}: {_with_gains(state.stacks, state.gains, names)}")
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
            "pots": [_pot(award, _SEATS) for award in _awards(state)] if state else [],
            "stacks": state and state.stacks,
            "gains": state and state.gains,
            "returned": state and state.returned,
            "board": state and state.board,
            "note": replay.note,
            "error": replay.error,
            "refusal": replay.refusal and asdict(replay.refusal),
        }
    )


def settlement_as_text(settled: Settlement) -> str:
    names, lines = settled.names, []
    for index, award in enumerate(settled.awards):
        by_order = "" if len(award.pot.eligible) > 1 else " uncontested"
        fate = _fate(award, names, without_cards=by_order) if award.winners else "not decided"
        lines.append(f"{_pot_as_text(index, award, names)}: {fate}")
    lines += _amounts("goes back uncalled", settled.returned, names)
    if settled.gains is None:
        lines.append("To decide every pot, give --board and the hands, or --order best first.")
    else:
        lines.append(f"takes in all: {_with_gains(settled.takes, settled.gains, names)}")
    return "\n".join(lines)


def settlement_as_json(settled: Settlement) -> str:
    players = [
        {
            "name": player.name,
            "put_in": player.put_in,
            "folded": player.folded,
            "returned": settled.returned[seat],
            "won": settled.won[seat],
            "takes": settled.takes[seat],
            "gain": settled.gains and settled.gains[seat],
        }
        for seat, player in enumerate(settled.players)
    ]
    pots = [_pot(award, settled.names) for award in settled.awards]
    return _encode({"decided": settled.gains is not None, "pots": pots, "players": players})


def _names(given: Sequence[str], count: int) -> Sequence[str]:
    """Fit for a terminal. A seat stands in for a missing name, and tells two of a name apart."""
    if len(given) != count:
        return _SEATS[:count]
    cut = [name[:LONGEST_NAME] for name in given]
    names = [name if name.isprintable() else repr(name)[1:-1] for name in cut]
    return [
        f"{name} [{seat}]" if name and names.count(name) > 1 else name or seat
        for name, seat in zip(names, _SEATS, strict=False)
    ]


def _awards(state: HandState) -> tuple[Award, ...]:
    return state.awards or tuple(map(Award, state.pots))


def _pot_as_text(index: int, award: Award, names: Sequence[str]) -> str:
    between = " " if set(names) <= set(_SEATS) else ", "
    eligible = between.join(names[player] for player in award.pot.eligible)
    return f"{'side' if index else 'main'} pot {format_chips(award.pot.amount)} ({eligible})"


def _fate(award: Award, names: Sequence[str], without_cards: str = " uncontested") -> str:
    if not award.winners:
        return "undetermined, as the cards that decide it are unknown"
    how = f" with {award.rank}" if award.rank else without_cards
    if len(award.winners) == 1:
        return f"{names[award.winners[0]]} wins{how}"
    shares = zip(award.winners, award.shares, strict=True)
    return f"split {', '.join(f'{names[p]} {format_chips(share)}' for p, share in shares)}{how}"


def _amounts(title: str, amounts: Sequence[Chips], names: Sequence[str]) -> list[str]:
    """One line, or none if all are 0."""
    listed = [f"{names[p]} {format_chips(amount)}" for p, amount in enumerate(amounts) if amount]
    return [f"{title}: {', '.join(listed)}"] if listed else []


def _with_gains(amounts: Sequence[Chips], gains: Sequence[Chips], names: Sequence[str]) -> str:
    listed = []
    for name, amount, gain in zip(names, amounts, gains, strict=True):
        shown = "unknown" if amount == UNKNOWN_STACK else format_chips(amount)
        change = f" ({'+' * (gain > 0)}{format_chips(gain)})" if gain else ""
        listed.append(f"{name} {shown}{change}")
    return ", ".join(listed)


def _pot(award: Award, names: Sequence[str]) -> dict[str, object]:
    return {
        "amount": award.pot.amount,
        "eligible": [names[player] for player in award.pot.eligible],
        "winners": [names[player] for player in award.winners],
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
