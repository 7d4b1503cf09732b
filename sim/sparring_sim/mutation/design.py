"""A bench's design in the form that faults are planted in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.elaboration.netlist import one_cycle
from sparring_sim.frontend.elaboration.rtlil import Refusal
from sparring_sim.frontend.syntax import parse
from sparring_sim.frontend.synthesis import Unsynthesizable, flatten
from sparring_sim.ir.aig import FALSE, Circuit
from sparring_sim.ir.miter import miter, on_the_bench
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.roles import Role
from sparring_sim.mutation.equivalence import SIGNALS
from sparring_sim.mutation.mutants import SELECTOR, Mutant, planted, switchable
from sparring_sim.mutation.sites import Site, marked
from sparring_sim.mutation.verilog import gate_level
from sparring_sim.report.score import Place
from sparring_sim.support.cache import cache_root
from sparring_sim.support.errors import InputError, shown
from sparring_sim.testbench.circuits import Circuits
from sparring_sim.testbench.testbench import Testbench


class MutableDesign:
    def __init__(self, bench: Testbench, circuits: Circuits) -> None:
        self._bench, self._design = bench, bench.design
        design, refusal = self._design, f"{bench.design} has no circuit to plant faults in"
        if not circuits.views:
            raise InputError(f"{refusal}: {circuits.unsupported['design']}")
        self._unit = design.synthesis_unit if "simulation" in circuits.unsupported else design.unit
        unit = self._unit
        try:
            module = flatten(unit, design.top, design.parameters)
            self._marked, self.sites = marked(
                module, bench.interface.clocks, _checked_ports(bench, circuits)
            )
        except (Refusal, Unsynthesizable) as reason:
            raise InputError(f"{refusal}: {unit.explain(str(reason))}") from None
        self._marked.logic.outputs[SIGNALS] = [2 * site.node for site in self.sites]

    @property
    def has_unknowns(self) -> bool:
        marked = self._marked
        return bool(marked.logic.free) or any(each.initial is None for each in marked.elements)

    def sites_outside(self, others: Sequence[Design]) -> list[Site]:
        """The sites that lie in none of these designs' top modules."""
        source, lines = parse(self._unit.text), set[int]()
        tops = {other.top for other in others} - {self._design.top}
        for module in (each for each in source.definitions if each.name in tops):
            lines.update(range(source.line(module.start), source.line(module.end) + 1))
        return [site for site in self.sites if site.bus.line not in lines]

    def with_fault(self, mutant: Mutant | None) -> Circuit:
        """On the bench. Its output SIGNALS has a bit for each site."""
        interface = self._bench.interface
        gates = one_cycle(planted(self._marked, mutant), interface.clocks)
        outputs = Layout((*interface.outputs, Port(SIGNALS, len(gates.outputs[SIGNALS]))))
        return on_the_bench(gates, replace(interface, outputs=outputs))

    def with_faults(self, mutants: Sequence[Mutant]) -> Circuit:
        """Its rows have SELECTOR after the bench's own inputs."""
        interface = self._bench.interface
        gates = one_cycle(switchable(self._marked, mutants), interface.clocks)
        # The opening reset takes no row, and must see the fault all the same.
        selecting = replace(interface, data=(*interface.data, SELECTOR))
        return on_the_bench(gates, selecting, live=[SELECTOR.name])

    def place(self, mutant: Mutant) -> Place:
        line = mutant.site.bus.line or 0
        file, number = self._unit.place(line)
        name = file.name if _is_generated(file) else str(shown(file))
        return Place(name, number, self._unit.source_line(line), str(mutant))

    def generated_sources(self) -> dict[str, str]:
        """By name, the files that places refer to and that the user never wrote."""
        originals = self._unit.originals.items()
        return {file.name: text for file, text in originals if _is_generated(file)}

    def verilog(self, mutant: Mutant) -> str:
        place = self.place(mutant)
        comments = [f"{self._design.top} as gates, with one fault.", str(place), place.text]
        return gate_level(planted(self._marked, mutant), self._design, comments)


def _is_generated(file: Path) -> bool:
    return file.is_relative_to(cache_root())


def _checked_ports(bench: Testbench, circuits: Circuits) -> list[str]:
    names = [name for name in bench.interface.outputs.offsets if name not in bench.unchecked]
    if not (bench.golden.plan and circuits.protocol) or bench.reference:
        return names
    outputs = miter(circuits.views[:1], circuits.protocol, bench.interface).outputs
    return [name for name in names if outputs[Role.COMPARED.of(name)] != [FALSE]]
