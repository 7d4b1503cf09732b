"""The engine against exhaustive search on small circuits, and on designs of known answer."""

import math
import os
import random
import signal
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import pytest

from sparring_hdl import export_verilog
from sparring_sim.formal.engine import Status, abc, prove, prover
from sparring_sim.formal.engine.abc import read_status
from sparring_sim.formal.engine.guesses import Guesses
from sparring_sim.formal.engine.induction import is_inductive
from sparring_sim.formal.engine.problem import closed, lenient
from sparring_sim.formal.engine.race import Entrant, race
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import synthesize
from sparring_sim.ir.aig import FALSE, Circuit, Register
from sparring_sim.ir.aiger import from_aiger, to_aiger
from sparring_sim.ir.ports import rows_of
from sparring_sim.support import tools

SECONDS = 600
GAME = Path(__file__).parents[1] / "designs" / "game.v"


@pytest.fixture(autouse=True)
def no_earlier_verdicts(monkeypatch, tmp_path):
    monkeypatch.setattr(prover, "cache_root", lambda: tmp_path)


@pytest.fixture
def blind(monkeypatch):
    """Random simulation finds no failure, so ABC must."""
    monkeypatch.setattr(Guesses, "search", lambda *_, **__: None)


@pytest.fixture
def circuit_of(tmp_path):
    def of(body, *others):
        head = "module t (input clk, rst, go, stop, input [49:0] d, output bad, legal);"
        (tmp_path / "t.v").write_text(f"{head}\n{body}\nendmodule")
        circuit = synthesize(Sources((tmp_path / "t.v", *others)).unit(), "t", clocks=["clk"])
        if "legal" in body:
            circuit.outputs["assume"] = circuit.outputs["legal"]
        return circuit

    return of


def successors(circuit, state, row):
    """For each choice of free values that is legal: whether `bad` is high, and the next state."""
    inputs = [bit for word in circuit.inputs.values() for bit in word]
    for free in product((0, 1), repeat=len(circuit.free)):
        bound = {bit: row >> place & 1 for place, bit in enumerate(inputs)}
        bound |= dict(zip(circuit.free, free, strict=True))
        bound |= {r.current: value for r, value in zip(circuit.registers, state, strict=True)}
        roots = [*circuit.outputs.get("assume", [1]), *(r.next for r in circuit.registers)]
        legal, *rest = circuit.aig.copy(circuit.aig, [*roots, *circuit.outputs["bad"]], bound)
        if legal:
            yield any(rest[len(state) :]), tuple(rest[: len(state)])


def starts(circuit):
    return set(product(*((0, 1) if r.initial is None else (r.initial,) for r in circuit.registers)))


def can_fail(circuit):
    seen = starts(circuit)
    waiting = list(seen)
    for state in waiting:
        for row in range(1 << circuit.input_layout.width):
            for bad, following in successors(circuit, state, row):
                if bad:
                    return True
                if following not in seen:
                    seen.add(following)
                    waiting.append(following)
    return False


def fails_at_the_end(circuit, trace):
    states, steps = starts(circuit), []
    for row in rows_of(trace):
        steps = [step for state in states for step in successors(circuit, state, row)]
        states = {following for _, following in steps}
    return any(bad for bad, _ in steps)


def random_miter(dice):
    """Two copies of a random machine, one gate apart, with X, free starts and an assumption."""
    circuit = Circuit()
    aig = circuit.aig
    circuit.inputs["in"], circuit.free = aig.word(2), aig.word(1)
    initials = [dice.choice([0, 0, 0, 1, 1, None]) for _ in range(3)] + [0]
    plan = [[dice.randrange(2 * size) for _ in range(3)] for size in range(7, 19)]
    changed, shown = dice.randrange(len(plan)), []
    shared = {bit: aig.variable() for bit, initial in enumerate(initials) if initial is None}
    for side in (0, 1):
        state = [shared.get(bit) or aig.variable() for bit in range(4)]
        nodes = [*circuit.inputs["in"], *state, aig.and_(circuit.free[0], state[3])]
        for number, choice in enumerate(plan):
            a, b, c = (nodes[each >> 1] ^ each & 1 for each in choice)
            nodes.append(aig.mux(a, b, c ^ (side and number == changed)))
        circuit.registers += [
            Register(f"side{side}", bit, state[bit], nodes[-1 - bit], initial)
            for bit, initial in enumerate(initials)
            if not (side and bit in shared)
        ]
        shown.append([state[3], aig.and_(nodes[-5], state[0])])
    circuit.outputs["bad"] = [aig.xor(*pair) for pair in zip(*shown, strict=True)]
    if dice.random() < 0.5:
        circuit.outputs["assume"] = [aig.or_(dice.choice(nodes), dice.choice(nodes) ^ 1)]
    return circuit


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 3))]
)
@pytest.mark.parametrize("guessing", ["well", "wildly"])
def test_random_miters_against_exhaustive_search(seed, guessing, blind, monkeypatch):
    if guessing == "wildly":  # every register is taken to be constant, or to change with the rest
        monkeypatch.setattr(Guesses, "_marks", lambda _, c: [seed % 2] * len(c.registers) + [0])
    dice, wanted = random.Random(seed), [False, True] * (3 if seed else 1)
    while wanted:
        circuit = random_miter(dice)
        if (fails := can_fail(circuit)) == wanted[-1] and set(circuit.outputs["bad"]) != {FALSE}:
            wanted.pop()
            proof = prove(circuit, ["bad"], seconds=SECONDS, jobs=1)
            assert proof.status is (Status.REFUTED if fails else Status.PROVED)
            assert not fails or fails_at_the_end(circuit, proof.trace)


@pytest.mark.slow
def test_plain_induction_proves_only_what_cannot_fail():
    dice, verdicts = random.Random(5), []
    while verdicts.count((False, True)) < 3 or verdicts.count((True, False)) < 25:
        circuit = random_miter(dice)
        if set(circuit.outputs["bad"]) != {FALSE}:
            entrant = Entrant(is_inductive(lenient(closed(circuit, ["bad"]))), share=1, delay=0)
            verdicts.append((can_fail(circuit), race([entrant], 1, math.inf, lambda: None)))
            assert verdicts[-1] != (True, True)


def test_aiger_keeps_the_behaviour():
    dice = random.Random(1)
    for _ in range(40):
        circuit = random_miter(dice)
        circuit.inputs["free"], circuit.free = circuit.free, []
        circuit.outputs.pop("assume", None)
        if len(starts(circuit)) == 1:
            data = to_aiger(circuit)
            read = from_aiger(data)
            read.outputs["bad"] = read.outputs["out"]
            trace = circuit.input_layout.array(dice.getrandbits(3) for _ in range(6))
            assert fails_at_the_end(read, trace) == fails_at_the_end(circuit, trace)
            with pytest.raises(ValueError, match="cut short"):
                from_aiger(data[:-1])


@pytest.mark.parametrize(
    "text",
    ["", "snl_UNSAT", "snl_UNSAT 3 unknown\n", "snl_UNSATISFIED 3 unknown\nNULL\nNULL\n"],
)
def test_a_partial_or_strange_status_is_no_answer(text, tmp_path):
    (tmp_path / "status").write_text(text)
    assert read_status(tmp_path / "status", 1) is None


def test_small_logic_needs_no_solver(circuit_of, monkeypatch):
    monkeypatch.setattr(prover, "Strategies", None)
    commutes = circuit_of("assign bad = d[3:0] * d[7:4] + 8'd0 != d[7:4] * d[3:0];")
    assert prove(commutes, ["bad"], seconds=0).status is Status.PROVED
    assert prove(commutes, [], seconds=0).status is Status.PROVED
    factors = circuit_of("assign bad = d[3:0] * d[7:4] == 8'd143 && d[3:0] < d[7:4];")
    (row,) = rows_of(prove(factors, ["bad"], seconds=0).trace)
    assert factors.input_layout.bits(row, "d") == 13 << 4 | 11


def test_wide_logic_with_no_registers(circuit_of):
    same = circuit_of("assign bad = (d[24:0] + d[49:25]) - d[24:0] != d[49:25];")
    assert prove(same, ["bad"], seconds=SECONDS).status is Status.PROVED
    one = circuit_of("assign bad = d == 50'h1234567abcdef;")
    (row,) = rows_of(prove(one, ["bad"], seconds=SECONDS).trace)
    assert one.input_layout.bits(row, "d") == 0x1234567ABCDEF


@pytest.mark.slow
def test_one_value_at_one_deep_cycle_and_the_cache(circuit_of):
    circuit = circuit_of(
        "reg [8:0] n = 0; reg a = 0, b = 0; assign bad = a != b; always @(posedge clk) begin\n"
        "n <= rst ? 0 : n + 1; a <= go; b <= go ^ (n == 299 && d == 50'h1234567abcdef); end"
    )
    proof = prove(circuit, ["@assertion", "bad"], seconds=SECONDS)
    assert (proof.status, proof.goal, proof.cached) == (Status.REFUTED, "bad", False)
    *waiting, needle, _ = map(circuit.input_layout.unpack, rows_of(proof.trace))
    assert needle["d"] == 0x1234567ABCDEF
    assert [cycle["rst"] for cycle in waiting[-299:]] == [0] * 299
    again = prove(circuit, ["@assertion", "bad"], seconds=0)
    assert again.cached
    assert rows_of(again.trace) == rows_of(proof.trace)


@pytest.mark.parametrize(
    ("legal", "status"),
    [("!go", Status.PROVED), ("!seen", Status.PROVED), ("!go || !seen", Status.REFUTED)],
)
def test_assume_holds_up_to_and_with_the_failing_cycle(legal, status, circuit_of):
    body = "reg seen = 0; always @(posedge clk) seen <= seen | go; assign bad = seen;"
    circuit = circuit_of(f"{body} assign legal = {legal};")
    assert prove(circuit, ["bad"], seconds=SECONDS).status is status


def ring_beside_a_list(depth, fault="0"):
    return f"""
    reg [7:0] ring [0:{depth - 1}]; reg [$clog2({depth}):0] r = 0, w = 0, n = 0;
    reg [8 * {depth} - 1:0] list = 0;
    wire [$clog2({depth}) - 1:0] from = r, to = w;
    wire pop = stop && n != 0, push = go && n != {depth};
    always @(posedge clk) begin
        if (go && (r ^ w) != {depth}) begin ring[to] <= d[7:0] ^ {fault}; w <= w + 1; end
        if (stop && r != w) r <= r + 1;
        if (pop) list <= list >> 8;
        for (integer i = 0; i < {depth}; i++) if (push && i == n - pop) list[8 * i +: 8] <= d[7:0];
        n <= n + push - pop;
    end
    assign bad = n != 0 && ring[from] != list[7:0];"""


def test_a_ring_equals_a_list(circuit_of):
    assert (
        prove(circuit_of(ring_beside_a_list(16)), ["bad"], seconds=SECONDS).status is Status.PROVED
    )


@pytest.mark.slow
def test_a_ring_that_is_wrong_in_one_bit_for_one_value(circuit_of, blind):
    circuit = circuit_of(ring_beside_a_list(4, "{d == 50'h1234567abcdef && n == 3, 5'd0}"))
    assert prove(circuit, ["bad"], seconds=SECONDS).status is Status.REFUTED


def timers(top):
    return f"""reg [19:0] up = 0, down = 999999; assign bad = (up >= {top}) != (down == 0);
    always @(posedge clk) if (go) begin
        up <= up >= {top} ? 0 : up + 1; down <= down == 0 ? 999999 : down - 1;
    end"""


@pytest.mark.slow
def test_a_timer_that_counts_down_equals_one_that_counts_up(circuit_of):
    circuit = circuit_of(timers(999_999))
    assert prove(circuit, ["bad"], seconds=SECONDS).status is Status.PROVED
    assert prove(circuit, ["bad"], seconds=0).cached


@pytest.mark.slow
def test_a_fault_too_deep_to_find_is_not_proved_away(circuit_of):
    stages = []
    proof = prove(circuit_of(timers(999_998)), ["bad"], seconds=3, progress=stages.append)
    assert proof.status is Status.UNDECIDED
    assert proof.depth < 999_999
    assert stages


def test_a_crash_of_abc_is_reported_as_one(circuit_of, blind, monkeypatch, tmp_path):
    (program := tmp_path / "abc").write_text("#!/bin/sh\necho out of memory\nexit 3\n")
    program.chmod(0o755)
    monkeypatch.setattr(tools, "abc", lambda: program)
    proof = prove(circuit_of("assign bad = d == 50'h1234567abcdef;"), ["bad"], seconds=SECONDS)
    assert proof.status is Status.UNDECIDED
    assert proof.crash == "ABC crashed (exit status 3: out of memory)"


@pytest.mark.parametrize("command", ["pdr", "pdr2"])
@pytest.mark.parametrize(("limit", "is_safe"), [(6, True), (5, False)])
def test_both_kinds_of_pdr_decide(circuit_of, command, limit, is_safe):
    body = f"""reg [2:0] n = 0; assign bad = n == {limit};
    always @(posedge clk) n <= n == 5 ? 0 : n + go;"""
    question = abc.decide(closed(circuit_of(body), ["bad"]), lambda: True, command)
    answer = race([Entrant(question, 1, 0)], 1, math.inf, lambda: None)
    assert (answer.proved, answer.trace is None) == (is_safe, is_safe)


def children(parent):
    # Without -ww, ps cuts each line at $COLUMNS, and a long path hides the tool's name.
    listed = subprocess.check_output(["ps", "-Awwo", "pid=,ppid=,args="], text=True)
    rows = (line.split(None, 2) for line in listed.splitlines())
    return [int(pid) for pid, ppid, args in rows if int(ppid) == parent and "yosys" in args]


@pytest.mark.slow
def test_ctrl_c_leaves_nothing_running(circuit_of, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    circuit_of(timers(999_998))
    code = (
        "from pathlib import Path; from sparring_sim.frontend.sources import Sources;"
        "from sparring_sim.frontend.synthesis import synthesize;"
        "from sparring_sim.formal.engine import prove;"
        "prove(synthesize(Sources((Path('t.v'),)).unit(), 't', clocks=['clk']), "
        "['bad'], seconds=200)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.PIPE
    ) as run:
        while len(tools := children(run.pid)) < 3:
            assert run.poll() is None
            time.sleep(0.1)
        run.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in run.communicate()[1]
    for tool in tools:
        with pytest.raises(ProcessLookupError):
            os.kill(tool, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", [None, "P2_DISCOUNT_EDGE", "COUNTER_WRAPS", "COST_WRAPS", "UNDRIVEN_CREDIT"]
)
def test_a_hand_written_game_against_the_export(fault, tmp_path):
    for name, text in export_verilog().items():
        (tmp_path / name).write_text(text)
    written = Sources((GAME,), defines=((fault, "1"),) if fault else ())
    miter, shown = Circuit(), []
    for sources in (written, Sources((tmp_path,))):
        side = synthesize(sources.unit(), "game_top", clocks=["clk"])
        if not miter.inputs:
            miter.inputs = {name: miter.aig.word(len(word)) for name, word in side.inputs.items()}
        bound = {
            bit: miter.aig.variable() for bit in [*side.free, *(r.current for r in side.registers)]
        }
        for name, word in side.inputs.items():
            bound.update(zip(word, miter.inputs[name], strict=True))
        miter.free += [bound[bit] for bit in side.free]
        following = [register.next for register in side.registers]
        reset = side.aig.copy(
            side.aig, following, {v: v for v in bound} | {side.inputs["rst"][0]: 1}
        )
        made = miter.aig.copy(side.aig, following, bound)
        for r, new, start in zip(side.registers, made, reset, strict=True):
            miter.registers.append(Register(r.name, r.bit, bound[r.current], new, start))
        bits = [
            bit for name, word in sorted(side.outputs.items()) if name[0] != "@" for bit in word
        ]
        shown.append(miter.aig.copy(side.aig, bits, bound))
    miter.outputs["bad"] = [miter.aig.xor(*pair) for pair in zip(*shown, strict=True)]
    is_right = fault in (None, "COST_WRAPS")  # no discount is over 100, so no cost passes 1,023
    proof = prove(miter, ["bad"], seconds=SECONDS)
    assert proof.status is (Status.PROVED if is_right else Status.REFUTED)
