"""Joining the shards of one class."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sparring_grading.results import GradedClass, load_class
from sparring_sim.support.errors import InputError

_MUST_AGREE = {
    "assignment": "its bench, its options or its version of Sparring differ",
    "rubric": "its weights differ",
    "roster": "its submissions differ",
}


def merge_class(paths: Sequence[Path]) -> GradedClass:
    """The class as one run would have graded it."""
    shards = [(path, load_class(path)) for path in paths]
    first_path, first = shards[0]
    seen: dict[int, Path] = {}
    for path, graded in shards:
        for key, how in _MUST_AGREE.items():
            if getattr(graded, key) != getattr(first, key):
                raise InputError(f"{path}: is of another run than {first_path}: {how}")
        shard, total = graded.shard
        if total != first.shard[1]:
            raise InputError(f"{path}: is one of {total} shards; {first_path}, of {first.shard[1]}")
        if shard in seen:
            raise InputError(f"{path}: is shard {shard} again, like {seen[shard]}")
        seen[shard] = path
    if missing := [f"{shard}/{total}" for shard in range(1, total + 1) if shard not in seen]:
        raise InputError(f"the class is not whole: no results for shard {', '.join(missing)}")
    checked = {name: each for _, graded in shards for name, each in graded.submissions.items()}
    if lost := [name for name in first.roster if name not in checked]:
        raise InputError(f"the class is not whole: no shard has {lost[0]}")
    return replace(first, shard=(1, 1), submissions={name: checked[name] for name in first.roster})
