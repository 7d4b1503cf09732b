"""A waveform of a module's ports, for simulators that write none themselves."""

from pathlib import Path

from vcd.writer import VCDWriter

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Words, row_of, rows_of
from sparring_sim.simulators.samples import Samples, Signals
from sparring_sim.simulators.timing import HALF_CLOCK_NS, PULSE_NS


def write_vcd(
    path: Path, top: str, interface: Interface, sequence: Words, samples: Samples
) -> None:
    rows = rows_of(sequence[: max(0, samples.stops[0].cycle - 1)] if samples.stops else sequence)
    with path.open("w") as file, VCDWriter(file, timescale="1 ns", date="") as writer:
        wires = {
            port.name: writer.register_var(top, port.name, "wire", size=port.width)
            for _, port in interface.pins
        }

        def drive(time: int, row: int, level: int) -> None:
            stopped = interface.inputs.named(row & interface.clock_bits)
            for clock in interface.clocks:
                writer.change(wires[clock], time, level * (clock not in stopped))
            for port in (each for each in interface.driven if each.name not in interface.inouts):
                bits = interface.inputs.bits(row ^ interface.inverted, port.name)
                writer.change(wires[port.name], time, bits)

        def show(time: int, signals: Signals, index: int, names: tuple[str, ...]) -> None:
            row = row_of(signals.values[index])
            unknown = 0 if signals.unknown is None else row_of(signals.unknown[index])
            for name in names:
                bits, x_or_z = (interface.outputs.bits(each, name) for each in (row, unknown))
                writer.change(wires[name], time, "xz"[bits & x_or_z == x_or_z] if x_or_z else bits)

        for half in range(2 * interface.hold):
            row = interface.idle_row | interface.reset_bit
            drive(half * HALF_CLOCK_NS, row, half % 2 if interface.reset else 0)
        for index, row in enumerate(rows):
            time = 2 * HALF_CLOCK_NS * (index + interface.hold)
            drive(time, row | (interface.reset_bit if row & interface.pulse_bit else 0), 0)
            show(time, samples.before, index, tuple(interface.outputs.offsets))
            drive(time + PULSE_NS, row, 0)
            drive(time + HALF_CLOCK_NS, row, 1)
            if samples.after:
                show(time + HALF_CLOCK_NS, samples.after, index, interface.sampled_after)
        writer.close(2 * HALF_CLOCK_NS * (len(rows) + interface.hold))
