"""The one place that turns a project's Verilog files into the design that every tool reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Literal

from sparring_sim.frontend.assertions.binding import with_binds_in_place
from sparring_sim.frontend.data_files import with_data_files
from sparring_sim.frontend.file_lists import LIST_SUFFIXES, VERILOG_SUFFIXES, Listing
from sparring_sim.frontend.finder import Finder, identity, is_file
from sparring_sim.frontend.parameters import Parameters
from sparring_sim.frontend.preprocessor import (
    TRANSLATE_PRAGMA,
    Preprocessed,
    Preprocessor,
    UndefinedMacro,
    words_of,
)
from sparring_sim.frontend.primitives import primitives_for
from sparring_sim.frontend.syntax import SIMPLE_NAME, Definition, parse
from sparring_sim.frontend.unit import Line, Place, Unit, joined, spell
from sparring_sim.support.errors import InputError, ToolError, quoted, shown
from sparring_sim.support.files import MEGABYTE
from sparring_sim.support.isolation import Died, isolated
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.support.tools import icarus, run_tool

__all__ = ["LIST_SUFFIXES", "VERILOG_SUFFIXES", "Sources", "Unit", "View"]

View = Literal["simulation", "synthesis"]

_DEFINE = re.compile(r"^\s*`define\s+(\w+)", re.MULTILINE)
_MOST_REORDERINGS = 50
_MOST_SECONDS, _MOST_BYTES = 120, 1000 * MEGABYTE


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]
    """Files, folders and `.f` lists."""
    includes: tuple[Path, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    confine: Path | None = None
    """No file outside this folder is read, through a link or otherwise."""
    patched: tuple[tuple[Path, str], ...] = ()
    """Files, each with a text that is read in place of what it holds."""
    _read: dict[View, tuple[Unit, Finder]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __str__(self) -> str:
        return ", ".join(str(shown(path)) for path in self.paths)

    def unit(self, view: View = "simulation") -> Unit:
        """All the files, as a simulator reads them or as a synthesis tool does.

        Synthesis defines SYNTHESIS and obeys translate_off.
        """
        return self._preprocessed(view)[0]

    def unit_of(self, top: str, parameters: Parameters, view: View = "simulation") -> Unit:
        """Only the modules that `top` uses, with the data files that they load."""
        unit, finder = self._preprocessed(view)
        source = parse(unit.text)
        used = source.used_by(top)
        unused = [
            (each.start, each.end, "")
            for each in source.definitions
            if each.kind in ("module", "program") and each.name not in used
        ]
        text = source.edited(unused)
        models = primitives_for(list(zip(text.split("\n"), unit.places, strict=False)))
        places = (*unit.places, *(place for _, place in models))
        unit = replace(unit, text=text + joined(models), places=places)
        return with_data_files(unit, top, parameters, finder)

    def _preprocessed(self, view: View) -> tuple[Unit, Finder]:
        if view == "synthesis":
            texts = (*self.unit().originals.values(), *(value for _, value in self.defines))
            if not any("SYNTHESIS" in text or TRANSLATE_PRAGMA.search(text) for text in texts):
                view = "simulation"
        if view not in self._read:
            try:
                unit, finder, read = isolated(partial(self._load, view), _MOST_SECONDS, _MOST_BYTES)
            except Died:
                raise InputError(
                    f"{self}: its macros and includes expand past the limit of "
                    f"{_MOST_BYTES // MEGABYTE:,} MB or {_MOST_SECONDS} s, or slang crashed on them"
                ) from None
            if read.unexpanded and view == "simulation":
                unit = replace(unit, disputed=_disputed(read))
            self._read[view] = unit, finder
        return self._read[view]

    def _load(self, view: View) -> tuple[Unit, Finder, Preprocessed]:
        listing = Listing(finder := Finder(self.confine, self.patched))
        for path in self.paths:
            listing.add(path)
        beside = [file.parent for file in (*listing.files, *listing.headers)]
        folders = [*self.includes, *listing.includes, *beside, *listing.libraries, Path()]
        finder.folders = list(dict.fromkeys(folders))
        defines = dict([*listing.defines, *self.defines])
        for name, value in defines.items():
            if not SIMPLE_NAME.fullmatch(name) or "\n" in value:
                raise InputError(f"{quoted(name)} cannot be the name of a macro")
        if view == "synthesis":
            defines["SYNTHESIS"] = "1"
        obeys = view == "synthesis"
        read = _in_order(
            listing, Preprocessor(finder, [*defines.items()], obey_translate_off=obeys)
        )
        lines = _arranged([line for lines in read.lines.values() for line in lines])
        lines = with_binds_in_place(lines)
        originals = {identity(path): path for path in finder.texts}.values()
        defined = (name for path in originals for name in _DEFINE.findall(finder.read(path)))
        unit = Unit(
            joined(lines),
            tuple(place for _, place in lines),
            {p: finder.read(p) for p in originals},
            macros=frozenset([*defines, *defined]),
            origins=read.origins,
        )
        return unit, finder, read if read.unexpanded else Preprocessed()


def _in_order(listing: Listing, preprocessor: Preprocessor) -> Preprocessed:
    """Preprocess the files, again whenever their list turns out not to be right as it stands."""
    finder = listing.finder
    files = list({identity(file): file for file in listing.files}.values())
    moved: set[Path] = set()
    dropped: set[Path] = set()
    while True:
        try:
            read = preprocessor.read(files)
        except UndefinedMacro as error:
            file = error.file
            later = (*files[files.index(file) + 1 :], *listing.headers)
            unread = [other for other in later if other not in moved]
            definition = re.compile(rf"`define\s+{re.escape(error.name)}(?![\w$])")
            definers = [other for other in unread if definition.search(finder.read(other))]
            if definers and len(moved) < _MOST_REORDERINGS:
                moved.add(definers[0])
                files = [other for other in files if other != definers[0]]
                files.insert(files.index(file), definers[0])
            elif file not in moved and _is_included_by_name(file, files, finder):
                moved.add(file)  # It needs the macros of the file that includes it.
                files = [other for other in files if other != file]
            else:
                raise InputError(str(error)) from None
            continue
        if needless := {file for file in files if _is_read_twice(file, files, read)}:
            dropped |= needless
            files = [file for file in files if file not in needless]
        elif wanted := [f for f in _library_files(listing, read) if f not in {*files, *dropped}]:
            files += wanted
        else:
            return read


def _is_read_twice(file: Path, files: list[Path], read: Preprocessed) -> bool:
    """Whether an earlier file includes it, or it is a fragment that belongs in its includer."""
    if not (includer := read.includers.get(identity(file))) or includer == file:
        return False
    lines = [line for line in read.lines[file] if not line[0].startswith("`")]
    is_fragment = bool(lines) and not parse(joined(lines)).definitions
    return is_fragment or files.index(includer) < files.index(file)


def _is_included_by_name(file: Path, others: Sequence[Path], finder: Finder) -> bool:
    include = re.compile(rf'`include\s*"(?:[^"\n]*[/\\])?{re.escape(file.name)}"')
    return any(include.search(finder.read(other)) for other in others if other != file)


def _library_files(listing: Listing, read: Preprocessed) -> list[Path]:
    """The files in -y folders that are named after modules which nothing defines yet."""
    if not listing.libraries:
        return []
    found = parse(joined([line for lines in read.lines.values() for line in lines])).definitions
    used = {name for each in found for name in each.instantiates | each.mentions}
    files = []
    for name in sorted(used - {each.name for each in found}):
        suffixes = (*listing.library_suffixes, ".v", ".sv")
        paths = (folder / (name + end) for folder in listing.libraries for end in suffixes)
        files += [path for path in paths if is_file(path)][:1]
    return files


def _arranged(lines: Sequence[Line]) -> list[Line]:
    """Packages first, and what is defined twice in the same words only once."""
    source = parse(joined(lines))

    def between(start: int, end: int) -> list[Line]:
        parts = enumerate(source.data[start:end].decode().split("\n"), source.line(start) - 1)
        return [(part, lines[number][1]) for number, part in parts if part.strip()]

    def words(each: Definition) -> list[bytes]:
        return source.data[each.start : each.end].split()

    known: dict[tuple[bool, str], Definition] = {}
    packages, rest, at = dict[str, Definition](), [], 0
    for found in source.definitions:
        is_package = found.kind == "package"
        first = known.setdefault((is_package, found.name), found)
        if first is found and not is_package:
            continue
        if first is found:
            packages[found.name] = found
        elif words(first) != words(found):
            here, there = (spell(between(d.start, d.end)[0][1]) for d in (found, first))
            raise InputError(
                f"{here}: the {found.kind} {found.name} is also defined, differently, at {there}; "
                "leave one of them out"
            )
        rest += between(at, found.start)
        at = found.end
    needs = {n: sorted(p.mentions & packages.keys() - {n}) for n, p in packages.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:  # The compiler will report it.
        order = list(packages)
    moved = [line for name in order for line in between(packages[name].start, packages[name].end)]
    return [*moved, *rest, *between(at, len(source.data))]


def _disputed(read: Preprocessed) -> Place | None:
    """Where Icarus's preprocessor, as a second opinion, first gives other tokens than slang's."""
    with scratch_folder() as folder:
        # An include that slang did not follow must stay shut.
        text = re.sub(r"`(?=include\b)", "", read.unexpanded)
        (folder / "in.v").write_text(text, encoding="utf-8")
        try:
            command = [icarus().iverilog, "-E", "-o", "out.v", "in.v"]
            done = run_tool(command, cwd=Path(folder), timeout=_MOST_SECONDS)
        except ToolError:  # Nothing is proved without Icarus, so no opinion is needed.
            return None
        if done.returncode or done.stdout:  # It lacks some of SystemVerilog's directives.
            return None
        expanded = parse((folder / "out.v").read_text("utf-8", "replace"))
    if expanded.complaints(expanded.tree.diagnostics):  # Icarus could not have compiled that.
        return None
    theirs = words_of(expanded.data.decode())
    has_line_numbers = "`__LINE__" in text
    end = ("", read.tokens[-1][1]) if read.tokens else ("", (Path(), 1))
    for (own, place), word in zip([*read.tokens, end], [*theirs, ""], strict=False):
        is_message = own[:1] == word[:1] == '"' or (has_line_numbers and (own + word).isdecimal())
        if own != word and not is_message:
            return place
    return None
