"""Deciding, for each of several outputs of a miter, whether it can ever be high."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from sparring_sim.formal.engine import Status
from sparring_sim.formal.ports import attempt
from sparring_sim.ir.aig import FALSE, Circuit
from sparring_sim.ir.ports import Words
from sparring_sim.ir.roles import Flag
from sparring_sim.simulators.lanes import Explorer, Goals

_FIRST_CYCLES, _FIRST_SECONDS = 400_000, 2.0
_SLICE, _LONGEST = 20_000_000, 2000


@dataclass
class Reach:
    goals: Sequence[str] = ()
    traces: dict[str, Words] = field(default_factory=dict)
    """Each ends in a cycle in which its goal is high."""
    never: set[str] = field(default_factory=set)


def reach(
    miter: Circuit,
    goals: Sequence[str],
    resets: Sequence[str],
    *,
    cycles: int,
    seconds: float,
    jobs: int,
) -> Reach:
    """Random search and the prover take turns, first briefly and then in earnest.

    The search gets about `cycles`, and the prover `seconds`. The prover takes all open goals at
    once, since they may prove each other, and starts again without each one that it reaches.
    """
    found = Reach(goals, never={g for g in goals if list(miter.outputs.get(g, [FALSE])) == [FALSE]})

    def left() -> list[str]:
        return [goal for goal in goals if goal not in found.never and goal not in found.traces]

    seed = 0
    for amount, limit in ((_FIRST_CYCLES, _FIRST_SECONDS), (cycles, seconds)):
        if wanted := left():
            circuit = miter.keeping([*wanted, *{Flag.ASSUME} & miter.outputs.keys()])
            explorer = Explorer(circuit, Goals((), tuple(wanted), tuple(resets)))
        while left() and amount > 0:
            seed, size = seed + 1, min(amount, _SLICE)
            run = explorer.explore([seed], size, longest=_LONGEST, samples=1)
            found.traces, amount = run.witnesses | found.traces, amount - size
        started = time.monotonic()
        deadline = started + min(limit, seconds)
        while (wanted := left()) and (rest := deadline - time.monotonic()) > 0:
            # Once the model's state has overflowed, its circuit may drive what it would not.
            proof = attempt(miter, [*wanted, Flag.MODEL_OVERFLOW], rest, jobs, "what is reachable")
            if proof.status is Status.PROVED:
                found.never.update(wanted)
            elif proof.goal in wanted and proof.trace is not None:
                found.traces[proof.goal] = proof.trace
            else:
                break
        seconds -= time.monotonic() - started
    return found
