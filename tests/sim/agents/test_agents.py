"""Agents that drive, predict and assert, through the public API."""

import random

import pytest

from sparring_sim import Bench, SparringError, Verilog

from . import benches
from .benches import Arbiter, Level, Producer, Store, design

BENCHES = benches.__file__
CYCLES = 20_000


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_an_agent_that_drives_and_asserts_is_proved():
    report = benches.fair.prove()
    assert "passes every check of Arbiter" in report.text
    assert "as driven by Arbiter" in " ".join(report.text.split())


@pytest.mark.slow
def test_a_failed_assert_is_a_shrunk_scenario_that_replays(verdict, sparring):
    done = verdict("regress", "--bench", f"{BENCHES}:starving", "--cycles", CYCLES, status=1)
    (failure,) = done["failures"]
    assert "a request is starved" in failure["summary"]
    assert "benches.py:21" in failure["summary"]
    assert failure["cycles"] == 4
    for name, status in (("starving", 1), ("fair", 0)):
        assert (
            sparring("run", failure["scenario"], "--bench", f"{BENCHES}:{name}").returncode
            == status
        )


@pytest.mark.slow
def test_an_x_in_an_output_that_an_agent_reads_is_a_failure():
    with pytest.raises(AssertionError, match="gnt is X"):
        Bench(design("arbiter", FAULT=2), Arbiter).regress(CYCLES)


@pytest.mark.slow
def test_a_driver_and_constants_bind_the_proof():
    report = benches.level.prove()
    outputs = report.data["benches"]["level"]["outputs"]
    assert outputs == dict(full="never compared", grows="never compared", count="right")
    assert report.data["games"]["level"]["coverage"]["full in steps of three"]
    with pytest.raises(AssertionError, match="differs from golden in count"):
        Bench(design("level"), [Producer, Level], assume=lambda m, i: i.step < 3).regress(CYCLES)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["icarus", "batch", "verilator"])
def test_every_simulator_can_be_played_cycle_by_cycle(verdict, backend):
    options = ["--backend", backend, "--cycles", 1500]
    assert verdict("regress", "--bench", f"{BENCHES}:level", *options, status=0)["cycles"]
    verdict("regress", "--bench", f"{BENCHES}:starving", *options, status=1)


class Untraceable(Arbiter):
    def tick(self, i, o):
        random.getstate()
        super().tick(i, o)


@pytest.mark.slow
def test_an_agent_that_cannot_be_traced_runs_on_cpython():
    assert "the model runs on CPython" in Bench(design("arbiter"), Untraceable).regress(3000).text
    with pytest.raises(AssertionError, match="a request is starved"):
        Bench(design("arbiter", FAULT=1), Untraceable).regress(3000)


@pytest.mark.slow
def test_state_may_survive_a_reset_and_masked_bits_may_be_x():
    assert Bench(design("store"), Store).prove().verdict == "proved"
    with pytest.raises(AssertionError, match="differs from golden in word"):
        Bench(design("store", FAULT=1), Store).regress(CYCLES)


@pytest.mark.slow
def test_latency_delays_the_model():
    def bench(latency):
        return Bench(design("adder_pipeline"), lambda i: dict(sum=i.a + i.b), latency=latency)

    assert "except in the first 2 cycles after each reset" in " ".join(
        bench(2).prove().text.split()
    )
    with pytest.raises(AssertionError, match="sum is right, but 1 cycle early"):
        bench(3).regress(CYCLES)


@pytest.mark.slow
def test_constants_hold_against_reference_rtl(tmp_path):
    (tmp_path / "a.v").write_text(
        "module m(input [3:0] a, input k, output [3:0] y); assign y = a; endmodule"
    )
    (tmp_path / "b.v").write_text(
        "module m(input [3:0] a, input k, output [3:0] y); assign y = a * k; endmodule"
    )
    sides = Verilog(tmp_path / "a.v"), Verilog(tmp_path / "b.v")
    assert Bench(*sides, constants=dict(k=1)).regress(500).verdict == "tested"
    with pytest.raises(AssertionError, match="differs from golden in y"):
        Bench(*sides, constants=dict(k=[1, 0])).regress(500)


class Loops:
    def drive(self, i, o):
        return dict(pop=o.grows)


class Raises:
    def tick(self, i, o):
        return 1 // o.count


class AssertsOfItself:
    def outputs(self, i):
        return dict(grows=i.push and not i.pop)

    def tick(self, i):
        assert i.step != 5


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        ([Loops, Level], {}, "drive reads o.grows, which depends on the input push"),
        (Raises, {}, r"test_agents.py:\d+: the model raised ZeroDivisionError"),
        ([Producer, AssertsOfItself], {}, "the model raised AssertionError"),
        ([Producer, Level], dict(constants=dict(push=0)), "Constants and Producer both drive push"),
        ([Level, Level], dict(constants=dict(step=1)), "two agents predict count"),
        (Level, dict(constants=dict(step=1)), "no value for full, grows"),
        (Level, dict(constants=dict(step=range(9))), "from 0 to 7"),
        (Level, dict(constants=dict(stop=1)), "did you mean 'step'"),
        ([], {}, "needs at least one"),
    ],
)
def test_a_fault_of_the_bench_is_not_blamed_on_the_design(agents, options, message):
    with pytest.raises(SparringError, match=message):
        Bench(design("level"), agents, **options).regress(2000)


def test_a_bench_that_only_drives_checks_nothing():
    with pytest.raises(AssertionError, match="nothing was compared"):
        Bench(design("level"), Producer).regress(2000)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two_drivers", "Arbiter and Arbiter 2 both drive req; the inputs are req"),
        ("unknown_prefix", "there is no input job_valid; the inputs are go, word, take"),
    ],
)
def test_a_bad_bench_is_exit_2_with_the_ports(sparring, name, message):
    done = sparring("regress", "--bench", f"{BENCHES}:{name}", "--cycles", 1000)
    assert done.returncode == 2
    assert message in " ".join(done.stderr.split())
