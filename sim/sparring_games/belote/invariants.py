"""What holds in every game. The figures are restated here so that the model's are checked."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sparring_games.belote.model import BeloteModel, BelotePlay, Observation, transitions
from sparring_games.belote.notation import write_pair
from sparring_golden.belote import (
    Declare,
    Entry,
    Move,
    Pass,
    PlayCard,
    Round,
    RoundKind,
    Standing,
    Take,
    Team,
)
from sparring_sim.scenarios.notation import Violation

TRICKS_ADD_UP = "tricks add to 162"
RESERVE_IS_KEPT = "no reserve point is lost or paid twice"
EXTRA_ADDS_NOTHING = "extra rounds add nothing but the reserve"
NO_RESERVE_AT_THE_END = "no game ends with a reserve pending"
ENDS_ON_TIME = "a game ends at the target, neither sooner nor later"
REFUSAL_CHANGES_NOTHING = "a refusal changes nothing"
TEAMS_ARE_EQUAL = "swapping the teams swaps the result"


def violations(play: BelotePlay) -> Iterator[Violation]:
    for index, (before, _, after) in enumerate(transitions(play)):
        if after.entry is None and after.broken is None and after.standing == before.standing:
            continue
        for invariant, holds in _INVARIANTS.items():
            if not holds(before, after):
                change = f"from {_shown(before.standing)} to {_shown(after.standing)}"
                yield Violation(index, invariant, change)
    yield from _asymmetry(play)


def _shown(standing: Standing) -> str:
    won = f", won by {standing.winner}" if standing.winner else ""
    return f"{write_pair(standing.totals)} with {standing.reserve} in reserve{won}"


def _gains(before: Observation, after: Observation) -> dict[Team, int]:
    pairs = zip(Team, before.standing.totals, after.standing.totals, strict=True)
    return {team: new - old for team, old, new in pairs}


def _worth(entry: Entry | None) -> int:
    """All the points that a round brings into the game, whoever gets them."""
    if entry is None or entry.kind is not RoundKind.NORMAL:
        return 0
    played = entry.entered
    return (252 if played.capot else 162) + (20 if played.belote else 0) + sum(played.declarations)


def _tricks_add_up(_: Observation, after: Observation) -> bool:
    if after.entry is None:
        return True
    points = after.entry.entered.points
    return sum(points) == 162 and (after.deal is None or after.deal.points == points)


def _reserve_is_kept(before: Observation, after: Observation) -> bool:
    gains, worth = _gains(before, after), _worth(after.entry)
    reserve, reserve_after = before.standing.reserve, after.standing.reserve
    if sum(gains.values()) + reserve_after != reserve + worth:
        return False
    if after.entry is None or after.entry.winner is None:
        return 2 * (reserve_after - reserve) == worth
    # Take the reserve away and the round's winner must still have done no worse than the loser.
    winner = after.entry.winner
    return reserve_after == 0 and gains[winner] - reserve >= gains[winner.other] >= 0


def _extra_adds_nothing(before: Observation, after: Observation) -> bool:
    standing, entry = before.standing, after.entry
    if entry is None:
        return True
    if max(standing.totals) + standing.reserve < standing.target:
        return entry.kind is RoundKind.NORMAL
    due = {team: standing.reserve if team == entry.winner else 0 for team in Team}
    return _gains(before, after) == due and entry.counted == tuple(due.values())


def _no_reserve_at_the_end(_: Observation, after: Observation) -> bool:
    return after.standing.winner is None or after.standing.reserve == 0


def _ends_on_time(before: Observation, after: Observation) -> bool:
    standing, (a, b) = after.standing, after.standing.totals
    if standing.reserve or max(a, b) < standing.target:
        return standing.winner is None
    if a != b:
        return standing.winner == (Team.A if a > b else Team.B)
    tie_break = after.entry if before.standing.totals == (a, b) else None
    return standing.winner == (tie_break.winner if tie_break else before.standing.winner)


def _refusal_changes_nothing(before: Observation, after: Observation) -> bool:
    unchanged = replace(before, entry=None, broken=after.broken, refusal=after.refusal)
    return after.broken is None or after == unchanged


_INVARIANTS: dict[str, Callable[[Observation, Observation], bool]] = {
    TRICKS_ADD_UP: _tricks_add_up,
    RESERVE_IS_KEPT: _reserve_is_kept,
    EXTRA_ADDS_NOTHING: _extra_adds_nothing,
    NO_RESERVE_AT_THE_END: _no_reserve_at_the_end,
    ENDS_ON_TIME: _ends_on_time,
    REFUSAL_CHANGES_NOTHING: _refusal_changes_nothing,
}


def _asymmetry(play: BelotePlay) -> Iterator[Violation]:
    """Play the game again with every player moved one seat on, which swaps the teams."""
    setup = play.setup
    mirror = BeloteModel(replace(setup, start=setup.start[::-1], dealer=setup.dealer.next))
    for index, (move, seen) in enumerate(zip(play.actions, play.observations, strict=True)):
        swapped = mirror.step(_swapped(move))
        ours, theirs = seen.standing, swapped.standing
        expected = (ours.totals[::-1], ours.reserve, _other(ours.winner), seen.broken)
        if (theirs.totals, theirs.reserve, theirs.winner, swapped.broken) != expected:
            yield Violation(index, TEAMS_ARE_EQUAL, f"{_shown(ours)}; swapped, {_shown(theirs)}")
            return


def _other(team: Team | None) -> Team | None:
    return team.other if team else None


def _swapped(move: Move) -> Move:
    match move:
        case Round(taker, points, belote, capot, declared):
            return Round(taker.other, points[::-1], _other(belote), _other(capot), declared[::-1])
        case Pass() | Take() | PlayCard():
            return replace(move, seat=move.seat.next)
        case Declare(team, amount):
            return Declare(team.other, amount)
    return move
