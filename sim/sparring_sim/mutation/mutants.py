"""Seeded one-bit faults in the exported Verilog, chosen and made by Yosys's `mutate`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sparring_sim.formal.netlist import Cell, Netlist, pins, read_commands
from sparring_sim.ports import Port
from sparring_sim.yosys import run_yosys

SELECTOR = Port("mutant", 12)
"""An input that switches on the mutant of that number; 0 is the design as it is."""

_EFFECTS = {
    "inv": "inverted",
    "const0": "stuck at 0",
    "const1": "stuck at 1",
    "cnot0": "inverted while bit {ctrlbit} is 0",
    "cnot1": "inverted while bit {ctrlbit} is 1",
}


@dataclass(frozen=True)
class Mutant:
    number: int
    command: str
    """The Yosys command that makes it."""

    @property
    def options(self) -> dict[str, str]:
        words = self.command.split()[1:]
        return {name[1:]: value for name, value in zip(words[::2], words[1::2], strict=True)}

    @property
    def top(self) -> str:
        """The module at whose ports it is judged. `shop` is held to its own, which show more."""
        return "shop" if self.options["module"] == "shop" else "game_top"


@dataclass(frozen=True)
class Place:
    """Where a mutant is in the exported Verilog, and what it does."""

    file: str
    line: int
    text: str
    fault: str


@dataclass(frozen=True)
class Nursery:
    """A folder with the design in the form that is mutated."""

    sources: Sequence[Path]
    folder: Path

    def breed(self, count: int, seed: int) -> list[Mutant]:
        """The same ones for the same design, count and seed."""
        script = f"""
            {read_commands(self.sources, self.folder)}
            hierarchy -check -top game_top
            proc
            # Faults in padding and dead logic would only swell the count of equivalent mutants.
            opt -keepdc -nodffe -nosdff; wreduce; opt -keepdc -nodffe -nosdff
            # Leave no undefined value, which the simulator and the solver would read differently.
            pmuxtree; setundef -zero; opt_clean
            write_rtlil design.il; write_json design.json
            mutate -list {count} -seed {seed % 2**31} -o mutants.txt
        """
        run_yosys(script, self.folder)
        commands = (self.folder / "mutants.txt").read_text().splitlines()
        return [Mutant(number, command) for number, command in enumerate(commands, start=1)]

    def switchable(self, top: str, mutants: Iterable[Mutant], probes: Mapping[str, Port]) -> Path:
        """Verilog that holds all the mutants, with SELECTOR as one more input.

        Each signal named in `probes` is brought out as that port.
        """
        control = f"-ctrl {SELECTOR.name} {SELECTOR.width}"
        script = _flattened(top, [f"{each.command} {control} {each.number}" for each in mutants])
        for signal, port in probes.items():
            script += [
                f"add -output {port.name} {port.width}",
                f"connect -set {port.name} {signal}",
            ]
        return self._write([*script, "opt_clean -purge"], f"{top}.v")

    def netlist(self, top: str, mutant: Mutant | None = None) -> Netlist:
        script = _flattened(top, [mutant.command] if mutant else [])
        return Netlist.read(self._write(script, f"{top}-{mutant.number if mutant else 0}.json"))

    def verilog(self, mutant: Mutant) -> str:
        script = _flattened(mutant.top, [mutant.command])
        return self._write(script, f"{mutant.top}-{mutant.number}.v").read_text()

    def place(self, mutant: Mutant) -> Place:
        options = mutant.options
        module = Netlist(self._modules[options["module"]])
        cell = module.module["cells"][options["cell"]]
        effect = _EFFECTS[options["mode"]].format_map(options)
        fault = f"bit {options['portbit']} of {cell['type']} pin {options['port']} {effect}"
        # Most exported wires are only numbered, and a cell that Yosys added has no line.
        onward = [cell, *module.downstream(pins(cell, "output"))]
        if cell["type"].startswith("$") and (signal := _first_name(module, onward)):
            fault += f", on the way to {signal}"
        spans = (each["attributes"]["src"] for each in onward if "src" in each["attributes"])
        file, _, span = next(spans).split("|")[0].partition(":")
        line = int(span.partition(".")[0])
        (source,) = (source for source in self.sources if source.name == file)
        return Place(file, line, source.read_text().splitlines()[line - 1].strip(), fault)

    @cached_property
    def _modules(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "design.json").read_text())["modules"])

    def _write(self, script: list[str], name: str) -> Path:
        writer = "write_json" if name.endswith(".json") else "write_verilog -noattr"
        run_yosys("\n".join([*script, f"{writer} {name}"]), self.folder)
        return self.folder / name


def _flattened(top: str, mutations: list[str]) -> list[str]:
    return ["read_rtlil design.il", *mutations, f"hierarchy -top {top}", "flatten -noscopeinfo"]


def _first_name(module: Netlist, cells: Iterable[Cell]) -> str | None:
    names = {bit: name for name, bits in module.signals.items() for bit in bits}
    driven = (bit for cell in cells for bit in sorted(pins(cell, "output")))
    return next((names[bit] for bit in driven if bit in names), None)
