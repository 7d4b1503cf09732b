"""Inout and tri-state pins, unpacked arrays, and parameters on the command line."""

import pytest

from sparring_sim import ANY, Bench, SparringError, Verilog, Z

PADS = """
module pads #(parameter FAULT = 0) (input clk, input [3:0] out, dir, input low, inout [3:0] gpio,
            inout sda, output [3:0] bus, output reg [3:0] seen = 0);
  for (genvar k = 0; k < 4; k++)
    assign gpio[k] = dir[k] && !(FAULT == 1 && out == 9) ? out[k] : 1'bz;
  assign sda = low ? 1'b0 : FAULT == 2 && dir == 5 ? 1'b1 : 1'bz;
  assign bus = low || FAULT == 3 && dir == 7 ? out : 4'bz;
  always @(posedge clk) seen <= gpio;
endmodule
"""


class Pads:
    def __init__(self):
        self.seen = 0

    def outputs(self, i):
        bus = (i.out, bool(i.low))
        return dict(gpio=(i.out, i.dir), sda=0 if i.low else Z, bus=bus, seen=self.seen)

    def tick(self, i):
        self.seen = i.out & i.dir | i.gpio & ~i.dir


class Watcher:
    def tick(self, i, o):
        assert o.sda == (i.sda and not i.low)


@pytest.fixture
def pads(tmp_path):
    (path := tmp_path / "pads.sv").write_text(PADS)
    return lambda fault=0: Verilog(path, parameters=dict(FAULT=fault))


def test_pins_that_let_go_are_proved(pads):
    assert Bench(pads(), Pads).prove().verdict == "proved"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "model", "says"),
    [
        (1, Pads, "gpio.* RTL lets go"),
        (2, [Pads, Watcher], "sda|an assert failed"),
        (3, Pads, "RTL drives bus where the model is Z"),
        (3, [Pads, Watcher], "RTL drives bus where the model is Z"),
        (2, None, "sda.* the outside drives 0, and RTL drives the pin against it"),
    ],
)
def test_a_pin_that_is_driven_or_let_go_wrongly_fails(pads, tmp_path, fault, model, says):
    with pytest.raises(AssertionError, match=says):
        Bench(pads(fault), model or pads()).regress(20_000, out=tmp_path / "out")


@pytest.mark.slow
def test_no_mutant_of_an_enable_is_called_equivalent(tmp_path):
    text = "module t(input on, d, output y); assign y = on ? d : 1'bz; endmodule"
    (design := tmp_path / "t.v").write_text(text)
    report = Bench(Verilog(design), Verilog(design)).mutate(50)
    # Three faults each in `on`, `d`, `y`, the condition and the first choice.
    assert report.data["killed"] == 5 * 3


def test_an_unpacked_array_is_a_tuple(tmp_path):
    (design := tmp_path / "t.sv").write_text("""
        module t(input signed [3:0] a [2][3], output signed [4:0] sums [3:1]);
          for (genvar k = 0; k < 3; k++) assign sums[k + 1] = a[0][k] + a[1][k];
        endmodule""")

    def model(i):
        return dict(sums=[ANY if x == 7 else x + y for x, y in zip(*i.a, strict=True)])

    assert Bench(Verilog(design), model).prove().verdict == "proved"
    with pytest.raises(SparringError, match="not a tuple of 3 ints from -16 to 15"):
        Bench(Verilog(design), lambda i: dict(sums=i.a)).regress(100, out=tmp_path / "out")


@pytest.mark.slow
def test_a_parameter_is_set_in_the_design_and_the_reference(sparring, tmp_path):
    text = "module t #(parameter W = 2) (input [W-1:0] a, output y); assign y = {}; endmodule"
    (tmp_path / "right.v").write_text(text.format("|a"))
    (tmp_path / "wrong.v").write_text(text.format("|a[1:0]"))
    check = ("check", "wrong.v", "--reference", "right.v", "--cycles", 100)
    failed = sparring(*check, "-P", "W=0x3")
    assert (failed.returncode, "-PW=0x3" in failed.stdout) == (1, True)
    assert "has no parameter 'N'; it has W" in sparring(*check, "-PN=1").stderr
    assert "write NAME=VALUE" in sparring(*check, "-PW").stderr
