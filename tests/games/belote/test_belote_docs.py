import re
from pathlib import Path

from sparring_games.belote import GAME
from sparring_games.belote.teams import Names
from sparring_games.belote.typed_round import read_typed_round

PAGE = (Path(__file__).parents[3] / "docs" / "belote.md").read_text(encoding="utf-8")


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert found
    return found


def test_the_page_states_every_rule_and_field():
    assert re.findall(r"^\| (BELOTE-\w+) \|", PAGE, re.MULTILINE) == list(GAME.rules)
    assert [name for name in GAME.fields if f"`{name}`" not in PAGE] == []


def test_the_first_example_prints_as_shown(sparring):
    command, *shown = blocks("console")[0].splitlines()
    typed, arguments = re.fullmatch(r"\$ printf '(.*)' \| sparring (.*)", command).groups()
    printed = sparring(
        *arguments.split(), input=typed.replace("\\n", "\n"), encoding="utf-8"
    ).stdout
    assert [line.rstrip() for line in printed.splitlines()] == shown


def test_each_typed_round_is_read_and_each_declaration_has_its_points():
    def read(line):
        return read_typed_round(line, Names("Nous", "Eux"))

    rounds, declarations = (
        PAGE.split(f"| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
        for heading in ("Type", "Declaration")
    )
    for row in rounds:
        meanings = {read(line) for line in re.findall("`(.*?)`", row.split("|")[1])}
        assert len(meanings) == 1, row
    for row in declarations:
        points = {read(f"nous 90 {name}").declarations for name in re.findall("`(.*?)`", row)}
        assert points == {(int(row.split("|")[3]), 0)}


def test_the_sheet_prints_as_shown(sparring, tmp_path):
    (tmp_path / "game.csv").write_text(blocks("csv")[0])
    command, *shown = blocks("console")[1].splitlines()
    printed = sparring(*command.split()[2:], encoding="utf-8").stdout
    assert [line.rstrip() for line in printed.splitlines()] == shown


def test_the_scenario_passes(sparring, tmp_path):
    (tmp_path / "example.toml").write_text(blocks("toml")[0])
    assert sparring("run", "example.toml").returncode == 0


def test_the_python_examples_hold_their_own_assertions():
    for example in blocks("python"):
        exec(example, {})
