import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A background job inherits an ignored Ctrl-C, and would hand that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Nothing built or traced earlier is found; gives the cache's folder."""
    monkeypatch.setenv("SPARRING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def sparring(tmp_path):
    """Run the real command in an empty folder; gives the finished process."""

    def run(*arguments, **options):
        options.setdefault("cwd", tmp_path)
        command = [sys.executable, "-m", "sparring_cli", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def verdict(sparring):
    """Run a command with --json, and give its document. The text is under "text"."""

    def run(*arguments, status):
        done = sparring(*arguments, "--json")
        assert done.returncode == status, done.stderr
        return {**json.loads(done.stdout), "text": done.stderr}

    return run


@pytest.fixture
def example(tmp_path):
    """A copy of an example's bench and Verilog, with text replaced in either; gives the bench."""

    def copy(name, *changes):
        sources = sorted((Path(__file__).parents[1] / "docs" / "examples").glob(f"{name}.*"))
        files = [Path(shutil.copy(source, tmp_path)) for source in sources]
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            (file,) = (file for file in files if old in file.read_text())
            file.write_text(file.read_text().replace(old, new))
        return tmp_path / f"{name}.py"

    return copy


@pytest.fixture
def design(tmp_path):
    """A copy of the hand-written design with the named faults planted; gives its path."""

    def plant(*faults):
        source = (Path(__file__).parent / "sim" / "designs" / "game.v").read_text()
        path = tmp_path / "game.v"
        path.write_text("".join(f"`define {fault}\n" for fault in faults) + source)
        return path

    return plant


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
