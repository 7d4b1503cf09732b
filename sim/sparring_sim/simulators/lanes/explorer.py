"""Searches a circuit for bad states and covers, with no knowledge of what it is.

The technique is coverage-guided fuzzing with snapshots. Each lane draws random inputs from a
distribution of its own, so some inputs are rare, held or equal to another. The search counts how
often it sees each value of a few register bits, and each combination of such values. When a lane
reaches a seldom seen one, its state is saved with the inputs that led there, and other lanes later
restart from it. A state behind a chain of unlikely steps is thus reached one step at a time.
"""

import ctypes
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise, zip_longest

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import TRUE, Circuit, Literal, Register
from sparring_sim.ir.ports import Words
from sparring_sim.simulators.lanes.native import address, engine, members
from sparring_sim.simulators.lanes.program import GateProgram, output_bit, output_word
from sparring_sim.support.errors import unknown

ASSUME = "assume"
"""A cycle on which this output is low is illegal: it is not counted, and changes nothing."""

_KEPT_SEQUENCES = 4
_PIECE_BITS = 4
_MOST_CYCLES = 1 << 50
_WORTH_COMPILING = 120_000_000
"""The time to compile and the time that it saves both grow with the number of gates."""


@dataclass(frozen=True)
class Goals:
    bad_states: tuple[str, ...]
    """1-bit outputs that mean a failure."""
    covers: tuple[str, ...] = ()
    """1-bit outputs to reach and count."""
    rare: tuple[str, ...] = ()
    """1-bit inputs, such as a reset, that are low in most sequences and seldom high in the rest."""
    toggles: tuple[str, ...] = ()
    """Outputs whose bits' toggles are wanted, besides those of the registers."""


@dataclass
class BadState:
    count: int
    """The number of sequences that reached it."""
    sequences: list[Words]
    """A few of the shortest, shortest first. Each ends on the bad state's cycle."""


@dataclass
class Exploration:
    """Every sequence here starts at power-on, and has legal cycles only."""

    cycles: int
    longest: int
    first: dict[str, BadState]
    """The bad states that fired with none on an earlier cycle."""
    later: dict[str, BadState]
    """The bad states that first fired after another one had."""
    hits: dict[str, int]
    """The hits of each cover. Counting stops past 250; 0 is exact."""
    witnesses: dict[str, Words]
    """By cover that was hit: a sequence that ends on a hit. Empty unless samples were asked for."""
    rose: NDArray[np.bool_]
    """By flip-flop, in the circuit's order; then by bit of each of the goals' `toggles`."""
    fell: NDArray[np.bool_]
    samples: list[Words]
    """A long one, then ordinary ones by turns with those that reached the rarest states."""


class _Request(ctypes.Structure):
    __slots__ = ()  # A misspelt field is then an error, and not a new attribute.
    _fields_ = [
        *members(
            "bad_states covers toggles hashed ports words pieces whole_pieces"
            " cycles longest samples seed",
            "word_spans piece_spans odds rare hits firings hashes sample_rows sample_ends",
        ),
        *members("simulated reached sample_count ordinary_samples", ""),
    ]


class Explorer:
    def __init__(self, circuit: Circuit, goals: Goals, *, hashed: Sequence[Literal] = ()) -> None:
        for name in goals.rare:
            if name not in circuit.inputs:
                raise unknown("input", name, circuit.inputs)
            if len(circuit.inputs[name]) != 1:
                raise ValueError(f"the rare input '{name}' must have 1 bit")
        flip_flops = circuit.flip_flops
        words = _words(flip_flops)
        order = [number for word in words for number in word]
        toggles = [bit for name in goals.toggles for bit in output_word(circuit, name)]
        roots = [output_bit(circuit, ASSUME) if ASSUME in circuit.outputs else TRUE]
        roots += [output_bit(circuit, name) for name in (*goals.bad_states, *goals.covers)]
        registers = [flip_flops[number] for number in order]
        self._program = GateProgram(circuit, registers, [*roots, *toggles, *hashed])
        self._goals, self._layout = goals, circuit.input_layout
        self._toggles, self._hashed = len(toggles), len(hashed)
        self._toggle_order = np.argsort([*order, *range(len(order), len(order) + len(toggles))])
        self._rare = np.array([name in goals.rare for name in circuit.inputs], np.bool_)

        ports = _spans(1, [port.width for port in self._layout])
        stored = _spans(1 + self._layout.width + len(circuit.free), [len(word) for word in words])
        whole = [(start, width) for start, width in stored if width <= _PIECE_BITS]
        parts = [
            (start + bit, min(_PIECE_BITS, width - bit))
            for start, width in stored
            if width > _PIECE_BITS
            for bit in range(0, width, _PIECE_BITS)
        ]
        self._words = np.array(ports + stored, np.int32)
        self._pieces = np.array(whole + parts, np.int32)
        narrow = [flip_flops[word[0]].name for word in words if len(word) <= _PIECE_BITS]
        self._odds = np.cumsum(_chances(narrow), dtype=np.int64)
        self._asked = 0

    @property
    def is_compiled(self) -> bool:
        return self._program.is_compiled

    def expect(self, cycles: int) -> None:
        """Compiles the circuit if one process is to run so many cycles that it pays.

        Results do not change. Workers that are forked afterwards share the build. An explorer
        that is not told compiles once it has been asked for that many.
        """
        if cycles >= _WORTH_COMPILING:
            self._program.compile()

    def explore(
        self, seed: Sequence[int], cycles: int, *, longest: int = 10_000, samples: int = 0
    ) -> Exploration:
        """A search of about `cycles` legal cycles. It depends on its arguments alone.

        No sequence is longer than `longest`. The samples are at most `samples` cycles in all, and
        may be fewer if that is near `cycles` or above it.
        """
        self._asked += cycles
        self.expect(self._asked)
        return self._search(seed, cycles, longest, samples)[0]

    def _search(
        self, seed: Sequence[int], cycles: int, longest: int, samples: int
    ) -> tuple[Exploration, NDArray[np.uint64]]:
        if not 0 <= cycles <= _MOST_CYCLES or longest < 1 or samples < 0:
            raise ValueError(f"cannot explore with {cycles=}, {longest=} and {samples=}")
        bad_states, covers = self._goals.bad_states, self._goals.covers
        hits = np.zeros(len(covers) + 2 * len(self._toggle_order), np.int64)
        firings = np.zeros((len(bad_states), 2), np.int64)
        hashes = np.zeros(self._hashed, np.uint64)
        rows, ends = self._layout.zeros(samples), np.empty(samples, np.int64)
        request = _Request(
            bad_states=len(bad_states),
            covers=len(covers),
            toggles=self._toggles,
            hashed=self._hashed,
            ports=len(self._rare),
            words=len(self._words),
            pieces=len(self._pieces),
            whole_pieces=len(self._odds),
            cycles=cycles,
            longest=min(longest, _MOST_CYCLES),
            samples=samples,
            seed=_mixed(seed),
            word_spans=address(self._words),
            piece_spans=address(self._pieces),
            odds=address(self._odds),
            rare=address(self._rare),
            hits=address(hits),
            firings=address(firings),
            hashes=address(hashes),
            sample_rows=address(rows),
            sample_ends=address(ends),
        )
        library, steps = engine(), self._program.steps_between_signals
        search = library.open_search(self._program.pointer, ctypes.addressof(request))
        try:
            while library.run_search(search, steps):
                pass
            first, later = (
                {
                    name: BadState(int(count), self._firing_sequences(search, 2 * number + column))
                    for number, name in enumerate(bad_states)
                    if (count := firings[number, column])
                }
                for column in (0, 1)
            )
            witnesses = {
                name: self._kept(search, _KEPT_SEQUENCES * firings.size + number)
                for number, name in enumerate(covers)
                if samples and hits[number]
            }
        finally:
            library.close_search(search)
        toggled = hits[len(covers) :].reshape(-1, 2)[self._toggle_order] > 0
        bounds = pairwise([0, *ends[: request.sample_count].tolist()])
        sequences, ordinary = [rows[start:end] for start, end in bounds], request.ordinary_samples
        mixed = chain.from_iterable(zip_longest(sequences[ordinary:], sequences[:ordinary][::-1]))
        exploration = Exploration(
            cycles=request.simulated,
            longest=request.reached,
            first=first,
            later=later,
            hits=dict(zip(covers, hits[: len(covers)].tolist(), strict=True)),
            witnesses=witnesses,
            rose=toggled[:, 0],
            fell=toggled[:, 1],
            samples=[sequence for sequence in mixed if sequence is not None],
        )
        return exploration, hashes

    def _kept(self, search: int, entry: int) -> Words:
        rows = self._layout.zeros(engine().kept_sequence(search, entry, None))
        engine().kept_sequence(search, entry, address(rows))
        return rows

    def _firing_sequences(self, search: int, firing: int) -> list[Words]:
        kept = (self._kept(search, _KEPT_SEQUENCES * firing + at) for at in range(_KEPT_SEQUENCES))
        return list({rows.tobytes(): rows for rows in kept if len(rows)}.values())


def signatures(
    circuit: Circuit,
    seed: Sequence[int],
    cycles: int,
    *,
    rare: Sequence[str] = (),
    of: Sequence[Literal] | None = None,
) -> NDArray[np.uint64]:
    """By literal, a hash of its values on every legal cycle of an exploring run.

    Literals that never differed have one hash. So `a` and `b` look opposite if `a` has the hash
    of `b ^ 1`, and `a` looks constant if it has that of FALSE or TRUE. A register's is that of
    its `current`. A variable that the circuit does not list is taken to be free.
    With `of`, the hashes are of those literals alone, in that order, which is much quicker.
    """
    listed = {register.current for register in circuit.registers}.union(*circuit.inputs.values())
    circuit = replace(circuit, free=[bit for bit in circuit.aig.variables() if bit not in listed])
    hashed = range(TRUE, 2 * circuit.size, 2) if of is None else of
    explorer = Explorer(circuit, Goals((), rare=tuple(rare)), hashed=hashed)
    hashes = explorer._search(seed, cycles, 10_000, 0)[1]
    return np.column_stack([hashes ^ hashes[0], hashes]).ravel() if of is None else hashes


def _words(registers: Sequence[Register]) -> list[list[int]]:
    """The registers' numbers, by word. A name's bit that comes twice starts another word."""
    seen: Counter[tuple[str, int]] = Counter()
    words: dict[tuple[str, int], list[int]] = {}
    for number, register in enumerate(registers):
        words.setdefault((register.name, seen[register.name, register.bit]), []).append(number)
        seen[register.name, register.bit] += 1
    return [sorted(word, key=lambda number: registers[number].bit) for word in words.values()]


def _chances(names: Sequence[str]) -> list[int]:
    """Of being in a cross. The many elements of an array would crowd out the words that steer."""
    arrays = [re.sub(r"\d+", "", name) for name in names]
    sizes = Counter(arrays)
    return [max(1, 4096 // max(2, sizes[array]) ** 2) for array in arrays]


def _spans(start: int, widths: Sequence[int]) -> list[tuple[int, int]]:
    return list(zip(accumulate(widths, initial=start), widths, strict=False))


def _mixed(seed: Sequence[int]) -> int:
    text = " ".join(str(int(number)) for number in seed)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")
