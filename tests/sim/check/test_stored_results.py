"""Results that users have stored must open in every later release, so these files never change."""

import json
from pathlib import Path

STORED = Path(__file__).with_name("stored")


def test_format_1_opens_whole_and_its_scenario_still_fails(sparring, design):
    stored = json.loads((STORED / "format-1.json").read_text())
    merged = json.loads(sparring("merge", STORED / "format-1.json", "--json").stdout)
    assert (merged["run"], merged["games"]) == (stored["run"], stored["games"])
    assert [f["waves"] for f in merged["failures"]] == [f["waves"] for f in stored["failures"]]
    scenario = merged["failures"][0]["scenario"]
    assert sparring("run", scenario, "--rtl", design("COST_WRAPS")).returncode == 1


def test_a_later_format_is_refused_with_its_cure(sparring, tmp_path):
    (tmp_path / "results.json").write_text('{"format": 2}')
    done = sparring("merge", "results.json")
    assert (done.returncode, "upgrade Sparring" in done.stderr) == (2, True)
