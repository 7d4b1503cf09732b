"""Replays given sequences on a circuit."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes.native import address, engine, members
from sparring_sim.simulators.lanes.program import GateProgram, output_bit, output_word


class _Playlist(ctypes.Structure):
    __slots__ = ()  # A misspelt field is then an error, and not a new attribute.
    _fields_ = members(
        "sequences input_words output_bits output_words seed", "starts order inputs outputs counts"
    )


class Player:
    """Plays every row that it is given: to it, `assume` is an output like any other."""

    def __init__(
        self, circuit: Circuit, outputs: Sequence[str], counted: Sequence[str] = ()
    ) -> None:
        sampled = [bit for name in outputs for bit in output_word(circuit, name)]
        roots = sampled + [output_bit(circuit, name) for name in counted]
        self._program = GateProgram(circuit, circuit.flip_flops, roots)
        self._input_words = circuit.input_layout.words
        self._output_bits = len(sampled)
        self._counted = len(counted)

    def play(self, sequences: Sequences, *, seed: int = 0) -> tuple[Words, NDArray[np.int64]]:
        """The outputs side by side for each row, and on how many rows each counted one was high.

        Free values depend on `seed` and the cycle's number alone, so a sequence gives the same
        result by itself as among others.
        """
        inputs = np.ascontiguousarray(sequences.inputs, np.uint64)
        starts = np.ascontiguousarray(sequences.starts, np.int64)
        lengths = np.diff(starts)
        if inputs.shape[1:] != (self._input_words,):
            raise ValueError(f"rows need {self._input_words} words, not shape {inputs.shape}")
        if starts[0] != 0 or starts[-1] != len(inputs) or (lengths < 0).any():
            raise ValueError("the sequences' starts do not divide up their rows")
        # With the longest first, the lanes run dry together.
        order = np.argsort(-lengths).astype(np.int64)
        outputs = np.zeros((len(inputs), max(1, -(-self._output_bits // 64))), np.uint64)
        counts = np.zeros(self._counted, np.int64)
        playlist = _Playlist(
            sequences=len(order),
            input_words=self._input_words,
            output_bits=self._output_bits,
            output_words=outputs.shape[1],
            seed=seed,
            starts=address(starts),
            order=address(order),
            inputs=address(inputs),
            outputs=address(outputs),
            counts=address(counts),
        )
        library, steps = engine(), self._program.steps_between_signals
        player = library.open_player(self._program.pointer, ctypes.addressof(playlist))
        try:
            while library.run_player(player, steps):
                pass
        finally:
            library.close_player(player)
        return outputs, counts

    @contextmanager
    def stepping(self, seed: int = 0) -> Iterator[Callable[[int, int, bool], int]]:
        """Gives a function from a row, its cycle and whether the edge follows, to the outputs.

        Cycle 0 starts from power-on. The results are those of `play` with the same seed.
        """
        size, words = 8 * self._input_words, max(1, -(-self._output_bits // 64))
        inputs, outputs = ctypes.create_string_buffer(size), ctypes.create_string_buffer(8 * words)
        playlist = _Playlist(
            output_bits=self._output_bits,
            output_words=words,
            seed=seed,
            inputs=ctypes.addressof(inputs),
            outputs=ctypes.addressof(outputs),
        )
        library = engine()
        player = library.open_player(self._program.pointer, ctypes.addressof(playlist))

        def step(row: int, cycle: int, has_edge: bool) -> int:
            inputs.raw = row.to_bytes(size, "little")
            library.step_player(player, cycle, has_edge)
            return int.from_bytes(outputs.raw, "little")

        try:
            yield step
        finally:
            library.close_player(player)
