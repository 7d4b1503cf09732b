"""A flattened design as Yosys's JSON, in which every bit of wire is a number."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring_sim.design import LARGEST_VERILOG, Design
from sparring_sim.errors import InputError, ToolError
from sparring_sim.files import read_text
from sparring_sim.ports import RESET
from sparring_sim.yosys import run_yosys

Bits = tuple[int | str, ...]
"""Numbers, and "0", "1" or "x" for constants; least significant first."""


@dataclass(frozen=True)
class Netlist:
    module: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Netlist":
        (module,) = json.loads(path.read_text("utf-8"))["modules"].values()
        return cls(module)

    def as_json(self, name: str) -> str:
        return json.dumps({"modules": {name: self.module}})

    @property
    def signals(self) -> dict[str, Bits]:
        nets = self.module["netnames"].items()
        return {name: tuple(net["bits"]) for name, net in nets if is_named(name)}

    @property
    def ports(self) -> dict[str, tuple[str, int]]:
        ports = self.module["ports"].items()
        return {name: (port["direction"], len(port["bits"])) for name, port in ports}

    def registers(self) -> list[str]:
        """Every name of every register."""
        held = {bit for cell in self._storage() for bit in cell["connections"].get("Q", ())}
        return [name for name, bits in self.signals.items() if held.issuperset(bits)]

    def off_clock(self) -> list[str]:
        """The registers that do not take their value at each rising `clk`."""
        return self._not_driven("CLK", "clk")

    def off_reset(self) -> list[str]:
        """The registers that a high `rst` does not set at once."""
        return self._not_driven("ARST", RESET)

    def reading_from(self, inputs: Mapping[str, str]) -> "Netlist":
        """A copy whose cells read new inputs in place of signals; input name to signal name."""
        module, signals = deepcopy(self.module), self.signals
        bits = (bit for net in module["netnames"].values() for bit in net["bits"])
        unused = 1 + max(bit for bit in bits if isinstance(bit, int))
        instead: dict[int | str, int] = {}
        for port, signal in inputs.items():
            fresh = range(unused, unused + len(signals[signal]))
            unused = fresh.stop
            module["ports"][port] = {"direction": "input", "bits": list(fresh)}
            pairs = zip(signals[signal], fresh, strict=True)
            instead |= {old: new for old, new in pairs if isinstance(old, int)}
        for cell in module["cells"].values():
            for pin, connected in cell["connections"].items():
                if cell["port_directions"][pin] == "input":
                    connected[:] = [instead.get(bit, bit) for bit in connected]
        return Netlist(module)

    def _storage(self) -> Iterator[dict[str, Any]]:
        for cell in self.module["cells"].values():
            if "Q" in cell["connections"] or cell["type"].startswith("$mem"):
                yield cell

    def _not_driven(self, pin: str, port: str) -> list[str]:
        wanted = self.module["ports"][port]["bits"]
        names = {bits: name for name, bits in self.signals.items()}
        return [
            names.get(tuple(cell["connections"].get("Q", ())), f"a {cell['type']} cell")
            for cell in self._storage()
            if cell["connections"].get(pin) != wanted
            or not int(cell["parameters"][f"{pin}_POLARITY"], 2)
        ]


def is_named(wire: str) -> bool:
    """By the designer. Generators number their wires, as in `_12_` and `pos$38`."""
    return "$" not in wire and not wire.endswith("_")


def read_commands(sources: Sequence[Path], folder: Path) -> str:
    """Copy Verilog into `folder`, where Yosys can see it, and give the commands that read it."""
    commands = []
    for number, source in enumerate(sources):
        text = read_text(source, LARGEST_VERILOG)
        (folder / f"{number}.v").write_text(f'`file_push "{source.name}"\n{text}', "utf-8")
        commands.append(f"read_verilog {'-sv ' if source.suffix == '.sv' else ''}{number}.v")
    return "\n".join(commands)


def elaborate(design: Design, top: str) -> Netlist:
    with tempfile.TemporaryDirectory(prefix="sparring-") as name:
        folder = Path(name)
        script = f"""
            {read_commands(design.sources(), folder)}
            hierarchy -check -top {top}
            proc
            flatten -noscopeinfo
            # An `assume` in the design itself would weaken every proof.
            chformal -remove
            write_json netlist.json
        """
        try:
            run_yosys(script, folder)
        except ToolError as error:
            _, found, complaint = str(error).rpartition("\n")
            if not (found and design.rtl):
                raise
            raise InputError(f"{design}: Yosys cannot read it: {complaint}") from None
        return Netlist.read(folder / "netlist.json")
