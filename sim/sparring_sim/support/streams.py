"""Standard output and error that may be closed at any time, at no loss but their own text."""

import errno
import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EBADF, errno.ECONNRESET):
                raise
            _discard(self.fileno())
            return len(data)


def survive_closing() -> None:
    for number, name in ((1, "stdout"), (2, "stderr")):
        stream = getattr(sys, name)
        if stream is None:  # so that no file that is opened later takes its number
            _discard(number)
        elif stream is not getattr(sys, f"__{name}__"):
            continue
        raw = _Forgiving(number, "w", closefd=False)
        encoding = stream.encoding if stream else "utf-8"
        setattr(
            sys,
            name,
            io.TextIOWrapper(
                io.BufferedWriter(raw),
                encoding,
                "replace",
                line_buffering=number == 2 or raw.isatty(),
            ),
        )


def _discard(number: int) -> None:
    if (nowhere := os.open(os.devnull, os.O_WRONLY)) != number:
        os.dup2(nowhere, number)
        os.close(nowhere)
    os.set_inheritable(number, True)
