"""Searching a bench's miter on lanes."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sparring_sim.ir.aig import FALSE, Circuit
from sparring_sim.ir.miter import STEER, steered
from sparring_sim.ir.ports import Words
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.search.plan import Slice
from sparring_sim.search.shrink import MODEL, OVERFLOW, STOP
from sparring_sim.search.stats import (
    FELL,
    ROSE,
    Counterexample,
    SearchStats,
    bit_name,
    register_names,
)
from sparring_sim.simulators.lanes import BadState, Exploration, Explorer, Goals
from sparring_sim.simulators.lanes.rows import RowPlayer, row_of_outputs
from sparring_sim.testbench.testbench import Testbench

SAMPLE_CYCLES = 4000
_LONGEST_SAMPLE = 400
_MOST_SAMPLES = 40
_RAREST_WITNESSES = 16
_OTHER_BAD_STATES = {
    Flag.ASSERTION: STOP,
    Flag.RAISES: MODEL,
    Flag.COVERAGE_RAISES: MODEL,
    Flag.MODEL_OVERFLOW: OVERFLOW,
    Flag.MONITOR_OVERFLOW: OVERFLOW,
}


def for_reference_sim(sequences: Sequence[Words]) -> list[Words]:
    """As many of the first of them as Icarus plays in under a second."""
    chosen: list[Words] = []
    for sequence in sequences[:_MOST_SAMPLES]:
        if sum(map(len, chosen)) < SAMPLE_CYCLES:
            chosen.append(sequence[:_LONGEST_SAMPLE].copy())
    return chosen


class CircuitSearch:
    def __init__(self, miter: Circuit, bench: Testbench, ignoring: frozenset[str]) -> None:
        self._interface = interface = bench.interface
        is_steered = bool(Role.STEER.among(miter.outputs))
        self._circuit = circuit = steered(miter) if is_steered else miter
        outputs = list(interface.outputs.offsets)
        bad_states = {
            Role.DIFFERS.of(name): name for name in outputs if name not in ignoring
        } | _OTHER_BAD_STATES
        self._bad_states = {
            n: what for n, what in bad_states.items() if list(circuit.outputs[n]) != [FALSE]
        }
        covers = [Role.COVER.of(point) for point in bench.golden.points]
        self._goals = Goals(
            tuple(self._bad_states),
            (*covers, *(Role.COMPARED.of(name) for name in outputs)),
            interface.resets,
            tuple(Role.DESIGN.among(circuit.outputs)),
        )
        self._explorer = Explorer(circuit, self._goals)

    def expect(self, cycles: int) -> None:
        """Announces the cycles that each process will search, which may be worth compiling for."""
        self._explorer.expect(cycles)

    def explore(self, piece: Slice, longest: int, sampling: bool) -> SearchStats:
        samples = min(piece.size, 3 * SAMPLE_CYCLES) * sampling
        found = self._explorer.explore(piece.seed, piece.size, longest=longest, samples=samples)
        hits = +Counter(found.hits)
        rarest = sorted(found.witnesses, key=found.hits.__getitem__)[:_RAREST_WITNESSES]
        sequences = [*(found.witnesses[name] for name in rarest), *found.samples]
        later = {n: each for n, each in found.later.items() if n not in _OTHER_BAD_STATES}
        # The model's own trouble counts even where the design went wrong before it.
        first = {
            n: a for n, a in found.later.items() if n in _OTHER_BAD_STATES and n != Flag.ASSERTION
        }
        toggles = self._toggles(found)
        return SearchStats(
            min(found.cycles, piece.size),  # the lanes finish their last step together
            found.longest,
            Counter({point: hits[name] for name, point in Role.COVER.among(hits).items()}),
            set(Role.COMPARED.among(hits).values()),
            toggles,
            self._counterexamples(first | found.first),
            self._counterexamples(later),
            self._as_driven(for_reference_sim(sequences)),
            changed={
                port.name
                for port in self._interface.outputs
                if any(toggles.get(bit_name(port.name, n, port.width)) for n in range(port.width))
            },
        )

    def stimulus(self, piece: Slice, longest: int) -> Sequences | None:
        """Sequences for another simulator, which reach what the model's search reached."""
        found = self._explorer.explore(piece.seed, piece.size, longest=longest, samples=piece.size)
        rarest = sorted(found.witnesses, key=found.hits.__getitem__)
        troubles = [bad_state.sequences[0] for bad_state in found.first.values()]
        sequences, cycles = [], 0
        for group, most in (
            (troubles, piece.size),
            ([found.witnesses[name] for name in rarest], piece.size // 2),
            (found.samples, piece.size),
            (found.samples, piece.size),
        ):
            for sequence in group:
                if cycles < most:
                    sequences.append(
                        sequence[: piece.size - cycles] if group is not troubles else sequence
                    )
                    cycles += len(sequences[-1])
        return self._driven(Sequences.of(sequences)) if sequences else None

    def _counterexamples(self, bad_states: dict[str, BadState]) -> dict[str, Counterexample]:
        sequences = self._as_driven([bad_state.sequences[0] for bad_state in bad_states.values()])
        pairs = zip(bad_states.items(), sequences, strict=True)
        return {
            self._bad_states[name]: Counterexample(sequence, bad_state.count)
            for (name, bad_state), sequence in pairs
        }

    def _as_driven(self, sequences: list[Words]) -> list[Words]:
        return list(self._driven(Sequences.of(sequences))) if sequences else []

    def _driven(self, sequences: Sequences) -> Sequences:
        """What the bench's hook made of the random inputs."""
        if STEER not in self._circuit.inputs:
            return sequences
        return Sequences(
            np.ascontiguousarray(self._hook.play(sequences)[0]["inputs"]), sequences.starts
        )

    @cached_property
    def _hook(self) -> RowPlayer:
        inputs = row_of_outputs(self._circuit, self._interface.inputs, Role.INPUT)
        return RowPlayer(self._circuit, {"inputs": inputs})

    def _toggles(self, found: Exploration) -> dict[str, int]:
        names = [
            name.startswith("design.") and name.removeprefix("design.")
            for name in register_names(self._circuit)
        ]
        for name in self._goals.toggles:
            width = len(self._circuit.outputs[name])
            names += [bit_name(name.removeprefix(Role.DESIGN), bit, width) for bit in range(width)]
        seen = (ROSE * found.rose + FELL * found.fell).tolist()
        return {name: how for name, how in zip(names, seen, strict=True) if name}
