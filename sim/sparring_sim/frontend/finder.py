"""Where the files of a design are looked for, and which of them may be read."""

import os
from collections.abc import Sequence
from pathlib import Path

from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE, read_text

MOST_BYTES = 50 * MEGABYTE


class Finder:
    """Reads each file once, and remembers what it has read."""

    def __init__(self, confine: Path | None, patched: Sequence[tuple[Path, str]] = ()) -> None:
        self.folders: Sequence[Path] = ()
        """Searched after the folder of the file that gives a name."""
        self.texts: dict[Path, str] = {}
        self._confine = confine
        self._patched = {identity(path): text for path, text in patched}
        self._bytes = 0

    @property
    def is_confined(self) -> bool:
        return self._confine is not None

    def allows(self, path: Path) -> bool:
        return self._confine is None or identity(path).is_relative_to(identity(self._confine))

    def check(self, path: Path) -> None:
        if not self.allows(path):
            raise InputError(f"{path} lies outside {self._confine}, and may not be read")

    def read(self, path: Path) -> str:
        if path not in self.texts:
            self.check(path)
            if exists(path) and not is_file(path):  # a pipe would never end
                raise InputError(f"{path}: not a regular file")
            # Joining files leaves a byte-order mark in the middle.
            text = self._patched.get(identity(path)) or read_text(path, MOST_BYTES)
            self.texts[path] = text.replace("\ufeff", "")
            self._bytes += len(self.texts[path])
            if self._bytes > MOST_BYTES:
                raise InputError(f"{path}: the design's files pass {MOST_BYTES // MEGABYTE} MB")
        return self.texts[path]

    def find(self, name: str, beside: Path) -> Path | None:
        """The file that `beside` means by `name`, if there is one that may be read."""
        for folder in (beside.parent, *self.folders):
            for spelling in (name, name.replace("\\", "/")):
                if is_file(path := folder / spelling) and self.allows(path):
                    return path
        return None

    def missing(self, kind: str, name: str, beside: Path) -> InputError:
        """Why `find` found nothing. It does not tell what exists outside the confines."""
        if "\0" not in name and not self.allows(beside.parent / name):
            return InputError(
                f"the {kind} {name} lies outside {self._confine}, and may not be read"
            )
        folders = [f for f in dict.fromkeys((beside.parent, *self.folders)) if self.allows(f)]
        looked = ", ".join(map(str, folders[:6])) + (", ..." if len(folders) > 6 else "")
        return InputError(f"the {kind} {name} was not found in {looked}; give its folder with -I")


def identity(path: Path) -> Path:
    """The same for every name of one file."""
    return Path(os.path.realpath(path))


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises on a name that is too long


def is_file(path: Path) -> bool:
    return exists(path) and path.is_file()
