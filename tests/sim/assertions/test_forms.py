"""The many ways to write an assertion, each of which must mean what its plain twin does."""

import random

import pytest

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.assertions import FAILS
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.icarus import compile_design
from sparring_sim.simulators.lanes.rows import RowPlayer

DECLARATIONS = """
package rules;
  localparam LATER = 2;
  property answered(req, ack); req |-> ##LATER ack; endproperty
endpackage
module t (input clk, other_clk, off, a, b, input [3:0] d, output y);
clocking cb @(posedge clk); endclocking
sequence twice(x); x ##1 x; endsequence
sequence clocked; @(posedge clk) a ##1 b; endsequence
property whole(c, r, p); @(posedge c) disable iff (r) p; endproperty
property edged(event e); @(e) a |=> b; endproperty
property later(x, y = b, int n = 1); x |-> ##n y; endproperty
property narrow(logic [1:0] v); v != 3; endproperty
property picks(v); v[2] |=> b; endproperty
property counts; int n; (a, n = d) |=> d == n; endproperty
property again; a |=> again; endproperty
let both(p, q) = p && q;
"""
TWINS = {
    "@(cb) a |=> b": "a |=> b",
    "edged(posedge clk)": "a |=> b",
    "clocked |-> d[0]": "a ##1 b |-> d[0]",
    "whole(clk, off, a |=> b)": "disable iff (off) a |=> b",
    "@(posedge clk) twice(a || b)[*2] |-> d[0]": "(a || b)[*4] |-> d[0]",
    "@(posedge clk) twice(twice(a)) |-> b": "a[*4] |-> b",
    "@(posedge clk) later(a)": "a |=> b",
    "@(posedge clk) later(.n(3), .x(!a))": "!a |-> ##3 b",
    "@(posedge clk) narrow(d)": "d[1:0] != 3",
    "@(posedge clk) picks(d)": "d[2] |=> b",
    "@(posedge clk) rules::answered(a, b)": "a |-> ##2 b",
    "@(posedge clk) both(a, !b) |=> b": "a && !b |=> b",
    "@(posedge clk) a ##1 1 |-> $past($signed(d)) >= 0": "a && d[3] |=> 0",
    "@(posedge clk) a ##2 1 |-> $past($past(b))": "a && !b |-> ##2 0",
    "@(posedge clk) a |-> ##[1:$] b ##1 0": "a |-> 1",
}
UNCHECKED = {
    "@(posedge clk) a until b": "until is not supported",
    "@(posedge clk) a |-> strong(##[1:$] b)": "strong is not supported",
    "@(posedge clk) (a ##1 b) intersect (b ##1 a)": "intersect is not supported",
    "@(posedge clk) first_match(a ##[1:2] b) |-> a": "first_match is not supported",
    "@(posedge clk) a |-> b[=2]": "[=n] is not supported",
    "@(posedge clk) a |=> @(posedge other_clk) b": "it uses more than one clock",
    "@(posedge clk iff a) b": "its clock is not one posedge or negedge",
    "@(posedge clk) counts": "it has local variables",
    "@(posedge clk) again": "it is recursive",
    "@(posedge clk) a |-> ##[1:9000] b": "its monitor would need more than 5,000 flip-flops",
    "@(posedge clk) missing": "use of undeclared identifier 'missing'",
    "a |=> b": "it has no clock",
}


@pytest.fixture
def design(tmp_path):
    def of(properties):
        lines = [f"p{n}: assert property ({each});" for n, each in enumerate(properties)]
        (tmp_path / "t.sv").write_text(DECLARATIONS + "\n".join([*lines, "endmodule"]))
        return Design("t", Sources((tmp_path / "t.sv",)), "t")

    return of


def test_each_form_fails_when_its_twin_does(design):
    forms = [text for form, twin in TWINS.items() for text in (form, f"@(posedge clk) {twin}")]
    made = design([*forms, "a || b", "@(posedge clk) a || b"])
    assert [each.unchecked for each in made.unit.assertions if each.unchecked] == []
    gates, dice = synthesize(made.unit, "t", clocks=["clk"]), random.Random(1)
    rows = gates.input_layout.array(dice.getrandbits(8) for _ in range(2000))
    outputs = {e.label: gates.outputs.get(FAILS + e.failed, [0]) for e in made.unit.assertions}
    played, _ = RowPlayer(gates, outputs).play(Sequences.of([rows]))
    for number, form in enumerate([*forms[::2], "a || b"]):
        ours, theirs = (played[f"p{2 * number + n}"][:, 0].tolist() for n in (0, 1))
        assert ours == theirs, form
        assert any(ours) != ("$]" in form), form
    assert compile_design(made).caveat == ""


def test_what_cannot_be_checked_is_named_with_its_line(design):
    found = design(UNCHECKED).unit.assertions
    assert [each.unchecked for each in found] == list(UNCHECKED.values())
    first = DECLARATIONS.count("\n") + 1
    assert [each.line for each in found] == list(range(first, first + len(UNCHECKED)))
