"""A Python model in the one form that CPython runs and the tracer reads."""

import dis
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from itertools import pairwise
from typing import Any

from sparring_sim.dut.values import ANY
from sparring_sim.support.errors import InputError, blamed_on_the_user, defined_at
from sparring_sim.support.watchdog import watchdog
from sparring_sim.testbench.rules import Predicate, Rule


class ModelFault(Exception):
    """The model gave something that it should not. The text begins with its file and line."""


@dataclass(frozen=True)
class Behaviour:
    """Each function takes the model and this clock's inputs."""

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


def behaviour_of(model: Any, *, is_clocked: bool) -> Behaviour:
    """From a class, a function of the inputs, or a function of nothing that makes a model."""
    behaviour = _recognised(model, is_clocked)
    with watchdog(model), blamed_on_the_user("the model could not be made"):
        behaviour.make()
    return behaviour


def _recognised(model: Any, is_clocked: bool) -> Behaviour:
    if hasattr(model, "outputs") and not isinstance(model, type):
        name = type(model).__name__
        raise InputError(
            f"give the class {name}, or `lambda: {name}(...)`, so that reset can make one"
        )
    if not callable(model):
        raise InputError("the model must be a class, a function, a Stream or reference RTL")
    if isinstance(model, type):
        for method in ("outputs", "tick")[: 1 + is_clocked]:
            if not hasattr(model, method):
                raise InputError(
                    f"{defined_at(model)}: {model.__name__} needs a method {method}(self, i)"
                )
        tick = _tick if hasattr(model, "tick") else _nothing
        return Behaviour(model, _outputs, tick, model.outputs)  # type: ignore[attr-defined]
    if takes_nothing(model):
        return Behaviour(model, _outputs, _tick, getattr(model, "func", model))
    return Behaviour(lambda: None, lambda _, i: model(i), _nothing, model)


def takes_nothing(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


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
        """For each ruling, the clocks that it still lasts."""


class _Sampling:
    def __init__(self, monitor: Any) -> None:
        self.monitor = monitor

    def sample(self, before: _Waiving, inputs: Any, after: _Waiving) -> Any:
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

    def monitor() -> _Sampling:
        return _Sampling(plain.monitor())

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
