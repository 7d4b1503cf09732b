"""Who handed in what: a class as a folder or as one zip file, split into submissions."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from sparring_grading.course_sites import Student, students_in
from sparring_grading.submissions import (
    BAD_NAME,
    DESIGN_SUFFIXES,
    LITTER,
    UNPACKING_ERRORS,
    UNREAD_ARCHIVES,
    Submission,
    as_text,
    may_matter,
    name_of,
    why_unsafe,
)
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import MEGABYTE
from sparring_sim.support.scratch import scratch_folder

LARGEST_CLASS = 4000 * MEGABYTE
MOST_FILES_IN_A_CLASS = 200_000

_HANDED_IN = (*DESIGN_SUFFIXES, ".zip", *UNREAD_ARCHIVES)


@dataclass(frozen=True)
class Roster:
    submissions: list[Submission]
    """In the order of their names."""
    passed_over: list[str]
    """The files that are nobody's submission."""
    site: str | None
    """The course site whose export this is, if any."""


@contextmanager
def open_class(path: Path, out: Path, most_bytes: int) -> Iterator[Roster]:
    """A zip file stays unpacked meanwhile. `most_bytes` is the cap on one submission."""
    with ExitStack() as cleanup:
        folder, left_out = path, []
        if not path.is_dir():
            folder = cleanup.enter_context(scratch_folder())
            left_out = _unpack(path, folder, most_bytes)
        entries = _entries(folder, out)
        if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink():
            # The one folder may be a class of one student, or may hold the class.
            inner = _entries(entries[0], out)
            if not students_in(entries) and (folder != path or students_in(inner)):
                entries = inner
        roster = _roster(entries)
        if not roster.submissions:
            raise InputError(f"{path}: holds no submission: no subfolder, zip file or Verilog file")
        yield replace(roster, passed_over=[*roster.passed_over, *left_out])


def _entries(folder: Path, out: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if not LITTER.fullmatch(path.name)
        if path.is_symlink() or not out.resolve().is_relative_to(path.resolve())
    ]


def _roster(entries: list[Path]) -> Roster:
    export = students_in(entries)
    students, passed_over = list(export.students) if export else [], []
    for path in (path for path in entries if not export or path not in export.files):
        if path.is_symlink() or path.is_dir() or path.suffix.lower() in _HANDED_IN:
            stem = path.name if not path.is_symlink() and path.is_dir() else path.stem
            students.append(Student(stem, path.name, [("", path)]))
        else:
            passed_over.append(path.name)
    uses = Counter(student.name.casefold() for student in students)
    found: dict[str, Submission] = {}
    for student in students:
        is_unique = uses[student.name.casefold()] == 1
        name = wanted = as_text(student.name if is_unique else student.full_name)
        number = 1
        while name in found:
            name = f"{wanted} ({(number := number + 1)})"
        found[name] = Submission(name, student.parts, student.notes)
    in_order = sorted(found.values(), key=lambda each: (each.name.casefold(), each.name))
    return Roster(in_order, passed_over, export.site if export else None)


def _unpack(path: Path, folder: Path, most_bytes: int) -> list[str]:
    """Gives the names of the members that were left out, each with the reason.

    A file that grading will not read, or that alone passes a submission's cap, becomes a sparse
    file of its size. It then counts as it would in a folder, and takes no space.
    """
    try:
        archive = zipfile.ZipFile(path)
    except UNPACKING_ERRORS as error:
        raise InputError(f"{path}: is neither a folder nor a whole zip file: {error}") from None
    with archive:
        members, left_out = archive.infolist(), []
        # zipfile gives no more of a member than the size that it declares.
        read = {
            member
            for member in members
            if member.file_size <= most_bytes
            and may_matter(PurePosixPath(name_of(member).name), member.file_size)
        }
        if len(members) > MOST_FILES_IN_A_CLASS or sum(m.file_size for m in read) > LARGEST_CLASS:
            raise InputError(
                f"{path}: holds more than the limit of {MOST_FILES_IN_A_CLASS:,} files or "
                f"{LARGEST_CLASS // MEGABYTE:,} MB; unpack it yourself, and grade the folder"
            )
        for member in members:
            if why := why_unsafe(member):
                left_out.append(f"{member.filename} ({why})")
                continue
            try:
                content = archive.read(member) if member in read else None
            except UNPACKING_ERRORS as error:
                raise InputError(f"{path}: {member.filename} cannot be unpacked: {error}") from None
            try:
                _write(folder / _spelling(member), member, content, most_bytes)
            except OSError as error:
                if error.errno not in BAD_NAME:
                    raise
                left_out.append(f"{member.filename} (no file can have that name here)")
    return left_out


def _spelling(member: zipfile.ZipInfo) -> str:
    """macOS and Java write names in UTF-8 without saying so, which zipfile reads as CP437."""
    name, says_utf8 = str(name_of(member)), member.flag_bits & 0x800
    with suppress(UnicodeError):
        return name if says_utf8 else name.encode("cp437").decode()
    return name


def _write(target: Path, member: zipfile.ZipInfo, content: bytes | None, most_bytes: int) -> None:
    if member.filename.endswith(("/", "\\")):  # an empty folder is a student too
        target.mkdir(parents=True, exist_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        if content is None:
            file.truncate(min(member.file_size, most_bytes + 1))
        else:
            file.write(content)
