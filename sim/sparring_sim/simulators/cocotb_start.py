"""The first thing that Python runs inside a simulator, before cocotb is imported.

cocotb imports pytest, asyncio, a debugger and more, for features that our testbench does not use.
Loading those would take most of a simulator's start, so they are replaced by the few names that
the pinned version of cocotb takes from them.
"""

import atexit
import gc
import sys
from types import SimpleNamespace
from typing import Any

ENTRY_POINTS = (
    f"{__name__}:leave_out_unused_modules",
    "cocotb.logging:_configure",
    "cocotb._init:init_package_from_simulation",
    "cocotb.regression:_run_regression",
)
"""The value of PYGPI_USERS. The last three are cocotb's own defaults."""
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""A collection in a fork would copy every page that the fork shares."""


class _NeverRaised(Exception):
    """Stands in for the exceptions by which pytest ends a test."""


class _Cancelled(BaseException):
    """Stands in for asyncio's exception, with which cocotb ends a task."""


def leave_out_unused_modules() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # The collections of Python's exit would only delay the verdict.
    outcome = SimpleNamespace(Exception=_NeverRaised)
    stubs: dict[str, Any] = {
        "pytest": SimpleNamespace(raises=outcome, skip=outcome, xfail=outcome),
        "_pytest.assertion": SimpleNamespace(install_importhook=None),
        "_pytest.config": SimpleNamespace(Config=None),
        "asyncio": SimpleNamespace(CancelledError=_Cancelled, InvalidStateError=RuntimeError),
        "pdb": SimpleNamespace(),
        "cocotb._version": SimpleNamespace(__version__=""),
    }
    sys.modules.update(stubs)
