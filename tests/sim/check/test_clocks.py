"""Several clocks and resets, late bits, and the kinds of clock that are not a plain rising edge."""

import random
import shlex
from pathlib import Path

import pytest

from sparring_sim import Bench, Reset, SparringError, Verilog
from sparring_sim.check.bench import testbench_of as prepared
from sparring_sim.formal.engine.simulation import play
from sparring_sim.ir.conditioning import conditioned, conditioned_circuit
from sparring_sim.ir.interface import Crossing, Interface
from sparring_sim.ir.ports import Layout, Port, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import with_inputs
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.simulators import backend_named

BINARY = ("code = count ^ (count >> 1)", "code = count")
SMALL = ("ADDRESS = 4", "ADDRESS = 1")

# A counter on one clock, and a copy of its code on the other.
COUNTER = """module t (input a_clk, b_clk, a_rst, b_rst_n, step, output reg [1:0] count, seen);
  reg [1:0] code, meta; wire [1:0] more = count + step;
  always @(posedge a_clk) if (a_rst) {count, code} <= 0; else {count, code} <= {more, CODE};
  always @(posedge b_clk, negedge b_rst_n) if (!b_rst_n) {seen, meta} <= 0;
    else {seen, meta} <= {meta, code};
endmodule"""
GRAY = COUNTER.replace("CODE", "more ^ more >> 1")

# The reset takes three edges to reach the counter.
SLOW_RESET = """module t (input clk, rst, step, output reg [2:0] count);
  reg [1:0] was; always @(posedge clk) was <= {was[0], rst};
  always @(posedge clk) count <= rst && &was ? 0 : count + (step && !rst);
endmodule"""


@pytest.fixture
def verilog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="t.sv"):
        (tmp_path / name).write_text(text)
        return Verilog(tmp_path / name)

    return write


class Counts:
    def __init__(self):
        self.count = 0

    def outputs(self, i):
        return dict(count=self.count)

    def tick(self, i):
        self.count = (self.count + i.step) % 8


class CountsOnA(Counts):
    clock = "a_clk"

    def tick(self, i):
        self.count = (self.count + i.step) % 4


class SeesOnlyPastValues:
    """The count stops at 2, and so the other side must never see 3."""

    clock = "b_clk"

    def __init__(self, three):
        self.three = three

    def drive(self, i, o):
        return dict(step=i.step and o.count < 2)

    def tick(self, i, o):
        assert o.seen != self.three, "a value that the counter never had"


def test_agents_tick_on_their_own_clocks_and_a_gray_code_is_proved(verilog):
    report = Bench(verilog(GRAY), [CountsOnA, lambda: SeesOnlyPastValues(0b10)]).check()
    assert report.verdict == "proved"
    text = " ".join(report.text.split())
    assert "every order of clock edges, with late bits" in text
    assert "a_rst and b_rst_n were asserted together; one alone was not tried" in text


@pytest.mark.slow
def test_a_failed_assert_names_the_crossing(verilog):
    bench = Bench(verilog(COUNTER.replace("CODE", "more")), lambda: SeesOnlyPastValues(3))
    with pytest.raises(AssertionError, match="code crosses from a_clk to meta on b_clk") as failure:
        bench.check()
    assert "never had" in str(failure.value)
    assert "--backend icarus" in str(failure.value)


@pytest.mark.slow
def test_the_prover_finds_a_late_bit_behind_one_rare_input(verilog):
    text = COUNTER.replace("step,", "step, input [47:0] key,").replace("CODE", "coded")
    coded = "wire [1:0] coded = key == 48'h5a3c9617e1d2 && count == 1 && step ? 2 : 0;"
    text = text.replace("  always", f"{coded} always", 1).replace("{more, coded}", "{more, sent}")
    text = text.replace(coded, f"{coded} wire [1:0] sent = coded ? coded : more == 1;")
    with pytest.raises(AssertionError, match="code crosses from a_clk"):
        Bench(verilog(text), lambda: SeesOnlyPastValues(3)).check()


def test_a_model_must_name_its_clock(verilog):
    with pytest.raises(SparringError, match="Counts must name its clock, one of a_clk, b_clk"):
        Bench(verilog(GRAY), [Counts, lambda: SeesOnlyPastValues(2)]).check()
    with pytest.raises(SparringError, match="did you mean 'a_clk'"):
        Bench(verilog(GRAY), type("Misspelt", (Counts,), {"clock": "aclk"})).check()


@pytest.mark.slow
def test_binary_pointers_fail_and_the_scenario_replays(example, verdict, sparring):
    bench = example("async_fifo", *BINARY)
    found = verdict("check", "--bench", bench, "--cycles", 200_000, "--budget", 0, status=1)
    failure = found["failures"][0]
    assert failure["kind"] == "crossing"
    assert "_code crosses from" in failure["summary"]
    assert "late " in failure["scenario_text"]
    assert failure["cycles"] <= 8
    assert failure["replay_options"][:2] == ["--backend", "icarus"]
    replay = ["run", failure["scenario"], *failure["replay_options"]]
    assert "_code crosses from" in verdict(*replay, status=1)["text"]
    example("async_fifo", "wr_code", "renamed")
    assert sparring(*replay).returncode == 0


@pytest.mark.slow
def test_the_example_is_proved_at_a_small_depth(example, verdict):
    bench = example("async_fifo", *SMALL)
    assert verdict("prove", "--bench", bench, status=0)["verdict"] == "proved"


@pytest.mark.slow
def test_a_fault_that_needs_no_late_bit_is_not_blamed_on_a_crossing(example, verdict):
    bench = example("async_fifo", *SMALL, "rd_code_seen != (wr_code ^ code(1 << ADDRESS))", "1")
    found = verdict("check", "--bench", bench, "--cycles", 200_000, "--budget", 0, status=1)
    assert not any("crosses" in failure["summary"] for failure in found["failures"])


@pytest.mark.slow
def test_a_reference_is_exact_for_every_order_of_edges_and_has_no_late_bits(verilog, verdict):
    verilog(GRAY, "right.v")
    verilog(GRAY.replace("{meta, code};", "{code, code};"), "wrong.v")
    same = verdict("check", "right.v", "--reference", "right.v", "--cycles", 10**5, status=0)
    assert same["verdict"] == "proved"
    assert "off against a reference" in " ".join(same["text"].split())
    options = shlex.split("--clock b_clk --clock a_clk --reset b_rst_n=0 --reset a_rst")
    wrong = verdict("check", "wrong.v", "--reference", "right.v", *options, status=1)
    assert shlex.join(options) in shlex.join(wrong["failures"][0]["replay_options"])


@pytest.mark.slow
def test_a_reset_is_held_for_as_long_as_it_is_asked_to_be(verilog):
    design = verilog(SLOW_RESET)
    assert Bench(design, Counts, reset=Reset("rst", hold=3)).check().verdict == "proved"
    with pytest.raises(AssertionError, match="count"):
        Bench(design, Counts, reset=Reset("rst", hold=2)).regress(1000)


@pytest.mark.slow
def test_a_reset_can_be_left_out_of_mid_run(verilog, verdict):
    head = "module t (input clk, rst, step, output reg [2:0] count = 0); always @(posedge clk)"
    verilog(f"{head} count <= rst ? 0 : count + step; endmodule", "right.v")
    verilog(f"{head} count <= count + step; endmodule", "never.v")
    options = ["check", "never.v", "--reference", "right.v", "--cycles", 10_000]
    verdict(*options, status=1)
    verdict(*options, "--reset-once", status=1)  # It counts during the opening reset.
    once = verdict(*options, "--reset-once", "--waive", "reset", status=0)
    assert once["verdict"] == "proved"
    assert "a reset in mid-run was not tried" in " ".join(once["text"].split())


def test_a_scenario_that_releases_the_reset_too_soon_is_given_more(verilog, sparring):
    verilog(SLOW_RESET, "t.v")
    Path("s.toml").write_text(
        '[[step]]\ndo = ["step", "step", "reset", "step", "idle"]\nexpect = { count = 1 }'
    )
    run = ["run", "s.toml", "--rtl", "t.v", "--reference", "t.v"]
    assert sparring(*run, "--reset-hold", 3).returncode == 0
    assert "step 1: this bench resets only once" in sparring(*run, "--reset-once").stderr


@pytest.mark.parametrize(("clocks", "hold"), [("a", 3), ("ab", 1), ("ab", 4), ("abc", 2)])
def test_rows_and_gates_are_conditioned_alike_and_keep_the_rules(clocks, hold):
    resets = (Reset("r", hold=hold), Reset("s", active=0))
    interface = Interface(tuple(clocks), resets, (Port("d"),), Layout((Port("y"),)))
    interface = interface.with_crossings([Crossing("x", 3, ("a",), ("b",), ())] * len(clocks[1:2]))
    layout, dice = interface.inputs, random.Random(0)
    given = [dice.getrandbits(layout.width) & ~(3 * (dice.random() > 0.1)) for _ in range(600)]
    rows = rows_of(conditioned(interface, Sequences.of([layout.array(given)])).inputs)
    wires = with_inputs(layout.ports)
    wires.outputs = {"row": wires.input_bits}
    gates = conditioned_circuit(interface, wires)
    assert play(gates, given, gates.outputs["row"]) == rows
    assert play(gates, rows, gates.outputs["row"]) == rows
    edges, lengths = dict.fromkeys(clocks, 0), set()
    for cycle in map(layout.unpack, rows):
        assert cycle["r"] == cycle["s"]
        rising = [clock for clock in clocks if not cycle.get(clock)]
        assert rising
        assert not (cycle.get("late x") and (cycle["r"] or "a" in rising))
        if not cycle["r"] and any(edges.values()):
            lengths.add(min(edges.values()))
        edges = {clock: cycle["r"] * (n + (clock in rising)) for clock, n in edges.items()}
    assert min(lengths) == hold < max(lengths)


HEAD = "module t (input clk, rst, input [3:0] a, b, output reg [3:0] y = 0);\n"
TWO = HEAD.replace("clk,", "clk, b_clk,")
KINDS = {
    "falling edge from power-on": HEAD + "always @(negedge clk) y <= y + 1;",
    "falling edge with no reset": HEAD.replace("rst,", "")
    + "always @(negedge clk) y <= y + a + 1;",
    "both edges": HEAD + "reg [3:0] p = 0, n = 0; always @(posedge clk) p <= p + a;\n"
    "always @(negedge clk) n <= rst ? 0 : n + p; always @* y = clk ? p : n;",
    "latch": HEAD + "always @* if (clk) y <= a;",
    "gated clock": HEAD + "reg on = 0; always @* if (!clk) on = a[0] | rst; wire g = clk & on;\n"
    "always @(posedge g) y <= rst ? 0 : y + b;",
    "inverted and gated clocks": HEAD + "wire n = !clk, g = clk & !rst; reg [3:0] p = 0, q = 0;\n"
    "always @(posedge n) p <= p + 1; always @(negedge g) q <= q + 1; always @* y = p + 3 * q;",
    "divided clock": HEAD + "reg half = 0; always @(posedge clk) half <= !half;\n"
    "always @(negedge half) y <= y + a + 1;",
    "asynchronous load": HEAD + "reg [3:0] r = 0; always @(posedge clk) r <= a;\n"
    "always @(posedge clk, posedge rst) if (rst) y <= r; else y <= y + b;",
    "two clocks": TWO + "reg [3:0] r = 0; always @(posedge clk) r <= rst ? 0 : r + a;\n"
    "always @(posedge b_clk, posedge rst) if (rst) y <= 0; else y <= y + r;",
    "both ways, in a submodule": TWO + "wire [3:0] p, q; side u (clk, rst, q ^ a, p),\n"
    "v (b_clk, rst, p + b, q); always @* y = p ^ q; endmodule\n"
    "module side (input clk, rst, input [3:0] d, output [3:0] q); if (1) begin : g\n"
    "reg [3:0] r [0:1]; always @(posedge clk) begin r[0] <= rst ? 0 : d; r[1] <= r[0]; end end\n"
    "assign q = g.r[1];",
    "a clock that is only gated": TWO + "reg [3:0] r = 0; always @(posedge clk) r <= a;\n"
    "wire g = b_clk & b[0]; always @(posedge g) y <= y + r;",
    "pointers": TWO + "reg [3:0] p = 0, q = 0, m [0:1]; initial begin m[0] = 0; m[1] = 0; end\n"
    "always @(posedge clk) begin p <= p + q + a; m[a[0]] <= a; end\n"
    "always @(posedge b_clk) begin q <= q + p; y <= q ^ m[b[0]]; end",
    "a descending array": TWO + "reg [3:0] r [3:2]; initial begin r[2] = 0; r[3] = 0; end\n"
    "always @(posedge clk) begin r[2] <= a; r[3] <= r[2]; end always @(posedge b_clk) y <= r[3];",
    "one vector on two clocks": TWO + "always @(posedge clk) y[1:0] <= y[3:2] + a;\n"
    "always @(posedge b_clk) y[3:2] <= y[1:0] ^ b;",
    "an enum, to a gated clock": TWO + "typedef enum logic [1:0] {P, Q, R} e; e s = P;\n"
    "always @(posedge clk) if (a[0]) s <= Q; else s <= R; reg on = 0; wire g = b_clk & on;\n"
    "always @* if (!b_clk) on = b[0]; always @(posedge g) y <= y + s;",
    "a reset from the other clock": TWO + "reg c = 0; reg [3:0] r = 0, s = 0;\n"
    "always @(posedge clk) begin c <= a == 1; if (!c) s <= s + r; end\n"
    "always @* y = s ^ r;\n"
    "always @(posedge b_clk, posedge c) if (c) r <= 0; else r <= r + b;",
}
QUICK = ("falling edge from power-on", "both ways, in a submodule")


@pytest.mark.parametrize(
    ("kind", "backend"),
    [
        *(pytest.param(k, "icarus", marks=[pytest.mark.slow] * (k not in QUICK)) for k in KINDS),
        pytest.param("both ways, in a submodule", "batch", marks=pytest.mark.slow),
    ],
)
def test_the_gates_do_what_a_simulator_does(kind, backend, verilog, tmp_path):
    design = verilog(f"{KINDS[kind]}\nendmodule")
    model = type("Model", (), {"clock": None, "tick": lambda *_: None, "drive": lambda *_: {}})
    bench = prepared(Bench(design, model, registered=["y"]))
    interface, dice = bench.interface, random.Random(1)
    assert bool(interface.crossings) == ("b_clk" in KINDS[kind])
    calm = ~interface.reset_bit
    rows = [dice.getrandbits(interface.inputs.width) & (calm | -(n % 41 == 40)) for n in range(200)]
    sequences = conditioned(interface, Sequences.of([interface.inputs.array(rows)]))
    job = Settings(tmp_path).job(bench)
    gates, simulator = backend_named("lanes")(job), backend_named(backend)(job)
    ours, theirs = gates.run(sequences), simulator.run(sequences)
    assert not simulator.caveat
    assert theirs.before.unknown is None or not theirs.before.unknown.any()
    assert rows_of(ours.before.values) == rows_of(theirs.before.values)
    if not interface.crossings:
        assert rows_of(ours.after.values) == rows_of(theirs.after.values)
    else:
        on_time = sequences.inputs & ~interface.inputs.array([interface.late_bits])
        assert (gates.run(Sequences.of([on_time])).before.values != ours.before.values).any()


@pytest.mark.slow
def test_mutants_of_two_clocks_are_killed_or_proved_harmless(example, verdict):
    bench = example("async_fifo", *SMALL)
    score = verdict("mutate", "--bench", bench, "--count", 12, status=0)
    assert "12 mutants" in score["text"]


@pytest.mark.slow
def test_a_mutant_that_shows_only_while_the_clock_is_high_is_not_called_harmless(verilog):
    text = "module t (input clk, a, b, output y); reg p = 0; always @(posedge clk) p <= a & b;\n"
    design = verilog(text + "assign y = clk & p; endmodule")
    report = Bench(design, design).mutate(12)
    assert " 0 survived" in report.text
    assert not report.text.startswith("12 mutants: 0 killed")


@pytest.mark.slow
def test_each_submission_is_graded_with_its_own_crossings(example, sparring, tmp_path):
    bench = example("async_fifo", *SMALL)
    text = bench.with_suffix(".v").read_text()
    texts = {"renamed": text.replace("wr_code", "sent"), "binary": text.replace(*BINARY)}
    for name, submitted in texts.items():
        (tmp_path / "class" / name).mkdir(parents=True)
        (tmp_path / "class" / name / "fifo.v").write_text(submitted)
    done = sparring("grade", "class", "--bench", bench, "--budget", 0, "--json")
    assert "crosses from" in done.stdout, done.stderr


@pytest.mark.slow
def test_amaranths_own_fifo_passes_on_its_own_simulator_too(tmp_path, verdict):
    (tmp_path / "b.py").write_text(
        "from amaranth.lib.fifo import AsyncFIFO\n"
        "from sparring_sim import *\n"
        "inlet = dict(valid='w_en', ready='w_rdy', data='w_data')\n"
        "outlet = dict(valid='r_rdy', ready='r_en', data='r_data')\n"
        "model = Stream(lambda i: dict(data=i.data), inlet, outlet, patience=20)\n"
        "bench = Bench(AsyncFIFO(width=2, depth=4), model)\n"
    )
    for backend, cycles in (("lanes", 100_000), ("amaranth", 500)):
        options = ["--backend", backend, "--cycles", cycles, "--reset-once"]
        assert "read_clk" in verdict("regress", "--bench", "b.py", *options, status=0)["text"]


@pytest.mark.slow
def test_what_a_lone_reset_loads_is_compared(verilog):
    text = """module t (input clk, rst, input [7:0] strap, output reg [7:0] id);
      always @(posedge clk) if (rst) id <= strap; endmodule"""
    reference, once = verilog(text, "reference.sv"), Reset("rst", again=False)
    assert Bench(verilog(text), reference, reset=once).prove().verdict == "proved"
    with pytest.raises(AssertionError, match="differs from golden in id"):
        Bench(verilog(text.replace("<= strap", "<= 0")), reference, reset=once).prove()


@pytest.mark.slow
@pytest.mark.parametrize(
    "stage", ["always @(negedge a_clk) s <= r;", "always @* if (!a_clk) s = r;"]
)
def test_a_crossing_that_depends_on_a_falling_edge_is_not_proved(verilog, stage):
    """The two differ if b_clk rises while a_clk is high, which is no step of the circuit."""
    text = f"""module t (input a_clk, b_clk, d, output reg y); reg r = 0, s = 0;
      always @(posedge a_clk) r <= d; {stage} always @(posedge b_clk) y <= s; endmodule"""
    bench = Bench(verilog(text.replace("y <= s", "y <= r")), verilog(text, "reference.sv"))
    report = bench.check()
    assert report.verdict == "tested"
    assert "depends on when a clock falls" in " ".join(report.text.split())
