"""The simulators. Each plays episodes on one module and reports what its ports showed."""

import importlib

from sparring_sim.backends.base import Backend

_CLASSES = {
    "icarus": "sparring_sim.backends.icarus:IcarusBackend",
    "verilator": "sparring_sim.backends.verilator:VerilatorBackend",
    "amaranth": "sparring_sim.backends.amaranth:AmaranthBackend",
    "batch": "sparring_sim.backends.batch:BatchBackend",
    "netlist": "sparring_sim.backends.netlist:NetlistBackend",
}
BACKEND_NAMES = tuple(_CLASSES)


def backend_named(name: str) -> type[Backend]:
    module, _, attribute = _CLASSES[name].partition(":")
    backend: type[Backend] = getattr(importlib.import_module(module), attribute)
    return backend
