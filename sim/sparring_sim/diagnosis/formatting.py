"""Formats a symptom for a report: a sentence, the fields, and the cycles around it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from sparring_sim.diagnosis.symptoms import Symptom, show_value
from sparring_sim.diagnosis.transactions import history_of, transactions_of
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.values import ANY
from sparring_sim.lockstep.comparison import AFTER_EDGE, Comparison, Value
from sparring_sim.scenarios.checker import Failure, FieldRow, History
from sparring_sim.scenarios.clocked import Levels, Outputs
from sparring_sim.scenarios.notation import Play
from sparring_sim.scenarios.vocabulary import Cycle
from sparring_sim.testbench.testbench import Testbench

LEAD_UP = 12
"""Rows up to and with the failing one; equal cycles share a row."""
AFTERMATH = 3
MOST_OUTPUTS_SHOWN = 3
_LONGEST_SPELT_OUT = 8
_MOST_FIELDS = 6
_MOST_OTHER_COLUMNS = 9


def narrate(
    bench: Testbench, comparison: Comparison, number: int, setup: Levels, cycles: Sequence[Cycle]
) -> Play[Levels, Cycle, Any]:
    """The first cycles of one sequence, with what the model said of them."""
    start = comparison.sequences.span(number).start
    return bench.notation.narrate(
        setup, cycles, _outputs(comparison, slice(start, start + len(cycles)))
    )


def _outputs(comparison: Comparison, rows: slice) -> Iterator[Outputs]:
    interface, expected = comparison.interface, comparison.expected
    layout, late = interface.outputs, interface.outputs.mask(interface.registered)
    planes = [
        rows_of(plane[rows]) for plane in (*expected.before, *(expected.after or expected.before))
    ]
    for values, care, values_after, care_after in zip(*planes, strict=True):
        values, care = values & ~late | values_after & late, care & ~late | care_after & late
        shown = layout.unpack(values)
        yield {name: value if layout.bits(care, name) else ANY for name, value in shown.items()}


def sides(bench: Testbench, name: str, value: Value) -> tuple[str, str]:
    """What the model says of a port, and what the RTL shows."""
    port = bench.interface.outputs[name]
    if 0 < value.floats < port.mask:
        unchecked = port.mask & ~value.care
        return (
            _digits(port.width, value.golden, unchecked),
            _digits(port.width, value.rtl, value.unknown),
        )
    golden = show_value(bench, name, value.golden) if value.care else "Z" if value.floats else "any"
    if value.unknown:
        return golden, "Z" if value.rtl & value.unknown == value.unknown else "X"
    return golden, show_value(bench, name, value.rtl)


def _digits(width: int, values: int, unknown: int) -> str:
    digits = ("01XZ"[(values >> bit & 1) + 2 * (unknown >> bit & 1)] for bit in range(width))
    return "0b" + "".join(digits)[::-1]


def summary_of(bench: Testbench, symptom: Symptom) -> str:
    mismatch = symptom.mismatch
    if not mismatch.differences:
        return f"{mismatch.moment}: {symptom.kind.text}" if symptom.kind else mismatch.moment
    shown = {name: sides(bench, name, value)[1] for name, value in mismatch.differences.items()}
    unknown = [name for name, value in mismatch.differences.items() if value.unknown & value.care]
    driven = [n for n, v in mismatch.differences.items() if v.floats & ~(v.unknown & v.rtl)]
    if driven:
        return f"RTL drives {_listed(driven)} where the reference is Z {mismatch.moment}".strip()
    if mismatch.remark and not unknown and _columns(bench):
        return "; ".join(filter(None, [mismatch.remark, symptom.kind and symptom.kind.text]))
    if unknown:
        found = f"{_listed([f'{name} is {shown[name]}' for name in unknown])} {mismatch.moment}"
        why = "never reset, not driven, or behind a long # delay"
    else:
        found, why = (
            f"RTL differs from golden in {_listed(list(shown))} {mismatch.moment}",
            mismatch.remark,
        )
    return ": ".join(filter(None, [found.strip(), symptom.kind.text if symptom.kind else why]))


def _columns(bench: Testbench) -> list[list[str]]:
    """The groups of ports of the bench's protocols, if it has any."""
    return bench.golden.plan.columns if bench.golden.plan else []


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_FIELDS
    return ", ".join(names[:_MOST_FIELDS]) + (f" and {more} more" if more > 0 else "")


def failure_of(
    bench: Testbench, symptom: Symptom, expect: Mapping[str, object] | None = None
) -> Failure:
    """`expect` is what a scenario stated of the failing cycle."""
    mismatch, notation, expect = symptom.mismatch, bench.notation, expect or {}
    if not mismatch.cycle:
        return Failure(0, summary_of(bench, symptom))
    sequence = played(symptom)
    play = narrate(bench, symptom.comparison, symptom.number, *notation.cycles(sequence))
    view = notation.view(play.observations[mismatch.cycle - 1])
    rows = []
    for key in [
        *list(mismatch.differences)[:_MOST_FIELDS],
        *(k for k in expect if k not in mismatch.differences),
    ]:
        show = notation.fields[key].show
        stated = show(expect[key]) if key in expect else None
        if key in mismatch.differences:
            rows.append(FieldRow(key, stated, *sides(bench, key, mismatch.differences[key]), True))
        elif mismatch.differences and view[key] not in (expect[key], ANY):
            rows.append(FieldRow(key, stated, show(view[key]), None, True))
    groups, summary = _columns(bench), summary_of(bench, symptom)
    history = history_of(bench, symptom, groups) if groups else _history(bench, symptom, play)
    return Failure(mismatch.cycle, summary, tuple(rows), history, transactions_of(symptom))


def played(symptom: Symptom) -> Words:
    """Its sequence, and the idle cycles after it that are worth showing."""
    sequence, whole = symptom.case.sequence, symptom.comparison.driven[symptom.number]
    end = len(sequence)
    if symptom.outputs and not symptom.mismatch.remark:
        end = min(
            end + AFTERMATH,
            symptom.comparison.expected.illegal.get(symptom.number, len(whole) + 1) - 1,
        )
    return whole[:end]


def values_of(
    bench: Testbench, symptom: Symptom, name: str, cycles: range
) -> list[tuple[str, str]]:
    """Model and RTL on these cycles, counted from 1, at the moment of the mismatch."""
    comparison = symptom.comparison
    is_after = name in bench.interface.sampled_after and (
        symptom.mismatch.moment == AFTER_EDGE or bool(comparison.moments)
    )
    start = comparison.sequences.span(symptom.number).start - 1
    return [
        sides(bench, name, comparison.value(start + cycle, name, after=is_after))
        for cycle in cycles
    ]


def _history(bench: Testbench, symptom: Symptom, play: Play[Levels, Cycle, Any]) -> History:
    notation, failing = bench.notation, symptom.mismatch.cycle
    runs = [len(list(run)) for _, run in groupby(play.actions[: failing - 1])]
    spans, end = [], failing - 1
    for length in runs[::-1][: LEAD_UP - 1]:  # a long wait is told by its last two cycles
        singles = length if length <= _LONGEST_SPELT_OUT else 2
        spans += [(cycle, cycle) for cycle in range(end, end - singles, -1)]
        spans += [(end - length + 1, end - singles)] * (length > singles)
        end -= length
    spans = [*spans[: LEAD_UP - 1][::-1], *((c, c) for c in range(failing, len(play.actions) + 1))]
    names = symptom.outputs[:MOST_OUTPUTS_SHOWN]
    states = [notation.trace_row(play.observations[last - 1]) for _, last in spans]
    others = [
        key for key in dict.fromkeys(key for state in states for key in state) if key not in names
    ]
    if len(others) > _MOST_OTHER_COLUMNS:
        others.sort(key=lambda key: len({state.get(key) for state in states}) == 1)
    others = others[:_MOST_OTHER_COLUMNS]
    rows = [
        [
            str(last) if first == last else f"{first}-{last}",
            notation.write_action(play.actions[last - 1]),
            *(
                side
                for name in names
                for side in values_of(bench, symptom, name, range(last, last + 1))[0]
            ),
            *(state.get(key, "") for key in others),
        ]
        for (first, last), state in zip(spans, states, strict=True)
    ]
    usual = notation.read_setup({})
    setup = {name: value for name, value in play.setup.items() if value != usual[name]}
    opening = [["setup", notation.write_action(setup), *[""] * (len(rows[0]) - 2)]] * bool(setup)
    compared = [heading for name in names for heading in (name, "RTL")]
    return History(
        ["cycle", "do", *compared, *others],
        [*opening, *rows],
        len(opening) + spans.index((failing, failing)),
    )
