"""The lanes on synthesised Verilog: against Icarus, and in search of the game's planted faults."""

import random
from functools import cache
from pathlib import Path

import pytest

from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import after_one_cycle, embed, with_inputs
from sparring_sim.simulators.lanes import Explorer, Goals, Player
from sparring_sim.support.tools import icarus, run_tool

GAME = Path(__file__).parents[1] / "designs" / "game.v"
BINARY = "+ - * & | ^ ~^ << >> <<< >>> < <= > >= == != === !== && ||"
UNARY = "+ - ~ ! & | ^ ~& ~| ~^ $signed $unsigned"
OPERANDS = ["a", "s", "t", "wide", "r0", "r1", "r2", "wide[67:61]", "5", "(-3)", "4'sd9"]
INPUTS = {"a": "[4:0]", "s": "signed [3:0]", "t": "signed [8:0]", "wide": "[69:0]"}
FORMS = [
    *(f"({{}} {operator} {{}})" for operator in BINARY.split()),
    *(f"({operator}({{}}))" for operator in UNARY.split()),
    # No divisor is 0, which gives X, or 1, by which Icarus divides wrongly past 64 bits.
    *("({} / ((s <<< 2) | 4'sd2))", "({} % ((t <<< 2) | 9'sd2))"),
    *("({} / (a | 5'd2))", "({} % (a | 5'd2))"),
    *("({} ? {} : {})", "((t ** a[1:0]) + {})", "(wide[a +: 9] ^ {})", "({{s, {{2{{a}}}}}} - {})"),
]


def generated_design(seed):
    """An output for each operator, whose operands are inputs, registers or other operators."""
    dice = random.Random(seed)

    def expression(form, depth):
        return form.format(*(operand(depth) for _ in range(3)))

    def operand(depth):
        if depth and dice.random() < 0.4:
            return expression(dice.choice(FORMS), depth - 1)
        return dice.choice(OPERANDS)

    ports = [f"input {kind} {name}" for name, kind in INPUTS.items()]
    ports += [f"output [{dice.choice([0, 5, 12])}:0] y{n}" for n in range(len(FORMS))]
    lines = [f"module dut (input clk, {', '.join(ports)});"]
    lines += ["reg [6:0] r0 = 77; reg signed [5:0] r1 = -9; reg signed [11:0] r2 = 0;"]
    lines += [f"always @(posedge clk) r{n} <= r{(n + 1) % 3} + {operand(1)} + t;" for n in range(3)]
    lines += [f"assign y{n} = {expression(form, 1)};" for n, form in enumerate(FORMS)]
    return "\n".join([*lines, "endmodule\n"])


def on_icarus(circuit, outputs, sequences, folder):
    """Each sequence has an instance of its own, so that it starts from power-on."""
    lines, layout = ["module bench;"], circuit.input_layout
    for n in range(len(sequences)):
        lines += [f"reg clk{n} = 0; reg [{layout.width - 1}:0] row{n};"]
        pins = (f".{p.name}(row{n}[{layout.offsets[p.name]} +: {p.width}])" for p in layout)
        lines += [f"dut d{n} (.clk(clk{n}), {', '.join(pins)});"]
    lines += ["initial begin"]
    for n, sequence in enumerate(sequences):
        shown = ", ".join(f"d{n}.{name}" for name in reversed(outputs))
        for row in rows_of(sequence):
            lines += [f"#1 row{n} = {layout.width}'h{row:x};"]
            lines += [f'#1 $display("%h", {{{shown}}}); clk{n} = 1; #1 clk{n} = 0;']
    (folder / "bench.v").write_text("\n".join([*lines, "end endmodule\n"]))
    built = run_tool([icarus().iverilog, "-g2005", "-o", "bench", "bench.v", "dut.v"], cwd=folder)
    assert built.returncode == 0, built.stdout
    return [int(line, 16) for line in run_tool([icarus().vvp, "bench"], cwd=folder).stdout.split()]


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 20))]
)
def test_lanes_agree_with_icarus_on_every_operator(seed, tmp_path):
    (tmp_path / "dut.v").write_text(generated_design(seed))
    circuit = synthesize(Sources((tmp_path / "dut.v",)).unit(), "dut", clocks=["clk"])
    outputs = [f"y{n}" for n in range(len(FORMS))]
    samples = Explorer(circuit, Goals(())).explore([seed], 5_000, longest=20, samples=300).samples
    assert len(samples) >= 15
    played = Player(circuit, outputs).play(Sequences.of(samples))[0]
    assert rows_of(played) == on_icarus(circuit, outputs, samples, tmp_path)


@cache
def game(path=GAME, fault=None):
    unit = Sources((path,), defines=((fault, "1"),) if fault else ()).unit()
    return after_one_cycle(synthesize(unit, "game_top", clocks=["clk"]), {"rst": 1})


def shortest_failure(faulty, slices=20):
    """Beside the right game, in slices of 5 million cycles."""
    miter = with_inputs(faulty.input_layout.ports)
    one, other = (embed(miter, side, miter.inputs, f"{id(side)}.") for side in (faulty, game()))
    names = [name for name in other if name[0] != "@" or name == "@assertion"]
    pairs = (pair for name in names for pair in zip(one[name], other[name], strict=True))
    miter.outputs = {"differs": [miter.aig.any(miter.aig.xor(*pair) for pair in pairs)]}
    explorer = Explorer(miter, Goals(("differs",), rare=("rst",)))
    for number in range(slices):
        if bad_state := explorer.explore([number], 5_000_000).first.get("differs"):
            return bad_state.sequences[0]
    return None


def test_the_right_game_reaches_no_bad_state():
    assert shortest_failure(game(), slices=1) is None


@pytest.mark.parametrize(
    "fault",
    [
        "COUNTER_WRAPS",
        "P2_DISCOUNT_EDGE",
        *(
            pytest.param(fault, marks=pytest.mark.slow)
            for fault in (
                *("SYNCHRONOUS_RESET", "STOCK_SURVIVES_RESET", "WINNER_NOT_RESET"),
                *("PURCHASE_IN_PLAY", "CREDIT_LOOP", "LATE_CREDIT", "UNDRIVEN_CREDIT"),
                "FINISHES_ON_WIN",
            )
        ),
    ],
)
def test_each_planted_fault_is_found(fault):
    assert shortest_failure(game(fault=fault)) is not None


@pytest.mark.parametrize(
    ("counting", "cycles"),
    [
        ("phase == PLAY && !(play_valid | buy_valid_p1 | buy_valid_p2 | start_round)", 500),
        ("1", 5000),
    ],
)
def test_a_fault_after_a_long_wait_is_found(counting, cycles, tmp_path):
    timer = f"""reg [15:0] timer = 0;
        always @(posedge clk) timer <= !rst && {counting} ? timer + 1 : 0;
        assign p1_credit = out1 ^ (timer == {cycles});"""
    (tmp_path / "game.v").write_text(GAME.read_text().replace("assign p1_credit = out1;", timer))
    assert len(shortest_failure(game(tmp_path / "game.v"))) > cycles
