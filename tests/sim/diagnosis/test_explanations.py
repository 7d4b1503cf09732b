"""What a failure's report says must be true of the failure."""

import json
import re
import subprocess
import sys

import pytest

from sparring_sim import Bench, SparringError, Verilog

COUNTER = """module m(input clk, rst, hold, output reg [5:0] n, output [5:0] q);
  always @(posedge clk) if (rst) n <= 0; else if (!hold) n <= n + 1;
  assign q = n;
endmodule"""


@pytest.fixture
def failing(tmp_path):
    def report(right, old, new):
        """The text, the first failure and the page for a copy of `right` with one edit."""
        assert old in right
        (tmp_path / "right.v").write_text(right)
        (tmp_path / "wrong.v").write_text(right.replace(old, new))
        bench = Bench(Verilog(tmp_path / "wrong.v"), Verilog(tmp_path / "right.v"))
        with pytest.raises(AssertionError) as raised:
            bench.regress(100_000, out=tmp_path / "out")
        failure = json.loads((tmp_path / "out/results.json").read_text())["failures"][0]
        return str(raised.value), failure, (tmp_path / "out/report.html").read_text()

    return report


@pytest.mark.slow
def test_folded_rows_idle_inputs_and_the_waveform_are_true(failing):
    text, failure, page = failing(COUNTER, "q = n;", "q = n == 20 && !hold ? 0 : n;")
    assert re.search(r"1-18 +idle +varies +varies +varies\n +19 +idle +18 +18 +18\n", text)
    assert "Inputs that stay 0: hold" in text
    assert not re.search(r"expected|coverage|0/0", text)
    waves = {wave["name"]: wave["values"] for wave in failure["waves"]}
    assert waves["n"] == [str(count) for count in range(21)]
    assert set(waves["hold"]) == {"0"}
    assert "before the edge" in failure["summary"]
    assert "before the edge of cycle 21" in page
    # The clock rises at the left of each column, which is where every other signal changes.
    assert re.search(r'class="clock" d="M\d+ \d+v-18h', page)


@pytest.mark.slow
def test_an_inverted_reset_is_the_one_cause(failing):
    text, failure, _ = failing(COUNTER, "if (rst)", "if (!rst)")
    assert "the reset is inverted: the design resets when rst is 0" in failure["summary"]
    assert "1 kind of failure" in text


@pytest.mark.slow
def test_a_failure_after_the_edge_is_drawn_after_it(failing):
    right = "module m(input clk, d, output reg q = 0); always @(posedge clk) q <= d; endmodule"
    _, failure, page = failing(right, "posedge", "negedge")
    assert "after the edge" in failure["summary"]
    assert f"just after the edge of cycle {failure['cycles']}" in page
    assert [wave["values"] for wave in failure["waves"][:2]] == [["0", "1"], ["0", "0"]]


@pytest.mark.slow
def test_a_wide_port_names_its_bit_and_fits_a_terminal(failing):
    right = "module m(input [255:0] a, output [255:0] y); assign y = ~a; endmodule"
    text, failure, _ = failing(right, "~a", "~a ^ {a[7], 200'b0}")
    assert "y (bit 200)" in failure["summary"]
    assert "y[223:192]" in text
    assert max(map(len, failure["report"].splitlines())) <= 100


@pytest.mark.slow
def test_known_bits_are_shown_beside_unknown_ones(failing):
    right = "module m(input a, output [3:0] y); assign y = {1'bx, a ? 3'd3 : 3'd0}; endmodule"
    assert re.search("y +4'bx011 +4'bx100", failing(right, "3'd3", "3'd4")[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("new", "source"),
    [
        ("a[b * 3]", r"the select at \S*wrong.v:3 is out of range"),
        ("a[0] ^ (8 / b == 0)", r"the division at \S*wrong.v:3 is by zero"),
        ("a[0] ^ (b == 3 && loose)", "nothing drives loose"),
        ("a[0] ^ (b == 3 && kept)", "kept is never reset"),
    ],
)
def test_an_x_is_traced_to_its_source(failing, new, source):
    right = """module m(input clk, rst, input [3:0] a, input [1:0] b, output y);
      wire loose; reg kept; always @(posedge clk) kept <= kept & 1'b1 | rst & 1'b0;
      assign y = a[0];
    endmodule"""
    assert re.search(source, failing(right, "a[0];", f"{new};")[0])


@pytest.mark.slow
def test_a_hang_names_the_loop(tmp_path):
    loop = "q = n;\n  reg z = 0; always @* if (hold) z <= ~z;"
    (tmp_path / "right.v").write_text(COUNTER)
    (tmp_path / "wrong.v").write_text(COUNTER.replace("q = n;", loop))
    options = ["wrong.v", "--reference", "right.v", "--cycles", "10000", "--timeout", "2"]
    command = [sys.executable, "-m", "sparring_cli", "regress", "--rtl", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.search("hung.*the combinational loop through wrong.v:4", done.stdout)


def test_a_character_from_a_word_processor_is_shown_in_its_line(tmp_path):
    line = "assign y = 1\N{RIGHT SINGLE QUOTATION MARK}b0;"
    (tmp_path / "m.v").write_text(f"module m(output y);\n  {line}\nendmodule", encoding="utf-8")
    with pytest.raises(SparringError, match=rf"m.v:2: .*U\+2019.*\n +{line}"):
        Bench(Verilog(tmp_path / "m.v"), lambda i: dict(y=0)).regress(10)
