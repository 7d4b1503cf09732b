"""The simulators, which drive a design and sample it but compare nothing.

A design and test sequences go in, and `Samples` of its outputs come out. A `Session` does the same
one cycle at a time. Start with `base`, which is the interface that every backend implements.
"""

import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a simulator imports this package, and starts sooner without numpy
    from sparring_sim.simulators.base import Backend

_CLASSES = {
    "icarus": "icarus:IcarusBackend",
    "verilator": "verilator:VerilatorBackend",
    "amaranth": "amaranth:AmaranthBackend",
    "batch": "batch:BatchBackend",
    "netlist": "netlist:NetlistBackend",
    "lanes": "lanes_backend:LanesBackend",
}
BACKEND_NAMES = tuple(_CLASSES)
DEFAULT_TIMEOUT = 10.0


def backend_named(name: str) -> "type[Backend]":
    backend: type[Backend] = pkgutil.resolve_name(f"{__name__}.{_CLASSES[name]}")
    return backend
