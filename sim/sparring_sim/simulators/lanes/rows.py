"""Playing a circuit for several rows of bits at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Literal, Word
from sparring_sim.ir.ports import Layout, Port, Words, row_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Player


def row_of_outputs(circuit: Circuit, layout: Layout, prefix: str) -> list[Literal]:
    """The outputs PREFIX + PORT side by side; zeros for a port that has none."""
    return [
        bit
        for port in layout
        for bit in circuit.outputs.get(prefix + port.name, [FALSE] * port.width)
    ]


class RowPlayer:
    """Each row starts on a word, so that it comes back as a view. A constant one costs nothing."""

    def __init__(
        self, circuit: Circuit, rows: Mapping[str, Word], counted: Sequence[str] = ()
    ) -> None:
        self._constant: dict[str, Words] = {}
        self._places: dict[str, slice] = {}
        self._names = list(rows)
        bits: list[Literal] = []
        for name, row in rows.items():
            layout = Layout((Port(name, len(row)),))
            if all(bit <= TRUE for bit in row):
                self._constant[name] = layout.array([sum(bit << n for n, bit in enumerate(row))])
            else:
                bits += [FALSE] * (-len(bits) % 64)
                self._places[name] = slice(len(bits) // 64, len(bits) // 64 + layout.words)
                bits += row
        outputs = {name: circuit.outputs[name] for name in counted} | {"@rows": bits or [FALSE]}
        self._player = Player(replace(circuit, outputs=outputs), ["@rows"], counted)

    def play(
        self, sequences: Sequences, seed: int = 0
    ) -> tuple[dict[str, Words], NDArray[np.int64]]:
        """The rows by name, and how often each counted output was high."""
        words, counts = self._player.play(sequences, seed=seed)
        rows = {name: words[:, place] for name, place in self._places.items()}
        for name, row in self._constant.items():
            rows[name] = np.broadcast_to(row, (len(words), row.shape[1]))
        return rows, counts

    @contextmanager
    def stepping(self, seed: int = 0) -> Iterator[Callable[[int, int, bool], list[int]]]:
        """As `Player.stepping`, but the function gives the rows, in their order."""
        constant = {name: row_of(row) for name, row in self._constant.items()}
        spans = {
            name: (64 * at.start, 64 * (at.stop - at.start)) for name, at in self._places.items()
        }
        fields = [
            (spans[name][0], (1 << spans[name][1]) - 1, 0)
            if name in spans
            else (0, 0, constant[name])
            for name in self._names
        ]
        with self._player.stepping(seed) as step:

            def rows(row: int, cycle: int, has_edge: bool) -> list[int]:
                bits = step(row, cycle, has_edge)
                return [bits >> offset & mask | fixed for offset, mask, fixed in fields]

            yield rows
