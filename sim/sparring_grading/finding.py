"""Finding the design among a submission's testbenches, old copies and stray files."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pyslang.syntax import SyntaxKind

from sparring_grading.copies import copy_words, is_scratch
from sparring_grading.guard import GuardedSources
from sparring_grading.submissions import DESIGN_SUFFIXES
from sparring_sim.frontend.assertions.records import Policy
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.file_lists import HEADER_SUFFIXES, LIST_SUFFIXES, Listing
from sparring_sim.frontend.finder import MOST_BYTES, Finder
from sparring_sim.frontend.parameters import Parameters
from sparring_sim.frontend.syntax import SIMPLE_NAME, find, parse, skim
from sparring_sim.ir.interface import Interface
from sparring_sim.simulators.front_end import check_ports
from sparring_sim.simulators.icarus import compile_design
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import read_text

_MOST_TOPS_TRIED = 6
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?(?:\*/|\Z)')
_DIRECTIVE_LINE = re.compile(r"^\s*`(?:.*\\\n)*.*", re.MULTILINE)
_UNDEFINED = re.compile(r"the macro `([\w$]+) is not defined")


class Missing(InputError):
    """No file has the module."""


@dataclass(frozen=True)
class RequiredModule:
    """The module that the assignment asks for."""

    name: str
    interface: Interface
    parameters: Parameters
    defines: tuple[tuple[str, str], ...] = ()

    @property
    def ports(self) -> set[str]:
        return {port.name for _, port in self.interface.pins}


@dataclass
class Found:
    design: Design
    notes: list[str] = field(default_factory=list)
    """Each choice that could have gone another way."""


@dataclass(frozen=True)
class _Module:
    """A module, a package, an interface or the like."""

    name: str
    file: Path
    code: str
    instantiates: frozenset[str]


class Project:
    """The files under `folder`. Nothing outside `confine` is read."""

    def __init__(self, folder: Path, confine: Path, includes: Sequence[Path] = ()) -> None:
        self._folder, self._confine = folder, confine
        everything = sorted(path for path in folder.rglob("*") if path.is_file())
        self._listed = Listing(Finder(confine))
        sources = [path.parent for path in everything if path.suffix.lower() in DESIGN_SUFFIXES]
        self._shared = Path(os.path.commonpath(sources or [folder])).relative_to(folder)
        for path in everything:
            if path.suffix.lower() in LIST_SUFFIXES and not self._is_copy(path, self._shared):
                with suppress(InputError):  # a list is only a hint, and may be of another machine
                    self._listed.add(path)
        self._texts: dict[Path, str] = {}
        self._unread: list[str] = []
        for path in sorted(everything, key=self._rank):
            if path.suffix.lower() in (*DESIGN_SUFFIXES, *HEADER_SUFFIXES):
                try:
                    text = read_text(path, MOST_BYTES)
                    self._texts[path] = _COMMENT.sub(lambda found: found[1] or " ", text)
                except InputError as error:
                    self._unread.append(str(error))
        folders = (path.parent for path in sorted(everything, key=self._rank))
        self._includes = tuple(dict.fromkeys([*includes, *folders]))
        self._modules = [each for item in self._texts.items() for each in _modules_in(*item)]

    def find(self, wanted: RequiredModule, beside: Design | None = None) -> Found:
        """A design that compiles and has the right ports, or else InputError.

        The files of `beside`, a design found earlier, come before any other.
        """
        known = beside.unit.files if beside else ()
        named = self._named(wanted.name, known)
        tops = named or self._with_its_ports(wanted)
        if not tops:
            raise Missing(self._why_missing(wanted))
        best = self._standing(tops[0].file, known, wanted.name)[:2]
        rivals = [top for top in tops if self._standing(top.file, known, wanted.name)[:2] == best]
        errors = []
        for top in rivals[:_MOST_TOPS_TRIED]:
            try:
                found = Found(self._built(top, wanted, known))
            except InputError as error:
                errors.append(error)
                continue
            if not named:
                found.notes.append(
                    f"there is no module {wanted.name}; {top.name} has its ports, and was graded"
                )
            found.notes += self._choice(top, tops)
            unit = found.design.unit
            for part in self._modules:
                if part.name in unit.modules and part.name != top.name and part.file in unit.files:
                    found.notes += self._choice(part, self._named(part.name, ()))
            return found
        raise errors[0]

    def _built(self, top: _Module, wanted: RequiredModule, known: Sequence[Path]) -> Design:
        if not SIMPLE_NAME.fullmatch(top.name):
            raise InputError(f"{top.file}: the top module needs a plain name")
        files = [*self._settings(top), top.file]
        defines = tuple((dict(self._listed.defines) | dict(wanted.defines)).items())
        while True:
            sources = GuardedSources(tuple(files), self._includes, defines, self._confine)
            try:
                lacking = _lacking(sources.unit().text, top.name)
                lacking |= _lacking(sources.unit("synthesis").text, top.name)
            except InputError as error:
                files.insert(0, self._definer(error, files))
                continue
            choices = (self._named(name, known) for name in sorted(lacking))
            if not (copies := next((c for c in choices if c and c[0].file not in files), None)):
                break
            files.append(copies[0].file)
        name = ", ".join(str(path.relative_to(self._folder)) for path in files)
        design = Design(
            name, sources, top.name, wanted.parameters, policy=Policy(is_bystander=True)
        )
        if top.name not in design.unit.modules or top.name not in design.synthesis_unit.modules:
            raise InputError(f"{top.file}: an `ifdef leaves the module {top.name} out")
        compile_design(design)
        check_ports(design, wanted.interface)
        return design

    def _definer(self, error: InputError, files: Sequence[Path]) -> Path:
        """The file that defines the macro whose lack is `error`. Raises it if there is none."""
        if lacking := _UNDEFINED.search(str(error)):
            definition = re.compile(rf"`define\s+{re.escape(lacking[1])}(?![\w$])")
            for path, text in self._texts.items():
                if path not in files and definition.search(text):
                    return path
            raise InputError(str(error).partition("; include the file")[0])
        raise error

    def _settings(self, top: _Module) -> list[Path]:
        """Files of nothing but directives, which a project compiles ahead of its modules."""
        included = set(
            re.findall(r'`include\s*"[^"\n]*?([^"/\\\n]+)"', "".join(self._texts.values()))
        )
        return [
            path
            for path, text in self._texts.items()
            if path.suffix.lower() in DESIGN_SUFFIXES
            and path.name not in included
            and not self._is_copy(path, top.file.relative_to(self._folder))
            and "`define" in text
            and "`include" not in text
            and not _DIRECTIVE_LINE.sub("", text).strip()
        ]

    def _named(self, name: str, known: Sequence[Path]) -> list[_Module]:
        copies = (module for module in self._modules if module.name == name)
        return sorted(
            copies,
            key=lambda module: (
                *self._standing(module.file, known, name),
                is_scratch(module.file.relative_to(self._folder), name),
                module.file.stem != name,
            ),
        )

    def _with_its_ports(self, wanted: RequiredModule) -> list[_Module]:
        """The modules with the right ports, except any that another of them instantiates."""
        alike = [
            module
            for module in self._modules
            if re.search(r"\boutput\b", module.code)
            and wanted.ports <= set(re.findall(r"[\w$]+", _header(module.code)))
        ]
        held = {name for module in alike for name in module.instantiates - {module.name}}
        return [module for module in alike if module.name not in held]

    def _choice(self, chosen: _Module, copies: Sequence[_Module]) -> Iterator[str]:
        others = [
            module
            for module in copies
            if module.file != chosen.file or module.name != chosen.name
            if module.code.split() != chosen.code.split()
        ]
        if others:
            standing = self._standing(chosen.file, (), chosen.name)
            is_open = any(self._standing(m.file, (), chosen.name) <= standing for m in others)
            rest = ", ".join(f"{other.name} in {other.file}" for other in others[:5])
            yield (
                f"{'it is ambiguous which is meant: ' * is_open}{chosen.name} in {chosen.file} "
                f"was graded, and not {rest}"
            )

    def _why_missing(self, wanted: RequiredModule) -> str:
        if not self._texts:
            return "\n".join(self._unread[:3]) or "there is no Verilog file (.v or .sv)"
        names = list(dict.fromkeys(module.name for module in self._modules))
        there = f"the modules are {', '.join(names[:10])}" if names else "no module was found"
        return f"there is no module {wanted.name}, nor another with its ports; {there}"

    def _standing(
        self, path: Path, known: Sequence[Path], module: str = ""
    ) -> tuple[bool, int, bool]:
        """Lower is likelier to be meant for `module`, on good evidence."""
        words = copy_words(path.relative_to(self._folder), module)
        return path not in known, words.total(), path not in self._listed.files

    def _rank(self, path: Path) -> tuple[object, ...]:
        """Without evidence: the shallower, then the one called final, then the later version."""
        name = str(path.relative_to(self._folder)).lower()
        versions = [-int(number[:9]) for number in re.findall(r"\d+", name)]
        evidence = (*self._standing(path, ()), is_scratch(path.relative_to(self._folder)))
        return *evidence, len(path.parts), "final" not in name, [*versions, 0], name

    def _is_copy(self, path: Path, design: Path) -> bool:
        """Whether `path` has a mark of a copy that `design`, a relative path, does not share."""
        return bool(copy_words(path.relative_to(self._folder)) - copy_words(design))


def _modules_in(file: Path, text: str) -> Iterator[_Module]:
    source = skim(text)
    for each in source.definitions:
        code = source.data[each.start : each.end].decode()
        yield _Module(each.name, file, code, each.instantiates)


def _lacking(text: str, top: str) -> set[str]:
    """Holds the modules and packages that are used and not defined, among other words."""
    source = parse(text)
    mentioned = (name for each in source.definitions for name in each.mentions)
    imports = find(source.tree.root, SyntaxKind.PackageImportItem)
    used = {*source.used_by(top), *mentioned, *(each.package.valueText for each in imports)}
    return used - {each.name for each in source.definitions}


def _header(code: str) -> str:
    """A module's text up to the end of its list of ports."""
    return "".join(re.split(r"(?<=\))\s*;", code, maxsplit=1)[:1])
