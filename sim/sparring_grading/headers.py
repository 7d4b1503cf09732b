"""The headers that a teacher hands to every submission with -I, and nothing else near them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from sparring_sim.support.errors import InputError

SUFFIXES = (".vh", ".svh", ".h", ".inc")

Headers = Sequence[Mapping[Path, bytes]]
"""For each include folder, its headers by their relative paths."""


def headers_in(
    folders: Sequence[Path], handed_in: Collection[Path], used: Collection[Path]
) -> Headers:
    """No file of `handed_in` is among them, under whatever name.

    A folder with submissions somewhere below it may well hold other classes too. Of its
    subfolders, only the headers that the teacher's own design has `used` are therefore given.
    """
    private, needed = {path.resolve() for path in handed_in}, {path.resolve() for path in used}

    def is_private(path: Path) -> bool:
        return not private.isdisjoint([path.resolve(), *path.resolve().parents])

    found = []
    for folder in folders:
        if is_private(folder):
            raise InputError(
                f"-I {folder}: is part of a submission, which no other may read; "
                "keep your headers outside the class's folder"
            )
        holds_class = any(path.is_relative_to(folder.resolve()) for path in private)
        found.append(
            {
                path.relative_to(folder): path.read_bytes()
                for path in sorted(folder.rglob("*"))
                if path.suffix.lower() in SUFFIXES and path.is_file() and not is_private(path)
                if not holds_class or path.parent == folder or path.resolve() in needed
            }
        )
    return found


def copy_headers(headers: Headers, folder: Path) -> list[Path]:
    """Write them below `folder`, and give the include folders there."""
    copies = [folder / str(number) for number in range(len(headers))]
    for copy, files in zip(copies, headers, strict=True):
        for name, content in files.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
    return copies
