"""Build products, kept in the user's cache under a hash of everything that made them."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("SPARRING_CACHE") or user_cache_path("sparring")).resolve()


def cached(kind: str, ingredients: Iterable[str | bytes], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills from these ingredients; it runs only if none is complete.

    A second process waits for the first. An interrupted build is thrown away.
    """
    digest = hashlib.sha256()
    for ingredient in ingredients:
        data = ingredient.encode() if isinstance(ingredient, str) else ingredient
        digest.update(hashlib.sha256(data).digest())
    folder = (cache_root() / kind).resolve() / digest.hexdigest()[:20]
    complete = folder / ".complete"
    if not complete.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                complete.touch()
    return folder
