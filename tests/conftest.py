import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def sparring(tmp_path):
    """Run the real command in an empty folder; gives the finished process."""

    def run(*arguments, **options):
        options.setdefault("cwd", tmp_path)
        command = [sys.executable, "-m", "sparring_sim", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def design(tmp_path):
    """A copy of the hand-written design with the named faults planted; gives its path."""

    def plant(*faults):
        source = (Path(__file__).parent / "sim" / "designs" / "game.v").read_text()
        path = tmp_path / "game.v"
        path.write_text("".join(f"`define {fault}\n" for fault in faults) + source)
        return path

    return plant
