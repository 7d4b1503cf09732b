"""Memory shared with a simulator's process, so that its samples outlive a crash or a hang."""

import mmap

import numpy as np

from sparring_sim.ir.interface import Interface
from sparring_sim.simulators.samples import Samples, Signals

NOT_STARTED = -1
_HEADER = 2


class Exchange:
    """Two numbers, then the planes: values and, with four states, unknowns, for each moment."""

    def __init__(self, interface: Interface, cycles: int, four_state: bool, file: int = -1) -> None:
        shape = (1 + bool(interface.sampled_after), 1 + four_state, cycles, interface.outputs.words)
        size = 8 * (_HEADER + int(np.prod(shape)))
        if file >= 0:
            with open(file, "r+b", closefd=False) as shared:
                shared.truncate(size)
        memory = mmap.mmap(file, size)
        self.progress = np.frombuffer(memory, np.int64, _HEADER)
        """The index of the row being simulated, and whether the opening reset is past."""
        self.planes = np.frombuffer(memory, np.uint64, offset=8 * _HEADER).reshape(shape)
        before, *after = (Signals(*moment) for moment in self.planes)
        self.samples = Samples(before, after[0] if after else None)
