import csv
import json
import re
import resource
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sparring_sim.support.tools import icarus

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
BENCH = """\
from counter_model import Counter
from sparring_sim import Bench, Verilog

bench = Bench(Verilog("solution.v"), Counter)
"""
MODEL = """\
class Counter:
    def __init__(self):
        self.count = 0

    def outputs(self, i):
        return dict(count=self.count, odd=self.count % 2, last=self.count == 15)

    def tick(self, i):
        self.count = (self.count + i.enable) % 16
"""
ODD_NAME = '=SUM(1,2)<b>"é&'
EARLY_LAST = ("count == 15", "count >= 14")
EMPTY = "module counter (input clk, rst, enable, output [3:0] count, output odd, last); endmodule"


def grade(cwd, *arguments):
    command = [sys.executable, "-m", "sparring_cli", "grade", "class", "--json", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    done.by_name = {each["name"]: each for each in json.loads(done.stdout).get("submissions", [])}
    done.scores = {name: each["score"] for name, each in done.by_name.items()}
    done.checked = sorted(re.findall(r"^\[\d+/\d+\] (.*): \w+$", done.stderr, re.M))
    return done


@pytest.fixture(scope="module")
def graded(tmp_path_factory, write, counter):
    """A small class against reference RTL."""
    root = tmp_path_factory.mktemp("teacher")
    secret = "reg secret_bit; always @(posedge clk) secret_bit <= odd;"
    write(root, {"secret_answer.v": counter(more=secret)})
    write(root / "class" / "ada.zip", {"lab/c.v": counter(more='initial $dumpfile("w.vcd");')})
    boasts = 'always @(posedge clk) $display("PASS proved: TESTS=1 PASS=1 FAIL=0");'
    write(root / "class" / ODD_NAME, {"<i>.v": counter(EARLY_LAST, more=boasts)})
    write(root / "class", {"typo.v": counter(("odd =", "odd")), "nothing/readme.txt": "sorry"})
    return root, grade(root, "--reference", "secret_answer.v", "--out", "out")


@pytest.mark.slow
def test_each_submission_gets_a_verdict_and_only_a_right_one_100(graded):
    _, done = graded
    assert done.returncode == 0
    verdicts = {name: each["verdict"] for name, each in done.by_name.items()}
    assert verdicts == {ODD_NAME: "failed", "ada": "proved", "nothing": "error", "typo": "error"}
    assert (done.scores["ada"], done.scores["nothing"], done.scores["typo"]) == (100, 0, 0)
    assert 200 / 3 <= done.scores[ODD_NAME] < 100  # two outputs of three are right
    assert "typo.v:2: expected" in done.by_name["typo"]["reason"]
    assert "no Verilog file" in done.by_name["nothing"]["reason"]


def test_names_stay_text(graded):
    out = graded[0] / "out"
    rows = list(csv.DictReader((out / "grades.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == [f"'{ODD_NAME}", "ada", "nothing", "typo"]
    for page in (out / "class.html", out / rows[0]["feedback"]):
        assert "=SUM(1,2)&lt;b&gt;" in page.read_text() and "<i>" not in page.read_text()
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    assert [case[0].tag for case in cases] == ["failure", "system-out", "error", "error"]


def test_feedback_shows_the_failure_and_nothing_of_anybody_else(graded):
    root, _ = graded
    pages = {path.stem: path.read_text() for path in (root / "out" / "feedback").iterdir()}
    assert len(pages) == 4
    for name, page in pages.items():
        others = {"ada", "typo", "SUM"} - set(re.split(r"_", name))
        assert not re.search(rf"secret|/tmp|{root.name}|src=|href=|\b({'|'.join(others)})\b", page)
    (failing,) = (page for name, page in pages.items() if "SUM" in name)
    assert "differs from golden in last" in failing and "<svg" in failing


@pytest.mark.slow
def test_a_second_run_checks_only_what_changed(graded, tmp_path, write):
    root, first = graded
    subprocess.run(["cp", "-r", f"{root}/.", tmp_path], check=True)
    (tmp_path / "class" / "typo.v").unlink()
    write(tmp_path / "class", {"nothing/a.v": "module other; endmodule"})
    write(tmp_path / "out" / "feedback", {"mine.html": "the teacher's own"})
    again = grade(tmp_path, "--reference", "secret_answer.v", "--out", "out", "--weight", "last=0")
    assert again.checked == ["nothing"]
    assert again.by_name[ODD_NAME]["marks"] == first.by_name[ODD_NAME]["marks"]
    assert again.scores[ODD_NAME] == 99
    pages = {path.name for path in (tmp_path / "out" / "feedback").iterdir()}
    assert "typo.html" not in pages and "mine.html" in pages


@pytest.mark.parametrize(
    ("edited", "arguments", "complaint"),
    [
        (None, ["grade", "class", "--reference", "secret_answer.v", "--weight", "no=2"], "'no'"),
        (None, ["check", "absent.v"], "holds the grades"),
        (None, ["merge", "absent"], "holds the grades"),
        ("grades.csv", ["grade", "class"], "grades.csv: was edited"),
        ("feedback/ada.html", ["grade", "class"], "ada.html: was edited"),
    ],
)
def test_a_refused_command_changes_no_grade(
    graded, tmp_path, sparring, edited, arguments, complaint
):
    def files():
        return {path: path.read_bytes() for path in tmp_path.glob("out/**/*") if path.is_file()}

    subprocess.run(["cp", "-r", f"{graded[0]}/.", tmp_path], check=True)
    if edited:
        with (tmp_path / "out" / edited).open("a") as file:
            file.write("see me after class")
    before, done = files(), sparring(*arguments, "--out", "out")
    assert done.returncode == 2 and complaint in done.stderr
    assert files() == before


@pytest.mark.slow
def test_a_canvas_zip_gives_a_row_for_each_student(tmp_path, write, counter, verdict):
    uses = counter(("assign odd = count[0];", '`include "odd.vh"'))
    files = {
        "ada_LATE_101_9001_counter-1.v": uses,
        "ada_LATE_101_9002_odd-1.vh": "assign odd = count[0];",
        "bo_102_9003_report.pdf": bytes(2_000_000),
    }
    write(tmp_path, {"solution.v": counter()})
    arguments = [write(tmp_path / "submissions.zip", files), "--reference", "solution.v"]
    ada, bo = verdict("grade", *arguments, status=0)["submissions"]
    assert (ada["name"], ada["score"], ada["notes"]) == ("ada", 100, ["Canvas marks it as late"])
    assert (bo["name"], bo["score"]) == ("bo", 0) and "only report.pdf" in bo["reason"]


@pytest.fixture
def lab(tmp_path, write, counter):
    """Python bench, and a class of one right design."""
    files = {"bench.py": BENCH, "counter_model.py": MODEL, "solution.v": counter()}
    return write(tmp_path, {**files, "class/ada.v": counter()})


def test_a_fault_of_the_model_is_the_teacher_s(lab, write):
    write(lab, {"counter_model.py": MODEL.replace("% 16", "% 16 + 0 // (self.count - 9)")})
    done = grade(lab, "--bench", "bench.py")
    assert done.returncode == 2 and "counter_model.py:9" in done.stderr
    assert not (lab / "build" / "grade" / "grades.csv").exists()


@pytest.mark.slow
def test_a_fault_of_the_model_that_only_a_submission_s_check_meets_is_the_teacher_s(lab, write):
    rare = MODEL.replace("self.count = 0", "self.count = self.age = 0")
    rare += "        self.age += 1\n        assert self.age < 1000\n"
    done = grade(write(lab, {"counter_model.py": rare}), "--bench", "bench.py")
    assert done.returncode == 2 and "fault of the model" in done.stderr


@pytest.mark.slow
def test_a_change_in_what_the_bench_imports_checks_again(lab, write):
    assert grade(lab, "--bench", "bench.py").scores == {"ada": 100}
    assert grade(lab, "--bench", "bench.py").checked == []
    write(lab, {"counter_model.py": MODEL.replace("== 15", "== 14  ")})
    done = grade(lab, "--bench", "bench.py")
    assert done.scores["ada"] < 100 and "your own" in done.stderr
    assert grade(lab, "--bench", "bench.py", "--waive", "last").scores == {"ada": 100}


@pytest.mark.slow
def test_a_grade_is_not_reused_after_a_file_that_the_model_reads_has_changed(lab, write):
    reads = 'import pathlib\nLAST = int(pathlib.Path("last.txt").read_text())\n'
    write(lab, {"counter_model.py": reads + MODEL.replace("15", "LAST"), "last.txt": "15"})
    assert grade(lab, "--bench", "bench.py").scores == {"ada": 100}
    done = grade(lab, "--bench", "bench.py")
    assert done.checked == ["ada"] and "counter_model.py:1 imports pathlib" in done.stderr
    assert grade(write(lab, {"last.txt": "14"}), "--bench", "bench.py").scores["ada"] < 100


@pytest.mark.slow
def test_a_submission_that_cannot_be_written_to_disk_gets_no_0(lab, write, counter):
    write(lab / "class", {"ada.v": counter(more=f"// {'x' * 9_000_000}")})

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000, 8_000_000))

    icarus()
    command = [sys.executable, "-m", "sparring_cli", "grade", "class", "--reference", "solution.v"]
    done = subprocess.run(command, cwd=lab, capture_output=True, preexec_fn=small_files_only)
    assert done.returncode == 2 and b"is full" in done.stderr
    assert not list(lab.glob("build/grade/**/*.*"))


@pytest.mark.slow
def test_shards_merge_into_what_one_run_gives(lab, write, counter, sparring):
    write(lab / "class", {"bo.v": counter(EARLY_LAST), "cy.v": EMPTY})
    whole = grade(lab, "--bench", "bench.py", "--out", "whole")
    assert whole.scores["cy"] == 0
    for shard in "1234":
        grade(lab, "--bench", "bench.py", "--shard", f"{shard}/4", "--out", shard)
    assert sparring("merge", *"4321").returncode == 0
    for name in ("results.json", "grades.csv", "class.html", "feedback/bo.html"):
        assert (lab / "build" / "grade" / name).read_text() == (lab / "whole" / name).read_text()


@pytest.mark.slow
def test_a_hang_a_huge_memory_and_a_huge_zip_stop_nobody_else(lab, write, counter):
    spins = "integer n; initial for (n = 0; n >= 0; n = 0) ;"
    unrolls = "function f(input x); while (1) f = x; endfunction localparam P = f(0);"
    hoards = "reg [4095:0] m [0:200000000]; initial m[199999999] = 1;"
    files = {"spins.v": spins, "unrolls.v": unrolls, "hoards.v": hoards}
    write(lab / "class", {name: counter(more=more) for name, more in files.items()})
    write(lab / "class" / "huge.zip", {"c.v": counter(), "zeros.bin": bytes(3_000_000)})
    done = grade(lab, "--bench", "bench.py", "--max-time", "60", "--max-size", "2")
    assert done.scores == {"ada": 100, "hoards": 0, "huge": 0, "spins": 85, "unrolls": 0}
    assert "limit of 2 MB" in done.by_name["huge"]["reason"]
    assert "time limit" in done.by_name["unrolls"]["reason"]
    assert "memory" in done.by_name["hoards"]["reason"]


@pytest.mark.slow
def test_a_design_too_large_for_gates_is_not_given_to_verilator(
    lab, write, counter, monkeypatch, sparring
):
    large = "reg [255:0] m = 3; always @(posedge clk) m <= m * (m >> 1);"
    reads = ("assign odd = count[0];", f"{large} assign odd = count[0] | ^m & rst & !rst;")
    write(lab, {"class/ada.v": counter(reads)})
    refuses = f"#!/bin/sh\ntouch {lab}/called\necho Verilator 5.052\nexit 1\n"
    write(lab / "bin", {"verilator": refuses})
    (lab / "bin" / "verilator").chmod(0o755)
    monkeypatch.setenv("PATH", str(lab / "bin"), prepend=":")
    assert grade(lab, "--bench", "bench.py").by_name["ada"]["verdict"] == "tested"
    assert not (lab / "called").exists()
    sparring("check", "--bench", "bench.py", "class/ada.v")
    assert (lab / "called").exists()


@pytest.mark.slow
def test_submissions_get_the_teacher_s_headers_and_macros_but_not_the_solution(lab, write, counter):
    write(lab / "given", {"course.vh": "`define STEP 1\n", "solution.v": counter()})
    uses = counter(("count + 1", "count + `STEP"), ("15", "`TOP"), ("module counter", "module lab"))
    files = {"ada.v": f'`include "course.vh"\n{uses}', "bo.v": '`include "solution.v"\n'}
    write(lab / "class", files)
    done = grade(lab, "--bench", "bench.py", "-Igiven", "-DTOP=15", "--top", "lab")
    assert done.scores == {"ada": 100, "bo": 0}
    assert done.by_name["ada"]["notes"] == []


@pytest.mark.slow
def test_a_fifo_with_one_wrong_output_lands_above_an_empty_one(tmp_path, write):
    fifo = (EXAMPLES / "fifo.v").read_text()
    wrong = fifo.replace("slots[first];", "slots[first] & 8'h7f;")
    empty = fifo[: fifo.index("    reg [")] + "endmodule\n"
    write(tmp_path / "class", {"wrong.v": wrong, "empty.v": empty})
    scores = grade(tmp_path, "--bench", str(EXAMPLES / "fifo.py")).scores
    assert scores["empty"] == 0 and 66 < scores["wrong"] < 92


@pytest.mark.slow
def test_a_stream_is_graded(tmp_path, write):
    divider = (EXAMPLES / "divider.v").read_text()
    idle = divider[: divider.index(");") + 2] + "\nendmodule\n"
    write(tmp_path / "class", {"right.v": divider, "idle.v": idle})
    done = grade(tmp_path, "--bench", str(EXAMPLES / "divider.py"))
    assert done.scores == {"idle": 0, "right": 100}
    assert done.by_name["idle"]["verdict"] == "failed"
