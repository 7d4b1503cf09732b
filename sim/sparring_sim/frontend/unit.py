"""A whole design as one preprocessed text, which every tool reads in place of the user's files."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sparring_sim.frontend.assertions.records import Assertion
from sparring_sim.frontend.syntax import STAGED_NAME, parse
from sparring_sim.support.errors import shown

SKIPS_FORMAL = "the sources test the macro FORMAL, which is not set; -D FORMAL sets it"

Place = tuple[Path, int]
"""A file as the user named it, and a line in it."""
Line = tuple[str, Place]

# Yosys adds "line.column-line.column"; others add ":column".
_STAGED_PLACE = re.compile(
    rf"(?:[^\s:'\"`(]*/)?\b{re.escape(STAGED_NAME)}:(\d+)(?:\.\d+-\d+\.\d+|\.\d+|:\d+(?=:))?"
)


class Origin(NamedTuple):
    """Where a token was written. The offsets count the bytes of a file's text in UTF-8."""

    word: str
    start: int
    end: int
    """For a token that a macro gave, these two span the whole use of that macro."""
    spelling: tuple[Path, int] | None
    """For such a token, where it stands in the macro's definition or in an argument."""


@dataclass(frozen=True)
class Unit:
    text: str = ""
    """No include, conditional, macro or comment is left; `timescale and `default_nettype are."""
    places: tuple[Place, ...] = field(default=(), repr=False)
    """Where each line of `text` came from."""
    originals: Mapping[Path, str] = field(default_factory=dict, repr=False)
    """Every file that was read."""
    data: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """What $readmemh and $readmemb load, under the names that `text` gives it."""
    disputed: Place | None = None
    """The first place where Icarus expands a macro otherwise than slang does."""
    macros: frozenset[str] = frozenset()
    """The names of the macros that were defined, anywhere."""
    assertions: tuple[Assertion, ...] = field(default=(), repr=False)
    """Those that `text` checks in the form that `assertions` gives them."""
    origins: Mapping[Place, Sequence[Origin]] = field(default_factory=dict, repr=False)
    """The tokens that each line of the user's files gave."""

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(self.originals)

    @property
    def modules(self) -> tuple[str, ...]:
        return tuple(parse(self.text).modules)

    @property
    def skips_formal(self) -> bool:
        tests = (re.search(r"`(?:ifn?def|elsif)\s+FORMAL\b", t) for t in self.originals.values())
        return "FORMAL" not in self.macros and any(tests)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the text and the data, wherever their files lie."""
        digest = hashlib.sha256(self.text.encode())
        for name, content in sorted(self.data.items()):
            digest.update(b"\0" + name.encode() + hashlib.sha256(content).digest())
        return digest.hexdigest()

    def stage(self, folder: Path, text: str | None = None) -> str:
        """Write the design into `folder`, where tools must then run, and give its file's name.

        `text` is a rewriting of the design for one tool, to be written in its place.
        """
        (folder / STAGED_NAME).write_text(self.text if text is None else text, encoding="utf-8")
        for name, content in self.data.items():
            (folder / name).write_bytes(content)
        return STAGED_NAME

    def place(self, line: int) -> Place:
        """Where a line of `text` came from. Tools put a sudden end of file one line past it."""
        if not self.places:
            return Path(STAGED_NAME), line
        return self.places[min(max(line, 1), len(self.places)) - 1]

    def explain(self, message: str) -> str:
        """A tool's output, with the user's files and lines in place of the staged ones."""
        return _STAGED_PLACE.sub(lambda found: spell(self.place(int(found[1]))), message)

    def as_numbered_in(self, other: "Unit", message: str) -> str:
        """A message about this text, with the lines that another view of the design has for it."""

        def renumbered(found: re.Match[str]) -> str:
            place = self.place(line := int(found[1]))
            theirs = [number for number, each in enumerate(other.places, 1) if each == place]
            earlier = self.places[: line - 1].count(place)
            return f"{STAGED_NAME}:{theirs[earlier]}" if earlier < len(theirs) else spell(place)

        return _STAGED_PLACE.sub(renumbered, message)

    def source_line(self, line: int) -> str:
        """What the user wrote where a line of `text` came from."""
        path, number = self.place(line)
        return "".join(self.originals.get(path, "").split("\n")[number - 1 : number]).strip()

    def appending(self, text: str, name: str) -> "Unit":
        """This unit with generated Verilog after the design. Messages call it `name`."""
        lines = text.rstrip("\n").split("\n")
        return replace(
            self,
            text=self.text + "".join(f"{line}\n" for line in lines),
            places=(*self.places, *((Path(name), n + 1) for n in range(len(lines)))),
            originals={**self.originals, Path(name): text},
        )


def joined(lines: Sequence[Line]) -> str:
    return "".join(f"{line}\n" for line, _ in lines)


def spell(place: Place) -> str:
    return f"{shown(place[0])}:{place[1]}"
