import re
from pathlib import Path

from sparring_sim.games.belote import GAME

PAGE = (Path(__file__).parents[3] / "docs" / "belote.md").read_text(encoding="utf-8")


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert found
    return found


def test_the_page_states_every_rule_and_field():
    assert re.findall(r"^\| (BELOTE-\w+) \|", PAGE, re.MULTILINE) == list(GAME.rules)
    assert [name for name in GAME.fields if f"`{name}`" not in PAGE] == []


def test_the_sheet_prints_as_shown(sparring, tmp_path):
    (tmp_path / "game.csv").write_text(blocks("csv")[0])
    command, *shown = blocks("console")[0].splitlines()
    printed = sparring(*command.split()[2:], encoding="utf-8").stdout
    assert [line.rstrip() for line in printed.splitlines()] == shown


def test_the_scenario_passes(sparring, tmp_path):
    (tmp_path / "example.toml").write_text(blocks("toml")[0])
    assert sparring("run", "example.toml").returncode == 0


def test_the_python_examples_hold_their_own_assertions():
    for example in blocks("python"):
        exec(example, {})
