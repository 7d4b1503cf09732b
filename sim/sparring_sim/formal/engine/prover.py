"""The proof of a miter: what needs no solver, what is cached, and the rest."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from importlib.metadata import version
from pathlib import Path

from sparring_sim.formal.engine.guesses import Guesses
from sparring_sim.formal.engine.problem import ASSUME, GOALS, Rows, closed
from sparring_sim.formal.engine.process import Crash
from sparring_sim.formal.engine.simulation import exhaust, first_failure
from sparring_sim.formal.engine.strategies import Strategies, Verdict
from sparring_sim.ir import aiger
from sparring_sim.ir.abstraction import can_be_expanded, expanded, watched
from sparring_sim.ir.aig import FALSE, TRUE, Circuit
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Player
from sparring_sim.support.cache import cache_root
from sparring_sim.support.files import write_whole
from sparring_sim.support.yosys import source_digest

_DRAWS_OF_X = 8


class Status(Enum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Proof:
    status: Status
    trace: Words | None = None
    """The miter's inputs, up to and with the failing cycle. Its free values are not given."""
    goal: str | None = None
    """The first of the goals that are high on that cycle."""
    depth: int = 0
    """If undecided: no trace of up to this many cycles exists."""
    seconds: float = 0
    cached: bool = False
    crash: str = ""
    """If undecided: how ABC crashed, if it did."""
    is_spurious: bool = False
    """If undecided: whether that is because one word of each memory was not enough to follow."""


def prove(
    miter: Circuit,
    goals: Sequence[str],
    *,
    seconds: float,
    jobs: int = 2,
    progress: Callable[[str], None] | None = None,
) -> Proof:
    """Proves that no bit of these outputs is ever high, whatever the inputs and the free values.

    If the miter has an output "assume", only runs count on which it has been high on every cycle
    so far. A trace has been replayed on the circuit before it is returned.
    """
    if miter.has_memories:
        needed = miter.keeping(name for name in miter.outputs if name in (*goals, ASSUME))
        attempt = partial(prove, goals=goals, jobs=jobs, progress=progress)
        return _with_memories(needed, goals, attempt, seconds)
    started = time.monotonic()
    problem = closed(miter, goals)
    verdict, was_cached, depth, crash = _at_a_glance(problem), False, 0, ""
    if verdict is None:
        file = _cache_file(problem)
        was_cached = (verdict := _recalled(file, problem)) is not None
        if verdict is None and seconds > 0:
            left = seconds - (time.monotonic() - started)
            strategies = Strategies(problem, progress or (lambda _: None))
            try:
                verdict = strategies.settle(max(jobs, 1), time.monotonic() + left)
            except Crash as error:
                crash = str(error)
            depth = strategies.depth
            if verdict:
                _remember(file, verdict)
    spent = time.monotonic() - started
    if verdict is None:
        return Proof(Status.UNDECIDED, depth=depth, seconds=spent, crash=crash)
    if verdict.failure is None:
        return Proof(Status.PROVED, seconds=spent, cached=was_cached)
    refuted = _refuted(miter, goals, problem, verdict.failure)
    return replace(refuted, seconds=spent, cached=was_cached)


def failure_after(miter: Circuit, goals: Sequence[str], trace: Words) -> Proof | None:
    """A failure in this trace, or one that a short random search finds by going on from its end.

    A trace does not give the free values, so they are tried all at 0 and all at 1.
    """
    if miter.has_memories:
        return _replayed(miter, goals, trace)
    problem = closed(miter, goals)
    ones = (1 << problem.input_layout.width) - (1 << miter.input_layout.width)
    for free in sorted({0, ones}):
        start = [row | free for row in rows_of(trace)]
        rows = start if first_failure(problem, start) else Guesses(problem).search(start)
        if rows and first_failure(problem, rows):
            return _refuted(miter, goals, problem, rows)
    return None


def _refuted(miter: Circuit, goals: Sequence[str], problem: Circuit, run: Rows) -> Proof:
    failure = first_failure(problem, run)
    assert failure is not None
    (rows, fired), layout = failure, miter.input_layout
    goal = [goal for goal in goals for _ in miter.outputs[goal]][fired]
    trace = layout.array(row & (1 << layout.width) - 1 for row in rows)
    return Proof(Status.REFUTED, trace, goal)


def _with_memories(
    miter: Circuit, goals: Sequence[str], attempt: Callable[..., Proof], seconds: float
) -> Proof:
    """First with one watched address; then, if the memories are small enough, bit by bit."""
    if not miter.has_memories:
        return attempt(miter, seconds=seconds)
    started, is_small = time.monotonic(), can_be_expanded(miter)
    proof = attempt(watched(miter, goals), seconds=seconds / 2 if is_small else seconds)
    if proof.trace is not None:
        proof = _replayed(miter, goals, proof.trace) or Proof(Status.UNDECIDED, is_spurious=True)
    if proof.status is Status.UNDECIDED and is_small:
        proof = attempt(expanded(miter), seconds=max(0.0, seconds - (time.monotonic() - started)))
    return replace(proof, seconds=time.monotonic() - started)


def _replayed(miter: Circuit, goals: Sequence[str], trace: Words) -> Proof | None:
    """The failure, if the trace of an abstraction shows one on the miter itself."""
    bits = [*miter.outputs.get(ASSUME, [TRUE]), *(miter.aig.any(miter.outputs[g]) for g in goals)]
    player = Player(replace(miter, outputs={GOALS: bits}), [GOALS])
    for seed in range(_DRAWS_OF_X):
        for cycle, seen in enumerate(rows_of(player.play(Sequences.of([trace]), seed=seed)[0])):
            if not seen & 1:
                break
            if fired := seen >> 1:
                return Proof(
                    Status.REFUTED, trace[: cycle + 1], goals[(fired & -fired).bit_length() - 1]
                )
    return None


def _at_a_glance(problem: Circuit) -> Verdict | None:
    if problem.outputs[ASSUME] == [FALSE] or set(problem.outputs[GOALS]) <= {FALSE}:
        return Verdict(None)
    if first_failure(problem, [0]):
        return Verdict([0])
    failures = exhaust(problem)
    return None if failures is None else Verdict(failures[0] if failures else None)


def _cache_file(problem: Circuit) -> Path:
    code = source_digest(Path(__file__).parent, Path(aiger.__file__))
    digest = hashlib.sha256(repr([code, version("pyosys")]).encode() + aiger.to_aiger(problem))
    return cache_root() / "verdicts" / f"{digest.hexdigest()}.json"


def _recalled(file: Path, problem: Circuit) -> Verdict | None:
    with suppress(OSError, ValueError, TypeError):
        stored = json.loads(file.read_text())
        if stored == Status.PROVED.value:
            return Verdict(None)
        if first_failure(problem, rows := [int(row, 16) for row in stored]):
            return Verdict(rows)
    return None


def _remember(file: Path, verdict: Verdict) -> None:
    """Whole or not at all, and with no lock: a second prover must keep to its own deadline."""
    stored = [f"{row:x}" for row in verdict.failure] if verdict.failure else Status.PROVED.value
    with suppress(OSError):
        write_whole(file, json.dumps(stored))
