import os

import pytest

from sparring_hdl import export_verilog
from sparring_sim.support.cache import cache_root


@pytest.fixture
def export(tmp_path):
    """Write the design as it now stands, monkeypatches included; gives the files."""

    def write(*, tuned=False):
        files = []
        for name, text in export_verilog(tuned=tuned).items():
            files.append(tmp_path / name)
            files[-1].write_text(text)
        return tuple(files)

    return write


@pytest.fixture
def own_cache(tmp_path):
    """An environment in which nothing has been proved yet."""
    (cache := tmp_path / "cache").mkdir()
    for kind in cache_root().glob("*"):
        if kind.name != "verdicts":
            (cache / kind.name).symlink_to(kind)
    return {**os.environ, "SPARRING_CACHE": str(cache)}
