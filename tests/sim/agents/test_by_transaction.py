"""Reference RTL as the model of a stream or a bus."""

import csv
import re
from pathlib import Path

import pytest

from sparring_sim import Bench, Stream, Verilog

from .benches import design

SOURCE = Path(__file__).with_name("retimed.v")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def retimed(top, **parameters):
    return Verilog(SOURCE, top=top, parameters=parameters)


def write(file, module, old="", new=""):
    """One module of retimed.v, under the name that the reference and the design share."""
    text = re.search(rf"module {module}\b.*?endmodule", SOURCE.read_text(), re.DOTALL)[0]
    assert old in text
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(text.replace(module, "multiplier").replace(old, new))
    return file


@pytest.mark.slow
def test_a_retimed_copy_is_proved_and_one_rare_value_refutes_it(verdict, sparring):
    reference = ["--reference", write("golden.v", "serial"), "--by-transaction"]
    done = verdict("prove", write("mine.v", "parallel"), *reference, status=0)
    assert "gives the results of the reference golden.v" in " ".join(done["text"].split())
    wrong = write("wrong.v", "parallel", "RARE = 0", "RARE = 1")
    (failure,) = verdict("prove", wrong, *reference, status=1)["failures"]
    assert "a wrong result" in failure["summary"]
    assert sparring("run", failure["scenario"], *failure["replay_options"]).returncode == 1


@pytest.mark.slow
def test_a_class_is_graded_whatever_its_latencies(sparring):
    write("class/ada.v", "parallel")
    write("class/bob.v", "parallel", "k < 4", "k < 3")
    reference = ["--reference", write("golden.v", "serial"), "--by-transaction"]
    assert sparring("grade", "class", *reference, "--budget", 0, "--out", "out").returncode == 0
    with Path("out/grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row[0]: float(row[1]) for row in list(csv.reader(file))[1:]}
    assert scores["ada"] == 100 > scores["bob"]


@pytest.mark.slow
def test_a_bus_is_compared_with_a_reference_that_answers_sooner(verdict):
    reference = Path(__file__).parents[3] / "docs/examples/registers.v"
    slower = reference.read_text().replace("= !s_axil_rvalid;", "= !s_axil_rvalid && waited;")
    delay = "reg waited; always @(posedge clk) waited <= s_axil_arvalid && !rst; integer k;"
    Path("slower.v").write_text(slower := slower.replace("integer k;", delay))
    rare = "<= words[s_axil_araddr[3:2]] ^ (words[2] == 32'h5a17c3e9);"
    Path("rare.v").write_text(slower.replace("<= words[s_axil_araddr[3:2]];", rare))
    options = ["--reference", reference, "--by-transaction"]
    verdict("prove", "slower.v", *options, status=0)
    (failure,) = verdict("prove", "rare.v", *options, status=1)["failures"]
    assert "where the model has" in failure["summary"]


class Sums:
    def __init__(self):
        self.waiting = dict(a=[], b=[])

    def __call__(self, i):
        self.waiting[i.inlet].append(i.x)
        a, b = self.waiting["a"], self.waiting["b"]
        return [dict(sum=(a.pop(0) + b.pop(0)) % 16)] if a and b else []


@pytest.mark.slow
@pytest.mark.parametrize("model", [Sums, retimed("join_together")], ids=["python", "rtl"])
def test_a_join_may_wait_for_its_other_inlet_and_for_nothing_else(model):
    stream = Stream(model, ["a", "b"], "out", patience=5)
    assert Bench(retimed("join_in_turn"), stream).regress(3000).verdict == "tested"
    with pytest.raises(AssertionError, match="an offer is still not taken"):
        Bench(retimed("join_in_turn", STUCK=1), stream).regress(3000)


@pytest.mark.slow
def test_packets_are_compared_with_those_of_the_reference():
    stream = Stream(design("narrower"), "s", "m", patience=20, packets=True)
    assert Bench(design("narrower"), stream).regress(1000).verdict == "tested"
    with pytest.raises(AssertionError, match=r"a wrong packet|with no end"):
        Bench(design("narrower", FAULT=1), stream).regress(1000)


def test_a_reference_with_no_transactions_is_exit_2_with_its_ports(sparring):
    Path("m.v").write_text(
        "module m(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule"
    )
    done = sparring("check", "m.v", "--reference", "m.v", "--by-transaction")
    assert done.returncode == 2
    assert "a stream in and a stream out; the ports are d, q" in " ".join(done.stderr.split())


ADDER = """module adder (input clk, rst, in_valid, out_ready, output in_ready,
    input [7:0] a, b, bias, output reg out_valid, output [7:0] result);
    reg [7:0] sum;
    assign in_ready = !out_valid, result = sum + bias;
    always @(posedge clk)
        if (rst) out_valid <= 0;
        else if (in_ready) {out_valid, sum} <= {in_valid, a + b};
        else if (out_ready) out_valid <= 0;
endmodule"""


@pytest.mark.slow
def test_a_payload_is_found_whatever_its_names(verdict):
    Path("golden.v").write_text(ADDER)
    Path("same.v").write_text(ADDER.replace("a + b", "b + a"))
    Path("unlatched.v").write_text(ADDER.replace("a + b", "a").replace("sum +", "sum + b +"))
    options = ["--reference", "golden.v", "--by-transaction", "--cycles", 10_000]
    done = verdict("check", "same.v", *options, status=0)
    assert done["verdict"] == "proved" and "in each test sequence: bias\n" in done["text"]
    verdict("check", "unlatched.v", *options, status=1)


def compared(verdict, text, old, new):
    """The reference is proved against itself. Gives the summary of the edited copy's failure."""
    assert old in text
    for name, each in dict(golden=text, same=text, wrong=text.replace(old, new)).items():
        Path(f"{name}.v").write_text(each)
    options = ["--reference", "golden.v", "--by-transaction"]
    verdict("prove", "same.v", *options, status=0)
    return verdict("prove", "wrong.v", *options, status=1)["failures"][0]["summary"]


FUSE = """module fuse (input clk, rst, s_valid, m_ready, output s_ready, output reg m_valid,
    input [31:0] s_data, key, output reg [31:0] m_data);
    reg blown = 0;
    assign s_ready = !m_valid;
    always @(posedge clk)
        if (rst) m_valid <= 0;
        else if (s_valid && s_ready) begin
            {m_valid, m_data} <= {1'b1, blown || key == 32'h1acce551 ? 32'd0 : s_data};
            if (s_data == 32'h5a17c3e9) blown <= 1;
        end else if (m_ready) m_valid <= 0;
endmodule"""
LOCK = """module lock (input clk, rst, psel, penable, pwrite, input [2:0] pprot,
    input [31:0] pwdata, output reg [31:0] prdata, output pready, pslverr);
    assign pready = 1, pslverr = pwrite && pprot[1] && pwdata == 32'h5a17c3e9;
    always @(posedge clk) if (psel && penable && pwrite && !pslverr) prdata <= pwdata;
endmodule"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (FUSE, "(rst) m_valid", "(rst) {m_valid, blown}", "a wrong result"),
        (LOCK, "clk) if", "clk) if (rst) prdata <= 0; else if", "where the model has"),
        (LOCK, "pprot[1]", "pprot[0]", "with an error"),
    ],
    ids=["a stream's state outlives a reset", "so does a bus's", "protection"],
)
def test_the_reference_sees_all_that_the_design_does(verdict, text, old, new, message):
    assert message in compared(verdict, text, old, new)


@pytest.mark.slow
def test_the_two_errors_of_axi_differ(verdict):
    text = (Path(__file__).parents[3] / "docs/examples/registers.v").read_text()
    text = text.replace("bresp = 2'b00", "bresp = 2")
    assert "another error" in compared(verdict, text, "bresp = 2", "bresp = 3")


@pytest.mark.slow
def test_an_input_that_matters_at_one_value_is_payload(verdict):
    Path("golden.v").write_text(FUSE)
    options = ["--reference", "golden.v", "--by-transaction", "--cycles", 1000]
    assert "held still" not in verdict("regress", "--rtl", "golden.v", *options, status=0)["text"]
