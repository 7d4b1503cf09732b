"""Build products, kept in the user's cache under a hash of everything that made them."""

import hashlib
import json
import os
import shutil
import stat
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_CONTENTS = ".contents"
_BYTES_ALWAYS_READ = 2_000_000


def cache_root() -> Path:
    return Path(os.environ.get("SPARRING_CACHE") or user_cache_path("sparring")).resolve()


def cached(kind: str, ingredients: Iterable[str | bytes], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills from these ingredients; it runs only if none is intact.

    A second process waits for the first. An interrupted or damaged build is thrown away.
    """
    digest = hashlib.sha256(_CONTENTS.encode())
    for ingredient in ingredients:
        data = ingredient.encode() if isinstance(ingredient, str) else ingredient
        digest.update(hashlib.sha256(data).digest())
    folder = (cache_root() / kind).resolve() / digest.hexdigest()[:20]
    if not _is_intact(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_intact(folder):
                if folder.is_file():
                    folder.unlink()
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                _list_contents(folder)
    return folder


def _list_contents(folder: Path) -> None:
    """Written last, this list also marks the build as complete."""
    contents = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        facts = path.stat()
        checks = [facts.st_mode & stat.S_IXUSR, facts.st_size, facts.st_mtime_ns, _checksum(path)]
        contents[str(path.relative_to(folder))] = checks
    (folder / _CONTENTS).write_text(json.dumps({"files": contents}))


def _is_intact(folder: Path) -> bool:
    """A large entry, such as an installed tool, is read only where a file's time has changed."""
    try:
        contents = json.loads((folder / _CONTENTS).read_bytes())["files"]
        is_small = sum(size for _, size, _, _ in contents.values()) <= _BYTES_ALWAYS_READ
        for name, (may_run, size, time, checksum) in contents.items():
            facts = os.stat(f"{folder}/{name}")  # noqa: PTH116 (Path is slow for thousands)
            if facts.st_size != size or facts.st_mode & may_run != may_run:
                return False
            if (is_small or facts.st_mtime_ns != time) and _checksum(folder / name) != checksum:
                return False
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return False
    return True


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
