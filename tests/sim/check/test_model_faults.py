"""A fault of the model is named as one, with its line, and is never charged to the design."""

import runpy
import textwrap

import pytest

from sparring_sim import SparringError
from sparring_sim.support import watchdog

DESIGN = """
module d(input clk, rst, input [31:0] key, input [3:0] a, output reg [3:0] pass);
  always @(posedge clk) pass <= rst ? 0 : a;
endmodule
"""
BENCH = """\
import queue, time
from sparring_sim import Bench, Rule, Verilog

KEY, LOG = 0x1ACCE551, []

class Model:
    shared = [0]

    def __init__(self, default=[0]):
        self.box = [0]
{init}

    def outputs(self, i):
        shown = self.box[0]
{outputs}
        return dict(pass_=shown)

    def tick(self, i):
        self.box[0] = i.a
{tick}

def hook(m, i):
{hook}

ONE = {one}
bench = Bench(Verilog("d.v"), {arguments})
"""
RARE = "if i.key == KEY:\n    "
FOREVER = "while True: pass  # here"
UNTRACED = "time.time()\n"


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Gives the bench with these parts filled in, and the place of the line marked `# here`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watchdog, "CPU_SECONDS", 0.3)
    monkeypatch.setattr("sparring_sim.tracer.statements.MOST_CERTAIN_ROUNDS", 100)

    def write(arguments="Model", one="None", **bodies):
        indents = {"init": 8, "outputs": 8, "tick": 8, "hook": 4}
        parts = {k: textwrap.indent(bodies.get(k, "pass"), " " * n) for k, n in indents.items()}
        text = BENCH.format(arguments=arguments, one=one, **parts)
        (tmp_path / "d.v").write_text(DESIGN)
        (tmp_path / "b.py").write_text(text)
        line = text[: text.find("# here")].count("\n") + 1 if "# here" in text else r"\d+"
        return runpy.run_path(str(tmp_path / "b.py"))["bench"], rf"b\.py:{line}: "

    return write


@pytest.mark.parametrize(
    "parts",
    [
        dict(init=FOREVER),
        dict(tick=UNTRACED + FOREVER),
        dict(tick=RARE + FOREVER),
        dict(outputs=RARE + FOREVER),
        dict(hook=RARE + FOREVER + "\nreturn True", arguments="Model, assume=hook"),
    ],
)
def test_an_endless_loop_is_named(written, parts):
    bench, place = written(**parts)
    with pytest.raises(SparringError, match=place + "the model does not return"):
        bench.check()


def test_a_model_that_blocks_is_named(written, monkeypatch):
    monkeypatch.setattr(watchdog, "WAITING_SECONDS", 0.3)
    bench, place = written(init="queue.Queue().get()  # here")
    with pytest.raises(SparringError, match=place + "the model does not return"):
        bench.check()


@pytest.mark.parametrize(
    "parts",
    [
        dict(init="self.box = self.shared"),
        dict(init="self.box = default"),
        dict(init=UNTRACED + "self.box = self.shared"),
        dict(one="Model()", arguments="lambda: ONE"),
        dict(tick=RARE + "LOG.append(1)  # here", outputs="shown *= not LOG"),
    ],
)
def test_state_that_outlives_a_reset_is_named(written, parts):
    bench, place = written(**parts)
    with pytest.raises(SparringError, match=place + ".*a reset does not clear"):
        bench.check()


def test_a_log_outside_the_model_is_allowed(written):
    bench, _ = written(tick="LOG.append(i.a)")
    assert bench.regress(cycles=2000).verdict == "tested"


@pytest.mark.parametrize(
    ("hook", "argument", "why"),
    [
        ("if i.key != KEY: return True", "assume=hook", "assume returned None"),
        (UNTRACED + "if i.a: return True", "assume=hook", "assume returned None"),
        ("i.a == 1", "covers=dict(one=hook)", "the cover 'one' always returns None"),
        ("if i.a: return True", "invariants=dict(one=hook)", ".*the hook returned None"),
    ],
)
def test_a_missing_return_is_named(written, hook, argument, why):
    bench, _ = written(f"Model, {argument}", hook=hook)
    with pytest.raises(SparringError, match=rf"b\.py:22: {why}"):
        bench.check()


def test_hooks_may_give_any_truth_value(written):
    arguments = "Model, assume=lambda m, i: i.a and m.box, covers=dict(one=hook)"
    bench, _ = written(arguments, hook="if i.a == 1: return True")
    assert bench.prove().verdict == "proved"
