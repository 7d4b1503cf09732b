"""The register of built-in functions and methods that have a circuit. All others are refused."""

from collections.abc import Callable
from typing import TypeVar

from sparring_sim.tracer.values import Value

Model = TypeVar("Model", bound=Callable[..., Value])

MODELS: dict[object, Callable[..., Value]] = {}
"""Each takes the machine, then the arguments of what it stands for."""


def models(*functions: object) -> Callable[[Model], Model]:
    def register(model: Model) -> Model:
        MODELS.update(dict.fromkeys(functions, model))
        return model

    return register


def methods(classes: tuple[type, ...], name: str) -> Callable[[Model], Model]:
    return models(*(getattr(cls, name) for cls in classes if hasattr(cls, name)))
