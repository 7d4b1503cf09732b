"""The fighter's property files, as they are bound into our export."""

import re

import pytest

from sparring_cli.bundled import CATALOG
from sparring_cli.bundled.findings import Label
from sparring_cli.bundled.hardware import HARDWARE
from sparring_cli.bundled.rules import PROPERTIES, with_rules


@pytest.fixture(scope="module")
def bound():
    benches = (with_rules(each.testbench()) for each in HARDWARE if not each.minor_part)
    return [each for bench in benches for each in bench.design.unit.assertions]


def test_the_assertions_name_every_rule_and_no_other(bound):
    named = {Label(each.label).rule for each in bound if each.role == "assert"}
    assert named == {*CATALOG.named("fighter").rules, *CATALOG.named("shop").rules}


def test_every_property_is_checked_under_a_label_of_its_own_and_none_is_assumed(bound):
    text = "".join(re.sub("//.*", "", file.read_text()) for file in PROPERTIES.iterdir())
    checked = {each.label for each in bound if each.role in ("assert", "cover")}
    assert len(checked) == len(re.findall(r"\b(?:assert|cover|assume)\b", text))


def test_a_label_reads_as_a_sentence():
    label = Label("GAME_COUNT__inside__moves_to_win_never_wraps")
    assert (label.rule, label.inside, label.claim) == (
        "GAME-COUNT",
        True,
        "moves_to_win never wraps",
    )
