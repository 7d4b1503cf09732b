"""Formats a symptom for a report: a sentence, the fields, and the cycles around it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Any

from sparring_sim.diagnosis.symptoms import Symptom, show_value
from sparring_sim.diagnosis.transactions import history_of, transactions_of
from sparring_sim.diagnosis.unknowns import source_of_unknown
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.values import ANY
from sparring_sim.lockstep.comparison import AFTER_EDGE, Comparison, Value
from sparring_sim.scenarios.checker import Failure, FieldRow, History
from sparring_sim.scenarios.clocked import Levels, Outputs, PortNotation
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
_WIDEST_SHOWN_WHOLE, _WINDOW = 64, 32
_LONG_NUMBER = re.compile(r"(0x[0-9a-f]{8}|'b[01xz]{16})[0-9a-fxz]{17,}?([0-9a-fxz]{8})\b")
_VARIES = "varies"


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


def sides(
    bench: Testbench, name: str, value: Value, window: range | None = None
) -> tuple[str, str]:
    """What the model says of a port and what the RTL shows, or only the bits in `window`.

    If only some bits are unknown or unchecked, both are written bit by bit, as in 4'bx011.
    """
    width = len(window) if window else bench.interface.outputs[name].width
    mask = (1 << width) - 1
    golden, care, rtl, unknown, floats = (
        v >> (window.start if window else 0) & mask for v in value
    )
    is_partial = 0 < unknown < mask or 0 < care < mask or 0 < floats < mask

    def spelled(bits: int, x_or_z: int) -> str:
        if x_or_z == mask and bits in (0, mask):
            return "Z" if bits else "X"
        if is_partial or x_or_z:
            digits = ("01xz"[(bits >> at & 1) + 2 * (x_or_z >> at & 1)] for at in range(width))
            return f"{width}'b{''.join(digits)[::-1]}"
        return f"0x{bits:0{-(-width // 4)}x}" if window else show_value(bench, name, bits)

    expected = spelled(golden & care | floats, mask & ~care) if care or floats else "any"
    return expected, spelled(rtl, unknown)


def _wrong_bits(value: Value) -> list[int]:
    wrong = (value.golden ^ value.rtl | value.unknown) & value.care
    wrong |= value.floats & ~(value.unknown & value.rtl)
    return [at for at in range(wrong.bit_length()) if wrong >> at & 1]


def _window(bench: Testbench, symptom: Symptom, name: str) -> range | None:
    """For a wrong output that is too wide for a table, the word that has its lowest wrong bit."""
    width, value = bench.interface.outputs[name].width, symptom.mismatch.differences.get(name)
    is_in_words = not isinstance(bench.notation, PortNotation)
    if not value or is_in_words or width <= _WIDEST_SHOWN_WHOLE:
        return None
    low = min(_wrong_bits(value), default=0) // _WINDOW * _WINDOW
    return range(low, min(width, low + _WINDOW))


def label_of(bench: Testbench, symptom: Symptom, name: str) -> str:
    """The output's name, with the range of its bits if only those are shown."""
    window = _window(bench, symptom, name)
    return f"{name}[{window[-1]}:{window[0]}]" if window else name


def _pinpointed(bench: Testbench, name: str, value: Value) -> str:
    """The output's name, with the bits that differ if they are hard to see in its value."""
    bits = _wrong_bits(value)
    if bench.interface.outputs[name].width <= _WIDEST_SHOWN_WHOLE or not bits:
        return name
    if len(bits) > _MOST_FIELDS:
        return f"{len(bits)} bits of {name}[{bits[-1]}:{bits[0]}]"
    return f"{name} (bit{'s' * (len(bits) > 1)} {', '.join(map(str, bits))})"


def elided(text: str) -> str:
    """The text, with only the ends of each very long number."""
    return _LONG_NUMBER.sub(r"\1…\2", text)


def summary_of(bench: Testbench, symptom: Symptom) -> str:
    mismatch = symptom.mismatch
    if not mismatch.differences:
        return f"{mismatch.moment}: {symptom.kind.text}" if symptom.kind else mismatch.moment
    shown = [_pinpointed(bench, name, value) for name, value in mismatch.differences.items()]
    unknown = [name for name, value in mismatch.differences.items() if value.unknown & value.care]
    driven = [n for n, v in mismatch.differences.items() if v.floats & ~(v.unknown & v.rtl)]
    if driven:
        side = "reference" if bench.reference else "model"
        return f"RTL drives {_listed(driven)} where the {side} is Z {mismatch.moment}".strip()
    if mismatch.remark and not unknown and _columns(bench):
        return "; ".join(filter(None, [mismatch.remark, symptom.kind.text if symptom.kind else ""]))
    if unknown:
        found = f"{_listed([_unknown(bench, symptom, name) for name in unknown])} {mismatch.moment}"
        value = mismatch.differences[unknown[0]]
        source = source_of_unknown(bench, symptom.driven, unknown[0], value.unknown & value.care)
        if source and symptom.kind and symptom.kind.name == "never reset":
            return f"{found.strip()}: {source}"
        why = source or "look for a missing reset or driver, or a long # delay"
    else:
        found, why = (
            f"RTL differs from golden in {_listed(shown)} {mismatch.moment}",
            mismatch.remark,
        )
    for name in (name for name in shown if name in bench.interface.inouts and not unknown):
        row = rows_of(symptom.driven[mismatch.cycle - 1 :][:1])[0]
        value, outside = mismatch.differences[name], bench.interface.inputs.bits(row, name)
        is_driven = (value.rtl ^ value.golden) & (value.rtl ^ outside) & value.care
        does = "drives the pin against it" if is_driven else "lets go or drives the same"
        level = show_value(bench, name, outside)
        return f"{found.strip()}: the outside drives {level}, and RTL {does}"
    return ": ".join(filter(None, [found.strip(), symptom.kind.text if symptom.kind else why]))


def _columns(bench: Testbench) -> list[list[str]]:
    """The groups of ports of the bench's protocols, if it has any."""
    return bench.golden.plan.columns if bench.golden.plan else []


def _unknown(bench: Testbench, symptom: Symptom, name: str) -> str:
    shown = sides(bench, name, symptom.mismatch.differences[name], _window(bench, symptom, name))
    return f"{label_of(bench, symptom, name)} is {shown[1]}"


def _idle_inputs(bench: Testbench, symptom: Symptom) -> list[str]:
    """The inputs that no row of the table names. One of them may fail the design by staying 0."""
    interface, used = bench.interface, reduce(or_, rows_of(symptom.driven), 0)
    ports = interface.data if isinstance(bench.notation, PortNotation) else ()
    names = (port.name for port in ports if port.name not in interface.random)
    return [name for name in names if not interface.inputs.bits(used, name)]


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
            values = sides(bench, key, mismatch.differences[key], _window(bench, symptom, key))
            rows.append(FieldRow(label_of(bench, symptom, key), stated, *values, True))
        elif mismatch.differences and view[key] not in (expect[key], ANY):
            rows.append(FieldRow(key, stated, show(view[key]), None, True))
    groups, summary = _columns(bench), summary_of(bench, symptom)
    history = history_of(bench, symptom, groups) if groups else _history(bench, symptom, play)
    history = replace(history, idle_inputs=_idle_inputs(bench, symptom))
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
    bench: Testbench, symptom: Symptom, name: str, cycles: range, after: bool | None = None
) -> list[tuple[str, str]]:
    """Model and RTL on these cycles, counted from 1: by default, at the moment of the mismatch."""
    comparison, window = symptom.comparison, _window(bench, symptom, name)
    if after is None:
        is_late = symptom.mismatch.moment == AFTER_EDGE or bool(comparison.moments)
        after = is_late and name in bench.interface.sampled_after
    start = comparison.sequences.span(symptom.number).start - 1
    values = (comparison.value(start + cycle, name, after=after) for cycle in cycles)
    return [sides(bench, name, value, window) for value in values]


def _steady(values: Iterable[str]) -> str:
    """What a row that stands for several cycles may show of one column."""
    first, *others = set(values)
    return _VARIES if others else elided(first)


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
    states = [
        [notation.trace_row(each) for each in play.observations[first - 1 : last]]
        for first, last in spans
    ]
    columns = {
        key: [_steady(state.get(key, "") for state in span) for span in states]
        for key in dict.fromkeys(key for span in states for key in span[-1])
        if key not in names
    }
    # Where no output is wrong, one that nothing predicts shows the design's own value.
    sampled = failing - (symptom.comparison.expected.samples is not None)
    for key in [key for key in columns if set(columns[key]) == {"any"} and not names]:
        if key in bench.interface.outputs:
            cycles = (range(first, min(last, sampled) + 1) for first, last in spans)
            shown = ([rtl for _, rtl in values_of(bench, symptom, key, each)] for each in cycles)
            columns[key] = [_steady(values) if values else "" for values in shown]
    others = [key for key, cells in columns.items() if set(cells) - {"", "any"}]
    if len(others) > _MOST_OTHER_COLUMNS:
        others.sort(key=lambda key: len(set(columns[key])) == 1)
    others = others[:_MOST_OTHER_COLUMNS]
    rows = [
        [
            str(last) if first == last else f"{first}-{last}",
            elided(notation.write_action(play.actions[last - 1])),
            *(
                _steady(side)
                for name in names
                for side in zip(
                    *values_of(bench, symptom, name, range(first, last + 1)), strict=True
                )
            ),
            *(columns[key][at] for key in others),
        ]
        for at, (first, last) in enumerate(spans)
    ]
    usual = notation.read_setup({})
    setup = {name: value for name, value in play.setup.items() if value != usual[name]}
    opening = [["setup", notation.write_action(setup), *[""] * (len(rows[0]) - 2)]] * bool(setup)
    compared = [heading for name in names for heading in (label_of(bench, symptom, name), "RTL")]
    return History(
        ["cycle", "do", *compared, *others],
        [*opening, *rows],
        len(opening) + spans.index((failing, failing)),
    )
