"""`sparring prove` with a bench or a reference."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
KEY = "50'h2d6f1c94a3b57"
KEY_VALUE = 0x2D6F1C94A3B57

# Two forms of one product, which no solver matches in a few seconds.
MULTIPLIER = """module dut (input [31:0] a, b, c, output [31:0] y);
  assign y = a * b + a * c;
endmodule
"""
PRODUCT = "return dict(y=i.a * (i.b + i.c) % 2**32)"
PARITY = "module dut (input [49:0] a, output y);\n  assign y = {};\nendmodule\n"
LOW_BIT = "return dict(y=i.a & 1)"


@pytest.fixture
def bench(tmp_path):
    """Write a design, and a bench whose model is one function; gives the options that name it."""

    def write(verilog, body, more=""):
        (tmp_path / "dut.v").write_text(verilog)
        (tmp_path / "bench.py").write_text(
            "from sparring_sim import Bench, Verilog\n\n"
            f"def model(i):\n    {body}\n\n"
            f"bench = Bench(Verilog('dut.v'), model, {more})\n"
        )
        return "--bench", "bench.py"

    return write


def failed_cases(junit):
    return [case.get("name") for case in ElementTree.parse(junit).iterfind(".//*[failure]")]


def test_a_proof_is_exit_0_and_has_the_counts(sparring, bench, tmp_path):
    done = sparring("prove", *bench(PARITY.format("a[0]"), LOW_BIT), "--json", "--junit", "j.xml")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["failures"]) == (0, "proved", [])
    assert (result["proved"], result["failed"], result["covered"]) == (1, 0, 0)
    assert [each["status"] for each in result["properties"]] == ["proved"]
    assert failed_cases(tmp_path / "j.xml") == []


@pytest.mark.slow
def test_a_fault_at_one_value_of_50_bits_is_a_scenario_that_replays(sparring, bench):
    options = bench(PARITY.format(f"a[0] ^ (a == {KEY})"), LOW_BIT)
    done = sparring("prove", *options, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["failed"]) == (1, "failed", 1)
    (failure,) = result["failures"]
    assert failure["cycles"] == 1
    assert sparring("run", failure["scenario"], *options).returncode == 1


@pytest.mark.slow
def test_a_reference_is_a_model_and_a_constant_case_is_no_memory(sparring, tmp_path):
    items = "".join(f"4'd{n}: y = 8'd{n * n};\n" for n in range(16))
    header = "module dut (input [3:0] a, output reg [7:0] y);\nalways @*"
    (tmp_path / "table.v").write_text(f"{header} case (a)\n{items}endcase\nendmodule\n")
    (tmp_path / "square.v").write_text(f"{header} y = a * a;\nendmodule\n")
    done = sparring("prove", "table.v", "--reference", "square.v")
    assert done.returncode == 0
    assert "equals the reference square.v for every input" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("declared", "hidden"),
    [
        ("reg never_reset;\n  always @(posedge clk) never_reset <= never_reset;", "never_reset"),
        ("", "1'bx"),
        ("wire undriven;", "undriven"),
    ],
    ids=["an unreset register", "X", "an undriven wire"],
)
def test_what_is_unknown_is_not_taken_for_0_or_1(sparring, bench, declared, hidden):
    for expected in ("0", "1"):
        verilog = f"""module dut (input clk, rst, input [49:0] a, output y);
          {declared}
          assign y = a == {KEY} ? {hidden} : 1'b{expected};
        endmodule"""
        done = sparring("prove", *bench(verilog, f"return dict(y={expected})"), "--json")
        assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "failed")


def test_a_model_that_raises_at_one_input_is_an_error(sparring, bench):
    body = f"return dict(y=i.a & 1 if i.a != {KEY_VALUE} else 1 // 0)"
    done = sparring("prove", *bench(PARITY.format("a[0]"), body), "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (2, "error")
    assert "bench.py:4" in done.stderr and "ZeroDivisionError" in done.stderr


@pytest.mark.slow
def test_assume_hides_only_what_it_rules_out(sparring, bench):
    verilog = PARITY.format(f"a[0] ^ (a == {KEY})")
    for excluded, status in ((KEY_VALUE, 0), (KEY_VALUE + 1, 1)):
        options = bench(verilog, LOW_BIT, f"assume=lambda m, i: i.a != {excluded}")
        assert sparring("prove", *options).returncode == status


def test_an_assume_that_allows_nothing_is_a_failure(sparring, bench):
    options = bench(PARITY.format("a[0]"), LOW_BIT, "assume=lambda m, i: i.a < 0")
    done = sparring("prove", *options, "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "failed")
    assert "assume allows no input" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["--budget", "--timeout"])
def test_out_of_time_is_exit_1_with_the_depth(sparring, bench, tmp_path, limit):
    done = sparring("prove", *bench(MULTIPLIER, PRODUCT), limit, 2, "--json", "--junit", "j.xml")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["failed"]) == (1, "tested", 1)
    assert result["benches"]["dut"]["proof"]["depth"] == 0
    assert "ran out" in result["properties"][0]["detail"]
    assert failed_cases(tmp_path / "j.xml") == ["proof"]


@pytest.mark.slow
def test_a_proof_is_remembered_by_content(sparring, tmp_path, own_cache):
    """A millisecond is enough only for a proof that has been made before."""
    fifo = (EXAMPLES / "fifo.v").read_text()

    def verdict(verilog, *budget):
        (tmp_path / "copy.v").write_text(verilog)
        options = ("copy.v", "--bench", EXAMPLES / "fifo.py", "--json", *budget)
        return json.loads(sparring("prove", *options, env=own_cache).stdout)["verdict"]

    assert verdict(fifo, "--budget", 0.001) == "tested"
    assert verdict(fifo) == "proved"
    assert verdict(f"// The same.\n{fifo}", "--budget", 0.001) == "proved"
    wrong = fifo.replace("<= data;", "<= data ^ ({data, head, slots[3]} == 24'h9d61c7);")
    assert verdict(wrong) == "failed"


def group_of(leader):
    """The command line of each live process in the group."""
    listing = subprocess.check_output(["ps", "-Awwo", "pgid=,stat=,args="], text=True)
    rows = (line.split(None, 2) for line in listing.splitlines())
    return [args for group, state, args in rows if group == str(leader) and state[0] != "Z"]


@pytest.mark.slow
@pytest.mark.parametrize("bundled", [False, True], ids=["a bench", "the bundled games"])
def test_ctrl_c_leaves_nothing_running(bench, tmp_path, own_cache, bundled):
    options = () if bundled else bench(MULTIPLIER, PRODUCT)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "sparring_cli", "prove", *options],
        cwd=tmp_path,
        env={**own_cache, "TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not any("script.abc" in files for _, _, files in os.walk(scratch)):
            assert process.poll() is None
            time.sleep(0.05)
        assert group_of(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        _, said = process.communicate()
    assert (process.returncode, group_of(process.pid)) == (130, []), said
    assert "Traceback" not in said
    assert not list(scratch.glob("sparring-*"))
