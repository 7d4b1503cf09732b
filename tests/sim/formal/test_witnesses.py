"""What a pass rests on: rare behaviour is replayed before a proof counts, and weak runs say so.

A misreading is planted by giving the prover the gates of one text, and Icarus another.
"""

import pytest

from sparring_sim import Bench, Verilog
from sparring_sim.check.pipeline import check
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome_text import conclusion
from sparring_sim.testbench import circuits
from sparring_sim.testbench.description import Changes, prepare

KEY = 0x1ACCE551
HEAD = "module d(input clk, rst, input [31:0] key, input [7:0] a, output reg [8:0] y);\n"
LOCK = "always @(posedge clk) y <= rst ? 0 : key == 32'h1acce551 ? {} : {};"


@pytest.fixture
def checked(tmp_path, monkeypatch):
    def run(body, model, *, misread_as=None, budget=60, backend=None, **hooks):
        (tmp_path / "d.v").write_text(f"{HEAD}{body}\nendmodule\n")
        if misread_as:
            (tmp_path / "misread.v").write_text(f"{HEAD}{misread_as}\nendmodule\n")
            other, real = Design("d", Sources((tmp_path / "misread.v",)), "d"), circuits.gates_of
            monkeypatch.setattr(circuits, "gates_of", lambda *a: real(other, other.unit, a[2]))
        bench = prepare(Bench(Verilog(tmp_path / "d.v"), model, **hooks)._description, Changes())
        return check(Request(Targets.of(bench), Settings(tmp_path, backend), cycles=2000), budget)

    return run


class Register:
    def __init__(self):
        self.y = 0

    def outputs(self, i):
        return {"y": self.y}


class Flag(Register):
    def tick(self, i):
        self.y = int(i.key == KEY)


class Inverter(Register):
    def tick(self, i):
        self.y = i.a if i.key == KEY else 511 - i.a


class Counter(Register):
    def __init__(self):
        self.y = self.count = 0

    def tick(self, i):
        self.count = (self.count + 1) % 2**32
        self.y = self.count >> 30 << 7 | self.count & 127


def test_a_right_design_behind_a_key_is_proved_with_nothing_left_out(checked):
    outcome = checked(LOCK.format(1, 0), Flag)
    assert (outcome.verdict, outcome.benches["d"].proof.not_replayed) == ("proved", [])
    assert conclusion(outcome).endswith("no failure")


@pytest.mark.slow
def test_a_misreading_behind_a_key_fails(checked):
    outcome = checked(LOCK.format(3, 0), Flag, misread_as=LOCK.format(1, 0))
    assert outcome.verdict == "failed"
    assert f"key = {KEY:#x}" in outcome.failures[0].scenario_text


@pytest.mark.slow
def test_a_lost_sign_behind_a_key_fails_although_every_bit_toggles(checked):
    usual = "~{1'b0, a}"
    misread = LOCK.format("{1'b0, a}", usual)
    hooks = {"assume": lambda _, i: i.a & 3 == 1}
    outcome = checked(LOCK.format("{a[7], a}", usual), Inverter, misread_as=misread, **hooks)
    assert outcome.verdict == "failed"


@pytest.mark.slow
def test_a_long_counter_keeps_its_proof_and_names_what_was_not_replayed(checked):
    body = """reg [31:0] count; always @(posedge clk) count <= rst ? 0 : count + 1;
    always @* y = {count[31:30], count[6:0]};"""
    outcome = checked(body, Counter)
    assert outcome.verdict == "proved"
    assert {"y[8:7] rising", "y[8:7] falling"} <= {*outcome.benches["d"].proof.not_replayed}
    assert conclusion(outcome).endswith("but some behaviour was not replayed on Icarus")


@pytest.mark.slow
def test_a_long_counter_does_not_hide_a_misreading_behind_a_key(checked):
    class Both(Counter):
        def tick(self, i):
            self.count = (self.count + 1) % 2**32
            self.y = self.count >> 24 << 1 | int(i.key == KEY)

    body = """reg [31:0] count; reg hit; always @* y = {{count[31:24], hit}};
    always @(posedge clk) count <= rst ? 0 : count + 1;
    always @(posedge clk) hit <= !rst && key == 32'h1acce551 && {};"""
    assert checked(body.format(0), Both, misread_as=body.format(1)).verdict == "failed"


def test_with_no_proof_a_run_in_which_nothing_changed_fails(checked):
    outcome = checked(LOCK.format(1, 0), Flag, budget=0)
    assert outcome.verdict == "failed"
    assert "no output ever changed" in outcome.problems[0]


def test_a_weak_pass_says_why_in_its_last_line(checked):
    class LowBit(Register):
        def tick(self, i):
            self.y = i.a & 1

    outcome = checked("always @(posedge clk) y <= !rst & a[0];", LowBit, budget=0, backend="icarus")
    assert conclusion(outcome).endswith(
        "no failure; but only 1 of 9 bits toggled and only a slow simulator ran (icarus)"
    )
