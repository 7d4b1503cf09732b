"""Bring .venv to the pinned versions. Every make target runs this first.

It asks the environment what is installed instead of trusting a stamp file, so an
interrupted install, a moved checkout or a changed pin all mend themselves.
"""

import fcntl
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
CONSTRAINTS = ROOT / "constraints.txt"
LOCK = ROOT / "build" / "bootstrap.lock"
OLDEST_PYTHON = (3, 11)

LIST_INSTALLED = """
import importlib.metadata, sparring_sim
print(sparring_sim.__file__)
for package in importlib.metadata.distributions():
    print(f"{package.name}=={package.version}")
"""


def normalised(pin: str) -> str:
    return re.sub(r"[-_.]+", "-", pin.strip().lower())


def is_ready() -> bool:
    if not PYTHON.exists() or not (VENV / "bin" / "sparring").exists():
        return False
    probe = subprocess.run([PYTHON, "-c", LIST_INSTALLED], capture_output=True, text=True)
    if probe.returncode != 0:
        return False
    source, *installed = probe.stdout.splitlines()
    pins = {normalised(line) for line in CONSTRAINTS.read_text().splitlines() if "==" in line}
    return ROOT in Path(source).resolve().parents and pins <= set(map(normalised, installed))


def install() -> None:
    print("Setting up .venv with the pinned packages (about a minute, once).", file=sys.stderr)
    if subprocess.run([sys.executable, "-m", "venv", "--clear", VENV]).returncode != 0:
        sys.exit("Could not create .venv. On Debian or Ubuntu: apt install python3-venv")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    done = subprocess.run(
        [*pip, "-r", str(CONSTRAINTS), "-e", ".[dev]"],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\npip could not install the packages in constraints.txt.")
    # pip leaves an editable package uncompiled, and Python may not be allowed to cache it later.
    subprocess.run([PYTHON, "-m", "compileall", "-q", "hdl", "golden", "sim"], cwd=ROOT)


@contextmanager
def exclusively() -> Iterator[None]:
    """So that two makes at once set up only once."""
    with ExitStack() as stack:
        # A read-only checkout, or a file system without locks, goes on without one.
        with suppress(OSError):
            LOCK.parent.mkdir(exist_ok=True)
            # NFS grants an exclusive lock only on a file that is open for writing.
            fcntl.flock(stack.enter_context(LOCK.open("ab")), fcntl.LOCK_EX)
        yield


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Sparring needs Python 3.11 or later. Name one with: make PYTHON=python3.11")
    with exclusively():
        if not is_ready():
            install()


if __name__ == "__main__":
    main()
