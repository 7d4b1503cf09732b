"""How Canvas, Moodle, Blackboard and Gradescope lay out the download of a whole assignment.

The first three put the student in front of each file's name. Taking that off again matters,
because a design includes and loads its other files by their own names.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import tomli

from sparring_sim.support.files import MEGABYTE, read_text

_CANVAS = re.compile(
    r"(?P<name>.+?)(?P<late>_late)?_(?P<user>\d+)_"
    r"(?:(?P<upload>\d+)_(?=.)|(?=(?:text|link)\.html))(?P<file>.+)",
    re.IGNORECASE,
)
_RESUBMITTED = re.compile(r"-\d+(?=\.(?:s?vh?|h|inc|mem|hex|dat|txt)$)", re.IGNORECASE)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<user>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# The word before the time is "attempt", in the language of the course.
_BLACKBOARD = re.compile(
    r"(?P<name>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_GRADESCOPE_LIST = "submission_metadata.yml"

_Matches = Sequence[tuple[re.Match[str], Path]]


@dataclass(frozen=True)
class Student:
    name: str
    full_name: str
    """It tells apart two who share `name`."""
    parts: Sequence[tuple[str, Path]]
    notes: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class Export:
    site: str
    students: Sequence[Student]
    files: Collection[Path]
    """The entries of the folder that the export accounts for."""


def students_in(entries: Sequence[Path]) -> Export | None:
    """The export that these entries of one folder make, if they make one."""
    for path in entries:
        if path.name == _GRADESCOPE_LIST:
            return _gradescope(path, entries)
    for site, pattern, read in (
        ("Moodle", _MOODLE, _moodle),
        ("Blackboard", _BLACKBOARD, _blackboard),
        ("Canvas", _CANVAS, _canvas),
    ):
        matches = [(found, path) for path in entries if (found := pattern.fullmatch(path.name))]
        # A stray roster_2025_01_15.csv does not make a class an export.
        if 2 * len(matches) > len(entries) and (students := list(read(matches))):
            return Export(site, students, {path for _, path in matches})
    return None


def _grouped(matches: _Matches, key: Callable[[re.Match[str]], Hashable]) -> list[_Matches]:
    groups = defaultdict(list)
    for found, path in matches:
        groups[key(found)].append((found, path))
    return list(groups.values())


def _canvas(matches: _Matches) -> Iterable[Student]:
    """NAME_LATE_USER_UPLOAD_FILE, where a file that was handed in again gains -1, -2 and so on."""
    users = {found["user"] for found, _ in matches}
    uploads = {found["upload"] for found, _ in matches}
    if len(users) == 1 and (len(min(users)) < 3 or len(uploads) < len(matches)):
        return  # these are the numbers of a course, as in lab_1_2_ann.v and lab_1_2_bo.v
    for own in _grouped(matches, lambda found: (found["name"], found["user"])):
        files: dict[str, Path] = {}
        for found, path in sorted(own, key=lambda each: -int(each[0]["upload"] or 0)):
            files[path.name if found["file"] in files else found["file"]] = path
        # The suffix may as well be the student's own, so the file is given under both names.
        plain = {name: _RESUBMITTED.sub("", name) for name in files}
        uses = Counter(plain.values())
        files |= {plain[name]: path for name, path in files.items() if uses[plain[name]] == 1}
        name, user = own[0][0].group("name", "user")
        notes = ["Canvas marks it as late"] * any(found["late"] for found, _ in own)
        yield Student(name, f"{name}_{user}", sorted(files.items()), notes)


def _moodle(matches: _Matches) -> Iterable[Student]:
    """NAME_USER_assignsubmission_KIND_, as a folder or in front of each file."""
    for own in _grouped(matches, lambda found: (found["name"], found["user"])):
        parts = [(found["file"], path) for found, path in own]
        name, user = own[0][0].group("name", "user")
        yield Student(name, f"{name}_{user}", parts)


def _blackboard(matches: _Matches) -> Iterable[Student]:
    """ASSIGNMENT_USER_attempt_TIME_FILE, beside a receipt that ends in TIME.txt."""
    if all(found["file"] and found["word"] != "attempt" for found, _ in matches):
        return  # a time stamp alone is no sign of Blackboard
    shared = os.path.commonprefix([found["name"] for found, _ in matches])  # noqa: RUF071
    for own in _grouped(matches, lambda found: found["name"]):
        *earlier, last = sorted({found["time"] for found, _ in own})
        parts = [(m["file"], path) for m, path in own if m["file"] and m["time"] == last]
        notes = [f"the last of {len(earlier) + 1} attempts was graded"] * bool(earlier)
        full_name = own[0][0]["name"]
        yield Student(full_name[shared.rfind("_") + 1 :], full_name, parts, notes)


def _gradescope(listing: Path, entries: Sequence[Path]) -> Export:
    """A folder for each submission, and a list of who is in each. A group gets a row each.

    Only the names are taken from the list, at the exact depth where Gradescope writes them. What
    students and autograders wrote lies deeper.
    """
    paths = {path.name: path for path in entries}
    _, *blocks = re.split(r"(?m)^([^\s#-].*):$", read_text(listing, 500 * MEGABYTE))
    students, files = [], {listing}
    for key, block in zip(map(_scalar, blocks[::2]), blocks[1::2], strict=True):
        submitters = "".join(re.findall(r"(?m)^  :submitters:\n((?:  [- ] .*\n?)+)", block))
        names = map(_scalar, re.findall(r"(?m)^ {2,4}[- ] :name: +(\S.*)$", submitters))
        parts = [("", paths[key])] if key in paths else []
        students += [Student(name, f"{name}_{key}", parts) for name in [*names] or [key]]
        files.update(path for _, path in parts)
    return Export("Gradescope", students, files)


def _scalar(text: str) -> str:
    """A YAML string on one line. In double quotes, its usual escapes are also TOML's."""
    if quoted := re.fullmatch(r"'(.*)'", text := text.strip()):
        return quoted[1].replace("''", "'")
    with suppress(tomli.TOMLDecodeError):
        if text.startswith('"'):
            return str(tomli.loads(f"value = {text}")["value"])
    return text
