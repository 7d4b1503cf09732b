"""The writer against Amaranth's own backend, on shapes that the designs may come to use."""

import pytest
from amaranth import Cat, Module, Mux, Signal
from amaranth.back import rtlil, verilog

from sparring_hdl.verilog.netlist import read_netlists
from sparring_hdl.verilog.writer import write_module
from sparring_sim.support.yosys import run_native_yosys

SHAPES = {
    "a carry that is read alone": lambda a, b, c: (a + b)[-1],
    "a carry that is dropped before a comparison": lambda a, b, c: (a + b)[:4] < c,
    "a difference that is extended by its sign": lambda a, b, c: (a - b) + c,
    "a difference of a difference": lambda a, b, c: (c - (a - b)[:4])[:6],
    "an inversion that is then widened": lambda a, b, c: ~a + c,
    "a product that is sliced": lambda a, b, c: (a * c)[3:],
    "mixed bitwise operators": lambda a, b, c: (a | b) & (c ^ a) | b,
    "reductions side by side": lambda a, b, c: a.all() & b.all() | ~c.any(),
    "a choice as a condition": lambda a, b, c: Mux(Mux(a[0], b[0], c[0]), Mux(b, a, c), b),
    "shuffled bits": lambda a, b, c: Cat(a[::-1], 1, b[1].replicate(2), c[2:4] + 1),
}


def design(shape):
    a, b, c, y = Signal(4), Signal(4), Signal(6), Signal(12)
    m = Module()
    m.d.comb += y.eq(shape(a, b, c))
    return m, [a, b, c, y]


def written(shape):
    m, ports = design(shape)
    return write_module(read_netlists(rtlil.convert(m, name="ours", ports=ports))["ours"])


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_it_means_what_amaranth_means(shape, tmp_path):
    m, ports = design(shape)
    (tmp_path / "both.v").write_text(written(shape) + verilog.convert(m, "theirs", ports=ports))
    script = "read_verilog both.v; proc; miter -equiv -flatten ours theirs both"
    assert "SUCCESS" in run_native_yosys(f"{script}; sat -prove trigger 0 both", tmp_path, 60)


@pytest.mark.parametrize(
    "shape", [lambda a, b, c: a // b, lambda a, b, c: a.as_signed() < b.as_signed()]
)
def test_what_it_cannot_write_is_refused(shape):
    with pytest.raises(NotImplementedError, match="cannot be exported"):
        written(shape)
