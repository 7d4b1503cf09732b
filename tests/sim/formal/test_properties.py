"""The property files, read as text."""

import re
from importlib.resources import files

from sparring_cli.bundled import CATALOG
from sparring_games.fighter.formal.checker import Checker
from sparring_games.fighter.formal.findings import Label

EVERYTHING = "\n".join(
    re.sub(r"//.*", "", file.read_text())
    for file in files("sparring_games.fighter.formal").joinpath("properties").iterdir()
)
LABELS = re.findall(r"(\w+):\s+(?:assert|cover) \(", EVERYTHING)
FIGHTER, SHOP = CATALOG.named("fighter"), CATALOG.named("shop")


def test_the_assertions_name_every_rule_and_no_other():
    named = {Label(label).rule for label in re.findall(r"(\w+):\s+assert \(", EVERYTHING)}
    assert named == {*FIGHTER.rules, *SHOP.rules}


def test_every_property_has_a_label_of_its_own():
    assert len(set(LABELS)) == len(re.findall(r"\b(?:assert|cover)\b", EVERYTHING))


def test_every_property_is_checked():
    checkers = [
        Checker(module, topic, game.interface)
        for module, game in (("game_top", FIGHTER), ("shop", SHOP))
        for topic in ("cost", "rules")
    ]
    asserted = [label for checker in checkers for label in checker.labels()]
    covered = Checker("game_top", "covers", FIGHTER.interface).labels("cover")
    assert sorted(asserted + covered) == sorted(LABELS)


def test_nothing_is_assumed():
    assert "assume" not in EVERYTHING


def test_a_label_reads_as_a_sentence():
    label = Label("GAME_COUNT__inside__moves_to_win_never_wraps")
    assert (label.rule, label.inside, label.claim) == (
        "GAME-COUNT",
        True,
        "moves_to_win never wraps",
    )
