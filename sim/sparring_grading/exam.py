"""The sequences that every submission plays, made from the bench alone so that all get the same."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparring_sim.check.suite import play_scenarios
from sparring_sim.diagnosis.investigation import model_error
from sparring_sim.diagnosis.rules import rules_in_force
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import miter
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import MODEL_FAULT, Comparison, Mismatch
from sparring_sim.lockstep.expected import Expected
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.selection import select
from sparring_sim.search.engine import Engine
from sparring_sim.search.exploring import CircuitSearch
from sparring_sim.search.plan import Slice
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.testbench import Testbench

_ROUNDS = 2
_EXPLORED_CYCLES = 2_000_000
_DRAWN_CYCLES = 4000
_LONGEST_SEQUENCE = 200

Cycles = NDArray[np.bool_]
"""A flag for each cycle of an exam."""


@dataclass(frozen=True)
class Exam:
    bench: Testbench
    """The bench with the teacher's own design."""
    sequences: Sequences
    expected: Expected | None
    """None where agents react to the design."""
    in_force: dict[str, Cycles]
    """The cycles on which each rule applies, in the bench's order."""
    reset_rules: list[str]
    """The rules that apply under reset, and not on an idle cycle."""
    outputs: list[str]
    """The outputs that are compared on some cycle."""
    own_design_passes: bool

    def sequences_for(self, interface: Interface) -> Sequences:
        """Its sequences for a submission, less the late bits of the bench's own design."""
        own, sequences = self.bench.interface, self.sequences
        if not own.ticks:
            return sequences
        rows = (row & ~own.late_bits for row in rows_of(sequences.inputs))
        return Sequences(interface.inputs.array(rows), sequences.starts)

    @property
    def digest(self) -> str:
        """It changes with the model's behaviour, whatever files that is read from."""
        planes = [self.sequences.inputs, *(self.expected.before if self.expected else ())]
        return hashlib.sha256(b"".join(plane.tobytes() for plane in planes)).hexdigest()


def set_exam(engine: Engine, seed: int) -> Exam:
    """Raises InputError for a fault of the bench, before any submission can be blamed for it."""
    bench, interface = engine.bench, engine.bench.interface
    reference_sim = engine.reference_sim or engine.lockstep
    drawn = [*_scenarios(reference_sim), *_random(engine, seed)]
    pieces = [piece for sequence in drawn for piece in _between_resets(bench, sequence)]
    if not pieces:
        raise InputError(f"{bench.name}: nothing can be compared: assume allows no input")
    # The shortest come first, so that a hang costs the fewest.
    own = reference_sim.compare(Sequences.of(sorted(pieces, key=len)), draining=True)
    sequences = own.sequences
    refuse_model_faults(bench, own)
    if not reference_sim.loop and not bench.reference:
        first, again = own.expected.before, reference_sim.predictor.predict(sequences).before
        if ((first.values ^ again.values) & first.care).any():
            raise InputError(f"the model of {bench.name} gives other outputs for the same inputs")
    checked, own_design_passes = own.checked_outputs(), not own.mismatches()
    if not checked:
        raise InputError(f"{bench.name}: nothing can be compared: every output is ANY or waived")
    governed = own.driven if bench.rules else ()
    rules = [found for sequence in governed for found in rules_in_force(bench, sequence)]
    under_reset, idle = (
        next(rules_in_force(bench, interface.inputs.array([row])))
        for row in (interface.reset_bit, 0)
    )
    return Exam(
        bench,
        sequences,
        None if reference_sim.loop else own.expected,
        {name: np.array([name in found for found in rules]) for name in bench.rules},
        [name for name in under_reset if name not in idle],
        [name for name in interface.outputs.offsets if name not in bench.unchecked]
        if reference_sim.loop and not own_design_passes
        else checked,
        own_design_passes,
    )


def refuse_model_faults(bench: Testbench, comparison: Comparison) -> None:
    if faults := comparison.expected.faults:
        number = min(faults, key=faults.__getitem__)
        cycle, text = faults[number]
        mismatch = Mismatch(cycle, MODEL_FAULT, {}, remark=text)
        raise model_error(bench, comparison.driven[number], mismatch)


def _scenarios(reference_sim: Lockstep) -> list[Words]:
    bench = reference_sim.bench
    if not bench.scenarios:
        return []
    selection = select(Catalog.of(bench.notation, bench.scenarios), games=[bench.name])
    if selection.errors:
        raise InputError("\n".join(selection.errors))
    results, comparison = play_scenarios(selection.scenarios, reference_sim)
    for result in results:
        for failure in result.failures:
            raise InputError(f"{result.scenario.path}: {result.place(failure)}: {failure.summary}")
    return list(comparison.sequences)


def _random(engine: Engine, seed: int) -> Iterator[Words]:
    bench, model = engine.bench, engine.circuits.model if engine.prepare() else None
    model = None if bench.golden.plan else model  # Agents cannot be searched without a design.
    search = model and CircuitSearch(miter([], model, bench.interface), bench, frozenset())
    for number in range(_ROUNDS):
        size = _EXPLORED_CYCLES if search else _DRAWN_CYCLES
        piece = Slice(bench.name, (seed, 0, number), size)
        if search:
            yield from search.explore(piece, _LONGEST_SEQUENCE, True).samples
        else:
            yield from engine.search(piece, _LONGEST_SEQUENCE, True).samples


def _between_resets(bench: Testbench, sequence: Words) -> Iterator[Words]:
    """Each stretch alone, with the reset that ends it.

    So what a reset fails to clear is not charged to whichever rule it next upsets.
    """
    interface, start = bench.interface, 0
    resets = np.flatnonzero(interface.is_resetting(sequence)).tolist()
    for end in [*resets, len(sequence) - 1]:
        is_held = sequence[end, 0] & np.uint64(interface.reset_bit)
        if end > start or (end == start and end not in resets):
            yield sequence[start : end + 1]
        if end < len(sequence) - 1 and not is_held:
            return  # the inputs of a pulse's own cycle count, so nothing after it stands alone
        start = end + 1
