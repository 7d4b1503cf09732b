"""Verilator's model behind a thin ctypes loop, fed numpy arrays."""

import ctypes
import mmap
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from sparring_sim import tools
from sparring_sim.backends.base import MOST_STOPS, Backend, Job
from sparring_sim.backends.exchange import Exchange
from sparring_sim.backends.verilated import Recipe, build
from sparring_sim.backends.watchdog import supervise
from sparring_sim.episodes import Episodes, Samples
from sparring_sim.interrupts import die_with_parent
from sparring_sim.ports import Module


class BatchBackend(Backend):
    clocks_per_second = 3_000_000
    is_fast = True
    power_on_clocks = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        recipe = Recipe(
            driver=_driver(job.module),
            verilator_flags=("-fno-merge-cond",),  # measured faster on random stimulus
            cxx_flags=("-O2", "-fno-semantic-interposition"),
            link_flags=("-shared",),
        )
        self._library = build(job, tools.verilator(), recipe)

    def run(self, episodes: Episodes, most_stops: int = MOST_STOPS) -> Samples:
        module, clocks = self.job.module, len(episodes.inputs)
        exchange = Exchange(module, clocks, mmap.mmap(-1, Exchange.size(module, clocks)))

        @contextmanager
        def launch(first: int) -> Iterator[int]:
            # In a child, because a design can print, abort or hang; a fork copies no inputs.
            read_end, write_end = os.pipe()
            if (child := os.fork()) == 0:
                try:
                    die_with_parent()
                    os.dup2(write_end, 1)
                    os.dup2(write_end, 2)
                    self.loop(episodes, first, exchange)
                finally:
                    os._exit(0)
            try:
                os.close(write_end)
                yield read_end
            finally:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
                os.close(read_end)

        return supervise(self.job, episodes, exchange, launch, most_stops)

    def loop(self, episodes: Episodes, first: int, exchange: Exchange) -> None:
        """The bare loop, in this process."""
        samples = exchange.samples
        inputs, starts = episodes.inputs, np.ascontiguousarray(episodes.starts[first:], np.int64)
        assert inputs.flags.c_contiguous and inputs.dtype == self.job.module.input_dtype
        ctypes.CDLL(str(self._library)).run(
            _pointer(inputs),
            _pointer(starts),
            ctypes.c_int64(len(starts) - 1),
            *map(_pointer, (samples.combinational, samples.early, samples.registered)),
            _pointer(exchange.progress),
        )


def _pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def _driver(module: Module) -> str:
    source = files(__package__).joinpath("batch.cpp.j2").read_text()
    records = {
        "Inputs": module.input_dtype,
        "Combinational": module.combinational_dtype,
        "Registered": module.registered_dtype,
    }
    driver: str = jinja2.Template(source, trim_blocks=True).render(module=module, records=records)
    return driver
