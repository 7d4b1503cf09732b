"""Verilator's model behind a thin ctypes loop, fed numpy arrays."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.exchange import Exchange
from sparring_sim.simulators.remote import remote_session
from sparring_sim.simulators.samples import Samples
from sparring_sim.simulators.sessions import Session
from sparring_sim.simulators.timing import CYCLE, POWER_ON
from sparring_sim.simulators.verilated import Recipe, build
from sparring_sim.simulators.watchdog import supervise
from sparring_sim.simulators.wrapper import SKEW, late_port
from sparring_sim.support import interrupts, tools
from sparring_sim.support.scratch import scratch_folder

# Formatting a line on every cycle takes far longer than the cycle, and nobody reads that many.
_FEW_PRINTS = """
#include "verilated.h"
static int prints_left = 20000;
template <class... Arguments> static inline void unprinted(const Arguments&...) {}
#define LIMITED(print, ...) \\
    (prints_left ? (--prints_left, print(__VA_ARGS__)) : unprinted(__VA_ARGS__))
#define VL_WRITEF(...) LIMITED(VL_WRITEF, __VA_ARGS__)
#define VL_WRITEF_NX(...) LIMITED(VL_WRITEF_NX, __VA_ARGS__)
"""


class BatchBackend(Backend):
    name = "batch"
    cycles_per_second = 3_000_000
    is_fast = True
    power_on_cycles = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        recipe = Recipe(
            driver=_driver(job),
            verilator_flags=("-fno-merge-cond",),  # measured faster on random stimulus
            cxx_flags=("-O2", "-fno-semantic-interposition"),
            link_flags=("-shared",),
            prelude=_FEW_PRINTS,
        )
        self._library = build(job, tools.verilator(), recipe)

    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        exchange = Exchange(self.job.interface, len(sequences.inputs), four_state=False)

        def launch(first: int) -> AbstractContextManager[int]:
            return self._forked(lambda: self.loop(sequences, first, exchange))

        return supervise(self.job, sequences, exchange, launch, most_stops)

    def session(self) -> AbstractContextManager[Session]:
        def serve(socket: int) -> AbstractContextManager[int]:
            return self._forked(lambda: ctypes.CDLL(str(self._library)).serve(socket))

        return remote_session(self.job, serve)

    @contextmanager
    def _forked(self, simulate: Callable[[], object]) -> Iterator[int]:
        """In a child, because a design can print, abort or hang; a fork copies no inputs."""
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(scratch_folder())
            self.job.design.unit.stage(folder)  # for its data files
            with interrupts.postponed():
                read_end, write_end = os.pipe()
                cleanup.callback(os.close, read_end)
                if (child := os.fork()) == 0:
                    try:
                        interrupts.die_with_parent()
                        os.chdir(folder)
                        os.dup2(write_end, 1)
                        os.dup2(write_end, 2)
                        simulate()
                    finally:
                        os._exit(0)
                cleanup.callback(os.waitpid, child, 0)
                cleanup.callback(os.kill, child, signal.SIGKILL)
                os.close(write_end)
            yield read_end

    def loop(self, sequences: Sequences, first: int, exchange: Exchange) -> None:
        """The bare loop, in this process."""
        inputs = np.ascontiguousarray(sequences.inputs, np.uint64)
        starts = np.ascontiguousarray(sequences.starts[first:], np.int64)
        ctypes.CDLL(str(self._library)).run(
            _pointer(inputs),
            _pointer(starts),
            ctypes.c_int64(len(starts) - 1),
            *map(_pointer, (exchange.planes[0], exchange.planes[-1])),
            _pointer(exchange.progress),
        )


def _pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def _driver(job: Job) -> str:
    members, levels = job.design.top_level.plain_names, job.design.top_level.plain_outputs
    interface, crossings = job.interface, job.interface.crossings
    members |= {each.port.name: late_port(number) for number, each in enumerate(crossings)}
    inputs = [port for port in interface.data if port.name in members]

    def pieces(layout: Layout, ports: Sequence[Port]) -> Iterator[tuple[str, int, int]]:
        """Verilator keeps a port of more than 64 bits in words of 32."""
        for port in ports:
            names = levels if layout is interface.outputs else members
            member, offset = names[port.name], layout.offsets[port.name]
            if port.width <= 64:
                yield member, offset, port.width
            else:
                for low in range(0, port.width, 32):
                    yield f"{member}[{low // 32}]", offset + low, min(32, port.width - low)

    source = files(__package__).joinpath("batch.cpp.j2").read_text()
    driver: str = jinja2.Template(source, trim_blocks=True).render(
        inputs=pieces(interface.inputs, inputs),
        outputs=pieces(interface.outputs, interface.outputs.ports),
        input_words=interface.inputs.words,
        output_words=interface.outputs.words,
        clocks=[
            (members[name], interface.inputs.mask({name} & {*interface.ticks}))
            for name in interface.clocks
        ],
        resets=[(members[reset.name], reset.active) for reset in interface.reset_ports],
        hold=interface.hold,
        opens_with_inputs=interface.opens_with_inputs,
        idle=interface.inputs.array([interface.idle_row])[0].tolist(),
        stay_idle=interface.inputs.array([interface.inputs.mask(interface.stay_idle)])[0].tolist(),
        skew=crossings and SKEW,
        pulse=interface.pulse_bit,
        cycle=CYCLE,
        power_on=POWER_ON,
        registered=interface.sampled_after,
        stagger=job.design.heeds_low_clock(interface.clocks),
    )
    return driver
