import pytest

from sparring_grading.finding import Missing
from sparring_sim.support.errors import InputError

WRONG = ("count + 1", "count + 2")
TESTBENCH = """\
module counter_tb; reg clk, rst, enable; wire [3:0] count; wire odd, last;
    counter dut (clk, rst, enable, count, odd, last);
    initial begin $dumpfile("tb.vcd"); $dumpvars; $system("true"); #10 $finish; end
endmodule
"""
USES_A_PART = ("assign odd = count[0];", "lowest part (count, odd);")
PART = "module lowest (input [3:0] word, output bit0); assign bit0 = word[0]; endmodule\n"


def names(found):
    return sorted(str(path).partition("/own/")[2] for path in found.design.unit.files)


def test_testbenches_and_litter_are_left_out(find, counter):
    found = find(
        {
            "lab/src/counter.v": counter(USES_A_PART),
            "lab/src/parts/helpers.v": PART,
            "lab/counter_tb.v": TESTBENCH,
            "lab/broken_tb.sv": "module other_tb; `uvm_info(x) initial begin /* never closed",
            "lab/notes.v": b"\0\1\2",
            "lab/report.pdf": b"%PDF",
        }
    )
    assert names(found) == ["lab/src/counter.v", "lab/src/parts/helpers.v"]
    assert found.notes == []


def test_a_testbench_in_the_design_s_own_file_is_left_out(find, counter):
    found = find({"all.v": TESTBENCH.replace("reg clk", "reg reg clk") + counter()})
    assert found.design.unit.modules == ("counter",)


@pytest.mark.parametrize(
    "stale", ["old/counter.v", "counter_old.v", "counter - Copy.v", "counterBackup.v", "z/bak/a.v"]
)
def test_an_old_copy_loses_and_is_named(find, counter, stale):
    found = find({"src/deep/mine.v": counter(), stale: counter(WRONG)})
    assert names(found) == ["src/deep/mine.v"]
    assert stale in found.notes[0] and "ambiguous" not in found.notes[0]


@pytest.mark.parametrize(
    ("design", "other"),
    [
        ("temp/counter.v", "starter/skeleton.v"),
        ("lab - Copy/src/a.v", "lab - Copy/old.v"),
        ("src/deep/a.v", "lab.runs/counter.v"),
        ("src/deep/a.v", "tmp/counter.v"),
    ],
)
def test_the_path_with_fewer_marks_of_a_copy_wins(find, counter, design, other):
    assert names(find({design: counter(), other: counter(WRONG)})) == [design]


@pytest.mark.parametrize("file", ["copy_unit.v", "CopyUnit/copy-unit.v"])
def test_a_module_s_own_name_does_not_mark_a_copy(find, counter, file):
    top = counter((USES_A_PART[0], "copy_unit part (count, odd);"))
    part = PART.replace("lowest", "copy_unit")
    found = find({"counter.v": top, file: part, "bak.v": part.replace("[0];", "[1];")})
    assert names(found) == sorted(["counter.v", file])


def test_a_folder_that_holds_the_whole_design_keeps_its_settings_and_lists(find, counter):
    step = ("count + 1", "count + \n`ifdef ON\n`STEP\n`endif\n")
    files = {"counter.v": counter(step), "on.v": "`define ON\n", "a.f": "+define+STEP=1\n"}
    found = find({f"original/{name}": text for name, text in files.items()})
    assert names(found) == ["original/counter.v", "original/on.v"]


def test_an_old_copy_does_not_stand_in_for_a_design_that_does_not_compile(find, counter):
    with pytest.raises(InputError, match=r"counter\.v:2: expected"):
        find({"counter.v": counter(("assign odd =", "assign odd")), "old/counter.v": counter()})


@pytest.mark.parametrize("cut_at", ["endmodule", "assign odd", "output"])
def test_a_file_that_ends_early_is_the_one_named(find, counter, cut_at):
    with pytest.raises(InputError, match=r"counter\.v:\d+: expected"):
        find({"counter.v": counter().partition(cut_at)[0]})


def test_a_toss_up_says_what_was_chosen(find, counter):
    found = find({"v1/counter.v": counter(WRONG), "v2/counter.v": counter()})
    assert names(found) == ["v2/counter.v"]
    (note,) = found.notes
    assert "ambiguous" in note and note.index("v2/counter.v") < note.index("v1/counter.v")


def test_equal_copies_are_no_choice(find, counter):
    assert find({"a.v": counter(), "b.v": "// mine\n" + counter()}).notes == []


def test_a_list_decides_between_copies(find, counter):
    found = find({"a.v": counter(WRONG), "b.v": counter(), "files.f": "b.v\n"})
    assert names(found) == ["b.v"]


def test_a_list_cannot_read_the_environment_or_lead_outside(find, counter, tmp_path, monkeypatch):
    (tmp_path / "theirs.v").write_text(counter())
    monkeypatch.setenv("ELSEWHERE", str(tmp_path))
    with pytest.raises(Missing):
        find({"a.f": "$ELSEWHERE/theirs.v\n", "b.f": "../theirs.v\n"})


def test_a_top_of_another_name_is_found_by_its_ports(find, counter):
    found = find({"lab.v": counter(("module counter", "module Lab2")), "tb.v": TESTBENCH})
    assert found.design.top == "Lab2"
    assert "no module counter" in found.notes[0]


def test_macros_headers_and_packages_are_found_in_any_folder(find, counter):
    uses = counter(("count + 1", "count + `STEP"), ("== 15", "== limits::TOP && `ON"))
    found = find(
        {
            "rtl/counter.sv": '`include "step.vh"\n' + uses,
            "inc/step.vh": "`define STEP 1\n",
            "zz/settings.v": "`define ON 1\n",
            "zz/pkg.sv": "package limits; localparam TOP = 15; endpackage\n",
        }
    )
    assert names(found) == ["inc/step.vh", "rtl/counter.sv", "zz/pkg.sv", "zz/settings.v"]


def test_wrong_ports_are_named(find, counter):
    with pytest.raises(InputError, match="missing port 'enable'"):
        find({"counter.v": counter(("enable", "enabled"))})


def test_a_missing_design_lists_what_is_there(find):
    with pytest.raises(Missing, match="the modules are counter_tb"):
        find({"tb.v": TESTBENCH})
