"""A Python model in the one form that CPython runs and the tracer reads."""

import dis
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from itertools import pairwise
from typing import Any

from sparring_sim.agents.environment import Environment, Plan
from sparring_sim.ir.values import ANY
from sparring_sim.support.errors import InputError, ModelFault, defined_at
from sparring_sim.testbench.rules import Predicate, Rule


@dataclass(frozen=True)
class Behaviour:
    """Each function takes the model and this cycle's inputs."""

    make: Callable[[], Any]
    outputs: Callable[[Any, Any], Any]
    tick: Callable[[Any, Any], object]
    source: object
    """What the user wrote, for the place of a fault that raises nothing."""
    assume: Predicate | None = None
    covers: Mapping[str, Predicate] = field(default_factory=dict)
    invariants: Mapping[str, Predicate] = field(default_factory=dict)
    steer: Callable[[Any, Any], Any] | None = None
    monitor: Any = None
    inner: Callable[[Any], Any] = lambda model: model
    """The user's own model, from what `make` gives."""
    sequences: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """The directed ones, by name."""
    has_model: bool = True
    """If not, only protocols, assertions and directed sequences are checked."""
    notes: Sequence[str] = ()
    """What the verdict says of the agents."""
    is_provable: bool = True
    """If not, nothing is checked but by directed sequences."""
    plan: Plan | None = None
    """Set if the bench reacts to the design. `make` then gives an Environment of these agents, and
    the hooks take what its `subjects` gives."""

    def __post_init__(self) -> None:
        for name, cover in self.covers.items():
            check_returns(cover, f"the cover '{name}'")
        if self.assume and getattr(self.assume, "func", None) is not _answer:
            object.__setattr__(self, "assume", answering(self.assume))

    def bound(self, model: Any) -> tuple[Callable[[Any], Any], Callable[[Any], object]]:
        """This model's `outputs` and `tick`, as quick to call as they can be."""
        if self.outputs is _outputs and self.tick is _tick:
            return model.outputs, model.tick
        return partial(self.outputs, model), partial(self.tick, model)

    @property
    def points(self) -> list[str]:
        return [*self.covers, *(self.monitor.points if self.monitor else ())]


def answering(assume: Predicate) -> Predicate:
    """The same assumption, except that None is a fault of the model.

    Taken as false, a missing `return` would leave inputs out of a proof without a word. Any other
    hook only makes the check stricter when it is false, so there None stays false.
    """
    return partial(_answer, assume)


def _answer(assume: Predicate, model: Any, inputs: Any) -> object:
    answer = assume(model, inputs)
    if answer is None:
        raise ModelFault(
            f"{defined_at(assume)}: assume returned None; return True or False on every path"
        )
    return answer


def check_returns(hook: object, role: str) -> None:
    """Refuses a function that can return nothing but None, and so could never be true."""
    if not inspect.isfunction(hook):
        return
    # Python 3.12 and 3.13 return a constant in one instruction, and other versions in two.
    are_none = [
        last.argrepr == "None"
        or (before.opname, before.argrepr, last.is_jump_target) == ("LOAD_CONST", "None", False)
        for before, last in pairwise(dis.get_instructions(hook))
        if last.opname in ("RETURN_VALUE", "RETURN_CONST")
    ]
    if are_none and all(are_none):
        raise InputError(f"{defined_at(hook)}: {role} always returns None; is `return` missing?")


def behaviour_of(plan: Plan, *, is_plain: bool, is_clocked: bool) -> Behaviour:
    """If `is_plain`, no hook needs the design's outputs.

    A lone model that only predicts is then called directly, and can be run ahead of the design.
    """
    (name, make), source = next(iter(plan.factories.items())), next(iter(plan.sources.values()))
    if plan.is_lone_model and is_clocked and plan.subject and name not in plan.tickers:
        raise InputError(f"{defined_at(make)}: {name} needs a method tick(self, i)")
    has_more = plan.drivers or plan.latency or plan.survivors or plan.random or plan.clocks
    if has_more or not (plan.is_lone_model and is_plain):
        make = partial(Environment, plan)
        return Behaviour(make, _outputs, _tick, source, inner=lambda state: state.model, plan=plan)
    if plan.subject:
        return Behaviour(make, _outputs, _tick if plan.tickers else _nothing, source)
    function = make().outputs
    return Behaviour(lambda: None, lambda _, i: function(i), _nothing, source)


def _outputs(model: Any, inputs: Any) -> Any:
    return model.outputs(inputs)


def _tick(model: Any, inputs: Any) -> None:
    model.tick(inputs)


def _nothing(model: Any, inputs: Any) -> None:
    pass


class _Waiving:
    def __init__(self, model: Any, rulings: int) -> None:
        self.model = model
        self.left = [0] * rulings
        """For each ruling, the cycles that it still lasts."""


class Sampling:
    """A monitor, for a state that holds the user's model as `model`."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.monitor = make()

    def sample(self, before: Any, inputs: Any, after: Any) -> Any:
        return self.monitor.sample(before.model, inputs, after.model)


def waiving(plain: Behaviour, rulings: Sequence[Rule]) -> Behaviour:
    """The same model, with ANY wherever one of the rulings applies."""
    for ruling in rulings:
        check_returns(ruling.when, "`when`")

    def begins(ruling: Rule, state: _Waiving, inputs: Any) -> bool:
        return ruling.when is None or bool(ruling.when(state.model, inputs))

    def outputs(state: _Waiving, inputs: Any) -> Any:
        shown = dict(plain.outputs(state.model, inputs))
        for ruling, left in zip(rulings, state.left, strict=True):
            if left or begins(ruling, state, inputs):
                shown = {name: ANY if ruling.governs(name) else shown[name] for name in shown}
        return shown

    def tick(state: _Waiving, inputs: Any) -> None:
        for number, ruling in enumerate(rulings):
            if ruling.clocks != 1 and begins(ruling, state, inputs):
                state.left[number] = 1 if ruling.clocks is None else ruling.clocks - 1
            elif ruling.clocks and state.left[number]:
                state.left[number] -= 1
        plain.tick(state.model, inputs)

    def of_model(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        return wraps(function, updated=())(lambda state, inputs: function(state.model, inputs))

    def monitor() -> Sampling:
        return Sampling(plain.monitor)

    monitor.points = plain.monitor and plain.monitor.points  # type: ignore[attr-defined]
    return replace(
        plain,
        make=lambda: _Waiving(plain.make(), len(rulings)),
        outputs=outputs,
        tick=tick,
        assume=plain.assume and of_model(plain.assume),
        covers={name: of_model(cover) for name, cover in plain.covers.items()},
        invariants={name: of_model(holds) for name, holds in plain.invariants.items()},
        steer=plain.steer and of_model(plain.steer),
        monitor=plain.monitor and monitor,
        inner=lambda state: state.model,
    )
