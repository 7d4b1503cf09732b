import pytest

from sparring_cli.bundled.hardware import bundled_targets
from sparring_sim.simulators.amaranth import AmaranthBackend
from sparring_sim.simulators.base import Job
from sparring_sim.testbench.description import Changes


@pytest.mark.parametrize("tuned", [False, True])
def test_only_the_tuned_build_has_a_till(tmp_path, tuned):
    (bench,) = bundled_targets(["fighter"], Changes(), tuned=tuned).benches
    backend = AmaranthBackend(Job(bench.design, bench.interface, tmp_path / "log"))
    backend.record(bench.interface.inputs.zeros(1), tmp_path / "wave.vcd")
    assert ("$scope module till " in (tmp_path / "wave.vcd").read_text()) == tuned


def test_verilog_is_refused_with_the_backends_that_take_it(sparring, design):
    done = sparring("run", "--backend", "amaranth", "--game", "shop", "--rtl", design())
    assert done.returncode == 2
    assert "use --backend icarus or --backend lanes" in done.stderr
