"""The monitors of random properties, against a direct reading of the standard."""

import random

import pytest

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.assertions import FAILS
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes.rows import RowPlayer

from .standard import SIGNALS, first_failure, random_property, written

CYCLES, TRACES = 8, 8
# The signals are registers with initial values, so that `$past` is defined from the start.
HEAD = """module t (input clk, input a_in, b_in, c_in, off_in, output logic y);
logic a = 0, b = 0, c = 0, off = 0;
always @(posedge clk) {a, b, c, off} <= {a_in, b_in, c_in, off_in};
default clocking @(posedge clk); endclocking
default disable iff (off);
"""


def random_rows(dice):
    odds = {name: dice.choice([0.15, 0.5, 0.85]) for name in SIGNALS} | {"off": 0.06}
    rows = [{n: int(dice.random() < odd) for n, odd in odds.items()} for _ in range(CYCLES - 1)]
    # While `off` is high no attempt starts, so the first to fail is not always the same one.
    for row in rows[: dice.randint(0, 2)]:
        row["off"] = 1
    return [dict.fromkeys(odds, 0), *rows]


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4))])
def test_a_monitor_first_fails_in_the_cycle_in_which_the_standard_says(seed, tmp_path):
    dice = random.Random(seed)
    claims = [("|=>", ("bool", "a"), random_property(dice, n % 3)) for n in range(16)]
    claims += [random_property(dice, 1 + n % 2) for n in range(16)]
    lines = [f"p{n}: assert property ({written(claim)});" for n, claim in enumerate(claims)]
    (tmp_path / "t.sv").write_text(HEAD + "\n".join([*lines, "endmodule"]))
    unit = Design("t", Sources((tmp_path / "t.sv",)), "t").unit
    gates = synthesize(unit, "t", clocks=["clk"])
    assert [each.unchecked for each in unit.assertions] == [""] * len(claims)

    traces, layout = [random_rows(dice) for _ in range(TRACES)], gates.input_layout
    driven = [[{f"{n}_in": v for n, v in row.items()} for row in [*t[1:], t[0]]] for t in traces]
    sequences = Sequences.of([layout.array(map(layout.pack, rows)) for rows in driven])
    outputs = {each.label: gates.outputs.get(FAILS + each.failed, [0]) for each in unit.assertions}
    played, _ = RowPlayer(gates, outputs).play(sequences)
    seen = set()
    for number, claim in enumerate(claims):
        cycles = sequences.firsts(played[f"p{number}"][:, 0] != 0).tolist()
        expected = [first_failure(claim, rows) for rows in traces]
        assert [cycle - 1 if cycle else None for cycle in cycles] == expected, lines[number]
        seen.update(expected)
    assert seen == {None, *range(CYCLES)}
