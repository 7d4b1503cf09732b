"""What plays of a game ask of its hardware, run on the RTL in one simulation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sparring_sim.diagnosis.investigation import model_error
from sparring_sim.diagnosis.telling import sides
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Words, rows_of
from sparring_sim.lockstep.comparison import MODEL_FAULT, Comparison, Mismatch
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.lockstep.scoreboard import Scoreboard
from sparring_sim.scenarios.checker import Failure, Row
from sparring_sim.scenarios.game import Task, Workload
from sparring_sim.testbench.stream import Transactions


@dataclass
class Worked:
    """One workload as the RTL did it."""

    episode: Words
    mismatch: Mismatch | None
    """With the bench's model."""
    answers: list[dict[str, int]] = field(default_factory=list)
    """The RTL's outputs for each task, as far as it got."""
    failure: Failure | None = None


def work(workloads: Sequence[Workload], lockstep: Lockstep) -> list[Worked]:
    """A stream that is slower than its tasks foresee is run again, with all of its patience."""
    done = _run(workloads, lockstep, patient=False)
    late = [
        number
        for number, each in enumerate(done)
        if not each.mismatch and len(each.answers) < len(workloads[number].tasks)
    ]
    if late:
        again = _run([workloads[number] for number in late], lockstep, patient=True)
        for number, each in zip(late, again, strict=True):
            done[number] = each
    for workload, each in zip(workloads, done, strict=True):
        each.failure = _failure(workload, each, lockstep)
    return done


def _run(workloads: Sequence[Workload], lockstep: Lockstep, *, patient: bool) -> list[Worked]:
    layout = lockstep.bench.interface.inputs
    episodes = Episodes.of(
        [
            layout.array([row for task in workload.tasks for row in _rows(task, lockstep, patient)])
            for workload in workloads
        ]
    )
    comparison = lockstep.compare(episodes)
    mismatches, done = comparison.mismatches(), []
    for number, episode in enumerate(episodes):
        mismatch = mismatches.get(number)
        if mismatch and mismatch.moment == MODEL_FAULT:
            raise model_error(lockstep.bench, episode, mismatch)
        answers = _answers(lockstep, comparison, number, mismatch)
        done.append(Worked(episode, mismatch, list(answers)))
    return done


def _rows(task: Task, lockstep: Lockstep, patient: bool) -> list[int]:
    golden, layout = lockstep.bench.golden, lockstep.bench.interface.inputs
    if not isinstance(golden, Transactions):
        return [layout.pack(task.inputs)]
    assert isinstance(lockstep.predictor, Scoreboard)
    drain = rows_of(lockstep.predictor.drain(patient))
    offer = layout.pack({**task.inputs, golden.inlet.valid: 1}) | drain[0]
    return [offer, *drain[:1] * task.latency, *drain]


def _answers(
    lockstep: Lockstep, comparison: Comparison, number: int, mismatch: Mismatch | None
) -> Iterator[dict[str, int]]:
    """Those before any mismatch."""
    golden, layout = lockstep.bench.golden, lockstep.bench.interface.outputs
    is_stream, samples = isinstance(golden, Transactions), comparison.samples
    shown = samples.before if is_stream else samples.after or samples.before
    valid = layout.mask([golden.outlet.valid]) if isinstance(golden, Transactions) else 0
    rows = rows_of(shown.values[comparison.episodes.span(number)])
    for row in rows[: max(0, mismatch.clock - 1)] if mismatch else rows:
        if row & valid == valid:
            yield layout.unpack(row)


def _failure(workload: Workload, done: Worked, lockstep: Lockstep) -> Failure | None:
    """The play itself is a judge too, so that a task that was put wrongly cannot pass."""
    bench, mismatch = lockstep.bench, done.mismatch

    def failure(task: Task, what: str, values: Mapping[str, Sequence[str]]) -> Failure:
        given = "; ".join(f"{name} = {workload.show(name, v)}" for name, v in task.inputs.items())
        rows = (Row(name, None, golden, rtl, True) for name, (golden, rtl) in values.items())
        return Failure(task.count, f"{bench.module} {what}, given {given}", tuple(rows))

    for task, answer in zip(workload.tasks, done.answers, strict=False):
        if wrong := {
            name: (workload.show(name, value), workload.show(name, answer[name]))
            for name, value in task.outputs.items()
            if answer[name] != value and name not in bench.unjudged
        }:
            return failure(task, f"differs from golden in {', '.join(wrong)}", wrong)
    task = workload.tasks[min(len(done.answers), len(workload.tasks) - 1)]
    if not mismatch:
        return (
            failure(task, "gave no result", {}) if len(done.answers) < len(workload.tasks) else None
        )
    if not mismatch.differences:
        return failure(task, f"stopped: {mismatch.moment}", {})
    wrong = {
        name: sides(bench, name, value)
        if value.unknown
        else (workload.show(name, value.golden), workload.show(name, value.rtl))
        for name, value in mismatch.differences.items()
    }
    when = f"({mismatch.remark})" if mismatch.remark else mismatch.moment
    return failure(task, f"differs from golden in {', '.join(wrong)} {when}", wrong)
