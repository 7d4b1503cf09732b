"""A bench's Python, laid out as the functions that the tracer turns into gates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sparring_sim.agents.environment import Environment, Plan, takes
from sparring_sim.agents.outputs import Outputs, bits_read
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import OBSERVED
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import Inputs
from sparring_sim.support.errors import ModelFault
from sparring_sim.testbench.behaviour import Behaviour, Sampling
from sparring_sim.testbench.rules import Predicate
from sparring_sim.tracer import Function, Monitor, Program, Untraceable
from sparring_sim.tracer.program import HOLD, REINIT


def program_of(
    golden: Behaviour, interface: Interface, variant: str, attempts: Mapping[str, int]
) -> Program:
    """Agents also take the design's outputs, as OBSERVED, and then the variant's free inputs."""
    functions = dict(_functions(golden, interface))
    assume = "assume" if golden.assume else None
    monitor = golden.monitor and Monitor(golden.monitor, tuple(golden.monitor.points))
    if not (plan := golden.plan):
        return Program(golden.make, golden.tick, interface.inputs.ports, functions, monitor, assume)
    try:
        free = Environment(plan, variant, attempts).free
    except NotImplementedError as reason:
        raise Untraceable(str(reason)) from None
    observed = Port(OBSERVED, interface.outputs.width)
    return Program(
        partial(Environment, plan, variant, dict(attempts)),
        _tick,
        (*interface.inputs, observed, *(Port(name, width) for name, width in free.items())),
        functions | {"drive": Function(_drive, (*interface.data, observed), partial=True)},
        monitor and Monitor(partial(Sampling, golden.monitor), monitor.points),
        assume,
        reinit=Environment.after_reset if plan.survivors else None,
        result_width=observed.width,
        splits_asserts=True,
    )


def fitting_attempts(
    plan: Plan, examples: Sequence[Sequence[Mapping[str, int]]], tried: Mapping[str, int]
) -> dict[str, int]:
    """For each agent that has several abstract copies, the first that passes all the examples."""
    attempts = {}
    for name, make in plan.factories.items():
        if takes(getattr(make(), "abstract", lambda: None), 1):
            attempts[name] = tried.get(name, 0)
            with suppress(NotImplementedError):  # The tracer reports that there is none left.
                while not all(_passes(plan, name, attempts[name], rows) for rows in examples):
                    attempts[name] += 1
    return attempts


def _passes(plan: Plan, name: str, attempt: int, rows: Sequence[Mapping[str, int]]) -> bool:
    state = Environment(plan)
    state.agents[name].abstract(attempt)
    for row in rows:
        if row[REINIT]:
            state = state.after_reset()
            state.agents[name].abstract(attempt)
        try:
            if not row[HOLD]:
                _tick(state, Inputs(row))
        except (AssertionError, ModelFault):
            return False
    return True


def _functions(golden: Behaviour, interface: Interface) -> Iterator[tuple[str, Function]]:
    def asked(hook: Predicate, of_how_many: Callable[[list[bool]], bool]) -> Function:
        return Function(partial(_ask, hook, takes(hook, 2), of_how_many) if golden.plan else hook)

    yield "outputs", Function(golden.outputs, interface.outputs.ports)
    if golden.assume:
        yield "assume", asked(golden.assume, all)
    if golden.steer:
        steer = partial(_steer, golden.steer) if golden.plan else golden.steer
        yield "steer", Function(steer, interface.data, partial=True)
    yield from ((f"cover:{name}", asked(hook, any)) for name, hook in golden.covers.items())
    yield from ((f"invariant:{n}", asked(hook, all)) for n, hook in golden.invariants.items())


def _tick(state: Environment, i: Any) -> int:
    o = Outputs(state.plan.fields, i[OBSERVED])
    state.observe(i, o)
    state.delay(i)
    state.tick(i)
    return bits_read(o)


def _drive(state: Environment, i: Any) -> dict[str, int]:
    o = Outputs(state.plan.fields, i[OBSERVED])
    driven = state.drive(i, o)
    return {**driven, OBSERVED: bits_read(o)}


def _steer(hook: Callable[[Any, Any], Any], state: Environment, i: Any) -> dict[str, int]:
    return state.steer(hook, i)


def _ask(hook: Any, is_plain: bool, of_how_many: Any, state: Environment, i: Any) -> Any:
    more = [] if is_plain else [Outputs(state.plan.fields, i[OBSERVED])]
    return of_how_many([bool(hook(model, seen, *more)) for model, seen in state.subjects(i)])
