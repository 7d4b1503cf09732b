"""Finding and reading files as people really save them."""

import codecs
import os
import shutil
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sparring_sim.support.errors import InputError

MEGABYTE = 1_000_000


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with "\\n" line ends, from UTF-8, UTF-16 or Windows-1252."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {limit_bytes / MEGABYTE:g} MB")
    text = _decode(data)
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file; save it as plain text (UTF-8)")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write all of `content`, or leave the file as it was. Makes its folders; text is UTF-8."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """Those at any depth with one of the suffixes, in order; at least one."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in suffixes
        and file.is_file()
        # Editors and macOS leave hidden twins of files behind.
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: holds no {' or '.join(suffixes)} file")
    return files


def _decode(data: bytes) -> str | None:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def scratch_root(wanted: Path) -> Path:
    """`wanted`, unless the working folder cannot be written."""
    return wanted if os.access(".", os.W_OK) else Path(tempfile.gettempdir(), "sparring")
