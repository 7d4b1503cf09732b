"""Memory shared with a simulator's process, so that its samples outlive a crash or a hang."""

import mmap

import numpy as np

from sparring_sim.episodes import Samples
from sparring_sim.ports import Module

NOT_STARTED = -1


class Exchange:
    def __init__(self, module: Module, clocks: int, memory: mmap.mmap) -> None:
        self.progress = np.frombuffer(memory, np.int64, 1)
        """The index of the clock being simulated; at the end, the number of clocks."""
        offset, arrays = self.progress.nbytes, []
        for dtype in (module.combinational_dtype, module.registered_dtype, module.registered_dtype):
            arrays.append(np.frombuffer(memory, dtype, clocks, offset))
            offset += arrays[-1].nbytes
        self.samples = Samples(arrays[0], arrays[1], arrays[2])

    @staticmethod
    def size(module: Module, clocks: int) -> int:
        record = module.combinational_dtype.itemsize + 2 * module.registered_dtype.itemsize
        return np.dtype(np.int64).itemsize + clocks * record
