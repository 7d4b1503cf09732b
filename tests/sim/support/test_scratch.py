"""A run leaves no temporary folder behind, however it ends."""

import os
import subprocess
import sys
import time

ABANDON = """
import os, signal
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.support.workers import in_background

def abandon():
    global unfinished
    unfinished = scratch_folder()
    folder = unfinished.__enter__()
    (folder / "half-written").touch()
    return folder

with in_background(abandon) as worker:
    print(worker.result().exists(), flush=True)
"""


def run(program, folder):
    env = {**os.environ, "TMPDIR": str(folder)}
    return subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)


def test_a_folder_that_a_worker_abandoned_is_gone_when_the_run_exits(tmp_path):
    assert run(ABANDON, tmp_path).stdout == "True\n"
    assert not list(tmp_path.iterdir())


def test_it_is_gone_soon_after_the_run_is_killed(tmp_path):
    assert run(f"{ABANDON}os.kill(os.getpid(), signal.SIGKILL)", tmp_path).stdout == "True\n"
    deadline = time.monotonic() + 60
    while list(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
