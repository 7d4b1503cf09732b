"""A waveform of a module's ports, for simulators that write none themselves."""

from pathlib import Path

from vcd.writer import VCDWriter

from sparring_sim.episodes import Samples
from sparring_sim.ports import RESET, RESET_PULSE, Module, Port, Records

HALF_CLOCK_NS = 50
PULSE_NS = 20


def write_vcd(path: Path, module: Module, episode: Records, samples: Samples) -> None:
    ports = {port.name: port for port in (Port("clk"), *module.inputs, *module.outputs)}
    clocks = samples.stops[0].clock if samples.stops else len(episode)
    with path.open("w") as file, VCDWriter(file, timescale="1 ns", date="") as writer:
        wires = {
            name: writer.register_var(module.name, name, "wire", size=port.width)
            for name, port in ports.items()
        }

        def change(time: int, values: dict[str, int]) -> None:
            for name, value in values.items():
                unknowns = {ports[name].x: "x", ports[name].z: "z"}
                writer.change(wires[name], time, unknowns.get(value, value))

        for clock in range(clocks):
            time = 2 * HALF_CLOCK_NS * clock
            inputs = _values(episode, clock)
            pulse = inputs.pop(RESET_PULSE)
            change(time, {**inputs, "clk": 0, RESET: inputs[RESET] | pulse})
            change(time, _values(samples.early, clock) | _values(samples.combinational, clock))
            change(time + PULSE_NS, {RESET: inputs[RESET]})
            change(time + HALF_CLOCK_NS, {"clk": 1, **_values(samples.registered, clock)})
        writer.close(2 * HALF_CLOCK_NS * clocks)


def _values(records: Records, index: int) -> dict[str, int]:
    return dict(zip(records.dtype.names or (), records[index].item(), strict=True))
