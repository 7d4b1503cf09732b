"""What a class handed in, and a private copy of one submission with nothing from outside it."""

import errno
import hashlib
import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sparring_sim.dut.finder import identity
from sparring_sim.grading.copies import TOOL_FOLDER
from sparring_sim.reports.text import printable
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE

DESIGN_SUFFIXES = (".v", ".sv")
MOST_FILES = 10_000

_DEEPEST_ZIP = 3
_UNREAD_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_READ_AT_ANY_SIZE = (*DESIGN_SUFFIXES, ".vh", ".svh", ".mem", ".hex", ".dat", ".zip")
_LARGEST_OTHER_FILE = MEGABYTE
"""A file of any name may be included or loaded. Larger ones are waveforms and bitstreams."""
_LITTER = re.compile(r"\..*|__MACOSX|__pycache__")
_BAD_NAME = (
    *(errno.EEXIST, errno.EILSEQ, errno.EINVAL),
    *(errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR),
)


@dataclass(frozen=True)
class Submission:
    name: str
    """No other in its class has it."""
    path: Path


def submissions_in(folder: Path, out: Path) -> tuple[list[Submission], list[str]]:
    """In the order of their names, and the names of the files that are no submission."""
    paths, passed_over = [], []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__"):
            continue
        if path.is_symlink():
            paths.append(path)
        elif path.is_dir():
            paths += [] if identity(out).is_relative_to(identity(path)) else [path]
        elif path.suffix.lower() in (*DESIGN_SUFFIXES, ".zip", *_UNREAD_ARCHIVES):
            paths.append(path)
        else:
            passed_over.append(path.name)
    if not paths:
        raise InputError(f"{folder}: holds no submission: no subfolder, zip file or Verilog file")
    stems = {path: path.name if os.path.isdir(path) else path.stem for path in paths}  # noqa: PTH112
    uses = Counter(stem.casefold() for stem in stems.values())
    found: dict[str, Submission] = {}
    for path, stem in stems.items():
        name = wanted = as_text(stem if uses[stem.casefold()] == 1 else path.name)
        number = 1
        while name in found:
            name = f"{wanted} ({(number := number + 1)})"
        found[name] = Submission(name, path)
    return sorted(found.values(), key=lambda each: (each.name.casefold(), each.name)), passed_over


def as_text(name: str) -> str:
    """A file's name on one line, whatever its bytes."""
    return re.sub(r"[\t\n\r]", " ", printable(os.fsencode(name).decode(errors="replace")))


class Contents:
    """The files of one submission. Raises InputError past `most_bytes` or MOST_FILES."""

    def __init__(self, submission: Submission, most_bytes: int) -> None:
        self.notes: list[str] = []
        """What was left out as unsafe."""
        self._path, self._most_bytes = submission.path, most_bytes
        self._bytes = self._files = 0

    def digest(self) -> str:
        """Of all that can bear on its grade. No archive is opened for it."""
        digest = hashlib.sha256()
        try:
            for name, content in self._as_handed_in():
                digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
        except InputError as error:
            digest.update(str(error).encode(errors="replace"))
        return hashlib.sha256(repr((digest.hexdigest(), self.notes)).encode()).hexdigest()

    def copy_to(self, folder: Path) -> None:
        """Regular files only, with zip files unpacked."""
        folder.mkdir(parents=True)
        for name, content in self._as_handed_in():
            for inner, data in self._unpacked(name, content, 0):
                try:
                    (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                    (folder / inner).write_bytes(data)
                except (OSError, ValueError) as error:
                    if isinstance(error, OSError) and error.errno not in _BAD_NAME:
                        raise
                    self.notes.append(f"{inner} was left out: no file can have that name here")

    def _as_handed_in(self) -> Iterator[tuple[PurePosixPath, bytes]]:
        path = self._path
        if path.is_symlink():
            raise InputError("the submission is a link, and links are not followed")
        if path.is_dir():
            yield from self._walked()
        elif path.suffix.lower() in _UNREAD_ARCHIVES:
            raise InputError(f"a {path.suffix} archive is not opened; hand in a zip file")
        elif not path.is_file():
            raise InputError("the submission is not a regular file")
        else:
            name = PurePosixPath(path.name)
            yield name, self._read(path, name)

    def _walked(self) -> Iterator[tuple[PurePosixPath, bytes]]:
        for parent, folders, files in os.walk(self._path):
            folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
            for path in sorted(Path(parent, name) for name in (*folders, *files)):
                name = PurePosixPath(path.relative_to(self._path))
                self._count(0, files=not _is_in_tool_folder(name))
                if not identity(path).is_relative_to(identity(self._path)):
                    self.notes.append(f"{name} was left out: it is a link out of the submission")
                elif os.path.isfile(path) and _may_matter(name, path.stat().st_size):  # noqa: PTH113
                    yield name, self._read(path, name)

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
        is_whole = not depth and not self._path.is_dir()
        folder = PurePosixPath() if is_whole else name.with_suffix("")
        try:
            if depth >= _DEEPEST_ZIP:
                raise zipfile.BadZipFile(f"zip files nest over {_DEEPEST_ZIP} deep")
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                # zipfile gives no more of a member than the size that it declares.
                self._count(sum(member.file_size for member in members), len(members))
                for member in members:
                    if inner := self._safe_name(member):
                        yield from self._unpacked(folder / inner, archive.read(member), depth + 1)
        except _UNPACKING_ERRORS as error:
            why = "it needs a password" if "password" in str(error) else error
            if is_whole:
                raise InputError(f"{name} cannot be unpacked: {why}") from None
            self.notes.append(f"{name} was left out: it cannot be unpacked: {why}")

    def _safe_name(self, member: zipfile.ZipInfo) -> PurePosixPath | None:
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts or re.match(r"[A-Za-z]:/", str(name)):
            self.notes.append(f"{member.filename} was left out: its path leads out of the zip file")
        elif stat.S_ISLNK(member.external_attr >> 16):
            self.notes.append(f"{name} was left out: it is a link")
        elif name.parts and _may_matter(name, member.file_size):
            return name
        return None

    def _count(self, size: int, files: int = 1) -> None:
        self._bytes += size
        self._files += files
        if self._bytes > self._most_bytes:
            limit = self._most_bytes / MEGABYTE
            raise InputError(f"unpacked, the submission is larger than the limit of {limit:g} MB")
        if self._files > MOST_FILES:
            raise InputError(f"the submission has more than the limit of {MOST_FILES:,} files")


_UNPACKING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)


def _may_matter(name: PurePosixPath, size: int) -> bool:
    if name.name.startswith(".") or any(map(_LITTER.fullmatch, name.parent.parts)):
        return False
    is_small = size <= _LARGEST_OTHER_FILE
    if _is_in_tool_folder(name):  # `db` may be a debouncer, and `lab3.hw` homework
        return is_small and name.suffix.lower() in (*_READ_AT_ANY_SIZE, ".txt")
    return is_small or name.suffix.lower() in _READ_AT_ANY_SIZE


def _is_in_tool_folder(name: PurePosixPath) -> bool:
    return any(map(TOOL_FOLDER.fullmatch, name.parent.parts))
