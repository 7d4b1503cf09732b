"""The public API, as a user's test calls it."""

import re
import subprocess
import sys
from collections import deque
from enum import IntEnum
from pathlib import Path

import pytest
from amaranth import Module, signed
from amaranth.lib import fifo, stream, wiring

from sparring_sim import ANY, Bench, Reset, SparringError, Stream, Verilog

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
CYCLES = 20_000


@pytest.fixture
def verilog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="dut.v", **options):
        (tmp_path / name).write_text(text)
        return Verilog(tmp_path / name, **options)

    return write


def counter(events="posedge clk", reset="rst", step="en"):
    return f"""module counter(input clk, {reset.lstrip("!")}, en, output reg [3:0] n);
        always @({events}) if ({reset}) n <= 0; else n <= n + {step};
    endmodule"""


class Counter:
    def __init__(self):
        self.n = 0

    def outputs(self, i):
        return dict(n=self.n)

    def tick(self, i):
        self.n = (self.n + i.en) % 16


@pytest.mark.parametrize("name", ["fifo", "crc", "divider"])
def test_an_example_is_a_short_bench(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) <= 40


@pytest.mark.slow
def test_the_examples_pass_under_xdist_from_another_folder(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-n2",
        "-p",
        "no:cacheprovider",
        *EXAMPLES.glob("*.py"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"{len([*EXAMPLES.glob('*.py')])} passed" in done.stdout, done.stdout


def test_a_pass_says_what_was_checked_and_leaves_nothing(verilog, tmp_path):
    report = Bench(verilog(counter(reset="!rst_n")), Counter).check()
    assert report.verdict == "proved"
    assert "reset rst_n (active low" in str(report)
    assert report.data["benches"]["counter"]["toggles"] == {f"n[{bit}]": 3 for bit in range(4)}
    assert not list((tmp_path / "build" / "sparring").iterdir())


def test_a_failure_is_an_assertion_error_of_a_few_cycles(verilog):
    with pytest.raises(AssertionError) as failure:
        Bench(verilog(counter(step="(en && n != 3)")), Counter).regress(CYCLES)
    assert re.search(r"> 5 +idle +4 +3", str(failure.value))
    assert Path(re.search(r"waveform: (.*)", str(failure.value))[1]).exists()
    folder = Path(re.search(r"Report: (.*)", str(failure.value))[1]).parent
    files = [folder / "report.html", folder / "junit.xml", *folder.glob("failures/*.toml")]
    for text in [str(failure.value), *(file.read_text() for file in files)]:
        assert not re.search(r"\b(games?|clocks)\b", text, re.IGNORECASE)


@pytest.mark.parametrize(
    ("events", "asynchronous", "passes"),
    [
        ("posedge clk", None, True),
        ("posedge clk or posedge rst", None, True),
        ("posedge clk", False, True),
        ("posedge clk or posedge rst", True, True),
        ("posedge clk", True, False),
        ("posedge clk or posedge rst", False, False),
    ],
)
@pytest.mark.slow
def test_the_kind_of_reset_is_checked_only_if_stated(verilog, events, asynchronous, passes):
    bench = Bench(verilog(counter(events)), Counter, reset=Reset("rst", asynchronous=asynchronous))
    if passes:
        assert bench.regress(CYCLES).verdict == "tested"
    else:
        with pytest.raises(AssertionError, match="a reset of the wrong kind"):
            bench.regress(CYCLES)


WIDE = """module wide(input signed [99:0] a, b, input [63:0] in, output signed [100:0] sum,
    output less, output [63:0] out);
    assign sum = a + b; assign less = a < b; assign out = ~in;
endmodule"""


class Order(IntEnum):
    AT_LEAST, LESS = 0, 1


def wide(i):
    return dict(sum=i.a + i.b, less=Order(i.a < i.b), out=2**64 - 1 - i.in_)


@pytest.mark.slow
def test_a_function_models_wide_and_signed_ports_with_no_clock(verilog):
    assert Bench(verilog(WIDE), wide).check().verdict == "proved"
    with pytest.raises(AssertionError, match="less"):
        Bench(verilog(WIDE.replace("a < b", "a <= b")), wide).regress(CYCLES)


def test_assume_binds_stimulus_and_shrinking(verilog):
    design = verilog(
        "module m(input [7:0] a, output y); assign y = a[0] ^ (a < 10 || a > 200); endmodule"
    )
    Bench(design, lambda i: dict(y=i.a & 1), assume=lambda m, i: 10 <= i.a <= 200).regress(CYCLES)
    with pytest.raises(AssertionError, match=r"a = 2\d\d"):
        Bench(design, lambda i: dict(y=i.a & 1), assume=lambda m, i: i.a >= 10).regress(CYCLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(covers={"sixteen": lambda m, i: m.n == 16}), "Coverage holes in counter:\n  sixteen"),
        (dict(assume=lambda m, i: False), "nothing was compared"),
        (dict(model=lambda i: dict(n=ANY)), r"never compared: n"),
    ],
)
def test_a_hole_or_an_empty_run_never_passes(verilog, options, message):
    with pytest.raises(AssertionError, match=message):
        Bench(verilog(counter()), **{"model": Counter, **options}).regress(CYCLES)


@pytest.mark.slow
def test_an_untraceable_model_runs_on_cpython_and_one_line_says_why(verilog):
    class Logging(Counter):
        def tick(self, i):
            with open("/dev/null"):  # noqa: PTH123
                super().tick(i)

    report = Bench(verilog(counter()), Logging).regress(CYCLES)
    assert re.search(r"the model runs on CPython: .*test_bench\.py:\d+: ", str(report))
    with pytest.raises(AssertionError, match="shortest of"):
        Bench(verilog(counter(step="(en && n != 9)")), Logging).regress(CYCLES)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda i: dict(y=10 // (i.a - 77) & 1), r"ZeroDivisionError(?s:.*)a = 77"),
        (lambda i: dict(y=i.b), "no input 'b'"),
        (lambda i: dict(yy=0), "'yy'; did you mean 'y'"),
        (lambda i: {}, "no value for y"),
        (lambda i: None, "must give a dict"),
        (lambda i: dict(y=2 * (i.a == 9)), r"y = 2, which does not fit the 1-bit port(?s:.*)a = 9"),
        (lambda i: dict(y=0.5), "not an int"),
    ],
)
def test_a_fault_of_the_model_has_its_line_and_is_not_the_rtls(verilog, model, message):
    design = verilog("module m(input [7:0] a, output y); assign y = 0; endmodule")
    with pytest.raises(SparringError, match=rf"test_bench\.py:\d+: .*{message}"):
        Bench(design, model).regress(CYCLES)


def test_outputs_that_change_the_model_are_its_fault(verilog):
    class Fidgeting(Counter):
        def outputs(self, i):
            self.n ^= 1
            return dict(n=self.n)

    with pytest.raises(SparringError, match=r"outputs\(\) changed the model"):
        Bench(verilog(counter()), Fidgeting).regress(CYCLES)


def test_a_parameter_that_is_not_there_is_an_error(verilog):
    with pytest.raises(SparringError, match=r"parameter .?WIDHT"):
        Bench(verilog(counter(), parameters={"WIDHT": 4}), Counter).regress(CYCLES)


@pytest.mark.slow
def test_reference_rtl_may_share_names_and_its_x_is_any(verilog):
    text = "module m(input [1:0] s, output [1:0] y); assign y = s == 3 ? 2'b{} : s; endmodule"
    reference = verilog(text.format("1x"), "reference.v")
    assert Bench(verilog(text.format("10")), reference).prove().verdict == "proved"
    with pytest.raises(AssertionError, match="s = 3"):
        Bench(verilog(text.format("01")), reference).regress(CYCLES)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("posedge", "negedge"),
        pytest.param("negedge", "posedge", marks=pytest.mark.slow),
        pytest.param("negedge", "negedge", marks=pytest.mark.slow),
    ],
)
def test_against_a_reference_the_wrong_edge_of_the_clock_fails(verilog, wanted, given):
    text = "module m(input clk, d, output reg q); always @({} clk) q <= d; endmodule"
    bench = Bench(verilog(text.format(given)), verilog(text.format(wanted), "reference.v"))
    if given == wanted:
        assert bench.regress(500).verdict == "tested"
    else:
        with pytest.raises(AssertionError, match=r"FAIL m: .*\bq\b"):
            bench.regress(500)


def test_an_elaboratable_is_known_by_its_public_signals(verilog):
    class Queue:
        def __init__(self):
            self.items = deque()

        def outputs(self, i):
            count = len(self.items)
            levels = dict(level=count, r_level=count, w_level=count)
            return dict(
                w_rdy=count < 3, r_rdy=count > 0, r_data=self.items[0] if count else ANY, **levels
            )

        def tick(self, i):
            room = len(self.items) < 3
            if i.r_en and self.items:
                self.items.popleft()
            if i.w_en and room:
                self.items.append(i.w_data)

    assert Bench(fifo.SyncFIFO(width=4, depth=3), Queue).regress(CYCLES).verdict == "tested"


class Negator(wiring.Component):
    def __init__(self):
        inlet, outlet = stream.Signature(signed(8)), stream.Signature(signed(9))
        super().__init__({"i": wiring.In(inlet), "o": wiring.Out(outlet)})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.i.ready.eq(~self.o.valid | self.o.ready)
        with m.If(self.i.ready):
            m.d.sync += [self.o.valid.eq(self.i.valid), self.o.payload.eq(-self.i.payload)]
        return m


@pytest.mark.slow
def test_a_component_is_known_by_its_signature(verilog):
    bench = Bench(Negator(), Stream(lambda i: dict(payload=-i.payload), "i", "o"))
    assert bench.prove().verdict == "proved"
