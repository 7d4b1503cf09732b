import subprocess
import sys
import time

import psutil
import pytest

HANG = 'lambda *_: subprocess.run(["sleep", "60"], process_group=0)'
PARENTS = {
    "tool": "from sparring_sim.support.tools import run_tool\n"
    "run_tool(['sh', '-c', 'sleep 60; :'])",
    "worker": "from sparring_sim.support.workers import in_parallel\n"
    f"with in_parallel([{HANG}], 1, '') as results: next(results)",
    "submission": "from sparring_grading.containment import Caps, run_contained\n"
    f"list(run_contained(dict(a={HANG}), 1, Caps()))",
}
SPINS = """module d(input clk, rst, a, output reg y); integer n;
    always @(posedge clk) if (rst) y <= 0; else for (n = 0; n >= 0; n = 0) ;
endmodule"""


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors_of(arguments, folder, name, count=1):
    """Kill this Python once `count` programs of this name run under it."""

    def named(process):
        try:
            return process.name() == name
        except psutil.NoSuchProcess:
            return False

    with psutil.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL
    ) as parent:
        while sum(map(named, family := parent.children(recursive=True))) < count:
            assert parent.poll() is None
            time.sleep(0.05)
        parent.kill()
        deadline = time.monotonic() + 20
        while any(map(is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.05)
    survivors = list(filter(is_alive, family))
    for process in survivors:
        process.kill()
    return survivors


@pytest.mark.parametrize("code", PARENTS.values(), ids=PARENTS)
def test_nothing_outlives_a_killed_parent(tmp_path, code):
    assert survivors_of(["-c", f"import subprocess\n{code}"], tmp_path, "sleep") == []


@pytest.mark.slow
def test_a_hung_simulator_does_not_outlive_a_killed_command(tmp_path):
    (tmp_path / "d.v").write_text(SPINS)
    (tmp_path / "s.toml").write_text('[[step]]\ndo = "a=1"')
    command = ["-m", "sparring_cli", "run", "s.toml", "s2.toml", "--reference", "d.v"]
    command += ["--rtl", "d.v"]
    (tmp_path / "s2.toml").write_text('[[step]]\ndo = "a=0"')
    assert survivors_of([*command, "--timeout", "100"], tmp_path, "vvp", 2) == []
