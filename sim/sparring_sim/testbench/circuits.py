"""A testbench as gates, or the reason why a part of it cannot be."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product, repeat

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.synthesis import Oversized, Unsynthesizable
from sparring_sim.ir.aig import FALSE, Circuit
from sparring_sim.ir.conditioning import conditioned
from sparring_sim.ir.miter import (
    AFTER,
    OBSERVED,
    checked_now,
    feedback,
    miter,
    pin_levels,
    reference_model,
    reset_literals,
)
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import embed, with_inputs
from sparring_sim.simulators.lanes_backend import gates_of
from sparring_sim.support.errors import InputError, defined_at
from sparring_sim.support.workers import side_by_side
from sparring_sim.testbench.behaviour import Behaviour
from sparring_sim.testbench.programs import fitting_attempts, program_of
from sparring_sim.testbench.testbench import Testbench
from sparring_sim.tracer import Untraceable, trace

MOST_WIDENINGS = 8
_TOO_STRICT = (
    "its circuit fails on a test sequence that passes on CPython, as a Stream's does if the "
    "results of several inlets come in another order than their inputs were taken"
)


class Circuits:
    """Each part is built when first asked for. Where one cannot be, `unsupported` says why."""

    def __init__(self, bench: Testbench) -> None:
        self._bench, self._interface = bench, bench.interface
        self._examples: list[list[dict[str, int]]] = []
        self.is_oversized = False
        self._attempts: dict[str, int] = {}
        self.unsupported: dict[str, str] = {}
        """By "design", "model", or "simulation" where only the synthesis view has gates."""

    def build(self) -> None:
        """Elaborates the design in a worker, while this process makes the model."""
        elaborated, _ = side_by_side(
            lambda: (self.views, self.unsupported, self.is_oversized), lambda: self.model
        )
        self.views, unsupported, self.is_oversized = elaborated
        self.unsupported |= unsupported

    @cached_property
    def views(self) -> list[Circuit]:
        """The design as a simulator reads it and, if that is another, as synthesis does."""
        design, circuits = self._bench.design, []
        for view, unit in (("simulation", design.unit), ("synthesis", design.synthesis_unit)):
            if view == "simulation" or unit.fingerprint != design.unit.fingerprint:
                try:
                    circuits.append(gates_of(design, unit, self._interface))
                except Unsynthesizable as reason:
                    self.unsupported[view] = str(reason)
                    self.is_oversized |= isinstance(reason, Oversized)
        if not circuits:
            self.unsupported["design"] = self.unsupported["simulation"]
        alike = len(circuits) == 2 and _shape(circuits[0]) == _shape(circuits[1])
        return circuits[:1] if alike else circuits

    @cached_property
    def model(self) -> Circuit | None:
        bench = self._bench
        try:
            if len(self._examples) > MOST_WIDENINGS:
                raise Untraceable(f"{defined_at(bench.golden.source)}: its state keeps growing")
            circuit = self._traced(bench.golden)
            if bench.reference:
                circuit.outputs |= embed(
                    circuit, self._of_reference(bench.reference), circuit.inputs
                )
        except (Untraceable, Unsynthesizable) as reason:
            self.unsupported["model"] = str(reason)
            return None
        return self._less_waived_outputs(circuit)

    @cached_property
    def miter(self) -> Circuit | None:
        if self.views and self.model:
            if plan := self._bench.golden.plan:
                for output, cause in feedback(self.model, self.views[0], self._interface):
                    raise InputError(plan.feedback(output, f"the input {cause}"))
            return miter(self.views, self.model, self._interface)
        return None

    def _of_reference(self, reference: Design) -> Circuit:
        """The model circuit of reference RTL. Raises Unsynthesizable."""
        gates = gates_of(reference, reference.unit, self._interface)
        return reference_model(gates, self._interface)

    def _less_waived_outputs(self, model: Circuit) -> Circuit:
        """The same model circuit, changed so that it checks no output that is waived whole."""
        for name in self._bench.unchecked:
            for moment in ("", AFTER):
                if care := model.outputs.get(moment + Role.CARE.of(name)):
                    model.outputs[moment + Role.CARE.of(name)] = [FALSE] * len(care)
                model.outputs.pop(moment + Role.FLOATS.of(name), None)
        return model

    @cached_property
    def protocol(self) -> Circuit | None:
        """What agents drive, read and assume, which is all that it takes to compare two designs."""
        bare = replace(self._bench.golden, covers={}, invariants={}, steer=None, monitor=None)
        for golden in (bare, replace(bare, assume=None)) if bare.assume else (bare,):
            with suppress(Untraceable):
                return self._traced(golden, "protocol_only")
        return None

    def widen(self, sequence: Words, outputs: Words | None = None) -> None:
        """Trace again, with registers wide enough for the state that this sequence reaches.

        Agents need the rows as they were driven, and the design's `outputs`. If they then need no
        more bits, their circuit has failed where they do not, and is given up.
        """
        interface, before = self._interface, self.model
        sequence = conditioned(interface, Sequences.of([sequence])).inputs
        shown = repeat(0) if outputs is None else rows_of(outputs)
        self._examples.append(
            [
                {
                    **interface.inputs.unpack(row ^ interface.inverted),
                    "@reinit": int(bool(row & interface.resetting)),
                    "@hold": int(bool(row & interface.reset_bit)),
                    OBSERVED: observed,
                }
                for row, observed in zip(rows_of(sequence), shown, strict=False)
            ]
        )
        for stale in ("model", "miter", "protocol"):
            vars(self).pop(stale, None)
        tried = self._attempts
        if plan := self._bench.golden.plan:
            self._attempts = fitting_attempts(plan, self._examples, tried)
        is_same = all(tried.get(name, 0) == now for name, now in self._attempts.items())
        after = outputs is not None and is_same and self.model
        if before and after and len(after.registers) <= len(before.registers):
            self.model, self.unsupported["model"] = None, _TOO_STRICT

    def _traced(self, golden: Behaviour, variant: str = "abstract") -> Circuit:
        interface = self._interface
        program = program_of(golden, interface, variant, self._attempts)
        functions, count = program.functions, len(interface.inputs.ports) + 1
        whole, free = with_inputs(program.inputs[:count]), program.inputs[count:]
        aig, (reset, pulse) = whole.aig, reset_literals(whole, interface)
        reinit = aig.or_(reset, pulse) if interface.is_asynchronous else reset
        levels = pin_levels(whole, interface) | {"@reinit": [reinit], "@hold": [reset]}
        levels |= {port.name: aig.word(port.width) for port in free}
        whole.free = [bit for port in free for bit in levels[port.name]]
        ones = {port.name: port.mask for port in free}
        traced = embed(
            whole, trace(program, [[r | ones for r in e] for e in self._examples]), levels
        )

        def bit(name: str) -> int:
            return traced.get(name, [FALSE])[0]

        checked, outputs = checked_now(whole, interface), whole.outputs
        for port in interface.outputs:
            values, cares, floats = (
                traced[f"outputs:{port.name}{part}"] for part in ("", ":care", ":floats")
            )
            if (
                port.name in interface.inouts
            ):  # Where the model lets go, the outside drives the pin.
                values = [*map(aig.mux, floats, levels[port.name], values)]
                cares = [*map(aig.or_, cares, floats)]
            elif any(floats):
                outputs[Role.FLOATS.of(port.name)] = [aig.and_(checked, bit) for bit in floats]
            outputs[Role.MODEL.of(port.name)] = values
            outputs[Role.CARE.of(port.name)] = [aig.and_(checked, care) for care in cares]
        if golden.assume:
            outputs[Flag.ASSUME] = [aig.or_(bit("assume"), bit("raises:assume"))]
        invariants = [name for name in functions if name.startswith("invariant:")]
        broken = aig.any(aig.or_(bit(name) ^ 1, bit(f"raises:{name}")) for name in invariants)
        faults = [bit("raises:assume"), bit("raises:tick"), aig.and_(broken, reset ^ 1)]
        outputs[Flag.RAISES] = [aig.any([*faults, aig.and_(bit("raises:outputs"), checked)])]
        raised = aig.any(bit(f"raises:cover:{name}") for name in golden.covers)
        faults = [aig.and_(raised, reset ^ 1), bit("raises:monitor"), bit("raises:steer")]
        outputs[Flag.COVERAGE_RAISES] = [aig.any(faults)]
        outputs |= {name: [bit(name)] for name in (Flag.MODEL_OVERFLOW, Flag.MONITOR_OVERFLOW)}
        for name in golden.covers:
            outputs[Role.COVER.of(name)] = [aig.and_(bit(f"cover:{name}"), reset ^ 1)]
        for name in golden.monitor.points if golden.monitor else ():
            outputs[Role.COVER.of(name)] = [bit(f"monitor:{name}")]
        for kind, port in product(("steer", "drive"), interface.data):
            if (is_given := bit(f"{kind}:{port.name}:care")) != FALSE:
                outputs[f"{kind}:{port.name}"] = traced[f"{kind}:{port.name}"]
                outputs[f"{kind}:{port.name}:any"] = [is_given ^ 1]
        if golden.plan:
            outputs["drive:@raises"] = [bit("raises:drive")]
            outputs["drive:@reads"] = traced[f"drive:{OBSERVED}"]
            outputs["@reads"] = [aig.and_(reset ^ 1, read) for read in traced["tick"]]
        return whole


def _shape(circuit: Circuit) -> object:
    bare = circuit.keeping(circuit.outputs)
    return (
        bare.aig.gates,
        bare.outputs,
        [(r.current, r.next, r.initial, r.column) for r in bare.registers],
    )
