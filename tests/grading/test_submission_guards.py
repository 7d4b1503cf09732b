import os
import stat
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from sparring_grading.containment import Caps, run_contained
from sparring_grading.headers import headers_in
from sparring_grading.submissions import Contents, Submission
from sparring_sim.simulators.icarus import compile_design
from sparring_sim.support.errors import InputError
from sparring_sim.support.tools import icarus


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ('initial $system("true");', r"counter\.v:5: a submission may not use \$system"),
        ('`define RUN(a, b) a``b\ninitial `RUN($sys, tem)("true");', r"\$system"),
        ('`ifdef SYNTHESIS\ninitial $system("true");\n`endif', r"\$system"),
        ('initial #8\'hf$system("true");', "expected hexadecimal digit"),
        ('initial #1$system("true");', r"\$system"),
        ("wire \\a\b$system ;", "control character"),
        ('initial $c("1");', r"\$c:"),
        ("integer n; initial n = $fgetc(0);", r"\$fgetc"),
        ('initial $sdf_annotate("x.sdf");', r"\$sdf_annotate"),
        ('initial $readmempath("..");', r"\$readmempath"),
        ('import "DPI-C" function int getpid();', "DPI"),
        ("`systemc_header\n#include <x>\n`verilog", "systemc_header"),
        ('initial force sparring_dumper.path = "x";', "the harness's own"),
        ('`include "../outside.vh"', "lies outside"),
        ('reg m [0:1]; initial $readmemh("../outside.vh", m);', "lies outside"),
    ],
)
def test_what_reaches_past_the_ports_is_refused(find, counter, tmp_path, more, reason):
    (tmp_path / "outside.vh").write_text("\n")
    with pytest.raises(InputError, match=reason):
        find({"counter.v": counter(more=more)})


def simulated(found, folder):
    """What the guarded design prints, on Icarus alone."""
    found.design.unit.stage(folder)
    (folder / "sim.vvp").write_bytes(compile_design(found.design).code)
    command = [icarus().vvp, "-n", "sim.vvp"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_writing_a_file_is_harmless_and_writes_nothing(find, counter, tmp_path):
    (target := tmp_path / "target").mkdir()
    more = f"""integer f; reg [7:0] m [0:1];
    initial $dumpfile("{target}/a.vcd");
    initial begin
        $dumpvars(0, counter); f = $fopen("{target}/b.txt",
            "w");
        if (1) $fdisplay(f, "a); b"); else $fwrite(f, "c");
        $writememh("{target}/c.mem", m); $fclose(f);
        $display("it costs $5, on line %0d", `__LINE__);
    end"""
    printed = simulated(find({"counter.v": counter(more=more)}), tmp_path)
    assert printed == "it costs $5, on line 12\n"
    assert list(target.iterdir()) == []


def test_an_escaped_name_is_no_system_task(find, counter, tmp_path):
    more = f'reg m [0:1]; initial \\$writememh ("{tmp_path}/made.mem", m);'
    with pytest.raises(InputError, match="does not compile"):
        find({"counter.v": counter(more=more)})
    assert find({"counter.v": counter(more="wire \\$1 , \\$signal , a$b;")}).design.top == "counter"


def test_readmem_loads_its_own_file_and_no_computed_one(find, counter, tmp_path):
    (tmp_path / "z.mem").write_text("22\n")
    more = """reg [7:0] own [0:0], other [0:0]; reg [63:0] name;
    initial begin
        $readmemh("table.mem", own); name = 64'h2e2e2f7a2e6d656d; $readmemh(name, other);
        $display("read %h %h", own[0], other[0]);
    end"""
    found = find({"counter.v": counter(more=more), "data/table.mem": "11\n"})
    (folder := tmp_path / "run").mkdir()
    assert "read 11 xx" in simulated(found, folder)


def copied(path, tmp_path, most_bytes=1_000_000):
    contents = Contents(Submission("one", [("", path)]), most_bytes)
    contents.copy_to(copy := tmp_path / "deep" / "copy")
    files = sorted(str(file.relative_to(copy)) for file in copy.rglob("*") if not file.is_dir())
    return files, contents.notes


def test_paths_and_links_in_a_zip_stay_inside(tmp_path, write):
    link = zipfile.ZipInfo("link.v")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    names = ["../up.v", f"{tmp_path}/absolute.v", "..\\back.v", link, "lab\\own.v", "__MACOSX/x.v"]
    files, notes = copied(write(tmp_path / "one.zip", dict.fromkeys(names, "text")), tmp_path)
    assert files == ["lab/own.v"] and len(notes) == 4
    assert [path.name for path in tmp_path.rglob("*.v")] == ["own.v"]


def test_links_out_of_a_folder_and_pipes_are_not_read(tmp_path, write):
    other = write(tmp_path / "other", {"theirs.v": "theirs"})
    own = write(tmp_path / "one", {"own.v": "own", "lab.runs/synth_1/run.log": "", "._own.v": ""})
    (own / "file.v").symlink_to(other / "theirs.v")
    (own / "folder").symlink_to(other)
    (own / "alias.v").symlink_to("own.v")
    os.mkfifo(own / "pipe.v")
    files, notes = copied(own, tmp_path)
    assert files == ["alias.v", "own.v"] and len(notes) == 2


def test_a_submission_that_is_a_link_is_refused(tmp_path, write):
    (link := tmp_path / "copycat").symlink_to(write(tmp_path / "other", {"a.v": ""}))
    with pytest.raises(InputError, match="is a link"):
        copied(link, tmp_path)


def test_verilog_is_kept_in_a_folder_named_like_a_tool_s(tmp_path, write):
    files = {"lab3.hw/top.v": "", "db/debounce.v": "", "db/top.cdb": "", "db/net.v": bytes(2**20)}
    assert copied(write(tmp_path / "one", files), tmp_path)[0] == ["db/debounce.v", "lab3.hw/top.v"]


def test_no_include_folder_hands_out_a_submission(tmp_path, write):
    given = ["widths.vh", "inc/used.vh"]
    others = ["class/ann/body.vh", "class/bo.vh", "other-class/cy/body.vh", "solution.v"]
    write(tmp_path, dict.fromkeys([*given, *others, "course/deep/a.vh"], ""))
    (tmp_path / "course" / "link.vh").symlink_to(tmp_path / others[0])
    handed_in = [tmp_path / "class" / "ann", tmp_path / "class" / "bo.vh"]
    folders = [tmp_path, tmp_path / "class", tmp_path / "course"]
    found = headers_in(folders, handed_in, [tmp_path / "inc" / "used.vh"])
    assert [sorted(map(str, each)) for each in found] == [sorted(given), [], ["deep/a.vh"]]
    with pytest.raises(InputError, match="is part of a submission"):
        headers_in([tmp_path / "course" / ".." / "class" / "ann"], handed_in, [])


def test_a_zip_in_a_folder_is_unpacked(tmp_path, write):
    write(tmp_path / "one" / "lab.zip", {"src/a.v": ""})
    assert copied(tmp_path / "one", tmp_path) == (["lab/src/a.v"], [])


def test_a_zip_in_a_zip_counts_against_the_size(tmp_path, write):
    inner = write(tmp_path / "inner.zip", {"zeros.v": bytes(2_000_000)})
    outer = write(tmp_path / "one.zip", {"inner.zip": inner.read_bytes()})
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        copied(outer, tmp_path)
    assert not list(tmp_path.rglob("zeros.v"))


def test_a_damaged_zip_is_refused(tmp_path):
    (tmp_path / "one.zip").write_text("not a zip")
    with pytest.raises(InputError, match=r"one\.zip cannot be unpacked"):
        copied(tmp_path / "one.zip", tmp_path)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_a_task_past_a_cap_is_killed_whole_and_stops_no_other(tmp_path):
    def hangs(folder):
        child = subprocess.Popen(["sleep", "100"], process_group=0)
        (tmp_path / "left").write_text(f"{child.pid} {folder}")
        return str(child.wait())

    tasks = {"hangs": hangs, "greedy": lambda _: str(len(bytes(3 * 10**9))), "fine": lambda _: "ok"}
    endings = {each.key: each for each in run_contained(tasks, 2, Caps(seconds=3)) if each}
    assert (endings["hangs"].answer, endings["hangs"].is_overdue) == (None, True)
    assert (endings["greedy"].answer, endings["greedy"].is_overdue) == (None, False)
    assert endings["fine"].answer == "ok"
    pid, folder = (tmp_path / "left").read_text().split()
    for _ in range(100):
        time.sleep(0.05 * is_running(pid))
    assert not is_running(pid) and not Path(folder).exists()
