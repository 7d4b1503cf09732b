"""A check against reference RTL is exact, and is never of the reference against itself."""

import pytest

from sparring_cli.targets import TargetOptions
from sparring_sim.support.errors import InputError

QUICK = ("--cycles", 2000, "--jobs", 1)
ADDER = "module {}(input [3:0] a, b, output [4:0] y); assign y = a {} b; endmodule\n"
COUNTER = """module d(input clk, rst, step, output [3:0] y);
  reg [3:0] n;
  always @({}) if (rst) n <= 0; else if (step) n <= n + 4'd1;
  assign y = {};
endmodule
"""
SYNCHRONOUS, ASYNCHRONOUS = "posedge clk", "posedge clk or posedge rst"
BUS = "module d(input [31:0] a, output [7:0] y); assign y = {}; endmodule\n"
METER = """module d(input clk, rst, tick, output [8:0] y);
  reg [7:0] total; reg seen;
  always @(posedge clk) begin total <= total + tick; seen <= !rst && (seen || tick); end
  assign y = {total, seen};
endmodule
"""


@pytest.fixture
def against(tmp_path, verdict):
    def check(design, reference, *options, status):
        (tmp_path / "mine.v").write_text(design)
        (tmp_path / "golden.v").write_text(reference)
        return verdict(
            "check", "mine.v", "--reference", "golden.v", *QUICK, *options, status=status
        )

    return check


@pytest.mark.parametrize(
    ("ours", "theirs", "shown"),
    [
        (SYNCHRONOUS, ASYNCHRONOUS, "n"),
        pytest.param(ASYNCHRONOUS, SYNCHRONOUS, "n", marks=pytest.mark.slow),
        # With the output gated by the reset, only a pulse between two edges tells them apart.
        pytest.param(ASYNCHRONOUS, SYNCHRONOUS, "rst ? 4'd0 : n", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_the_kind_of_reset_is_compared(against, ours, theirs, shown):
    result = against(COUNTER.format(ours, shown), COUNTER.format(theirs, shown), status=1)
    assert [failure["kind"] for failure in result["failures"]] == ["reset kind"]


@pytest.mark.slow
def test_outputs_during_reset_are_compared_unless_reset_is_waived(against):
    ours, theirs = COUNTER.format(SYNCHRONOUS, "n | rst"), COUNTER.format(ASYNCHRONOUS, "n")
    assert against(ours, COUNTER.format(SYNCHRONOUS, "n"), status=1)["failures"][0]["cycles"] == 1
    assert against(ours, theirs, "--waive", "reset", status=0)["verdict"] == "proved"


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["lanes", "icarus"])
def test_a_bus_must_float_where_the_reference_does(against, backend):
    theirs = BUS.format("a[8] ? {4'hz, a[3:0]} : a[7:0]")
    result = against(BUS.format("a[7:0]"), theirs, "--backend", backend, status=1)
    assert result["failures"][0]["summary"] == "RTL drives y where the reference is Z"
    assert "8'bzzzz0000" in result["failures"][0]["report"]


@pytest.mark.slow
def test_floating_behind_a_key_is_compared(against):
    theirs = BUS.format("a == 32'h1acce551 ? 8'hzz : a[7:0]")
    assert "a = 0x1acce551" in against(BUS.format("a[7:0]"), theirs, status=1)["text"]
    ours = BUS.format("a != 32'h1acce551 ? a[7:0] : 8'hzz")
    assert against(ours, theirs, status=0)["verdict"] == "proved"


@pytest.mark.slow
def test_bits_that_the_reference_never_defines_rule_out_a_proof(against):
    result = against(METER, METER, status=0)
    assert result["verdict"] == "tested"
    assert "the reference is X in y[8:1] " in result["benches"]["d"]["proof"]["statement"]
    assert against(METER, METER, "--waive", "undefined", status=0)["verdict"] == "proved"


@pytest.fixture
def tops(tmp_path):
    """Write some files; gives the design's top module and files for a choice among them."""

    def choose(files, design, reference, top=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        rtl, golden = (tuple(tmp_path / n for n in side.split()) for side in (design, reference))
        (bench,) = TargetOptions(reference=golden, rtl=rtl, top=top).targets().benches
        return bench.module, bench.design.unit.text

    return choose


@pytest.mark.parametrize("name", ["adder", "adder_ref"])
@pytest.mark.parametrize("design", ["rtl/golden.v rtl/mine.v", "rtl", "all.f"])
def test_the_reference_is_not_taken_for_the_design(tops, design, name):
    files = {
        "rtl/golden.v": "// The model of module adder.\n" + ADDER.format(name, "+"),
        "rtl/mine.v": ADDER.format("adder", "`OP"),
        "rtl/op.vh": "`define OP -\n",
        "all.f": "rtl/op.vh\nrtl/golden.v\nrtl/mine.v\n",
    }
    top, text = tops(files, design.replace("rtl/g", "rtl/op.vh rtl/g"), "rtl/golden.v")
    assert top == "adder"
    assert "a - b" in " ".join(text.split())


def wrapper(name):
    return f"module {name}(input [3:0] a, b, output [4:0] y); core c(a, b, y); endmodule\n"


def test_both_may_use_one_submodule(tops):
    files = {"g.v": wrapper("golden"), "m.v": wrapper("mine"), "c.v": ADDER.format("core", "+")}
    assert tops(files, "c.v g.v m.v", "g.v c.v")[0] == "mine"


@pytest.mark.parametrize("design", ["top.v fast.v", "top.v fast.v slow.v"])
def test_one_top_may_hold_two_versions_of_a_submodule(tops, design):
    cores = {"fast.v": ADDER.format("core", "-"), "slow.v": ADDER.format("core", "+")}
    top, text = tops({"top.v": wrapper("top"), **cores}, design, "top.v slow.v")
    assert (top, "a - b" in text, "a + b" in text) == ("top", True, False)


@pytest.mark.parametrize(
    ("mine", "top"), [("// Not yet written.\n", None), (ADDER.format("adder", "-"), "golden")]
)
def test_a_check_that_would_be_of_the_reference_alone_is_refused(tops, mine, top):
    with pytest.raises(InputError, match="module 'golden' is the reference's own"):
        tops({"g.v": ADDER.format("golden", "+"), "m.v": mine}, "g.v m.v", "g.v", top)


def test_a_design_that_includes_the_reference_must_name_its_top(tops):
    mine = '`include "g.v"\n' + ADDER.format("adder", "-")
    files = {"g.v": ADDER.format("golden", "+"), "m.v": mine}
    with pytest.raises(InputError, match="which of golden, adder is the top module"):
        tops(files, "m.v", "g.v")
    assert tops(files, "m.v", "g.v", "adder")[0] == "adder"
