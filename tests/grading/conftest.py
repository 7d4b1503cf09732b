import zipfile

import pytest

from sparring_grading.finding import Project, RequiredModule
from sparring_sim import Reset
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Layout, Port

COUNTER = """\
module counter (input clk, rst, enable, output reg [3:0] count, output odd, output last);
    assign odd = count[0];
    assign last = count == 15;
    always @(posedge clk) if (rst) count <= 0; else if (enable) count <= count + 1;
    /* more */
endmodule
"""
_OUTPUTS = Layout((Port("count", 4), Port("odd"), Port("last")))
_WANTED = RequiredModule(
    "counter", Interface(("clk",), (Reset("rst"),), (Port("enable"),), _OUTPUTS), {}
)


@pytest.fixture(scope="session")
def counter():
    """A right counter, with `more` in its body and each (old, new) replaced."""

    def source(*edits, more=""):
        text = COUNTER.replace("/* more */", more)
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        return text

    return source


@pytest.fixture(scope="session")
def write():
    """Write files, given as name to text, into a folder or a zip file; gives its path."""

    def written(path, files):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
            return path
        path.mkdir(exist_ok=True)
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return written


@pytest.fixture
def find(tmp_path, write):
    """Find the counter among these files."""

    def found(files):
        folder = write(tmp_path / "own", files)
        return Project(folder, folder).find(_WANTED)

    return found
