import errno
import fcntl
import importlib.util
import os
from pathlib import Path

import pytest


@pytest.fixture
def bootstrap(tmp_path):
    script = Path(__file__).parents[1] / "scripts" / "bootstrap.py"
    spec = importlib.util.spec_from_file_location("bootstrap", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.LOCK = tmp_path / "build" / "bootstrap.lock"
    module.is_ready = lambda: False
    return module


def test_it_installs_under_a_lock_that_nfs_grants(bootstrap, monkeypatch):
    flock, installs = fcntl.flock, []

    def as_on_nfs(file, operation):
        if fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(file, operation)

    def install():
        with bootstrap.LOCK.open("ab") as rival, pytest.raises(BlockingIOError):
            flock(rival, fcntl.LOCK_EX | fcntl.LOCK_NB)
        installs.append("locked")

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    bootstrap.install = install
    bootstrap.main()
    assert installs == ["locked"]


def test_it_installs_where_there_are_no_locks(bootstrap, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    installs = []
    monkeypatch.setattr(fcntl, "flock", refuse)
    bootstrap.install = lambda: installs.append("unlocked")
    bootstrap.main()
    assert installs == ["unlocked"]
