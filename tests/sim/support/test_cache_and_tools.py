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


def same_size(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("size", [10, 3_000_000])
@pytest.mark.parametrize(
    "damage",
    [
        same_size,
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.chmod(0o644),
        lambda path: (path.parents[1] / ".contents").write_text("{}"),
    ],
)
def test_a_damaged_entry_is_built_again(size, damage):
    builds = []

    def build(folder):
        builds.append(path := folder / "bin" / "tool")
        path.parent.mkdir()
        path.write_bytes(b"x" * size)
        path.chmod(0o755)
        os.utime(path, (1, 1))

    cached("test", [], build)
    os.utime(builds[0], (2, 2))  # as a restored CI cache has it
    cached("test", [], build)
    assert len(builds) == 1
    damage(builds[0])
    cached("test", [], build)
    assert len(builds) == 2 and builds[1].read_bytes() == b"x" * size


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
