import pytest

from sparring_hdl import export_verilog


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
