"""Asking ABC about a circuit whose outputs are all goals, and reading its answers strictly.

Only the files that ABC writes count, because it exits with status 0 even after an error. Each
question is a generator that yields the running process until it has an answer.
"""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from sparring_sim.formal.engine.problem import GOALS, Rows
from sparring_sim.formal.engine.process import AbcProcess, start_abc
from sparring_sim.ir.aig import FALSE, Circuit, Literal, Register
from sparring_sim.ir.aiger import from_aiger, to_aiger
from sparring_sim.support.scratch import scratch_folder

T = TypeVar("T")
Waiting = Generator[AbcProcess | None, None, T]

_MOST_DOUBLINGS = 18
_DEEPEST_REACH = 2000
_MOST_NODES = 500_000
_MOST_IMAGES = 2_000_000_000
"""More steps of `reach` than any budget allows, so that it never stops at this limit."""
_OVERRUN = 4
"""How many times its limit a bounded search may take, since it writes its traces at the end."""

# At the default limit on conflicts, two forms of one multiplier stay unmerged.
_REDUCE = ("&get", "&scl", "&fraig -x -C 500", "&scl", "&put", "dc2", "scorr -C 1000000", "dc2")
# After a heading come the registers' first values, and then the inputs of each cycle.
_WITNESS = re.compile(r"^(?:b\d+|#)\n[01]+\n((?:[01]+\n)+)", re.MULTILINE)
_STATUS = re.compile(
    r"snl_(?:(?P<proved>UNSAT -?\d+)|UNK (?P<frame>-?\d+)) unknown\nNULL\nNULL\n"
    r"|snl_SAT (?P<last>-?\d+) unknown \d+(?: (?P<failing>\d+))?\n[01]*\n(?P<inputs>[01]*)\n"
)


@dataclass(frozen=True)
class Answer:
    proved: bool = False
    trace: Rows | None = None
    cycles: int = 0
    """How many a bounded search got through with no failure."""


@dataclass(frozen=True)
class Reached:
    traces: list[Rows]
    unreachable: set[int]
    """The numbers of the goals that can never fire."""


def reduce(
    circuit: Circuit, lemmas: Sequence[Literal], is_wanted: Callable[[], bool]
) -> Waiting[Circuit | None]:
    """The same behaviour in fewer gates, less the goals that induction shows never to fire."""
    goals = circuit.outputs[GOALS]
    with _abc(circuit, [*goals, *lemmas], [*_REDUCE, "write_aiger reduced.aig"]) as (run, folder):
        while not run.is_over:
            if not is_wanted():
                return None
            yield run
        try:
            reduced = from_aiger((folder / "reduced.aig").read_bytes())
        except (OSError, ValueError):
            return None
    inputs, outputs = reduced.inputs["in"], reduced.outputs["out"]
    if (len(inputs), len(outputs)) != (circuit.input_layout.width + 1, len(goals) + len(lemmas)):
        return None
    left = [goal for goal in outputs[: len(goals)] if goal != FALSE]
    return replace(reduced, inputs={"in": inputs[:-1]}, outputs={GOALS: left}).keeping([GOALS])


def decide(
    circuit: Circuit, is_wanted: Callable[[], bool], command: str = "pdr"
) -> Waiting[Answer]:
    """Decides it by property-directed reachability (`pdr` or `pdr2`), which may never end."""
    goal = circuit.aig.any(circuit.outputs[GOALS])
    with _abc(circuit, [goal], [command, "write_status status"]) as (run, folder):
        while not run.is_over and is_wanted():
            yield run
        answer = read_status(folder / "status", circuit.input_layout.width)
    return replace(answer or Answer(), cycles=0)


def traverse(circuit: Circuit) -> Waiting[Answer]:
    """By computing every reachable state as a binary decision diagram, until that is too large."""
    return decide(circuit, lambda: True, f"reach -B {_MOST_NODES} -F {_MOST_IMAGES}")


def satisfy(circuit: Circuit, *, sweeping: bool = False) -> Waiting[Answer]:
    """Of a circuit with no registers. Sweeping first merges the gates that are equal."""
    script = [*["&get", "&fraig -x -C 5000", "&put"] * sweeping, "dsat", "write_status status"]
    goal = circuit.aig.any(circuit.outputs[GOALS])
    with _abc(circuit, [goal], script, clocked=False) as (run, folder):
        while not run.is_over:
            yield run
        return read_status(folder / "status", circuit.input_layout.width) or Answer()


def search(
    circuit: Circuit, cleared: Callable[[int], None], is_wanted: Callable[[], bool]
) -> Waiting[Rows | None]:
    """For a shortest trace, one cycle deeper at a time. `cleared` hears how deep there is none."""
    # Each starts afresh: `bmc3 -S` skips cycles, but then does not say how far it got.
    depths = [1 << power for power in range(_MOST_DOUBLINGS)]
    script = ["dc2", *(f"bmc3 -F {depth}; write_status status{depth}" for depth in depths)]
    with _abc(circuit, [circuit.aig.any(circuit.outputs[GOALS])], script) as (run, folder):
        for depth in depths:
            while True:
                was_over = run.is_over
                answer = read_status(folder / f"status{depth}", circuit.input_layout.width)
                if answer or was_over or not is_wanted():
                    break
                yield run
            if not answer or answer.cycles != depth:
                return answer.trace if answer else None
            cleared(depth)
    return None


def reach(circuit: Circuit, seconds: int, *, bounded: bool) -> Waiting[Reached]:
    """A trace for each goal that ABC can raise in about that time, however many there are.

    The bounded search goes deeper, and the other kind also shows goals to be unreachable.
    """
    goals, width = circuit.outputs[GOALS], circuit.input_layout.width
    if bounded:
        script = [f"bmc3 -a -x -F {_DEEPEST_REACH} -H 500 -T {seconds}", "write_cex -a all.aiw"]
    else:
        # This schedule settles goals one by one and writes each trace at once, but ignores -T.
        script = ["pdr -a -l -X goal"]
    limit = _OVERRUN * seconds if bounded else seconds
    with _abc(circuit, goals, script) as (run, folder):
        while not run.is_over and run.cpu_seconds < limit:
            yield run
        printed = run.printed
        written = "".join(file.read_text("ascii") for file in sorted(folder.glob("*.aiw")))
    traces = [
        [int(f"0{row[:width][::-1]}", 2) for row in rows.split()]
        for rows in _WITNESS.findall(written)
    ]
    unreachable = {int(number) for number in re.findall(r"^Proved output (\d+)", printed, re.M)}
    return Reached(traces, unreachable)


def read_status(file: Path, width: int) -> Answer | None:
    """None unless the file is whole and is just what `write_status` writes."""
    if not (found := file.exists() and _STATUS.fullmatch(file.read_text("ascii", "replace"))):
        return None
    if found["proved"]:
        return Answer(proved=True)
    if found["frame"]:
        return Answer(cycles=int(found["frame"]) + 1)
    bits, step = found["inputs"], width + 1
    # ABC leaves the failing frame out when it is the last one that it explored.
    if len(bits) != step * (int(found["failing"] or found["last"]) + 1):
        return None
    rows = (bits[at : at + width][::-1] for at in range(0, len(bits), step))
    return Answer(trace=[int(f"0{row}", 2) for row in rows])


@contextmanager
def _abc(
    circuit: Circuit, outputs: Sequence[Literal], script: Sequence[str], *, clocked: bool = True
) -> Iterator[tuple[AbcProcess, Path]]:
    # One more input and register, read by nothing: ABC declines a circuit that lacks either.
    spare, idle = circuit.aig.word(2)
    given = replace(
        circuit,
        inputs={**circuit.inputs, "@spare": [spare]},
        registers=[*circuit.registers, Register("@idle", 0, idle, spare, 0)] if clocked else [],
        outputs={GOALS: outputs},
    )
    with scratch_folder() as folder:
        (folder / "problem.aig").write_bytes(to_aiger(given))
        with start_abc("\n".join(["read_aiger problem.aig", *script, "quit\n"]), folder) as run:
            yield run, folder
