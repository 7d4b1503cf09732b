import re
from pathlib import Path

import pytest

from sparring_cli.bundled import CATALOG
from sparring_sim.scenarios.selection import select

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def documented_rules():
    text = "\n".join(page.read_text() for page in PAGES)
    return set(re.findall(r"^\| *`?([A-Z]+-[A-Z]+)`? *\|", text, re.M))


def test_every_rule_in_the_docs_has_a_scenario():
    covered = {rule for scenario in select(CATALOG).scenarios for rule in scenario.covers}
    assert len(documented_rules()) > 30
    assert documented_rules() - covered == set()


def test_the_docs_and_the_games_have_the_same_rules():
    assert documented_rules() == {rule for game in CATALOG for rule in game.rules}


def test_every_rule_has_a_coverage_point():
    reached = {rule for game in CATALOG for rule in game.coverage_points.values()}
    assert reached == documented_rules()


def test_every_bundled_scenario_expects_something():
    selection = select(CATALOG)
    assert selection.errors == []
    assert [s.name for s in selection.scenarios if not any(step.expect for step in s.steps)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
