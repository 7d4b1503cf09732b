"""Scenarios as TOML files: reading them strictly, and saving them as a person would."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli
import tomli_w

from sparring_sim import fields
from sparring_sim.design import VERILOG_SUFFIXES
from sparring_sim.errors import InputError, located, unknown
from sparring_sim.files import MEGABYTE, read_text
from sparring_sim.game import Game, Scenario, Step
from sparring_sim.games import all_games, game_named, game_names

SUFFIX = ".toml"
LARGEST_FILE = 5 * MEGABYTE
MOST_ACTIONS = 100_000

_STEP_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*step[ \t]*\]\]", re.I | re.M)
_BOOLEAN = re.compile(r"(=\s*)(true|false)\b", re.I)
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u2018\u2019\u00a0\u202f", "\"\"''  ")


def load_scenarios(path: Path) -> list[Scenario]:
    """The scenario in a TOML file, or those in a file of some game's own format."""
    if path.suffix.lower() in VERILOG_SUFFIXES:
        raise InputError(f"{path}: is Verilog, not a scenario; put --rtl before it")
    if path.suffix.lower() != SUFFIX:
        for game in all_games():
            if path.suffix.lower() in game.suffixes:
                return game.read_file(path)
    text = read_text(path, LARGEST_FILE)
    with located(path):
        return [_read_scenario(_parse(text), path)]


def save_scenario(scenario: Scenario, path: Path) -> None:
    game = scenario.game
    heading = {"game": game.name, "title": scenario.title, "covers": list(scenario.covers)}
    parts = [_lines({key: value for key, value in heading.items() if value})]
    if setup := game.write_setup(scenario.setup):
        parts.append(f"[setup]\n{_lines(setup)}")
    for step in scenario.steps:
        texts = [game.write_action(action) for action in step.actions]
        body = {"do": texts[0] if len(texts) == 1 else texts, "expect": step.expect}
        parts.append(f"[[step]]\n{_lines({key: value for key, value in body.items() if value})}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(parts), encoding="utf-8")


def _parse(text: str) -> dict[str, Any]:
    text = _STEP_HEADER.sub("[[step]]", text)
    try:
        try:
            return tomli.loads(text)
        except tomli.TOMLDecodeError:
            # Only now, so that a valid file's titles keep their quotes and capitals.
            tidied = text.translate(_TYPOGRAPHY)
            return tomli.loads(_BOOLEAN.sub(lambda word: word[1] + word[2].lower(), tidied))
    except tomli.TOMLDecodeError as error:
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid TOML: {error.msg}; "
            'text goes in quotes, as in do = "p1 kick"'
        ) from None
    except (RecursionError, ValueError):
        raise InputError("a value is nested too deeply or has too many digits") from None


def _read_scenario(document: Mapping[str, object], path: Path) -> Scenario:
    top = fields.read_table(
        document,
        {
            "game": lambda name: game_named(fields.text(name)),
            "title": fields.text,
            "covers": _texts,
            "setup": lambda table: table,
            "step": lambda tables: tables,
        },
    )
    if "game" not in top:
        raise InputError(f'no game is named; begin with game = "..." ({", ".join(game_names())})')
    game = top["game"]
    with located("covers"):
        covers = tuple(_rule(game, rule) for rule in top.get("covers", ()))
    with located("setup"):
        if not isinstance(table := top.get("setup", {}), Mapping):
            raise InputError("must be one table, written [setup]")
        setup = game.read_setup(table)
    steps = _read_steps(game, top.get("step"))
    return Scenario(game, path.stem, setup, steps, top.get("title", ""), covers, path)


def _rule(game: Game[Any, Any, Any], rule: str) -> str:
    if rule.upper() not in game.rules:
        # One game may be built from another, as the fighter is from two shops.
        known = [known for other in all_games() for known in other.rules]
        if rule.upper() not in known:
            raise unknown("rule", rule, known)
    return rule.upper()


def _read_steps(game: Game[Any, Any, Any], tables: object) -> tuple[Step, ...]:
    if not tables or not isinstance(tables, list):
        raise InputError("there are no steps to check; begin each one with [[step]]")
    expectations = {name: field.read for name, field in game.fields.items()}
    readers: dict[str, fields.Reader[object]] = {
        "do": _texts,
        "repeat": fields.whole(1, MOST_ACTIONS),
        "expect": lambda table: fields.read_table(table, expectations),
    }
    steps = []
    count = 0
    for number, table in enumerate(tables, start=1):
        with located(f"step {number}"):
            step = fields.read_table(table, readers)
            texts, repeat = step.get("do", ()), step.get("repeat", 1)
            if not texts and not (count and step.get("expect")):
                raise InputError('has nothing to do; add do = "..."')
            count += len(texts) * repeat
            if count > MOST_ACTIONS:
                raise InputError(f"passes the limit of {MOST_ACTIONS:,} {game.unit}s a scenario")
            with located("do"):
                actions = tuple(map(game.read_action, texts)) * repeat
            steps.append(Step(actions, step.get("expect", {})))
    return tuple(steps)


def _texts(value: object) -> tuple[str, ...]:
    return fields.list_of(fields.text)(value if isinstance(value, list) else [value])


def _lines(table: Mapping[str, object]) -> str:
    return "".join(f"{key} = {_inline(value)}\n" for key, value in table.items())


def _inline(value: object) -> str:
    """A TOML value on one line, or one item a line where a list is long."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    if isinstance(value, list | tuple):
        items = [_inline(item) for item in value]
        if len(line := f"[{', '.join(items)}]") <= 90:
            return line
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    plain = int(value) if isinstance(value, int) and not isinstance(value, bool) else value
    return tomli_w.dumps({"_": plain}).removeprefix("_ = ").strip()
