import csv
import json
from pathlib import Path

import pytest

from sparring_grading.pages import page_names
from sparring_grading.results import Checked, Mark, Rubric, load_class
from sparring_grading.shards import merge_class
from sparring_grading.weights import read_weights
from sparring_sim.support.errors import InputError

FROZEN = Path(__file__).with_name("class_format_1.json")
SUMMARIES = {"A-ONE": "a rule", "A-TWO": "another", "flag": ""}
MARKS = [
    Mark("A-ONE", "held", {"x": 1}),
    Mark("A-TWO", "broken", {"x": 1, "y": 0}),
    Mark("flag", "broken", {"flag": 0.8}),
]


@pytest.mark.parametrize(
    ("weights", "score"),
    [
        ({}, 61.7),  # (1 + 0.5 * 0.5 + 0.75 * 0.8) / 3
        ({"A-TWO": 8}, 36),  # (1 + 8 * 0.25 + 0.6) / 10
        ({"y": 0, "flag": 0}, 75),  # (1 + 0.5) / 2
        ({"A-TWO": 0, "flag": 0}, 99),
    ],
)
def test_weights_set_the_score(weights, score):
    assert Rubric(SUMMARIES, weights).score(Checked("failed", marks=MARKS)) == score


def test_weights_come_from_a_file_and_then_the_command_line(tmp_path):
    (file := tmp_path / "weights.toml").write_text('"a-*" = 2\nflag = 0.5\n')
    weights = read_weights(file, ["A-TWO=3,y=0"], dict.fromkeys(SUMMARIES, 7), ["x", "y", "flag"])
    assert weights == {"A-ONE": 2, "A-TWO": 3, "flag": 0.5, "y": 0}


@pytest.mark.parametrize(
    ("stated", "complaint"),
    [
        ("A-TOW=1", "did you mean 'A-TWO'"),
        ("flag", "NAME=WEIGHT"),
        ("flag=-1", "a number from 0"),
        ("flag=nan", "a number from 0"),
        ("*=0", "every weight is 0"),
    ],
)
def test_a_bad_weight_is_refused(stated, complaint):
    with pytest.raises(InputError, match=complaint):
        read_weights(None, [stated], dict.fromkeys(SUMMARIES, 1), [])


def test_no_two_names_share_a_page_or_leave_the_folder():
    names = ["Ann", "ann", "a/b", "a?b", "..", "", "李" * 300, "李" * 301, "plain"]
    pages = page_names(names)
    assert len({page.casefold() for page in pages.values()}) == len(names)
    assert all("/" not in p and p[0] != "." and len(p.encode()) < 255 for p in pages.values())
    assert pages["plain"] == "plain.html"


def test_results_of_format_1_still_load():
    graded = load_class(FROZEN)
    assert graded.scores == {"ada": 100, "bo": 87.5, "cy": 0}
    assert graded.submissions["bo"].failures[0].waves[1].differs


@pytest.fixture
def shard(tmp_path):
    """One of two shards of the frozen class, with these keys changed."""

    def saved(number, **changes):
        document = json.loads(FROZEN.read_text())
        mine = document["submissions"][number - 1 :: 2]
        (folder := tmp_path / f"shard-{number}").mkdir(exist_ok=True)
        document |= {"shard": [number, 2], "submissions": mine, **changes}
        (folder / "results.json").write_text(json.dumps(document))
        return folder

    return saved


def test_merge_knows_a_class(shard, sparring, tmp_path):
    done = sparring("merge", shard(2), shard(1), "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout) == json.loads(json.dumps(load_class(FROZEN).document()))
    rows = csv.DictReader((tmp_path / "build/grade/grades.csv").read_text().splitlines())
    assert [(row["name"], row["score"]) for row in rows] == [
        ("ada", "100"),
        ("bo", "87.5"),
        ("cy", "0"),
    ]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"assignment": "other"}, "its bench, its options"),
        ({"roster": ["bo"]}, "its submissions differ"),
        ({"shard": [1, 2]}, "is shard 1 again"),
        ({"submissions": []}, "no shard has bo"),
        ({"format": 2}, "upgrade Sparring"),
        ({"rubric": 3}, "not the results of `sparring grade`"),
    ],
)
def test_shards_of_different_runs_are_refused(shard, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        merge_class([shard(1), shard(2, **changes)])


def test_a_missing_shard_is_named(shard):
    with pytest.raises(InputError, match="no results for shard 2/2"):
        merge_class([shard(1)])


def test_a_class_is_not_merged_with_a_regression(shard, sparring):
    done = sparring("merge", shard(1), shard(2, kind=None))
    assert done.returncode == 2 and "holds no shard of a class" in done.stderr
