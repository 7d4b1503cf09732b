"""Chooses the signals and cycles that a report draws for a failure.

A column runs from one rising edge to the next, and holds what was sampled just before the second.
So a register changes on a rising edge. A failure that shows only right after an edge gets one more
column, in which the inputs are held.
"""

from collections.abc import Iterator, Sequence

from sparring_sim.diagnosis.formatting import MOST_OUTPUTS_SHOWN, elided, label_of, values_of
from sparring_sim.diagnosis.symptoms import Symptom
from sparring_sim.ir.ports import rows_of
from sparring_sim.lockstep.comparison import AFTER_EDGE
from sparring_sim.report.outcome import Wave
from sparring_sim.scenarios.vocabulary import write_value
from sparring_sim.testbench.testbench import Testbench

MOST_DRAWN_CYCLES = 40
_MOST_DRAWN_SIGNALS = 40


def is_after_edge(symptom: Symptom) -> bool:
    """Whether the outputs were right before the failing cycle's edge, and wrong after it."""
    comparison, cycle = symptom.comparison, symptom.mismatch.cycle
    if not symptom.outputs or not comparison.moments:
        return symptom.mismatch.moment == AFTER_EDGE
    row = comparison.sequences.span(symptom.number).start + cycle - 1
    return not (comparison.wrong_before[row] & comparison.mask(symptom.outputs)).any()


def waves_of(bench: Testbench, symptom: Symptom) -> list[Wave]:
    """The outputs that differ, the inputs and outputs that move, and then the other inputs."""
    waves = list(_waves(bench, symptom))
    inputs = bench.interface.inputs

    def is_still(wave: Wave) -> bool:
        return not wave.name.endswith((" (golden)", " (RTL)")) and len(set(wave.values)) == 1

    still = [wave for wave in waves if is_still(wave) and wave.name in inputs]
    return [*(wave for wave in waves if not is_still(wave)), *still][:_MOST_DRAWN_SIGNALS]


def _waves(bench: Testbench, symptom: Symptom) -> Iterator[Wave]:
    interface, sequence, is_after = bench.interface, symptom.driven, is_after_edge(symptom)
    cycles = range(max(0, len(sequence) - MOST_DRAWN_CYCLES) + 1, len(sequence) + 1)

    def wave(label: str, width: int, values: Sequence[str], differs: bool = False) -> Wave:
        shown = [{"true": "1", "false": "0"}.get(value, elided(value)) for value in values]
        return Wave(
            label, shown, width == 1 and set(shown) <= {"0", "1", "X", "Z", "any", ""}, differs
        )

    def sampled(name: str) -> list[tuple[str, str]]:
        values = values_of(bench, symptom, name, cycles, after=False)
        if is_after and name in interface.sampled_after:
            return values + values_of(bench, symptom, name, cycles[-1:], after=True)
        return values + [("", "")] * is_after

    wrong = symptom.outputs[:MOST_OUTPUTS_SHOWN]
    for name in wrong:
        golden, rtl = zip(*sampled(name), strict=True)
        label, width = label_of(bench, symptom, name), interface.outputs[name].width
        yield wave(f"{label} (golden)", width, golden)
        yield wave(f"{label} (RTL)", width, rtl, differs=True)
    rows = rows_of(sequence[-len(cycles) :])
    levels = [interface.inputs.unpack(r ^ interface.inverted) for r in rows + rows[-1:] * is_after]
    for port in interface.inputs:
        values = [write_value(port, each[port.name]) for each in levels]
        if port.name not in (interface.pulse, *interface.random) or len(set(values)) > 1:
            yield wave(port.name, port.width, values)
    for port in interface.outputs if symptom.outputs else ():
        shown = [rtl for _, rtl in sampled(port.name)]
        if port.name not in wrong and len(set(shown) - {""}) > 1:
            yield wave(port.name, port.width, shown)
