"""Writing into a user's folder without replacing or removing the user's own work.

Each output folder has a hidden manifest, with the SHA-256 of every file that Sparring wrote there.
A file is replaceable if it still has that hash, or is empty or absent. Any other file stays: a
command either refuses to go on (`claim`) or writes under another name (`free_name`).
"""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from sparring_sim.support.errors import InputError
from sparring_sim.support.files import write_whole

MANIFEST = ".sparring-outputs"
JUNIT_SIGNATURE = rb'<testsuites [^>]*name="sparring">'

_GROWING = "growing"
# Users send or commit these folders whole, so their files are listed one level up.
_SUBFOLDERS = ("failures", "feedback")

# A folder may have lost its manifest, or date from a release that wrote none. These signatures then
# identify our files. A verdict needs no more, because an old one must never outlive a new run.
_RESULTS = rb'\A\{\n "format": 1,\n "(?:verdict|kind)": '
_VERDICTS = {"results.json": _RESULTS, "report.html": b"Sparring report</", "*": JUNIT_SIGNATURE}
_GRADE_PAGE = b'<meta name="generator" content="sparring grade">'
_WRITTEN_BEFORE_RESULTS = {
    "grades.csv": rb"\Aname,score,verdict,why,notes,feedback",
    "class.html": _GRADE_PAGE,
    "feedback/*.html": _GRADE_PAGE,
    "co*.toml": rb'title = "(?:Cover|Counterexample) for ',
    "failures/*-??????.*": b"",
    "*.log": b"",
}


def claim(*paths: Path) -> None:
    """Raises InputError unless all may be replaced. Call it before any long work."""
    for path in paths:
        with _entry(path) as entry:
            entry.claim()


def is_replaceable(path: Path) -> bool:
    with _entry(path) as entry:
        return entry.is_replaceable


def numbered(path: Path) -> Iterator[Path]:
    """`path`, and then NAME-2, NAME-3 and so on."""
    return chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))


def free_name(path: Path) -> Path:
    """`path`, or a numbered name beside it if the user's own file is in the way."""
    return next(filter(is_replaceable, numbered(path)))


def write_output(path: Path, content: str | bytes) -> Path:
    """Like `write_whole`, but raises InputError rather than change the user's own file."""
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    with _entry(path) as entry:
        if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data):
            entry.claim()
        write_whole(path, data)
        entry.record()
    return path


def record_output(path: Path, *, growing: bool = False) -> None:
    """Mark as ours a file that was replaceable when we began to write it.

    A `growing` file, such as a log, is ours whatever it holds, until it is recorded again.
    """
    with _entry(path) as entry:
        entry.record(growing=growing)


def remove_output(path: Path) -> None:
    """Remove the file if it is ours and unedited, and otherwise leave it."""
    with _entry(path) as entry:
        if entry.is_replaceable:
            entry.path.unlink(missing_ok=True)
            entry.record()


def opens_with(path: Path, signature: bytes) -> bool:
    """Whether the first kilobyte of a regular file matches this pattern."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(signature, file.read(1024)))


class _Entry:
    """One file and the manifest that lists it, while that is locked."""

    def __init__(self, shown: Path, path: Path, folder: Path) -> None:
        self.path, self._shown, self._folder = path, shown, folder
        self._name = str(path.relative_to(folder))
        try:
            self._hashes: dict[str, str] = dict(json.loads((folder / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            self._hashes = _recognised(folder)

    @property
    def is_replaceable(self) -> bool:
        path = self.path
        if not path.is_file():
            return not path.exists()
        if not path.stat().st_size:
            return True
        if recorded := self._hashes.get(self._name):
            return recorded == _GROWING or recorded == _hash(path)
        return opens_with(path, _VERDICTS.get(path.name, _VERDICTS["*"]))

    def claim(self) -> None:
        if not self.is_replaceable:
            is_listed = self._name in self._hashes
            why = "was edited since Sparring wrote it" if is_listed else "is not Sparring's own"
            raise InputError(
                f"{self._shown}: {why}, so it is not replaced; move it, or name another output"
            )

    def record(self, *, growing: bool = False) -> None:
        hashes = {name: each for name, each in self._hashes.items() if name != self._name}
        if self.path.is_file():
            hashes[self._name] = _GROWING if growing else _hash(self.path)
        manifest = self._folder / MANIFEST
        if hashes and (hashes != self._hashes or not manifest.exists()):
            write_whole(manifest, json.dumps(hashes, indent=1, sort_keys=True) + "\n")
        elif self._hashes and not hashes:
            manifest.unlink(missing_ok=True)


@contextmanager
def _entry(path: Path) -> Iterator[_Entry]:
    real = Path(os.path.realpath(path))
    folder = real.parent.parent if real.parent.name in _SUBFOLDERS else real.parent
    # The lock is on the folder itself, which leaves no lock file behind. It is best effort: the
    # folder may not exist yet, and NFS cannot lock one.
    lock = None
    try:
        with suppress(OSError):
            lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield _Entry(path, real, folder)
    finally:
        if lock is not None:
            with suppress(OSError):  # another thread may have forked with a copy of it
                fcntl.flock(lock, fcntl.LOCK_UN)
            os.close(lock)


def _recognised(folder: Path) -> dict[str, str]:
    """The manifest of a folder that has none: our files, unless changed after its results."""
    results = folder / "results.json"
    if not opens_with(results, _RESULTS):
        return {}
    return {
        str(path.relative_to(folder)): _hash(path)
        for pattern, signature in _WRITTEN_BEFORE_RESULTS.items()
        for path in folder.glob(pattern)
        if opens_with(path, signature) and path.stat().st_mtime <= results.stat().st_mtime
    }


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
