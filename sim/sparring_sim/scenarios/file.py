"""Scenarios as TOML files: reading them strictly, and saving them as a person would."""

import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import tomli
import tomli_w

from sparring_sim.frontend.file_lists import VERILOG_SUFFIXES
from sparring_sim.scenarios import fields
from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.notation import DirectedRun, Notation, Scenario, Step
from sparring_sim.support.errors import InputError, located, unknown
from sparring_sim.support.files import MEGABYTE, read_text
from sparring_sim.support.outputs import free_name, write_output

SUFFIX = ".toml"
LARGEST_FILE = 5 * MEGABYTE
MOST_ACTIONS = 100_000
MOST_SAVED_CYCLES = 10_000_000
"""In a scenario that a search or a proof saved, which may lie very deep."""

_STEP_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*step[ \t]*\]\]", re.I | re.M)
_BOOLEAN = re.compile(r"(=\s*)(true|false)\b", re.I)
_TYPOGRAPHY = str.maketrans("\u201c\u201d\u2018\u2019\u00a0\u202f", "\"\"''  ")


def load_scenarios(path: Path, catalog: Catalog) -> list[Scenario]:
    """The scenario in a TOML file, or those in a file of some game's own format."""
    if path.suffix.lower() in VERILOG_SUFFIXES:
        raise InputError(f"{path}: is Verilog, not a scenario; put --rtl before it")
    if path.suffix.lower() != SUFFIX:
        for notation in catalog:
            if path.suffix.lower() in notation.suffixes:
                return notation.read_file(path)
    text = read_text(path, LARGEST_FILE)
    with located(path):
        return [_read_scenario(_parse(text), path, catalog)]


def save_scenario(scenario: Scenario, path: Path) -> Path:
    """Gives where it was saved, which is a numbered name if `path` is the user's own file."""
    notation = scenario.notation
    heading = {
        notation.key: notation.name,
        "title": scenario.title,
        "covers": list(scenario.covers),
        "consecutive": scenario.consecutive,
        "long": len(scenario.actions) > MOST_ACTIONS,
        "directed": scenario.directed and scenario.directed._asdict(),
    }
    parts = [_lines({key: value for key, value in heading.items() if value})]
    if setup := notation.write_setup(scenario.setup):
        parts.append(f"[setup]\n{_lines(setup)}")
    for step, alike in groupby(scenario.steps):
        texts, repeat = [notation.write_action(action) for action in step.actions], len(list(alike))
        body: dict[str, object] = {"do": texts[0] if len(texts) == 1 else texts}
        # An expectation is checked after the last repeat alone.
        body |= {"expect": step.expect} if step.expect else {"repeat": repeat > 1 and repeat}
        text = f"[[step]]\n{_lines({key: value for key, value in body.items() if value})}"
        parts += [text] * (repeat if step.expect else 1)
    return write_output(free_name(path), "\n".join(parts))


class _WrittenFloat(float):
    """A float that prints as it was written, so that a reader can tell 1.000 from 1.0."""

    def __init__(self, text: str) -> None:
        self._text = text.replace("_", "")

    def __repr__(self) -> str:
        return self._text


def _parse(text: str) -> dict[str, Any]:
    text = _STEP_HEADER.sub("[[step]]", text)
    try:
        try:
            return tomli.loads(text, parse_float=_WrittenFloat)
        except tomli.TOMLDecodeError:
            # Only now, so that a valid file's titles keep their quotes and capitals.
            tidied = text.translate(_TYPOGRAPHY)
            tidied = _BOOLEAN.sub(lambda word: word[1] + word[2].lower(), tidied)
            return tomli.loads(tidied, parse_float=_WrittenFloat)
    except tomli.TOMLDecodeError as error:
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid TOML: {error.msg}; "
            'text goes in quotes, as in do = "p1 kick"'
        ) from None
    except (RecursionError, ValueError):
        raise InputError("a value is nested too deeply or has too many digits") from None


def _read_scenario(document: Mapping[str, object], path: Path, catalog: Catalog) -> Scenario:
    top = fields.read_table(
        document,
        {
            "game": lambda name: catalog.named(fields.text(name)),
            "bench": fields.text,
            "consecutive": fields.flag,
            "long": fields.flag,
            "directed": _directed,
            "title": fields.text,
            "covers": _texts,
            "setup": lambda table: table,
            "step": lambda tables: tables,
        },
    )
    if "game" not in top and top.get("bench") in catalog.benches:
        top["game"] = catalog.benches[top["bench"]]()
    if not (notation := top.get("game", catalog.sole)):
        if "bench" in top:
            raise InputError(f"is for {top['bench']}; name its --bench or its --reference")
        names = ", ".join(catalog.folders)
        raise InputError(f'no game is named; begin with game = "..." ({names})')
    with located("covers"):
        covers = tuple(_rule(notation, rule, catalog) for rule in top.get("covers", ()))
    with located("setup"):
        if not isinstance(table := top.get("setup", {}), Mapping):
            raise InputError("must be one table, written [setup]")
        setup = notation.read_setup(table)
    steps = _read_steps(
        notation, top.get("step"), MOST_SAVED_CYCLES if top.get("long") else MOST_ACTIONS
    )
    title, consecutive = top.get("title", ""), top.get("consecutive", False)
    return Scenario(
        notation, path.stem, setup, steps, title, covers, path, consecutive, top.get("directed")
    )


def _directed(table: object) -> DirectedRun:
    numbers = {"seed": fields.whole(-(2**63), 2**63), "longest": fields.whole(1, 2**63)}
    read = fields.read_table(table, {"sequence": fields.text, **numbers})
    if len(read) < len(DirectedRun._fields):
        raise InputError(f"needs {', '.join(DirectedRun._fields)}")
    return DirectedRun(**read)


def _rule(notation: Notation[Any, Any, Any], rule: str, catalog: Catalog) -> str:
    # One game may be built from another, and then shares its rules.
    for notations in ([notation], catalog):
        known = {name.upper(): name for other in notations for name in other.rules}
        if rule.upper() in known:
            return known[rule.upper()]
    raise unknown("rule", rule, known.values())


def _read_steps(notation: Notation[Any, Any, Any], tables: object, most: int) -> tuple[Step, ...]:
    if not tables or not isinstance(tables, list):
        raise InputError("there are no steps to check; begin each one with [[step]]")
    expectations = {name: field.read for name, field in notation.fields.items()}
    readers: dict[str, fields.Reader[object]] = {
        "do": _texts,
        "repeat": fields.whole(1, most),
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
            if count > most:
                raise InputError(f"passes the limit of {most:,} {notation.unit}s a scenario")
            with located("do"):
                actions = tuple(map(notation.read_action, texts)) * repeat
            steps.append(Step(actions, step.get("expect", {})))
    return tuple(steps)


def _texts(value: object) -> tuple[str, ...]:
    return fields.list_of(fields.text)(value if isinstance(value, list) else [value])


def _lines(table: Mapping[str, object]) -> str:
    return "".join(f"{_pair(key, value)}\n" for key, value in table.items())


def _pair(key: str, value: object) -> str:
    """The key is quoted where TOML needs that, as for a port named `y$o`."""
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: object) -> str:
    """A TOML value on one line, or one item a line where a list is long."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pair(key, item) for key, item in value.items())} }}"
    if isinstance(value, list | tuple):
        items = [_inline(item) for item in value]
        if len(line := f"[{', '.join(items)}]") <= 90:
            return line
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    plain = int(value) if isinstance(value, int) and not isinstance(value, bool) else value
    return tomli_w.dumps({"_": plain}).removeprefix("_ = ").strip()
