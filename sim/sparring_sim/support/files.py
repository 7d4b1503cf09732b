"""Finding and reading files as people really save them."""

import codecs
import os
import shutil
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from sparring_sim.support.errors import InputError

MEGABYTE = 1_000_000
# Many files are valid in several of these, and then the earliest one is right.
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]


@dataclass(frozen=True)
class Decoded:
    """A file's text with its own line ends, and what it takes to save it the same way."""

    text: str
    encoding: str
    has_bom: bool

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Raises UnicodeEncodeError if that cannot hold it."""
        return ("\ufeff" * self.has_bom + text).encode(self.encoding)


def decode(data: bytes) -> Decoded | None:
    """The text in UTF-8, UTF-16 or Windows-1252 bytes, or None if they are not text."""
    # No threshold applies, because code and short files look like noise to a test of language.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        return None
    byte_order = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
    encoding = byte_order[data[:2]] if match.encoding == "utf_16" else match.encoding
    return Decoded(str(match), encoding, match.bom)


def read_decoded(path: Path, limit_bytes: int) -> Decoded:
    """The file as it was saved. Raises InputError if it is unreadable, too large or not text."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {limit_bytes / MEGABYTE:g} MB")
    if (decoded := decode(data)) is None:
        raise InputError(f"{path}: not a text file; save it as plain text (UTF-8)")
    return decoded


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with "\\n" line ends, whichever encoding it was saved in."""
    return read_decoded(path, limit_bytes).text.replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write all of `content`, or leave the file as it was. Makes its folders; text is UTF-8."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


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


def scratch_root(wanted: Path) -> Path:
    """`wanted`, unless the working folder cannot be written."""
    return wanted if os.access(".", os.W_OK) else Path(tempfile.gettempdir(), "sparring")
