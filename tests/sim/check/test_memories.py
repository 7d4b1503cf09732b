"""Large memories are arrays: in the design, the reference and the model."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from sparring_sim import Bench, SparringError, Verilog
from sparring_sim.check import bench
from sparring_sim.formal.engine import prove
from sparring_sim.ir.abstraction import expanded
from sparring_sim.ir.aig import At, Circuit, Column, Load, Register
from sparring_sim.ir.miter import goals_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Player
from sparring_sim.testbench.circuits import Circuits

DESIGNS = Path(__file__).with_name("memories.v")
BENCHES = Path(__file__).with_name("memory_benches.py")


def test_the_engine_agrees_with_a_flip_flop_for_every_bit():
    """Two write ports, a read whose address is read, initial contents, and a clear of one bit."""
    circuit, rng = Circuit(), random.Random(1)
    aig = circuit.aig
    widths = dict(a=6, b=6, r=6, d=6, enables=2, clear=4)
    given = circuit.inputs = {name: aig.word(width) for name, width in widths.items()}
    columns = aig.word(6)
    for bit, current in enumerate(columns):
        value = aig.and_(current, aig.all(given["clear"]) ^ 1) if bit < 2 else current
        for port, name in enumerate("ab"):
            address = aig.address(given[name])
            hit = aig.and_(given["enables"][port], aig.memory_node(At, address, address))
            value = aig.mux(hit, given["d"][bit] ^ port, value)
        known = rng.getrandbits(64)
        column = Column(known, known & rng.getrandbits(64))
        circuit.registers.append(Register("m", bit, current, value, bit % 2, None, column))
    word = given["r"]
    for _ in range(2):
        word = [aig.memory_node(Load, column, aig.address(word)) for column in columns]
    circuit = replace(circuit, outputs={"q": word})
    layout = circuit.input_layout
    rows = ([rng.getrandbits(layout.width) for _ in range(rng.randint(1, 60))] for _ in range(900))
    sequences = Sequences.of([*map(layout.array, rows)])
    ours, theirs = (Player(each, ["q"]).play(sequences)[0] for each in (circuit, expanded(circuit)))
    assert (ours == theirs).all()
    assert len(set(ours.ravel())) == 64


@pytest.mark.slow
def test_search_finds_two_addresses_that_share_a_word(verdict):
    options = ("--bench", f"{BENCHES}:sparse", "-PFAULT=1", "--cycles", 300_000, "--budget", 0)
    (failure,) = verdict("check", *options, status=1)["failures"]
    assert "-PFAULT=1" in str(failure)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [("--bench", f"{BENCHES}:sparse"), ("--bench", f"{BENCHES}:zeroed")]
)
def test_a_ram_is_proved_and_a_fault_at_one_address_is_not(verdict, model):
    assert verdict("check", *model, "--cycles", 1000, status=0)["verdict"] == "proved"
    failed = verdict("check", *model, "-PFAULT=2", "--cycles", 1000, status=1)
    assert "waddr = 77" in failed["text"]


@pytest.mark.slow
def test_a_ram_is_proved_against_a_reference(verdict, tmp_path):
    (wrong := tmp_path / "wrong.v").write_text(
        DESIGNS.read_text().replace("FAULT = 0", "FAULT = 2")
    )
    options = ("--reference", DESIGNS, "--top", "ram", "--cycles", 1000)
    assert verdict("check", DESIGNS, *options, status=0)["verdict"] == "proved"
    assert "waddr = 77" in verdict("check", wrong, *options, status=1)["text"]


@pytest.mark.slow
def test_a_deep_fifo_is_filled(verdict):
    options = ("--bench", f"{BENCHES}:ring", "--cycles", 50_000, "--budget", 0)
    assert verdict("check", *options, status=0)["verdict"] == "tested"
    assert "8193" in verdict("check", *options, "-PFAULT=1", status=1)["text"]


@pytest.mark.parametrize(("words", "verdict"), [(256, "proved"), (65536, "tested")])
def test_a_sum_of_two_words_is_proved_only_bit_by_bit(tmp_path, words, verdict):
    """One watched address gives a false trace here, which must not count as a failure."""
    (design := tmp_path / "pair.v").write_text(f"""
        module pair(input clk, we, d, input [{words.bit_length() - 2}:0] a, b, output q);
          reg [0:0] m[0:{words - 1}];
          initial m = '{{default: 0}};
          always @(posedge clk) if (we) m[a] <= d;
          assign q = m[a] ^ m[b];
        endmodule""")

    class Pair:
        def __init__(self):
            self.m = [0] * words

        def outputs(self, i):
            return dict(q=self.m[i.a] ^ self.m[i.b])

        def tick(self, i):
            if i.we:
                self.m[i.a] = i.d

    miter = Circuits(bench.testbench_of(Bench(Verilog(design), Pair))).miter
    assert miter.has_memories
    proof = prove(miter, goals_of(miter), seconds=120, jobs=1)
    assert (proof.status.value, proof.is_spurious) == (
        ("proved", False) if verdict == "proved" else ("undecided", True)
    )


def test_a_memory_past_the_limit_is_refused_by_name():
    design = Verilog(DESIGNS, top="ram", parameters=dict(A=25))
    with pytest.raises(
        SparringError, match=r"memories.v:5: the memory words has 1,073,741,824 bits"
    ):
        Bench(design, design).check()


@pytest.mark.slow
def test_mutants_of_a_large_ram_are_caught(sparring):
    done = sparring("mutate", "--bench", f"{BENCHES}:sparse", "-PA=10", "--count", 8)
    assert done.returncode == 0, done.stdout


CLEARED = """
module cleared(input clk, rst, we, input [16:0] a, input [7:0] d, output [7:0] q);
  reg [7:0] m[0:2**17-1];
  integer k;
  initial for (k = 0; k < 2**17; k = k + 1) m[k] = 7;
  always @(posedge clk)
    if (rst) for (k = 0; k <= 2**17 - 1; k++) begin m[k] <= 5; end
    else if (we) m[a] <= d;
  assign q = m[a];
endmodule
"""


def test_a_loop_that_clears_a_large_memory_is_one_port(tmp_path):
    (design := tmp_path / "cleared.sv").write_text(CLEARED)
    testbench = bench.testbench_of(Bench(Verilog(design), lambda i: dict(q=0), reset=None))
    (circuit,) = Circuits(testbench).views
    layout, last = circuit.input_layout, 2**17 - 1
    rows = [dict(a=last, we=1, d=9), dict(a=last), dict(a=3, rst=1), dict(a=last), dict(a=70_000)]
    shown = Player(circuit, ["q"]).play(Sequences.of([layout.array(map(layout.pack, rows))]))[0]
    assert shown.ravel().tolist() == [7, 9, 7, 5, 5]


@pytest.mark.slow
@pytest.mark.parametrize(("address", "status"), [("a", 0), ("a ^ (d == 32'hcafef00d)", 1)])
def test_an_assertion_about_any_one_word_is_decided(verdict, tmp_path, address, status):
    (tmp_path / "f.v").write_text(
        f"""module f(input clk, we, input [9:0] a, input [31:0] d, output [31:0] q);
        reg [31:0] words[0:1023], copy; reg is_written = 0; (* anyconst *) reg [9:0] at;
        assign q = words[a];
        always @(posedge clk) if (we) words[{address}] <= d;
        always @(posedge clk) if (we && a == at) {{is_written, copy}} <= {{1'b1, d}};
        always @* if (is_written) assert (words[at] == copy);
        endmodule"""
    )
    result = verdict("check", "f.v", "--cycles", 10_000, status=status)
    assert result["verdict"] == ("proved", "failed")[status]


class KeptWords:
    survives_reset = ("words",)

    def __init__(self):
        self.words = {}

    def outputs(self, i):
        return dict(q=self.words.get(i.a, 0))

    def tick(self, i):
        self.words[i.a] = i.d


def test_a_dict_that_survives_a_reset_is_an_array(tmp_path):
    (design := tmp_path / "ports.v").write_text(
        "module ports(input clk, rst, input [11:0] a, input [7:0] d, output [7:0] q); endmodule"
    )
    assert Circuits(bench.testbench_of(Bench(Verilog(design), KeptWords))).model.has_memories
