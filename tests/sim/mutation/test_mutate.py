import json
import re
from pathlib import Path

import pytest

from sparring_cli.bundled.signoff import score_checks
from sparring_sim import Bench, Verilog
from sparring_sim.report.score import MutantOutcome, MutantStatus, Place, Score
from sparring_sim.support.errors import InputError

SMALL = Path(__file__).parent / "benches" / "small.v"


@pytest.mark.slow
def test_the_score_is_the_same_whatever_the_jobs(sparring, label):
    options = ["--bench", label("keeper"), "--count", 30, "--seed", 3, "--json"]
    one, three = (sparring("mutate", *options, "--jobs", jobs) for jobs in (1, 3))
    assert (one.returncode, one.stdout) == (0, three.stdout)
    score = json.loads(one.stdout)
    assert score["killed"] + score["equivalent"] == score["mutants"] == 30
    assert (score["survived"], score["survivors"], score["seed"]) == (0, [], 3)


@pytest.mark.slow
def test_a_reference_alone_is_mutated_and_its_x_kills_nothing(sparring):
    done = sparring("mutate", "--reference", SMALL, "--top", "keeper", "--count", 4000, "--json")
    score = json.loads(done.stdout)
    assert done.returncode == 0
    assert score["killed"] > score["equivalent"] > 0
    assert f"only {score['mutants']} faults" in done.stderr


@pytest.mark.slow
def test_a_survivor_fails_the_run_and_its_verilog_can_be_checked(sparring, label, tmp_path):
    (users := tmp_path / "survivor-999.v").write_text("a user's own file")
    bench = ["--bench", label("clamp_on_cpython")]
    done = sparring("mutate", *bench, "--count", 30, "--out", tmp_path, "--json")
    survivors = json.loads(done.stdout)["survivors"]
    assert done.returncode == 1
    assert {"file", "line", "text", "fault", "doubt", "verilog"} <= survivors[0].keys()
    assert {users, *(Path(e["verilog"]) for e in survivors)} == set(tmp_path.glob("survivor-*"))
    # A bench that checks every input closes the hole.
    strict = sparring("check", "--bench", label("clamp"), "--rtl", survivors[0]["verilog"])
    assert strict.returncode == 1


def test_a_design_that_fails_with_no_mutant_gets_that_failure_and_no_score(sparring, label):
    done = sparring("mutate", "--bench", label("sixths"), "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"]) == (1, "failed")
    assert "killed" not in result
    assert result["failures"][0]["outputs"] == ["last"]


def test_a_bench_that_compares_nothing_gets_no_score(sparring, label):
    done = sparring("mutate", "--bench", label("clamp_unchecked"))
    assert done.returncode == 1
    assert "nothing was compared" in done.stdout


def test_an_output_that_floats_fails_the_control(tmp_path):
    text = "module m(input a, output y); assign y = a ? 1'b1 : 1'bz; endmodule"
    (tmp_path / "m.v").write_text(text)
    with pytest.raises(AssertionError, match=r"\bZ\b"):
        Bench(Verilog(tmp_path / "m.v"), lambda i: dict(y=i.a)).mutate(5, out=tmp_path)


def test_a_design_with_no_circuit_is_refused_with_the_reason(sparring, label):
    done = sparring("mutate", "--bench", label("latched"), "--json")
    assert done.returncode == 2
    assert re.search(
        r"small\.v:\d+: q feeds back into its own latch", json.loads(done.stdout)["errors"][0]
    )


def test_a_bench_mutates_from_python(tmp_path):
    bench = Bench(Verilog(SMALL, top="clamp"), lambda i: dict(y=min(i.a, 9)))
    assert bench.mutate(count=20, out=tmp_path).data["mutants"] == 20
    with pytest.raises(InputError, match="1 to 4,000"):
        bench.mutate(count=0, out=tmp_path)


@pytest.mark.slow
def test_the_scenarios_kill_some_of_the_shops_mutants(sparring):
    done = sparring("mutate", "--game", "shop", "--count", 4)
    assert done.returncode == 0
    assert re.search(r"PASS 4 mutants: [1-4] killed \([1-4] by the scen.* 0 survived", done.stdout)


@pytest.mark.slow
def test_no_mutant_of_a_bundled_design_survives(sparring):
    score = json.loads(sparring("mutate", "--budget", 600, "--json").stdout)
    assert (score["mutants"], score["survived"]) == (500, 0)
    assert [*score["modules"]] == ["game_top", "shop", "belote_scorer", "side_pots"]


@pytest.mark.parametrize("count", [0, 4001])
def test_a_count_out_of_range_is_refused(sparring, count):
    assert sparring("mutate", "--count", count).returncode == 2


def test_signoff_passes_neither_a_survivor_nor_a_module_that_had_no_mutant():
    place = Place("c.v", 3, "assign y = a;", "y inverted")
    mutants = [
        MutantOutcome("b", place, MutantStatus.SEARCH),
        MutantOutcome("c", place, MutantStatus.SURVIVED),
    ]
    a, b, c, survivor = score_checks(Score(1, dict.fromkeys("abc", ""), mutants))
    assert [check.passed for check in (a, b, c, survivor)] == [False, True, False, False]
    assert b.detail.startswith("1 mutant: 1 killed (0 by the scenarios alone)")
    assert survivor.name == "survivor at c.v:3: y inverted"
