"""Amaranth's own simulator, for designs written in Amaranth. It needs no other program."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.sim import Simulator

from sparring_sim.frontend.amaranth import signals_of
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import MOST_STOPS, Backend, Job
from sparring_sim.simulators.samples import Samples, Signals
from sparring_sim.simulators.sessions import Sample, Session
from sparring_sim.simulators.timing import HALF_CLOCK_NS, PULSE_NS
from sparring_sim.simulators.wrapper import NO_LATE_BITS
from sparring_sim.support.errors import InputError

_NANOSECOND = 1e-9


class LiveDesign(Session):
    """An Amaranth design, advanced one cycle at a time."""

    def __init__(self, interface: Interface, design: Any) -> None:
        self._interface = interface
        top = Module()
        self._ports = signals_of(design)
        # Amaranth names the ports of the domain `read` as `read_clk` and `read_rst`.
        others = (
            n.removesuffix("_clk") for n in interface.clocks if n not in ("clk", *self._ports)
        )
        for name in ("sync", *others):
            domain: Any = ClockDomain(name, async_reset=interface.is_asynchronous)
            top.domains += domain
            self._ports = {domain.clk.name: domain.clk, domain.rst.name: domain.rst, **self._ports}
        top.submodules[type(design).__name__] = design
        self._simulator: Any = Simulator(top)
        self._simulator.add_testbench(self._bench)
        self._row, self._has_edge = 0, True
        self._sampled: tuple[int, int] | None = None

    def power_on(self) -> None:
        """Back to the initial values, also of registers that reset misses; then a reset."""
        if self._sampled:
            self._simulator.reset()
        for _ in range(self._interface.hold if self._interface.reset else 0):
            self.cycle(self._interface.idle_row | self._interface.reset_bit)

    def step(self, row: int, has_edge: bool = True) -> Sample:
        before, after = self.cycle(row, has_edge)
        return before, 0, after, 0

    def cycle(self, row: int, has_edge: bool = True) -> tuple[int, int]:
        """The outputs before the edge and after it."""
        self._row, self._has_edge, self._sampled = row, has_edge, None
        while self._sampled is None:
            self._simulator.advance()
        return self._sampled

    def recording(self, waveform: Path) -> AbstractContextManager[None]:
        recorder: AbstractContextManager[None] = self._simulator.write_vcd(str(waveform))
        return recorder

    async def _bench(self, sim: Any) -> None:
        interface, ports = self._interface, self._ports
        clocks = Cat(ports[name] for name in interface.clocks)
        count, first = len(interface.clocks), len(interface.resets)
        pins = (
            ports[p.name] if p in interface.driven else Signal(p.width) for p in interface.inputs
        )
        inputs = Cat(clocks, *pins)
        outputs = [
            (ports[p.name], p.mask, interface.outputs.offsets[p.name]) for p in interface.outputs
        ]

        def read() -> int:
            return sum((sim.get(signal) & mask) << offset for signal, mask, offset in outputs)

        while True:
            row = self._row
            pulse = interface.reset_bit if row & interface.pulse_bit else 0
            # All at once, with the clock low: the design settles after every `set`.
            sim.set(inputs, ((row | pulse) ^ interface.inverted) << count)
            await sim.delay(PULSE_NS * _NANOSECOND)
            if pulse:
                sim.set(inputs, (row ^ interface.inverted) << count)
            await sim.delay((HALF_CLOCK_NS - PULSE_NS) * _NANOSECOND)
            before = read()
            sim.set(clocks, ~((row & interface.clock_bits) >> first) * self._has_edge)
            self._sampled = before, read() if interface.sampled_after else 0
            await sim.delay(HALF_CLOCK_NS * _NANOSECOND)


class AmaranthBackend(Backend):
    name = "amaranth"
    cycles_per_second = 3_000
    power_on_cycles = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if job.design.amaranth is None:
            raise InputError(
                f"{job.design}: the amaranth backend takes only designs written in Amaranth; "
                "for Verilog, use --backend icarus or --backend lanes"
            )
        self._make = job.design.amaranth
        self.caveat = NO_LATE_BITS * bool(job.interface.crossings)

    def run(self, sequences: Sequences, most_stops: int = MOST_STOPS) -> Samples:
        return self._play(self._design(), sequences)

    def record(self, sequence: Words, waveform: Path) -> Samples:
        """Records every inner signal too."""
        design = self._design()
        with design.recording(waveform):
            return self._play(design, Sequences.of([sequence]))

    def session(self) -> AbstractContextManager[Session]:
        return nullcontext(self._design())

    def _design(self) -> LiveDesign:
        return LiveDesign(self.job.interface, self._make())

    def _play(self, design: LiveDesign, sequences: Sequences) -> Samples:
        interface, sampled = self.job.interface, []
        for sequence in sequences:
            design.power_on()
            sampled += [design.cycle(row) for row in rows_of(sequence)]
        before, after = (Signals(interface.outputs.array(s)) for s in zip(*sampled, strict=True))
        return Samples(before, after if interface.sampled_after else None)
