"""Write what a module should do in plain Python, and get a proof or a few readable cycles.

    from sparring_sim import Bench, Verilog

    bench = Bench(Verilog("adder.v"), lambda i: dict(total=i.a + i.b))

    def test_adder():
        bench.check()

The names in `__all__` and the `sparring` command are the public surface. The modules are internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparring_sim.agents.buses import Bus
    from sparring_sim.agents.stream import Stream
    from sparring_sim.agents.uart import Uart
    from sparring_sim.check.bench import Bench, Report
    from sparring_sim.frontend.design import Verilog
    from sparring_sim.ir.interface import Reset
    from sparring_sim.ir.values import ANY, Masked, Z, pack, unpack
    from sparring_sim.support.errors import SparringError
    from sparring_sim.testbench.rules import Rule

__all__ = [
    "ANY",
    "Bench",
    "Bus",
    "Masked",
    "Report",
    "Reset",
    "Rule",
    "SparringError",
    "Stream",
    "Uart",
    "Verilog",
    "Z",
    "pack",
    "unpack",
]

# Loaded on first use: each simulator that starts imports this package too.
_HOMES = {
    "ANY": "ir.values",
    "Bench": "check.bench",
    "Bus": "agents.buses",
    "Masked": "ir.values",
    "Report": "check.bench",
    "Reset": "ir.interface",
    "Rule": "testbench.rules",
    "SparringError": "support.errors",
    "Stream": "agents.stream",
    "Uart": "agents.uart",
    "Verilog": "frontend.design",
    "Z": "ir.values",
    "pack": "ir.values",
    "unpack": "ir.values",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
