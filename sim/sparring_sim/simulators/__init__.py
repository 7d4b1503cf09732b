"""The simulators. Each plays sequences on one module and reports what its ports showed."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a simulator imports this package, and starts sooner without numpy
    from sparring_sim.simulators.base import Backend

_CLASSES = {
    "icarus": "IcarusBackend",
    "verilator": "VerilatorBackend",
    "amaranth": "AmaranthBackend",
    "batch": "BatchBackend",
    "netlist": "NetlistBackend",
    "lanes": "LanesBackend",
}
BACKEND_NAMES = tuple(_CLASSES)
DEFAULT_TIMEOUT = 10.0


def backend_named(name: str) -> "type[Backend]":
    backend: type[Backend] = getattr(importlib.import_module(f"{__name__}.{name}"), _CLASSES[name])
    return backend
