"""A testbench as gates, or the reason why a part of it cannot be."""

from collections.abc import Iterator
from functools import cached_property

from sparring_sim.backends.lanes import gates_of
from sparring_sim.circuit.aig import FALSE, TRUE, Circuit
from sparring_sim.circuit.miter import (
    judged_now,
    miter,
    pin_levels,
    reference_model,
    reset_literals,
)
from sparring_sim.circuit.synthesis import Unsynthesizable
from sparring_sim.circuit.tracing import Function, Monitor, Program, Untraceable, trace
from sparring_sim.circuit.wiring import embed, with_inputs
from sparring_sim.dut.design import Design
from sparring_sim.dut.ports import Words, rows_of
from sparring_sim.support.errors import defined_at
from sparring_sim.testbench.behaviour import Behaviour
from sparring_sim.testbench.testbench import Testbench

MOST_WIDENINGS = 8


class Circuits:
    """Each part is built when first asked for. Where one cannot be, `obstacles` says why."""

    def __init__(self, bench: Testbench) -> None:
        self._bench, self._interface = bench, bench.interface
        self._examples: list[list[dict[str, int]]] = []
        self.obstacles: dict[str, str] = {}
        """By "design", "model", or "simulation" where only synthesis's reading has gates."""

    @cached_property
    def readings(self) -> list[Circuit]:
        """The design as a simulator reads it and, if that is another, as synthesis does."""
        design, circuits = self._bench.design, []
        for view, unit in (("simulation", design.unit), ("synthesis", design.synthesis_unit)):
            if view == "simulation" or unit.fingerprint != design.unit.fingerprint:
                try:
                    circuits.append(gates_of(design, unit, self._interface))
                except Unsynthesizable as reason:
                    self.obstacles[view] = str(reason)
        if not circuits:
            self.obstacles["design"] = self.obstacles["simulation"]
        alike = len(circuits) == 2 and _shape(circuits[0]) == _shape(circuits[1])
        return circuits[:1] if alike else circuits

    @cached_property
    def model(self) -> Circuit | None:
        bench = self._bench
        if not isinstance(bench.golden, Behaviour):
            self.obstacles["model"] = "a Stream's scoreboard runs on CPython"
            return None
        try:
            if len(self._examples) > MOST_WIDENINGS:
                raise Untraceable(f"{defined_at(bench.golden.source)}: its state keeps growing")
            circuit = self._traced(bench.golden)
            if bench.reference:
                circuit.outputs |= embed(
                    circuit, self.of_reference(bench.reference), circuit.inputs
                )
        except (Untraceable, Unsynthesizable) as reason:
            self.obstacles["model"] = str(reason)
            return None
        return self.less_waived_outputs(circuit)

    @cached_property
    def miter(self) -> Circuit | None:
        if self.readings and self.model:
            return miter(self.readings, self.model, self._interface)
        return None

    def of_reference(self, reference: Design) -> Circuit:
        """Its model circuit. Raises Unsynthesizable."""
        gates = gates_of(reference, reference.unit, self._interface)
        return reference_model(gates, self._interface)

    def less_waived_outputs(self, model: Circuit) -> Circuit:
        """The same model circuit, changed so that it judges no output that is waived whole."""
        for name in self._bench.unjudged:
            model.outputs[f"care:{name}"] = [FALSE] * self._interface.outputs[name].width
            model.outputs.pop(f"floats:{name}", None)
        return model

    def widen(self, episode: Words) -> None:
        """Trace again, with room for the state that this episode reaches."""
        interface = self._interface
        self._examples.append(
            [
                {
                    **interface.inputs.unpack(row ^ interface.inverted),
                    "@renew": int(bool(row & interface.renewing)),
                    "@hold": int(bool(row & interface.reset_bit)),
                }
                for row in rows_of(episode)
            ]
        )
        for stale in ("model", "miter"):
            vars(self).pop(stale, None)

    def _traced(self, golden: Behaviour) -> Circuit:
        interface = self._interface
        functions = dict(self._functions(golden))
        monitor = golden.monitor and Monitor(golden.monitor, tuple(golden.monitor.points))
        assume = "assume" if golden.assume else None
        program = Program(
            golden.make, golden.tick, interface.inputs.ports, functions, monitor, assume
        )
        whole = with_inputs(interface.inputs.ports)
        aig, (reset, pulse) = whole.aig, reset_literals(whole, interface)
        renew = aig.or_(reset, pulse) if interface.is_asynchronous else reset
        levels = pin_levels(whole, interface) | {"@renew": [renew], "@hold": [reset]}
        traced = embed(whole, trace(program, self._examples), levels)

        def bit(name: str) -> int:
            return traced.get(name, [FALSE])[0]

        judged, outputs = judged_now(whole, interface), whole.outputs
        for port in interface.outputs:
            care = aig.and_(judged, bit(f"outputs:{port.name}:any") ^ 1)
            outputs[f"model:{port.name}"] = traced[f"outputs:{port.name}"]
            outputs[f"care:{port.name}"] = [care] * port.width
        if golden.assume:
            outputs["assume"] = [aig.or_(bit("assume"), bit("raises:assume"))]
        invariants = [name for name in functions if name.startswith("invariant:")]
        broken = aig.any(aig.or_(bit(name) ^ 1, bit(f"raises:{name}")) for name in invariants)
        faults = [bit("raises:assume"), bit("raises:tick"), aig.and_(broken, reset ^ 1)]
        outputs["raises"] = [aig.any([*faults, aig.and_(bit("raises:outputs"), judged)])]
        raised = aig.any(bit(f"raises:cover:{name}") for name in golden.covers)
        faults = [aig.and_(raised, reset ^ 1), bit("raises:monitor"), bit("raises:steer")]
        outputs["raises:coverage"] = [aig.any(faults)]
        outputs |= {name: [bit(name)] for name in ("overflow:model", "overflow:monitor")}
        for name in golden.covers:
            outputs[f"cover:{name}"] = [aig.and_(bit(f"cover:{name}"), reset ^ 1)]
        for name in golden.monitor.points if golden.monitor else ():
            outputs[f"cover:{name}"] = [bit(f"monitor:{name}")]
        for port in interface.data if golden.steer else ():
            if bit(f"steer:{port.name}:any") != TRUE:
                outputs[f"steer:{port.name}"] = traced[f"steer:{port.name}"]
                outputs[f"steer:{port.name}:any"] = [bit(f"steer:{port.name}:any")]
        return whole

    def _functions(self, golden: Behaviour) -> Iterator[tuple[str, Function]]:
        yield "outputs", Function(golden.outputs, self._interface.outputs.ports)
        if golden.assume:
            yield "assume", Function(golden.assume)
        if golden.steer:
            yield "steer", Function(golden.steer, self._interface.data, partial=True)
        for kind, predicates in (("cover", golden.covers), ("invariant", golden.invariants)):
            for name, predicate in predicates.items():
                yield f"{kind}:{name}", Function(predicate)


def _shape(circuit: Circuit) -> object:
    bare = circuit.keeping(circuit.outputs)
    return bare.aig.gates, bare.outputs, [(r.current, r.next, r.initial) for r in bare.registers]
