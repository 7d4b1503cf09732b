"""The one place that turns a project's Verilog files into the design that every tool reads."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Literal

from sparring_sim.dut import outline
from sparring_sim.dut.data_files import DataFiles
from sparring_sim.dut.file_lists import LIST_SUFFIXES, VERILOG_SUFFIXES, Listing
from sparring_sim.dut.finder import Finder, identity, is_file
from sparring_sim.dut.outline import SIMPLE_NAME, STRING
from sparring_sim.dut.preprocessor import Line, Preprocessor, UndefinedMacro
from sparring_sim.dut.unit import Unit, spell
from sparring_sim.support.errors import InputError, quoted

__all__ = ["LIST_SUFFIXES", "VERILOG_SUFFIXES", "Sources", "Unit", "View"]

View = Literal["simulation", "synthesis"]

_MOST_REORDERINGS = 50
_KEPT_DIRECTIVE = r"^`(?:timescale [\w ./]*|default_nettype \w+)$"
_LEFTOVER = re.compile(
    rf"{STRING}|{_KEPT_DIRECTIVE}|\\(?:(?!//|/\*)[^\s`\"])*+|(?P<stray>[`\"]|//|/\*)", re.MULTILINE
)


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]
    """Files, folders and `.f` lists."""
    includes: tuple[Path, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    confine: Path | None = None
    """No file outside this folder is read, through a link or otherwise."""
    strings: tuple[str, ...] = ()
    """The values of the top module's string parameters, since they may name data files."""

    def unit(self, view: View = "simulation") -> Unit:
        """The design as a simulator sees it, or as a synthesis tool does.

        Synthesis defines SYNTHESIS, obeys translate_off and keeps attributes.
        """
        listing = Listing(finder := Finder(self.confine))
        for path in self.paths:
            listing.add(path)
        beside = [file.parent for file in (*listing.files, *listing.headers)]
        folders = [*self.includes, *listing.includes, *beside, *listing.libraries, Path()]
        finder.folders = list(dict.fromkeys(folders))
        defines = [*listing.defines, *self.defines]
        for name, _ in defines:
            if not re.fullmatch(SIMPLE_NAME, name):
                raise InputError(f"{quoted(name)} cannot be the name of a macro")
        if view == "synthesis":
            defines.append(("SYNTHESIS", "1"))
        lines = _preprocessed(listing, defines, view)
        if view == "simulation":
            kept = outline.without_attributes(_joined(lines)).split("\n")
            lines = [(line, place) for line, (_, place) in zip(kept, lines, strict=False)]
        lines = _arranged(lines)
        _check_nothing_is_left(lines)
        places = tuple(place for _, place in lines)
        data_files = DataFiles(_joined(lines), places, finder, self.strings)
        text = data_files.rewritten()
        modules, tops = outline.modules_and_tops(text)
        files = tuple({identity(path): path for path in finder.texts}.values())
        return Unit(text, data_files.data, modules, tops, files, places, finder.texts)


def _preprocessed(listing: Listing, defines: Sequence[tuple[str, str]], view: View) -> list[Line]:
    """Reads the files again whenever it learns that their list was not right as it stood."""
    finder = listing.finder
    files = list({identity(file): file for file in listing.files}.values())
    moved: set[Path] = set()
    while True:
        preprocessor = Preprocessor(finder, defines, obey_translate_off=view == "synthesis")
        read: dict[Path, list[Line]] = {}
        try:
            for file in files:
                if identity(file) not in preprocessor.included:
                    read[file] = preprocessor.lines_of(file)
        except UndefinedMacro as error:
            unread = [f for f in (*files, *listing.headers) if f not in {*read, *moved, file}]
            definition = re.compile(rf"`define\s+{re.escape(error.name)}(?![\w$])")
            definers = [other for other in unread if definition.search(finder.read(other))]
            if definers and len(moved) < _MOST_REORDERINGS:
                moved.add(definers[0])
                files = [other for other in files if other != definers[0]]
                files.insert(files.index(file), definers[0])
            elif _is_included_by_name(file, unread, finder):  # it needs its includer's macros
                moved.add(file)
                files = [*(other for other in files if other != file), file]
            else:
                raise InputError(str(error)) from None
            continue
        # Declarations that are included somewhere belong there, and not between the modules.
        fragments = [
            file
            for file, lines in read.items()
            if identity(file) in preprocessor.included
            and any(not line.startswith("`") for line, _ in lines)
            and not any(outline.definitions(_joined(lines)))
        ]
        if fragments:
            files = [file for file in files if file not in fragments]
            continue
        lines = [line for lines in read.values() for line in lines]
        if not (wanted := [f for f in _library_files(listing, lines) if f not in files]):
            return lines
        files += wanted


def _is_included_by_name(file: Path, others: Sequence[Path], finder: Finder) -> bool:
    include = re.compile(rf'`include\s*"[^"\n]*{re.escape(file.name)}"')
    sources = [other for other in others if other.suffix.lower() in (".v", ".sv")]
    return any(include.search(finder.read(other)) for other in sources)


def _library_files(listing: Listing, lines: Sequence[Line]) -> list[Path]:
    """The files in -y folders that are named after modules which nothing defines yet."""
    if not listing.libraries:
        return []
    found = list(outline.definitions(text := _joined(lines)))
    used = {name for module in found for name in outline.instantiated(text, module)}
    files = []
    for name in sorted(used - {module.name for module in found}):
        paths = (folder / (name + end) for folder in listing.libraries for end in (".v", ".sv"))
        files += [path for path in paths if is_file(path)][:1]
    return files


def _arranged(lines: Sequence[Line]) -> list[Line]:
    """Packages first, and what is defined twice in the same words only once."""
    text = _joined(lines)
    starts = [0, *accumulate(len(line) + 1 for line, _ in lines)]

    def between(start: int, end: int) -> list[Line]:
        first = bisect_right(starts, start) - 1
        parts = enumerate(text[start:end].split("\n"), first)
        return [(part, lines[number][1]) for number, part in parts if part.strip()]

    known: dict[tuple[bool, str], outline.Definition] = {}
    packages, rest, at = [], [], 0
    for found in outline.definitions(text):
        is_package = found.kind == "package"
        first = known.setdefault((is_package, found.name), found)
        if first is found and not is_package:
            continue
        if first is found:
            packages.append(found)
        elif text[first.start : first.end].split() != text[found.start : found.end].split():
            here, there = (spell(between(d.start, d.end)[0][1]) for d in (found, first))
            raise InputError(
                f"{here}: the {found.kind} {found.name} is also defined, differently, at {there}; "
                "leave one of them out"
            )
        rest += between(at, found.start)
        at = found.end
    ordered = outline.in_dependency_order(text, packages)
    moved = [line for package in ordered for line in between(package.start, package.end)]
    return [*moved, *rest, *between(at, len(text))]


def _check_nothing_is_left(lines: Sequence[Line]) -> None:
    """Macros can spell a comment or a directive in pieces, which a tool would then obey."""
    text = _joined(lines)
    for found in _LEFTOVER.finditer(text):
        if stray := found["stray"]:
            place = lines[text.count("\n", 0, found.start())][1]
            cause = "this string is never closed" if stray == '"' else f"a stray {stray} is here"
            raise InputError(f"{spell(place)}: {cause}")


def _joined(lines: Sequence[Line]) -> str:
    return "".join(f"{line}\n" for line, _ in lines)
