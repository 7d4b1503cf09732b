"""What a Stream's bench does around a design, as gates that no fault is planted in."""

from dataclasses import replace

from sparring_sim.circuit.aig import FALSE, TRUE, Circuit, Register
from sparring_sim.circuit.miter import reset_literals
from sparring_sim.circuit.tracing import Function, Program, Untraceable, trace
from sparring_sim.circuit.wiring import embed, with_inputs
from sparring_sim.dut.interface import Interface
from sparring_sim.testbench.behaviour import takes_nothing
from sparring_sim.testbench.stream import Channel, Transactions

NEW_OFFER = "@new offer"


def driven(circuit: Circuit, interface: Interface, inlet: Channel) -> Circuit:
    """As `with_driver` drives a design: a stalled offer is repeated. Adds the output NEW_OFFER."""
    whole = with_inputs(circuit.input_layout.ports)
    aig, pins = whole.aig, dict(whole.inputs)
    stalled, running = aig.variable(), reset_literals(whole, interface)[0] ^ 1
    for name in (inlet.valid, *inlet.payload.values()):
        held, enabled = aig.word(len(pins[name])), running if name == inlet.valid else TRUE
        pairs = zip(held, pins[name], strict=True)
        pins[name] = [aig.and_(enabled, aig.mux(stalled, *pair)) for pair in pairs]
        whole.registers += [
            Register(f"@held.{name}", bit, held[bit], pin, 0) for bit, pin in enumerate(pins[name])
        ]
    whole.outputs = {**embed(whole, circuit, pins)}
    (offering,) = pins[inlet.valid]
    refused = whole.outputs[inlet.ready][0] ^ 1 if inlet.ready else FALSE
    whole.registers.append(Register("@stalled", 0, stalled, aig.and_(offering, refused), 0))
    whole.outputs[NEW_OFFER] = [aig.and_(offering, stalled ^ 1)]
    return whole


def allowed_offers(golden: Transactions, interface: Interface) -> Circuit | None:
    """Its output "assume" says whether the inputs may be offered. None if there is no telling."""
    model = golden.stream.model
    if not golden.assume or isinstance(model, type) or takes_nothing(model):
        return None
    assume, whole = golden.assume, with_inputs(interface.inputs.ports)
    seen = golden.inlet.payload
    ports = tuple(replace(interface.inputs[port], name=name) for name, port in seen.items())
    functions = {"assume": Function(lambda _, i: assume(None, i))}
    try:
        traced = trace(Program(_Stateless, lambda *_: None, ports, functions))
    except Untraceable:
        return None
    inputs = {name: whole.inputs[port] for name, port in seen.items()}
    outputs = embed(whole, traced, inputs | {"@renew": [FALSE], "@hold": [FALSE]})
    unsure = outputs.get("raises:assume", [FALSE])[0]
    whole.outputs["assume"] = [whole.aig.or_(outputs["assume"][0], unsure)]
    return whole


class _Stateless:
    pass
