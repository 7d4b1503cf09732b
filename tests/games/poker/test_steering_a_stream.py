"""`steer` on a Stream, which the bench of the side pots relies on."""

import pytest

from sparring_sim import Bench, SparringError, Stream, Verilog

WIRE = """
module wire_through(input clk, rst, in_valid, output in_ready, input [31:0] in_word,
                    output out_valid, input out_ready, output [31:0] out_word);
  assign {in_ready, out_valid} = {out_ready, in_valid};
  assign out_word = in_word;
endmodule
"""


@pytest.fixture
def regress(tmp_path):
    (path := tmp_path / "wire_through.v").write_text(WIRE)
    model = Stream(lambda i: dict(word=i.word), "in", "out")
    covers = {"the needle": lambda m, i: i.word == 0x5EED1234}
    return lambda steer: Bench(Verilog(path), model, covers=covers, steer=steer).regress(
        5000, out=tmp_path / "out"
    )


@pytest.mark.slow
def test_steering_reaches_what_chance_does_not(regress):
    with pytest.raises(AssertionError, match="the needle"):
        regress(None)
    assert regress(lambda m, i: dict(word=0x5EED1234)).verdict == "tested"


@pytest.mark.parametrize(
    ("steer", "words"),
    [(lambda m, i: dict(wrod=1), "wrod"), (lambda m, i: 1 // 0, "ZeroDivisionError")],
)
def test_a_faulty_steer_is_named(regress, steer, words):
    with pytest.raises(SparringError, match=rf"test_steering_a_stream.py:\d+.*{words}"):
        regress(steer)
