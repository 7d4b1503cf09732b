"""The rounds of a play, as `belote_scorer` takes them."""

from sparring_games.belote.bench import TEAMS, shown
from sparring_games.belote.model import BelotePlay, transitions
from sparring_games.belote.ports import NOTATION
from sparring_golden.belote import Obligation, Round, Standing, Team
from sparring_sim.scenarios.notation import Task, Workload


def workload(play: BelotePlay) -> Workload:
    """After a round that does not fit, the scorer starts again once there is no reserve."""
    work = Workload()
    is_in_step, counted = False, (0, 0)
    for count, (before, move, after) in enumerate(transitions(play), start=1):
        is_too_late = after.broken is Obligation.STOP_AT_THE_END
        if entry := after.entry:
            inputs, start = _round(entry.entered), _new_game(before.standing)
            can_start = _fits(start) and not before.standing.reserve
            if not (_fits(inputs) and (is_in_step or can_start)):
                work.left_out[Workload.UNFIT] += 1
                is_in_step = False
                continue
            if not is_in_step:
                work.tasks.append(Task(count, start, shown(before.standing, (0, 0), False)))
            is_in_step, counted = True, entry.counted
            work.tasks.append(Task(count, inputs, shown(after.standing, counted, False)))
            work.amount += 1
        elif is_in_step and is_too_late and isinstance(move, Round) and _fits(_round(move)):
            work.tasks.append(Task(count, _round(move), shown(after.standing, counted, True)))
    return work


def _new_game(standing: Standing) -> dict[str, int]:
    a, b = standing.totals
    return {"new_game": 1, "target": standing.target, "start_a": a, "start_b": b}


def _round(played: Round) -> dict[str, int]:
    return {
        "round_valid": 1,
        "taker": int(played.taker is Team.B),
        "points_a": played.points[0],
        "belote": TEAMS.index(played.belote),
        "capot": TEAMS.index(played.capot),
        "declarations_a": played.declarations[0],
        "declarations_b": played.declarations[1],
    }


def _fits(inputs: dict[str, int]) -> bool:
    return all(value <= NOTATION.interface.inputs[name].highest for name, value in inputs.items())
