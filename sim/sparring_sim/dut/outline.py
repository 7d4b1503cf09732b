"""The modules and packages of preprocessed Verilog, found without parsing their insides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

STRING = r'"(?:[^"\\\n]|\\[\s\S])*+"'
ESCAPED_NAME = r"\\\S+"
SIMPLE_NAME = r"[A-Za-z_][\w$]*+"
NAME = rf"(?:{SIMPLE_NAME}|{ESCAPED_NAME}+)"

_KINDS = "module|macromodule|package|interface|program|primitive"
_BOUNDARY = re.compile(
    rf"{STRING}|{ESCAPED_NAME}|(?<![\w$])(?:"
    rf"(?P<kind>{_KINDS})\s+(?:(?:automatic|static)\s+)?(?P<name>{NAME})(?=\s*[(#;]|\s+import\b)"
    rf"|end(?P<ends>{_KINDS})(?![\w$])(?:\s*:\s*{NAME})?)"
)
_INSTANCE = re.compile(rf"{STRING}|(?<![\w$])({NAME})(?=\s*#|\s+{NAME}\s*[(\[])|{ESCAPED_NAME}")
_ATTRIBUTE = re.compile(
    rf"{STRING}|{ESCAPED_NAME}|(?P<attribute>\(\*\s*[A-Za-z_](?:{STRING}|(?!\(\*)[^\";])*?\*\))"
)
_SCOPE = re.compile(rf"(?<![\w$])({SIMPLE_NAME})\s*::")


@dataclass(frozen=True)
class Definition:
    """A module, a package or the like, and the span of text that it takes."""

    kind: str
    name: str
    start: int
    end: int


def definitions(text: str) -> Iterator[Definition]:
    """The outermost ones. One that never ends runs to the next, and the compiler will say so."""
    opened: tuple[str, str, int] | None = None
    for found in _BOUNDARY.finditer(text):
        if found["kind"]:
            kind = found["kind"].removeprefix("macro")
            if opened and kind == "interface":  # the type of a port
                continue
            if opened:
                yield Definition(*opened, found.start())
            opened = (kind, found["name"].removeprefix("\\"), found.start())
        elif opened and found["ends"] == opened[0]:
            yield Definition(*opened, found.end())
            opened = None
    if opened:
        yield Definition(*opened, len(text))


def instantiated(text: str, module: Definition) -> set[str]:
    """Holds the name of every module that `module` instantiates, among other words."""
    words = _INSTANCE.findall(text, module.start, module.end)
    return {word.removeprefix("\\") for word in words} - {module.name}


def modules_and_tops(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    modules = [found for found in definitions(text) if found.kind == "module"]
    used = {name for module in modules for name in instantiated(text, module)}
    names = tuple(module.name for module in modules)
    return names, tuple(name for name in names if name not in used)


def in_dependency_order(text: str, packages: Sequence[Definition]) -> list[Definition]:
    """Each package after those that it uses. A cycle is left for the compiler to report."""
    waiting = {package.name: package for package in packages}
    needs = {p.name: set(_SCOPE.findall(text, p.start, p.end)) - {p.name} for p in packages}
    ordered = []
    while waiting:
        ready = [name for name in waiting if not needs[name] & waiting.keys()] or list(waiting)
        ordered += [waiting.pop(name) for name in ready]
    return ordered


def without_attributes(text: str) -> str:
    """A simulator passes over (* full_case *) and its like, so Yosys must not see them."""

    def blanked(found: re.Match[str]) -> str:
        return " " + "\n" * found[0].count("\n") if found["attribute"] else found[0]

    return _ATTRIBUTE.sub(blanked, text) if "(*" in text else text
