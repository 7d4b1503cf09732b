"""Files, folders and `.f` lists, spelt out as files, include folders and defines."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sparring_sim.frontend.finder import Finder, exists, identity
from sparring_sim.support.errors import InputError, located
from sparring_sim.support.files import files_in

HEADER_SUFFIXES = (".vh", ".svh")
VERILOG_SUFFIXES = (".v", ".sv", *HEADER_SUFFIXES)
LIST_SUFFIXES = (".f", ".flist", ".vc")

_NOT_VERILOG = (".c", ".cc", ".cpp", ".vlt")
"""A simulator's own testbench and settings, which a list for it may name."""
_DEEPEST_LIST = 20
# A backslash at the end of a line only continues it.
_WORD = re.compile(
    r"""/\*[\s\S]*?\*/|(?://|#).*|(?P<word>(?:"[^"\n]*"|(?!\\[ \t]*$)\S)+)""", re.MULTILINE
)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")
_DEFINES_SOMETHING = re.compile(r"\bend(?:module|package|interface|program|primitive)\b")
_IGNORED_WITH_A_VALUE = {"-top", "--top", "--top-module", "-s", "-timescale", "--timescale"}
_IGNORED_WITH_A_VALUE |= {
    "-o",
    "-l",
    "-work",
    "--Mdir",
    "--default-language",
    "--compat",
    "--std",
    "-j",
    "-t",
}
_IGNORED_WITH_A_VALUE |= {"-CFLAGS", "-LDFLAGS", "--prefix", "--threads", "--unroll-count", "-W"}
_IGNORED_WITH_A_VALUE |= {"--x-assign", "--x-initial", "--language", "-L", "-override_timescale"}
_TAKE_A_VALUE = {"-f", "-F", "-v", "-y", "-I", "-D", "-incdir", "-Y", "--libext", "-define"}
_TAKE_A_VALUE |= _IGNORED_WITH_A_VALUE


@dataclass
class Listing:
    finder: Finder
    files: list[Path] = field(default_factory=list)
    headers: list[Path] = field(default_factory=list)
    """Found in a folder: read only when included, or for a macro that nothing else defines."""
    libraries: list[Path] = field(default_factory=list)
    """Folders given with -y, which hold a file for each module."""
    library_suffixes: list[str] = field(default_factory=list)
    includes: list[Path] = field(default_factory=list)
    defines: list[tuple[str, str]] = field(default_factory=list)
    _lists: set[Path] = field(default_factory=set)

    def add(self, path: Path) -> None:
        self.finder.check(path)
        if exists(path) and path.is_dir():
            self._add_folder(path)
        elif path.suffix.lower() in LIST_SUFFIXES:
            self._add_list(path, ())
        else:
            self.finder.read(path)
            self.files.append(path)

    def _add_folder(self, folder: Path) -> None:
        found = files_in(folder, VERILOG_SUFFIXES)
        self.headers += [file for file in found if file.suffix.lower() in HEADER_SUFFIXES]
        files = [file for file in found if file.suffix.lower() not in HEADER_SUFFIXES]
        # A folder has no order, so files of settings go before the modules that they bear on.
        self.files += sorted(
            files, key=lambda file: bool(_DEFINES_SOMETHING.search(self.finder.read(file)))
        )

    def _add_list(self, path: Path, within: tuple[Path, ...]) -> None:
        if identity(path) in within or len(within) > _DEEPEST_LIST:
            raise InputError(f"{path}: lists name each other in a loop, or nest too deep")
        if identity(path) in self._lists:
            return
        self._lists.add(identity(path))
        words = _words(self.finder.read(path))
        for line, word in words:
            with located(f"{path}:{line}"):
                value = next(words, (0, None))[1] if word in _TAKE_A_VALUE else None
                if word in _TAKE_A_VALUE and value is None:
                    raise InputError(f"{word} needs a value after it")
                self._add_entry(word, value, path, (*within, identity(path)))

    def _add_entry(self, word: str, value: str | None, at: Path, within: tuple[Path, ...]) -> None:
        if word in ("-f", "-F"):
            self._add_list(self._path(value or "", at), within)
        elif word.startswith("-y"):
            self.libraries.append(self._path(value or word[2:], at))
        elif word.startswith("+libdir+"):
            self.libraries += [self._path(name, at) for name in word.split("+")[2:] if name]
        elif word.startswith("+libext+") or word in ("-Y", "--libext"):
            self.library_suffixes += [value] if value else filter(None, word.split("+")[2:])
        elif word.startswith("+incdir+"):
            self.includes += [self._path(name, at) for name in word.split("+")[2:] if name]
        elif word.startswith("-I") or word == "-incdir":
            self.includes.append(self._path(value or word[2:], at))
        elif word.startswith("+define+"):
            self.defines += [_define(text) for text in word.split("+")[2:] if text]
        elif word.startswith("-D") or word == "-define":
            self.defines.append(_define(value or word[2:]))
        elif word.startswith(("-G", "-P", "+parameter+", "-pvalue+")):
            # Passing over it would check another design than the list describes.
            raise InputError(f"{word}: a list cannot set parameters; give them with the design")
        elif word == "-v" or not word.startswith(("-", "+")):
            path = self._path(value or word, at)
            if path.suffix.lower() in LIST_SUFFIXES:
                self._add_list(path, within)
            elif path.suffix.lower() not in _NOT_VERILOG:
                self.add(path)

    def _path(self, name: str, at: Path) -> Path:
        """Relative to the list, or else to the working folder."""

        def value(variable: re.Match[str]) -> str:
            key = variable[1] or variable[2] or variable[3]
            if self.finder.is_confined:  # a message would show the value
                raise InputError(f"${key}: this list may not use environment variables")
            if key not in os.environ:
                raise InputError(f"the environment variable {key} is not set")
            return os.environ[key]

        name = name.replace('"', "")
        if not exists(at.parent / name):
            name = _VARIABLE.sub(value, name).replace("\\", "/")
        for path in (at.parent / name, Path(name)):
            if exists(path) and self.finder.allows(path):
                return path
        return at.parent / name


def _words(text: str) -> Iterator[tuple[int, str]]:
    line, counted = 1, 0
    for found in _WORD.finditer(text):
        if word := found["word"]:
            line, counted = line + text.count("\n", counted, found.start()), found.start()
            yield line, word[1:-1] if re.fullmatch(r'"[^"]*"', word) else word


def _define(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    return name, value.replace('\\"', '"') if equals else "1"
