"""One student's files, and a private copy of them with nothing from outside."""

import errno
import hashlib
import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sparring_grading.copies import TOOL_FOLDER
from sparring_sim.frontend.finder import identity, is_file
from sparring_sim.report.text import listed, printable
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE

DESIGN_SUFFIXES = (".v", ".sv")
MOST_FILES = 10_000
UNREAD_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")

_DEEPEST_ZIP = 3
_VERILOG = (*DESIGN_SUFFIXES, ".vh", ".svh")
_READ_AT_ANY_SIZE = (*_VERILOG, ".mem", ".hex", ".dat", ".zip")
_LARGEST_OTHER_FILE = MEGABYTE
"""A file of any name may be included or loaded. Larger ones are waveforms and bitstreams."""
LITTER = re.compile(r"\..*|__MACOSX|__pycache__")
BAD_NAME = (
    *(errno.EEXIST, errno.EILSEQ, errno.EINVAL),
    *(errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR),
)


@dataclass(frozen=True)
class Submission:
    name: str
    """No other in its class has it."""
    parts: Sequence[tuple[str, Path]]
    """Files and folders, each with its name in the submission. One with no name is all of it."""
    notes: Sequence[str] = ()


def as_text(name: str) -> str:
    """A file's name on one line, whatever its bytes."""
    return re.sub(r"[\t\n\r]", " ", printable(os.fsencode(name).decode(errors="replace")))


class Contents:
    """The files of one submission. Raises InputError past `most_bytes` or MOST_FILES."""

    def __init__(self, submission: Submission, most_bytes: int) -> None:
        self.notes = list(submission.notes)
        """These also say what was left out as unsafe."""
        self._parts, self._most_bytes = submission.parts, most_bytes
        self._bytes = self._files = 0
        self._seen: list[PurePosixPath] = []
        """Also the files that are too large to matter."""

    def digest(self) -> str:
        """Of all that can bear on its grade. No archive is opened for it."""
        digest = hashlib.sha256()
        try:
            for name, content in self._as_handed_in():
                digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
        except InputError as error:
            digest.update(str(error).encode(errors="replace"))
        facts = (digest.hexdigest(), self.notes, self._seen)
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def copy_to(self, folder: Path) -> None:
        """Regular files only, with zip files unpacked. Raises InputError if none is Verilog."""
        folder.mkdir(parents=True)
        for name, content in self._as_handed_in():
            for inner, data in self._unpacked(name, content, 0):
                try:
                    (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                    (folder / inner).write_bytes(data)
                except (OSError, ValueError) as error:
                    if isinstance(error, OSError) and error.errno not in BAD_NAME:
                        raise
                    self.notes.append(f"{inner} was left out: no file can have that name here")
        if not any(name.suffix.lower() in _VERILOG for name in self._seen):
            raise InputError(self._what_there_is())

    def _what_there_is(self) -> str:
        names = list(dict.fromkeys(map(str, self._seen)))
        there = f"only {listed(names)}" if names else "nor any other file"
        archives = [name.suffix for name in self._seen if name.suffix.lower() in UNREAD_ARCHIVES]
        cure = f"; a {archives[0]} archive is not opened, so hand in a zip file" if archives else ""
        return f"there is no Verilog file (.v or .sv), {there}{cure}"

    def _as_handed_in(self) -> Iterator[tuple[PurePosixPath, bytes]]:
        for given, path in self._parts:
            name = PurePosixPath(given or path.name)
            if path.is_symlink() and not given:
                raise InputError("the submission is a link, and links are not followed")
            if path.is_symlink():
                self.notes.append(f"{name} was left out: it is a link")
            elif path.is_dir():
                yield from self._walked(path, PurePosixPath(given))
            elif self._takes(name, path):
                yield name, self._read(path, name)

    def _walked(self, root: Path, under: PurePosixPath) -> Iterator[tuple[PurePosixPath, bytes]]:
        for parent, folders, files in os.walk(root):
            folders[:] = sorted(name for name in folders if not LITTER.fullmatch(name))
            for path in sorted(Path(parent, name) for name in (*folders, *files)):
                name = under / path.relative_to(root)
                self._count(0, files=not _is_in_tool_folder(name))
                if not identity(path).is_relative_to(identity(root)):
                    self.notes.append(f"{name} was left out: it is a link out of the submission")
                elif self._takes(name, path):
                    yield name, self._read(path, name)

    def _takes(self, name: PurePosixPath, path: Path) -> bool:
        return is_file(path) and self._saw(name, path.stat().st_size)

    def _saw(self, name: PurePosixPath, size: int) -> bool:
        """Note a file, and say whether to read it."""
        if may_matter(name, 0):
            self._seen.append(name)
        return may_matter(name, size)

    def _read(self, path: Path, name: PurePosixPath) -> bytes:
        try:
            self._count(path.stat().st_size, files=0)
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}") from None

    def _unpacked(
        self, name: PurePosixPath, content: bytes, depth: int
    ) -> Iterator[tuple[PurePosixPath, bytes]]:
        if name.suffix.lower() != ".zip":
            yield name, content
            return
        is_whole = not depth and any(not given and is_file(path) for given, path in self._parts)
        folder = PurePosixPath() if is_whole else name.with_suffix("")
        try:
            if depth >= _DEEPEST_ZIP:
                raise zipfile.BadZipFile(f"zip files nest over {_DEEPEST_ZIP} deep")
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                # zipfile gives no more of a member than the size that it declares.
                self._count(sum(member.file_size for member in members), len(members))
                for member in members:
                    if why_not := why_unsafe(member):
                        self.notes.append(f"{member.filename} was left out: {why_not}")
                    elif self._saw(folder / (inner := name_of(member)), member.file_size):
                        yield from self._unpacked(folder / inner, archive.read(member), depth + 1)
        except UNPACKING_ERRORS as error:
            why = "it needs a password" if "password" in str(error) else error
            if is_whole:
                raise InputError(f"{name} cannot be unpacked: {why}") from None
            self.notes.append(f"{name} was left out: it cannot be unpacked: {why}")

    def _count(self, size: int, files: int = 1) -> None:
        self._bytes += size
        self._files += files
        if self._bytes > self._most_bytes:
            limit = self._most_bytes / MEGABYTE
            raise InputError(f"unpacked, the submission is larger than the limit of {limit:g} MB")
        if self._files > MOST_FILES:
            raise InputError(f"the submission has more than the limit of {MOST_FILES:,} files")


UNPACKING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)


def name_of(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def why_unsafe(member: zipfile.ZipInfo) -> str | None:
    name = name_of(member)
    if name.is_absolute() or ".." in name.parts or re.match(r"[A-Za-z]:/", str(name)):
        return "its path leads out of the zip file"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "it is a link"
    return None if name.parts else "it has no name"


def may_matter(name: PurePosixPath, size: int) -> bool:
    if name.name.startswith(".") or any(map(LITTER.fullmatch, name.parent.parts)):
        return False
    is_small = size <= _LARGEST_OTHER_FILE
    if _is_in_tool_folder(name):  # `db` may be a debouncer, and `lab3.hw` homework
        return is_small and name.suffix.lower() in (*_READ_AT_ANY_SIZE, ".txt")
    return is_small or name.suffix.lower() in _READ_AT_ANY_SIZE


def _is_in_tool_folder(name: PurePosixPath) -> bool:
    return any(map(TOOL_FOLDER.fullmatch, name.parent.parts))
