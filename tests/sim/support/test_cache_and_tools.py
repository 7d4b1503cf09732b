import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparring_sim.support import tools
from sparring_sim.support.cache import cached
from sparring_sim.support.errors import ToolError

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_a_build_runs_once_for_the_same_content_even_from_many_threads():
    builds, together = [], threading.Barrier(4)

    def ask(_):
        together.wait()
        return cached("test", ["a", b"b"], builds.append)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(4))) == set(builds)
    assert len(builds) == 1
    assert cached("test", ["ab"], builds.append) != builds[0]


def test_an_interrupted_build_is_never_used():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("test", ["a"], interrupted)
    folder = cached("test", ["a"], lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[a-z]*")] == ["whole"]


def test_icarus_on_path_is_preferred(tmp_path, monkeypatch):
    for name in ("iverilog", "vvp"):
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert tools.icarus.__wrapped__().iverilog == str(tmp_path / "iverilog")


def test_no_icarus_and_no_download_names_the_package_and_the_other_backend(monkeypatch):
    async def offline(*_):
        raise ConnectionError("no route")

    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.setattr(tools, "_install", offline)
    with pytest.raises(ToolError, match=r"(?s)no route.*apt install iverilog.*--backend amaranth"):
        tools.icarus.__wrapped__()


def test_no_compiler_names_its_cure(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(ToolError, match=r"apt install g\+\+"):
        tools.cxx.__wrapped__()
