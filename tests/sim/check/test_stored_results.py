"""Results that users have stored must open in every later release, so these files never change."""

import json
from pathlib import Path

import pytest

from sparring_grading.results import load_class
from sparring_sim.report.outcome import load_outcome
from sparring_sim.support.errors import InputError

STORED = Path(__file__).with_name("stored")


@pytest.mark.slow
def test_format_1_opens_whole_and_its_scenario_still_fails(sparring, design):
    old = stored("format-1")
    merged = json.loads(sparring("merge", STORED / "format-1.json", "--json").stdout)
    assert (merged["run"], merged["games"]) == (old["run"], old["games"])
    assert [f["waves"] for f in merged["failures"]] == [f["waves"] for f in old["failures"]]
    scenario = merged["failures"][0]["scenario"]
    assert sparring("run", scenario, "--rtl", design("COST_WRAPS")).returncode == 1


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


def holds(new, old):
    """Whether all that was stored is still there. A later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["proved", "failed", "games", "shard-1", "grades-1", "grades-2"])
def test_each_kind_of_result_opens_with_nothing_lost(name):
    load = load_class if name.startswith("grades") else load_outcome
    assert holds(load(STORED / f"{name}.json").document(), stored(name))


def test_stored_shards_of_a_regression_merge(verdict):
    merged = verdict("merge", STORED / "shard-1.json", STORED / "shard-2.json", status=1)
    (failure,) = merged["failures"]
    counts = [stored(f"shard-{n}")["failures"][0]["occurrences"] for n in (1, 2)]
    assert (merged["cycles"], failure["occurrences"]) == (2000, sum(counts))


def test_stored_shards_of_a_class_merge(verdict):
    merged = verdict("merge", STORED / "grades-1.json", STORED / "grades-2.json", status=0)
    scores = {each["name"]: each["score"] for each in merged["submissions"]}
    assert scores == {"ann": 100, "bob": 72.3, "cy": 0}


def test_a_file_name_that_is_not_utf8_is_read_back(tmp_path):
    document = stored("failed")
    document["run"]["design"] = "caf\udce9.v"
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert load_outcome(tmp_path).run.design == "caf\udce9.v"


def test_a_value_of_the_wrong_type_is_refused_with_its_place(tmp_path):
    document = stored("failed")
    document["failures"][0]["cycles"] = "many"
    (tmp_path / "results.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"results.json: not the results .*failures\[0\].cycles"):
        load_outcome(tmp_path)


def test_a_later_format_is_refused_with_its_cure(sparring, tmp_path):
    (tmp_path / "results.json").write_text('{"format": 2}')
    done = sparring("merge", "results.json")
    assert (done.returncode, "upgrade Sparring" in done.stderr) == (2, True)
