import re
from pathlib import Path

import pytest

from sparring_sim.games import bundled_folder, game_named
from sparring_sim.scenario_file import load_scenarios

DOCS = Path(__file__).parents[3] / "docs" / "game.md"


@pytest.mark.parametrize(("name", "prefix"), [("fighter", "GAME"), ("shop", "SHOP")])
def test_every_documented_rule_has_a_scenario(name, prefix):
    documented = re.findall(rf"^\| ({prefix}-[A-Z]+) \|", DOCS.read_text("utf-8"), re.MULTILINE)
    scenarios = [load_scenarios(path)[0] for path in bundled_folder(name).glob("*.toml")]
    covered = {rule for scenario in scenarios for rule in scenario.covers}
    assert set(documented) == covered == set(game_named(name).rules)
