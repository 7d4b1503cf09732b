"""The property files, read as text."""

import re
from importlib.resources import files

from sparring_sim.formal.findings import Label
from sparring_sim.games import game_named

TEXTS = {
    file.name: re.sub(r"//.*", "", file.read_text())
    for file in files("sparring_sim.formal").joinpath("properties").iterdir()
}
EVERYTHING = "\n".join(TEXTS.values())


def test_the_assertions_name_every_rule_and_no_other():
    named = {Label(label).rule for label in re.findall(r"(\w+):\s+assert \(", EVERYTHING)}
    assert named == {*game_named("fighter").rules, *game_named("shop").rules}


def test_every_property_has_a_label_of_its_own():
    labels = re.findall(r"(\w+):\s+(?:assert|cover) \(", EVERYTHING)
    assert len(set(labels)) == len(re.findall(r"\b(?:assert|cover)\b", EVERYTHING))


def test_only_the_search_for_traces_assumes_anything():
    assert [name for name, text in TEXTS.items() if "assume" in text] == ["search.svh"]
    assert "search.svh" not in EVERYTHING


def test_a_label_reads_as_a_sentence():
    label = Label("GAME_COUNT__inside__moves_to_win_never_wraps")
    assert (label.rule, label.inside, label.claim) == (
        "GAME-COUNT",
        True,
        "moves_to_win never wraps",
    )
