"""Temporary folders that no interrupt can leave behind.

Ctrl-C can arrive while a folder is being made or removed, and a worker can be ended at any point.
So all of a run's folders are inside one, which the run removes as it exits. If the run is killed
outright, the reaper removes it.
"""

import atexit
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_run_folders: dict[str, tuple[Path, int]] = {}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder, _ = run_folder()
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as name:
        yield Path(name)


def run_folder() -> tuple[Path, int]:
    """The run's folder, and the process that owns it. A fork shares one that exists already."""
    parent = tempfile.gettempdir()
    if parent not in _run_folders or not _run_folders[parent][0].exists():
        folder = Path(parent, f"sparring-{uuid.uuid4().hex[:12]}")
        _run_folders[parent] = folder, os.getpid()
        atexit.register(_remove, *_run_folders[parent])
        folder.mkdir(0o700)
    return _run_folders[parent]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
