"""Designs that do none of the job: each output ignores the inputs, or only copies one.

Such a design is right now and then by chance, and would earn points for that.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparring_grading.exam import Cycles, Exam
from sparring_sim.diagnosis.kinds import MOST_CYCLES_OFF
from sparring_sim.frontend.design import Design
from sparring_sim.ir.ports import Words, column
from sparring_sim.lockstep.comparison import Comparison

IGNORES = "no output depends on the inputs"
COPIES = "every output copies an input, or depends on none"


def why_trivial(exam: Exam, played: Comparison) -> str:
    """IGNORES, COPIES, or nothing. It is also nothing if the assignment itself asks for no more."""
    sequences, shown = played.sequences, played.samples.before
    counted = ~played.interface.is_resetting(sequences.inputs)
    for rows in played.stopped_rows():
        counted[rows] = False
    if exam.expected is None:  # Agents stop driving at the first failure.
        for number, mismatch in played.mismatches().items():
            counted[sequences.starts[number] + mismatch.cycle : sequences.starts[number + 1]] = (
                False
            )
    elif _kind(exam, played, *exam.expected.before, counted):
        return ""
    known = ~np.zeros_like(shown.values) if shown.unknown is None else ~shown.unknown
    return _kind(exam, played, shown.values, known, counted)


def leaves_an_input_unread(exam: Exam, design: Design) -> bool:
    """Whether its source never reads some input that the teacher's design reads."""
    inputs = {port.name for port in exam.bench.interface.data} & design.pins.keys()
    wanted = inputs & _read_by(exam.bench.design) or inputs
    return not wanted <= _read_by(design)


def _read_by(design: Design) -> set[str]:
    return {read.symbol.name for process in design.hierarchy.processes for read in process.reads}


def _kind(exam: Exam, played: Comparison, values: Words, known: Words, counted: Cycles) -> str:
    interface, driven, kind = played.interface, played.driven, IGNORES
    ages = np.arange(len(counted)) - np.repeat(driven.starts[:-1], np.diff(driven.starts))
    inputs = [column(driven.inputs, interface.inputs, port.name) for port in interface.data]
    for name in exam.outputs:
        port = interface.outputs[name]
        value, mask = (column(plane, interface.outputs, name) for plane in (values, known))
        rows = counted & (mask == port.mask)
        if _follows_from(ages[rows], value[rows]):
            continue
        copies = (
            np.roll(each, delay).astype(object) & port.mask == value
            for delay in range(MOST_CYCLES_OFF + 1 if interface.clock else 1)
            for each in inputs
        )
        settled = rows & (ages >= MOST_CYCLES_OFF * bool(interface.clock))
        if not settled.any() or not any(same[settled].all() for same in copies):
            return ""
        kind = COPIES
    return kind


def _follows_from(ages: NDArray[np.int64], values: NDArray[Any]) -> bool:
    """Whether every test sequence shows the same value at the same time since its reset."""
    _, firsts, which = np.unique(ages, return_index=True, return_inverse=True)
    return bool((values == values[firsts][which]).all())
