import sys

import pytest

from sparring_grading.reuse import unseen_input
from sparring_sim.check.loading import load_bench

BENCH = """\
from lab_package import helper
from sparring_sim import Bench, Verilog

bench = Bench(Verilog("d.v"), lambda i: {})
"""


@pytest.mark.parametrize(
    ("helper", "reason"),
    [
        ("import math\nfrom collections import deque\nfrom . import other", None),
        ("def table():\n    return open('table.txt').read()", "helper.py:2 uses open"),
        ("from os import environ", "helper.py:1 imports os"),
        ("import numpy as np", "helper.py:1 imports numpy"),
        ("def late():\n    from . import other", "helper.py:2 imports lab_package.other"),
    ],
)
def test_grades_are_reused_only_for_python_that_can_read_nothing(
    tmp_path, write, monkeypatch, helper, reason
):
    package = {"__init__.py": "", "other.py": "", "helper.py": helper}
    write(tmp_path / "lab_package", package)
    write(tmp_path, {"b.py": BENCH, "d.v": ""})
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in [name for name in sys.modules if name.startswith("sparring_bench_")]:
        monkeypatch.delitem(sys.modules, name)
    try:
        load_bench(str(tmp_path / "b.py"))
        found = unseen_input()
    finally:
        for name in [name for name in sys.modules if name.startswith("lab_package")]:
            del sys.modules[name]
    assert (found and found.rpartition("/")[2]) == reason
