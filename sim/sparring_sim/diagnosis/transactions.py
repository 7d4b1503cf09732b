"""A failure under agents for a protocol: its transactions, and then the ports that matter."""

from collections.abc import Sequence
from itertools import groupby

from sparring_sim.diagnosis.symptoms import Symptom
from sparring_sim.ir.ports import Port, rows_of
from sparring_sim.scenarios.checker import History
from sparring_sim.testbench.testbench import Testbench

_MOST_TRANSACTIONS = 12
_MOST_ROWS = 12
_MOST_OTHER_COLUMNS = 6


def transactions_of(symptom: Symptom) -> list[str]:
    """What the agents logged, up to and with the failing cycle."""
    logs, start = symptom.comparison.expected.transactions, _span(symptom).start
    rows = range(start, _span(symptom).stop)
    entries = [(row - start + 1, entry) for row in rows for entry in logs.get(row, ())]
    lines = [
        f"cycle {cycle}: {text.format(*details)}"
        for cycle, (text, details) in entries[-_MOST_TRANSACTIONS:]
    ]
    earlier = len(entries) - len(lines)
    return [f"({earlier:,} earlier ones are left out)"] * bool(earlier) + lines


def history_of(bench: Testbench, symptom: Symptom, groups: Sequence[Sequence[str]]) -> History:
    """The groups of ports in which an output is wrong, or else all of them, and the other inputs.

    A port that stays 0 is left out, and equal cycles share a row.
    """
    interface, comparison, span = bench.interface, symptom.comparison, _span(symptom)
    shown, wrong = comparison.samples.before, symptom.outputs
    driven = rows_of(comparison.driven.inputs[span])
    unknown = [0] * len(driven) if shown.unknown is None else rows_of(shown.unknown[span])
    samples = list(zip(driven, rows_of(shown.values[span]), unknown, strict=True))

    def cell(name: str, inputs: int, outputs: int, unknown: int) -> str:
        if name in interface.inputs:
            bits = interface.inputs.bits(inputs ^ interface.inverted, name)
            return _number(interface.inputs[name], bits)
        if interface.outputs.bits(unknown, name):
            return "X"
        return _number(interface.outputs[name], interface.outputs.bits(outputs, name))

    def is_active(name: str, recent: Sequence[tuple[int, int, int]]) -> bool:
        layout, plane = (
            (interface.inputs, 0) if name in interface.inputs else (interface.outputs, 1)
        )
        return name in wrong or any(layout.bits(sample[plane], name) for sample in recent)

    grouped = {name for group in groups for name in group}
    chosen = [group for group in groups if not set(group).isdisjoint(wrong)] or groups
    others = [name for name in interface.inputs.offsets if name not in grouped]
    others = [name for name in others if is_active(name, samples)][:_MOST_OTHER_COLUMNS]
    names = list(dict.fromkeys([*others, *(name for group in chosen for name in group), *wrong]))
    cells = [[cell(name, *sample) for name in names] for sample in samples]
    runs = [list(run) for _, run in groupby(range(len(cells) - 1), cells.__getitem__)]
    runs = [*runs, [len(cells) - 1]][-_MOST_ROWS:]
    kept = [at for at, name in enumerate(names) if is_active(name, samples[runs[0][0] :])]
    rows = [
        [f"{run[0] + 1}" + f"-{run[-1] + 1}" * (len(run) > 1), *(cells[run[0]][at] for at in kept)]
        for run in runs
    ]
    return History(["cycle", *(names[at] for at in kept)], rows, len(rows) - 1)


def _span(symptom: Symptom) -> slice:
    start = symptom.comparison.sequences.span(symptom.number).start
    return slice(start, start + symptom.mismatch.cycle)


def _number(port: Port, bits: int) -> str:
    return str(port.number(bits)) if port.signed or bits < 10 else hex(bits)
