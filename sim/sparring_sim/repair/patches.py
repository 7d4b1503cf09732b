"""An edit of the preprocessed text, carried over to the user's own file and shown as a diff."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sparring_sim.frontend.syntax import Edit as Splice
from sparring_sim.frontend.syntax import Source
from sparring_sim.frontend.unit import Origin, Place, Unit
from sparring_sim.support.errors import shown
from sparring_sim.support.files import read_decoded


class Patch(NamedTuple):
    """Splices in the UTF-8 text of one of the user's files.

    A splice whose text begins or ends with a line break adds a statement, on a line of its own if
    its neighbour has one.
    """

    file: Path = Path()
    splices: tuple[Splice, ...] = ()


class _Token(NamedTuple):
    start: int
    end: int
    """These are offsets in the unit."""
    file: Path
    origin: Origin
    opens: bool
    closes: bool
    """Whether it is the first and the last of what a macro expands to. Other tokens are both."""


class Origins:
    """Where each token of a unit was written."""

    def __init__(self, unit: Unit, source: Source) -> None:
        self._unit, self._source = unit, source
        self._lines = source.data.split(b"\n")
        self.tokens = cache(self._tokens)
        self.data = cache(lambda file: unit.originals[file].encode())

    def _tokens(self, line: int) -> list[_Token]:
        place, text = self._unit.place(line), self._lines[line - 1]
        origins, base = self._unit.origins.get(place, ()), self._source.line_starts[line - 1]
        tokens, at = list[_Token](), 0
        for number, origin in enumerate(origins):
            word = origin.word.encode()
            # The search fails for text that is ours, and for a line that is included twice.
            if (start := text.find(word, at)) < 0 or text[at:start].strip(b" \\"):
                continue
            at = start + len(word)
            opens = number == 0 or origins[number - 1].start != origin.start
            closes = number + 1 == len(origins) or origins[number + 1].start != origin.start
            tokens.append(_Token(base + start, base + at, place[0], origin, opens, closes))
        return tokens

    def place(self, file: Path, offset: int) -> Place:
        return file, self.data(file).count(b"\n", 0, offset) + 1

    def patch(self, splices: Sequence[Splice], *, in_macro: bool = False) -> Patch | None:
        """The same edit where it stands in the user's file or, `in_macro`, in a macro's own text.

        There is none if it begins or ends in the middle of what a macro expands to.
        """
        files, found = set(), []
        for start, end, new in splices:
            follows = start == end and new[:1] in (" ", ")", "\n")
            first = self._position(start, follows, in_macro)
            last = first if start == end else self._position(end, True, in_macro)
            if not first or not last or first[1] > last[1]:
                return None
            old = self.data(first[0])[first[1] : last[1]]
            if in_macro and b"".join(old.split()) != b"".join(self._source.data[start:end].split()):
                return None
            files |= {first[0], last[0]}
            found.append((first[1], last[1], new))
        return Patch(files.pop(), tuple(found)) if len(files) == 1 else None

    def _position(self, offset: int, at_end: bool, in_macro: bool) -> tuple[Path, int] | None:
        """Where the token that starts or ends at this offset does so, with a preference."""
        tokens = self.tokens(self._source.line(offset))
        for is_end in (at_end, not at_end):
            for token in (each for each in tokens if each[is_end] == offset):
                origin = token.origin
                if in_macro and origin.spelling and origin.spelling[0] in self._unit.originals:
                    return origin.spelling[0], origin.spelling[1] + is_end * len(origin.word)
                if not in_macro and (token.closes if is_end else token.opens):
                    return token.file, origin.end if is_end else origin.start
                return None
        return None


def applied(patch: Patch, original: str) -> str:
    data = original.encode()
    for start, end, new in sorted(patch.splices, key=lambda splice: splice[:2], reverse=True):
        head, tail = data[:start].decode(), data[end:].decode()
        left, right = head.rpartition("\n")[2], tail.partition("\n")[0]
        indent = left[: len(left) - len(left.lstrip())]
        ends_its_line = not right.partition("//")[0].strip()
        if new.endswith("\n"):
            new = f"{new[:-1]} " if left.strip() else new + indent
        elif new.startswith("\n"):
            if ends_its_line and left.count(";") == 1 and not re.search(r"\bbegin\b", left):
                head, new, tail = head + right, f"\n{indent}{new[1:]}", tail.removeprefix(right)
            else:
                new = f" {new[1:]}"
        elif not new and not left.strip() and not right.strip():
            head, tail = head.removesuffix(indent), tail.partition("\n")[2]
        elif not new and head.endswith(" "):
            tail = tail.removeprefix(" ")
        data = (head + new + tail).encode()
    return data.decode()


def diff(file: Path, old: str, new: str) -> bytes:
    """A unified diff in the file's own encoding and line ends, as `patch` needs it."""
    return b"".join(_diff(file, old.split("\n"), new.split("\n")))


def _diff(file: Path, old: list[str], new: list[str]) -> Iterator[bytes]:
    saved = file.read_bytes()
    encoding = read_decoded(file, len(saved)).encoding
    if "16" in encoding:  # No tool patches UTF-16, so this diff is only for reading.
        saved, encoding = "\n".join(old).encode(), "utf_8"
    before, after = saved.splitlines(keepends=True), list[bytes]()
    mark = b"\xef\xbb\xbf" * saved.startswith(b"\xef\xbb\xbf")
    ending = b"\r\n" if before[0].endswith(b"\r\n") else b"\n"
    for how, low, high, start, end in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        written = [mark * (n == 0) + new[n].encode(encoding) + ending for n in range(start, end)]
        after += before[low:high] if how == "equal" else written
    if not saved.endswith(b"\n"):
        after[-1] = after[-1].removesuffix(ending)
    # With "./" in front, the name suits both `patch -p0` and the `-p1` of `git apply`.
    name = os.fsencode(os.path.join(".", shown(file)))  # noqa: PTH118 - Path drops the dot
    name += b"\t" * (b" " in name)
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, name, name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
