"""The first thing that Python runs inside a simulator, before cocotb is imported.

cocotb imports pytest for tests that skip, expect an error or rewrite their assertions. Ours does
none of that, and importing pytest takes longer than all the rest of a simulator's start.
"""

import sys
from types import SimpleNamespace
from typing import Any

ENTRY_POINTS = (
    f"{__name__}:leave_out_pytest",
    "cocotb.logging:_configure",
    "cocotb._init:init_package_from_simulation",
    "cocotb.regression:_run_regression",
)
"""The value of PYGPI_USERS. The last three are cocotb's own defaults."""


class _NeverRaised(Exception):
    """Stands in for the exceptions by which pytest ends a test."""


def leave_out_pytest() -> None:
    outcome = SimpleNamespace(Exception=_NeverRaised)
    stubs: dict[str, Any] = {
        "pytest": SimpleNamespace(raises=outcome, skip=outcome, xfail=outcome),
        "_pytest.assertion": SimpleNamespace(install_importhook=None),
        "_pytest.config": SimpleNamespace(Config=None),
    }
    sys.modules.update(stubs)
