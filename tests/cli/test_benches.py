"""--bench, --reference, `init` and `check`."""

import shlex
from xml.etree import ElementTree

import pytest

QUICK = ["--cycles", 100_000]


@pytest.mark.slow
def test_a_users_failure_gets_all_that_ours_gets(verdict, sparring, example, tmp_path):
    bench = example("fifo", "count == DEPTH;", "count == DEPTH - 1;")
    result = verdict("check", "--bench", bench, *QUICK, "--out", "out", status=1)
    (failure,) = result["failures"]
    assert (result["verdict"], failure["cycles"]) == ("failed", 4)
    assert "count" in (tmp_path / failure["waveform"]).read_text()
    assert "full (RTL)" in (tmp_path / "out" / "report.html").read_text()
    assert ElementTree.parse(tmp_path / "out" / "junit.xml").getroot().get("failures") == "1"
    replay = shlex.split(result["text"].partition("replay: sparring ")[2].partition("\n")[0])
    assert sparring(*replay).returncode == 1
    example("fifo")
    assert sparring(*replay).returncode == 0


@pytest.mark.slow
def test_files_replace_the_benchs_own_and_a_bench_has_a_name(verdict, example, tmp_path):
    bench = example("fifo", "bench = Bench(", "mine = bench = Bench(")
    other = (tmp_path / "fifo.v").read_text().replace("module fifo", "module other")
    (tmp_path / "other.v").write_text(other.replace("push && !full", "push"))
    verdict("regress", "other.v", "--bench", f"{bench}:mine", *QUICK, status=1)
    assert "did you mean 'mine'" in verdict("check", "--bench", f"{bench}:mien", status=2)["text"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "self.items = deque()",
            "self.items = deque(",
            "fifo.py:8: the bench does not load: SyntaxError",
        ),
        (
            "self.items = deque()",
            "self.items = deck()",
            "fifo.py:8: the model could not be made: NameError",
        ),
        ("i.pop and self.items", "i.pop", "fifo.py:17: the model raised IndexError"),
        (
            "lambda m, i: i.push and",
            "lambda m, i: i.psuh and",
            "fifo.py:25: the model raised AttributeError",
        ),
        ('"fifo.v"', '"fofi.v"', "fofi.v"),
        ("bench = Bench(", "_ = dict(a=1) or Bench(", "holds no Bench"),
    ],
)
def test_a_fault_of_the_bench_is_exit_2_with_its_line(verdict, example, old, new, message):
    result = verdict("check", "--bench", example("fifo", old, new), *QUICK, status=2)
    assert (result["verdict"], message in result["errors"][0]) == ("error", True), result["errors"]


@pytest.mark.slow
def test_a_bench_that_prints_and_is_named_like_a_library_still_gives_json(verdict, example):
    bench = example("fifo", "has_space = len", "print(i)\n        has_space = len")
    (folder := bench.with_name("benches")).mkdir()
    bench.with_suffix(".v").rename(folder / "fifo.v")
    verdict("regress", "--bench", bench.rename(folder / "logging.py"), *QUICK, status=0)


@pytest.mark.slow
def test_a_reference_needs_no_python_and_never_checks_itself_by_mistake(verdict, example, tmp_path):
    example("fifo")
    (tmp_path / "mine.v").write_text(
        (tmp_path / "fifo.v").read_text().replace("count == 0", "!count")
    )
    assert (
        verdict("check", "mine.v", "--reference", "fifo.v", *QUICK, status=0)["verdict"] == "proved"
    )
    assert (
        "no design is named"
        in verdict("check", "--reference", "fifo.v", "mine.v", status=2)["text"]
    )


@pytest.mark.slow
def test_init_writes_a_bench_that_runs_and_does_not_pass_until_it_is_filled_in(
    sparring, example, tmp_path
):
    example("fifo")
    assert sparring("init", "fifo.v").returncode == 0
    written = (tmp_path / "test_fifo.py").read_text()
    assert all(
        text in written for text in ("data (8 bits)", "reset rst_n (active low", '"head": ANY')
    )
    done = sparring("regress", "--bench", "test_fifo.py", *QUICK)
    assert (done.returncode, "nothing was compared" in done.stdout) == (1, True)
    (tmp_path / "test_fifo.py").write_text("my work")
    assert sparring("init", "fifo.v").returncode == 2
    assert (tmp_path / "test_fifo.py").read_text() == "my work"


@pytest.mark.parametrize(
    ("steps", "status", "message"),
    [
        ('do = "push + data = 0x2a"\n[[step]]\ndo = "idle"\nexpect = { head = 42 }', 0, "1 passed"),
        ('do = ["push", "rst_n = 0", "idle"]\nexpect = { empty = true }', 0, "1 passed"),
        ('do = ["push", "idle"]\nexpect = { empty = true }', 1, "empty not as expected"),
        ('do = "data = 256"', 2, "from 0 to 255"),
    ],
)
def test_a_scenario_names_the_ports(sparring, example, tmp_path, steps, status, message):
    (tmp_path / "s.toml").write_text(f"[[step]]\n{steps}")
    done = sparring("run", "s.toml", "--bench", example("fifo"))
    assert (done.returncode, message in done.stdout + done.stderr) == (status, True)


def test_a_design_that_lanes_cannot_take_falls_back_and_says_why(verdict, tmp_path):
    (tmp_path / "a.v").write_text(
        "module m(input clk, d, output reg q); real r; always @(posedge clk) r <= d * 0.5;\n"
        "always @* q = r > 0.25; endmodule"
    )
    result = verdict("check", "a.v", "--reference", "a.v", "--cycles", 500, status=0)
    assert (result["verdict"], result["run"]["backend"]) == ("tested", "icarus")
    assert "a.v:1" in result["benches"]["m"]["proof"]["statement"]


def test_a_file_that_the_bench_leaves_open_is_written_whole(verdict, example, tmp_path):
    bench = example(
        "fifo", "bench = Bench(", "log = open('log', 'w')\nlog.write('kept')\nbench = Bench("
    )
    verdict("check", "--bench", f"{bench}:missing", status=2)
    assert (tmp_path / "log").read_text() == "kept"
