"""Ending the program without waiting for Python to free every object.

That takes a tenth of a small check, and the system frees them all at once anyway.
"""

import atexit
import gc
import io
import os
import sys
import threading
from contextlib import suppress

_FILE = io.IOBase.__base__ or io.IOBase
"""The concrete base of all files, which is far quicker to test for than the abstract one."""


def exit_quickly(status: object) -> None:
    """Returns if only Python's own exit is safe, as when a user's model has left a file open."""
    if not isinstance(status, int) or threading.active_count() > 1:
        return
    with suppress(OSError, ValueError):
        files = [each for each in gc.get_objects() if issubclass(type(each), _FILE)]
        if all(file.closed or file.fileno() <= 2 for file in files):
            atexit._run_exitfuncs()
            for stream in filter(None, [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]):
                stream.flush()
            os._exit(status)
