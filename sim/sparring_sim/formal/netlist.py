"""A flattened design as Yosys's JSON, in which every bit of wire is a number."""

import json
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sparring_sim.design import LARGEST_VERILOG, Design
from sparring_sim.errors import InputError, ToolError
from sparring_sim.files import read_text
from sparring_sim.ports import RESET
from sparring_sim.yosys import run_yosys

Bit = int | str
"""A number, or "0", "1" or "x" for a constant."""
Cell = dict[str, Any]


@dataclass(frozen=True)
class Netlist:
    module: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Netlist":
        (module,) = json.loads(path.read_text("utf-8"))["modules"].values()
        return cls(module)

    def as_json(self, name: str) -> str:
        return json.dumps({"modules": {name: self.module}})

    @cached_property
    def signals(self) -> dict[str, tuple[Bit, ...]]:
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

    def downstream(self, bits: Iterable[Bit], until: Collection[Bit] = ()) -> Iterator[Cell]:
        """The cells that `bits` bear on, nearest first, along paths that avoid `until`."""
        unseen = list(self.module["cells"].values())
        reached = {bit for bit in bits if isinstance(bit, int)}.difference(until)
        while readers := [cell for cell in unseen if reached & pins(cell, "input")]:
            yield from readers
            unseen = [cell for cell in unseen if not reached & pins(cell, "input")]
            reached = set().union(*(pins(cell, "output") for cell in readers)).difference(until)

    def acts_only_through(self, signal: str, gate: str) -> bool:
        """Whether every path from `signal` to a register or an output passes through `gate`."""
        signals = self.signals
        if gate not in signals:
            return False
        cells = list(self.downstream(signals[signal], until=signals[gate]))
        touched = set(signals[signal]).union(*(pins(cell, "output") for cell in cells))
        outputs = {
            bit for name, (way, _) in self.ports.items() if way == "output" for bit in signals[name]
        }
        return touched.isdisjoint(outputs) and not any(map(_is_storage, cells))

    def reading_from(self, inputs: Mapping[str, str]) -> "Netlist":
        """A copy whose cells read new inputs in place of signals; input name to signal name."""
        module, signals = deepcopy(self.module), self.signals
        bits = (bit for net in module["netnames"].values() for bit in net["bits"])
        unused = 1 + max(bit for bit in bits if isinstance(bit, int))
        instead: dict[Bit, int] = {}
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

    def _storage(self) -> Iterator[Cell]:
        return filter(_is_storage, self.module["cells"].values())

    def _not_driven(self, pin: str, port: str) -> list[str]:
        wanted = self.module["ports"][port]["bits"]
        names = {bits: name for name, bits in self.signals.items()}
        return [
            names.get(tuple(cell["connections"].get("Q", ())), f"a {cell['type']} cell")
            for cell in self._storage()
            if cell["connections"].get(pin) != wanted
            or not int(cell["parameters"][f"{pin}_POLARITY"], 2)
        ]


def pins(cell: Cell, direction: str) -> set[int]:
    """The bits on a cell's "input" or "output" pins."""
    names = [pin for pin, way in cell["port_directions"].items() if way == direction]
    return {bit for pin in names for bit in cell["connections"][pin] if isinstance(bit, int)}


def _is_storage(cell: Cell) -> bool:
    return "Q" in cell["connections"] or cell["type"].startswith("$mem")


def is_named(wire: str) -> bool:
    """By the designer. Generators number their wires, as in `_12_` and `pos$38`."""
    return "$" not in wire and not wire.endswith("_")


def read_commands(sources: Sequence[Path], folder: Path) -> str:
    """Copy Verilog into `folder`, where Yosys can see it, and give the commands that read it."""
    commands = []
    for number, source in enumerate(sources):
        text = read_text(source, LARGEST_VERILOG)
        # Yosys puts this name in its JSON, and cannot read back every character.
        name = re.sub(r"[^\w.-]", "_", source.name, flags=re.ASCII)
        (folder / f"{number}.v").write_text(f'`file_push "{name}"\n{text}', "utf-8")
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
