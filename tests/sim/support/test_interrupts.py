"""Python drops what a fork hook or a finalizer raises, and a Ctrl-C can land in either."""

import _thread
import os
import signal
import time

import numpy as np
import pytest

from sparring_grading.containment import Caps, run_contained
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.ir.interface import Interface, Reset
from sparring_sim.ir.ports import Layout, Port
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.base import Job
from sparring_sim.simulators.batch import BatchBackend
from sparring_sim.support import interrupts, yosys
from sparring_sim.support.workers import in_parallel

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")

after_next_fork = []  # a fork hook cannot be taken off again
os.register_at_fork(after_in_parent=lambda: after_next_fork and after_next_fork.pop()())


def a_worker(folder):
    def start():
        with in_parallel([int], 1, "") as results:
            next(results)

    return start


def a_submission(folder):
    return lambda: list(run_contained({"idle": str}, 1, Caps()))


def a_yosys(folder):
    return lambda: yosys.run_native_yosys("help", folder, 60)


def a_simulator(folder):
    source = folder / "toy.v"
    source.write_text("module toy (input clk, rst, a, output y); assign y = a; endmodule\n")
    interface = Interface(
        ("clk",), (Reset("rst"),), (Port("a", 1),), Layout((Port("y", 1),)), ("y",)
    )
    design = Design(str(source), Sources((source,)), "toy")
    backend = BatchBackend(Job(design, interface, folder / "log"))
    return lambda: backend.run(Sequences.of([np.zeros((1, 1), np.uint64)]))


@pytest.mark.parametrize("prepare", [a_worker, a_submission, a_yosys, a_simulator])
def test_an_interrupt_during_a_fork_is_raised_after_it(prepare, tmp_path):
    start = prepare(tmp_path)
    steps = []

    def press():
        _thread.interrupt_main()  # as when another thread takes the signal, whatever the mask
        steps.append("the hook ran to its end")

    after_next_fork[:] = [press]
    with pytest.raises(KeyboardInterrupt):
        start()
    assert steps == ["the hook ran to its end"]


def test_postponing_leaves_an_ignored_signal_ignored_for_the_child_to_inherit():
    with interrupts.ignored(), interrupts.postponed():
        assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN


def test_an_interrupt_that_lands_in_a_finalizer_comes_again():
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), interrupts.allowed_once():
        Garbage()
        time.sleep(10)


def test_a_second_interrupt_cannot_break_into_the_cleaning_up():
    steps = []
    with pytest.raises(KeyboardInterrupt), interrupts.allowed_once():
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            signal.raise_signal(signal.SIGINT)
            steps.append("cleaned up")
    assert steps == ["cleaned up"]
