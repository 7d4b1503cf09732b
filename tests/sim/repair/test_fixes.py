"""Suspects and fixes, through the command."""

import subprocess
from pathlib import Path

import pytest

QUICK = ("--cycles", "20000", "--jobs", "1")
TIMER = """\
`include "limits.vh"
module timer (input clk, input rst, input go, input hold, output done, output reg [3:0] count);
\tassign done = count == `LAST;  // d\xe9j\xe0 vu
\talways @(posedge clk)
\t\tif (rst) count <= 0;
\t\telse if (go && !hold) count <= count == `LAST ? 0 : count + 1;
endmodule"""
RIGHT_TIMER = TIMER.replace('`include "limits.vh"', "").replace("`LAST", "9")


def lines_of(result):
    return [(each["file"], each["line"]) for each in result["failures"][0]["suspects"]]


def added(result):
    lines = Path(result["fix"]["patch"]).read_text("latin-1").splitlines()
    return [line[1:].strip() for line in lines[2:] if line.startswith("+")]


@pytest.fixture
def fix(verdict, in_an_empty_folder):
    return lambda *arguments: verdict("check", *arguments, "--fix", *QUICK, status=1)


@pytest.mark.slow
def test_a_macro_in_a_header_is_named_and_mended_and_no_file_is_touched(fix):
    files = {
        "timer.v": TIMER,
        "right.v": RIGHT_TIMER,
        "limits.vh": "// Ten steps.\n`define LAST 10\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    result = fix("timer.v", "--reference", "right.v")
    first = result["failures"][0]["suspects"][0]
    assert (first["file"], first["line"], first["text"]) == ("limits.vh", 2, "`define LAST 10")
    assert (result["fix"]["verdict"], added(result)) == ("proved", ["`define LAST 9"])
    assert "suspect: limits.vh:2: `define LAST 10" in result["text"]
    assert {name: Path(name).read_text() for name in files} == files
    subprocess.run(["patch", "-s", "-p1", "-i", result["fix"]["patch"]], check=True)
    assert Path("limits.vh").read_text() == "// Ten steps.\n`define LAST 9\n"


@pytest.mark.slow
def test_a_failure_against_a_model_has_suspects_and_no_fix_unless_asked(example, verdict):
    bench = example("fifo", "pop && !empty", "pop && !full")
    result = verdict("check", "--bench", bench, *QUICK, status=1)
    assert lines_of(result)[0] == ("fifo.v", 24) and len(lines_of(result)) <= 3
    assert (result["fix"], result["no_fix"]) == (None, None)


@pytest.mark.slow
def test_a_patch_keeps_the_encoding_and_line_ends_of_its_file(fix):
    def saved(text):
        return text.replace("\n", "\r\n").encode("cp1252")

    Path("limits.vh").write_text("`define LAST 9\n")
    Path("right.v").write_text(RIGHT_TIMER)
    Path("my timer.v").write_bytes(saved(TIMER.replace("count == `LAST;", "count != `LAST;")))
    result = fix("my timer.v", "--reference", "right.v")
    subprocess.run(["patch", "-s", "-p0", "-i", result["fix"]["patch"]], check=True)
    assert Path("my timer.v").read_bytes() == saved(TIMER)


@pytest.mark.slow
def test_a_fault_that_one_rare_value_shows_leaves_no_fix(fix):
    module = "module m (input [31:0] a, input b, output y);\nassign y = {};\nendmodule\n"
    Path("right.v").write_text(module.format("a[0] & b"))
    Path("m.v").write_text(module.format("(a[0] | b) ^ (a * 32'd77 == 32'h1badcaf3)"))
    result = fix("m.v", "--reference", "right.v", "--budget", "20")
    assert result["fix"] is None and "no fix: none of" in result["text"]
    assert lines_of(result) == [("m.v", 2), ("m.v", 1)]
    assert not list(Path("build").rglob("*.patch"))


COUNTER = """\
module counter (input clk, input rst, input up, output reg [2:0] count);
  localparam MOST = 5;
  wire is_safe = count <= MOST;
  always @(posedge clk)
    if (rst) count <= 0;
    else if (up) count <= count == 6 ? 0 : count + 1;
  always @(posedge clk)
    if (!rst && up) assert (is_safe);
endmodule
"""


@pytest.mark.slow
def test_a_fix_changes_the_logic_and_not_the_assertion_that_fails(fix):
    Path("counter.v").write_text(COUNTER)
    result = fix("counter.v")
    assert added(result) == ["else if (up) count <= count == 5 ? 0 : count + 1;"]
    assert lines_of(result)[0] == ("counter.v", 6)


@pytest.mark.slow
def test_a_fix_may_not_make_an_assumption_forbid_the_failure(fix):
    Path("m.v").write_text(
        "module m (input [3:0] a, input [3:0] b, output odd);\n"
        "  assign odd = a == 3;\n"
        "  always @* assume (!odd);\n"
        "  always @* assert (a != 4);\n"
        "endmodule\n"
    )
    assert fix("m.v")["fix"] is None


@pytest.mark.slow
def test_a_file_that_the_reference_shares_is_not_patched(fix):
    module = "module m (input [3:0] a, output y); wire z; part p (a, z); assign y = {}; endmodule"
    Path("part.v").write_text("module part (input [3:0] a, output z); assign z = a == 3; endmodule")
    Path("m.v").write_text('`include "part.v"\n' + module.format("z"))
    Path("right.v").write_text('`include "part.v"\n' + module.format("a == 4 && !z"))
    result = fix("m.v", "--reference", "right.v")
    assert not result["fix"] or result["fix"]["file"] == "m.v"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("divider", "partial >= divisor", "partial > divisor"),
        ("registers", "else if (s_axil_rready)", "else if (s_axil_bready)"),
    ],
)
def test_a_stream_and_a_bus_are_mended(example, fix, name, right, wrong):
    result = fix("--bench", example(name, right, wrong), "--budget", "0")
    assert result["fix"]["verdict"] == "tested" and right in added(result)[0]
    assert wrong in result["failures"][0]["suspects"][0]["text"]
