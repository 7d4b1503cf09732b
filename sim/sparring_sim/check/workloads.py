"""What plays of a game ask of its hardware, run on the RTL in one simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sparring_sim.diagnosis.formatting import sides
from sparring_sim.diagnosis.investigation import model_error
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import MODEL_FAULT, Comparison, Mismatch
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.lockstep.sequencer import Sequencer
from sparring_sim.scenarios.checker import Failure, FieldRow
from sparring_sim.scenarios.notation import Handshake, Task, Workload


@dataclass
class Worked:
    """One workload as the RTL did it."""

    sequence: Words
    mismatch: Mismatch | None
    """The first mismatch with the bench's model."""
    answers: list[dict[str, int]] = field(default_factory=list)
    """The RTL's outputs for each task, as far as it got."""
    failure: Failure | None = None


def work(workloads: Sequence[Workload], lockstep: Lockstep) -> list[Worked]:
    layout, handshake = lockstep.bench.interface.inputs, workloads[0].handshake
    if handshake:
        comparison = lockstep.direct([partial(_transactions, each) for each in workloads])
        assert comparison
    else:
        rows = ([layout.pack(task.inputs) for task in each.tasks] for each in workloads)
        comparison = lockstep.compare(Sequences.of([layout.array(each) for each in rows]))
    mismatches, done = comparison.mismatches(), []
    for number, (workload, sequence) in enumerate(zip(workloads, comparison.driven, strict=True)):
        mismatch = mismatches.get(number)
        if mismatch and mismatch.moment == MODEL_FAULT:
            raise model_error(lockstep.bench, sequence, mismatch)
        done.append(Worked(sequence, mismatch, _answers(comparison, number, mismatch, handshake)))
        done[-1].failure = _failure(workload, done[-1], lockstep)
    return done


async def _transactions(workload: Workload, tb: Sequencer) -> None:
    """The bench's agents end it if an answer never comes."""
    assert workload.handshake
    offered, accepting, answered = workload.handshake
    for task in workload.tasks:
        outputs = await tb.cycle(**task.inputs, **{offered: 1, accepting: 1})
        while not outputs[answered]:
            outputs = await tb.cycle(**{accepting: 1})


def _answers(
    comparison: Comparison, number: int, mismatch: Mismatch | None, handshake: Handshake | None
) -> list[dict[str, int]]:
    """The RTL's answers before any mismatch."""
    samples, layout = comparison.samples, comparison.interface.outputs
    shown = samples.before if handshake else samples.after or samples.before
    rows = rows_of(shown.values[comparison.sequences.span(number)])
    answers = map(layout.unpack, rows[: max(0, mismatch.cycle - 1)] if mismatch else rows)
    return [answer for answer in answers if not handshake or answer[handshake.answered]]


def _failure(workload: Workload, done: Worked, lockstep: Lockstep) -> Failure | None:
    """Answers are also compared with the play, so a wrongly encoded task cannot pass."""
    bench, mismatch = lockstep.bench, done.mismatch

    def failure(task: Task, what: str, values: Mapping[str, Sequence[str]]) -> Failure:
        given = "; ".join(f"{name} = {workload.show(name, v)}" for name, v in task.inputs.items())
        rows = (FieldRow(name, None, golden, rtl, True) for name, (golden, rtl) in values.items())
        return Failure(task.count, f"{bench.module} {what}, given {given}", tuple(rows))

    for task, answer in zip(workload.tasks, done.answers, strict=False):
        if wrong := {
            name: (workload.show(name, value), workload.show(name, answer[name]))
            for name, value in task.outputs.items()
            if answer[name] != value and name not in bench.unchecked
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
