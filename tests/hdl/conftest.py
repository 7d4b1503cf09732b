import pytest
from amaranth.sim import Simulator


@pytest.fixture
def simulate():
    """Run an async testbench on a design that has a `sync` domain."""

    def run(design, testbench):
        simulator = Simulator(design)
        simulator.add_clock(1e-6)
        simulator.add_testbench(testbench)
        simulator.run()

    return run
