"""What has no faithful circuit is refused with its line, and no stale circuit is ever used."""

import runpy
import sys
import textwrap
import threading

import pytest

from sparring_sim.ir.ports import Port
from sparring_sim.tracer import Function, Monitor, Program, Untraceable, trace

pytestmark = pytest.mark.usefixtures("empty_cache")

MODEL = """\
import functools, os, random, sys, time
from dataclasses import dataclass
import numpy

COUNT, SEEN, RNG, TABLE = 0, [], random.Random(1), numpy.arange(4)

@dataclass(frozen=True)
class Box:
    x: int

@functools.cache
def peek(model):
    return model.x

class Model:
    shared = []

    def __init__(self):
        self.x, self.a, self.b, self.keys = 0, [0], [0], set()
{init}

    def outputs(self, i):
{outputs}
        return dict(y=self.a[0] + self.b[0] + len(self.keys) > self.x)

    def tick(self, i, memo={{}}):
        global COUNT
        self.keys.add(i.x & 1)
        if i.key == 0xDEADBEEF:
{tick}

    def sample(self, before, i, after):
{sample}
        return dict()
"""
INPUTS = (Port("x", 16), Port("key", 32))


def program_of(path):
    model = runpy.run_path(str(path))["Model"]
    outputs = {"out": Function(model.outputs, (Port("y"),))}
    return Program(model, model.tick, INPUTS, outputs, Monitor(model, ()))


def written(tmp_path, **bodies):
    indents = {"init": 8, "outputs": 8, "tick": 12, "sample": 8}
    parts = {
        name: textwrap.indent(bodies.get(name, "pass"), " " * n) for name, n in indents.items()
    }
    path = tmp_path / "model.py"
    path.write_text(MODEL.format(**parts))
    return path


REFUSED = [
    ("tick", "COUNT += 1  # here", "'COUNT', which is outside the model"),
    ("tick", "SEEN.append(1)  # here", "outside the model"),
    ("tick", "self.shared.append(1)  # here", "outside the model"),
    ("tick", "Model.shared = []  # here", "outside the model"),
    ("tick", "memo[1] = 2  # here", "outside the model"),
    ("tick", "self.x = peek(self)  # here", "cache"),
    ("tick", "self.x = random.randint(0, 1)  # here", "randint"),
    ("tick", "self.x = RNG.getrandbits(1)  # here", "Random"),
    ("init", "self.x = random.random() < 0.5  # here", "Random"),
    ("tick", "self.x = int(time.time())  # here", "time()"),
    ("tick", "self.x = len(os.environ)  # here", "os.environ"),
    ("tick", "self.x = len(sys.argv)  # here", "sys.argv"),
    ("tick", "open('touched', 'w')  # here", "open()"),
    ("outputs", "os.mkdir('touched')  # here", "mkdir()"),
    ("tick", "print(1, file=None)  # here", "print()"),
    ("tick", "import json  # here", "`import`"),
    ("tick", "self.x = id(self) & 1  # here", "id()"),
    ("tick", "self.x = hash('a') & 1  # here", "hash()"),
    ("tick", "self.x = eval('1')  # here", "eval()"),
    ("tick", "self.x = TABLE[i.x & 3]  # here", "ndarray"),
    ("tick", "self.x = int(i.x / 3)  # here", "true division"),
    ("tick", "self.x = i.x * 0.5 > 7  # here", "floats"),
    ("tick", "self.x = str(i.x) == '7'  # here", "text"),
    ("tick", "self.x = len(f'{i.x}')  # here", "text"),
    ("tick", "self.x = i.x is self.x  # here", "`is`"),
    ("tick", "self.x = Box(i.x) is Box(1)  # here", "`is`"),
    ("tick", "self.x = 1 << i.x  # here", "bits"),
    ("tick", "self.keys.add(i.x)  # here", "key"),
    ("tick", "for key in self.keys:  # here\n    self.x = key", "order"),
    ("tick", "self.x = any(1 // key for key in self.keys)  # here", "order"),
    ("tick", "self.x = {0: key for key in self.keys}[0]  # here", "order"),
    ("tick", "self.keys.add(True)\nself.x = any(key is True for key in self.keys)  # here", "mix"),
    ("sample", "self.x = before.a is after.a  # here", "`is`"),
    ("tick", "once = iter(self.a)\nsum(once)\nsum(once)  # here", "second time"),
    ("tick", "try:\n    time.time()  # here\nexcept BaseException:\n    pass", "time()"),
    ("tick", "self.a = self.b = [1]  # here", "also kept elsewhere"),
    ("init", "self.a = self.b = [1]  # here", "also kept elsewhere"),
    ("tick", "self.x = lambda: i.x  # here", "a function"),
    ("tick", "vars(i)['x'] = 1  # here", "changes the inputs"),
    ("outputs", "self.x = i.x  # here", "changes the model"),
    ("outputs", "if i.key == 12345:\n    self.a.pop()  # here", "changes the model"),
    ("sample", "after.x = 1  # here", "changes the model"),
    ("tick", "self.x = self.a[0] == '1'  # here\nself.a[0] = str(i.x & 1)", "text"),
    ("tick", "self.x = functools.partial(functools.partial(max, i.x), 1)  # here", "a function"),
    ("tick", "d = {0: i.x}\nd.update((k, d[k - 1]) for k in (1, 2))  # here", "middle"),
    ("tick", "self.keys.update(k + 1 for k in (0, 1) if k in self.keys)  # here", "middle"),
    ("tick", "self.a.sort(key=lambda item: len(self.a))  # here", "middle"),
    ("tick", "d = {}\nlater = iter(d)\nd[0] = 1\nsum(later)  # here", "after making"),
    ("tick", "n = i.x\nwhile n:  # here\n    n -= 1", "more than 256 times"),
    ("tick", "for n in range(i.x):  # here\n    pass", "more than 1,024 times"),
    ("tick", "self.tick(i)  # here", "nest"),
    ("init", "1 // self.x  # here", "raises"),
]


@pytest.mark.parametrize(("method", "body", "why"), REFUSED)
def test_refusal_names_the_line(tmp_path, monkeypatch, method, body, why):
    monkeypatch.chdir(tmp_path)
    path = written(tmp_path, **{method: body})
    line = next(n for n, text in enumerate(path.read_text().split("\n"), 1) if "# here" in text)
    before = sys.getrecursionlimit(), sys.stdout, threading.active_count()
    with pytest.raises(Untraceable) as refusal:
        trace(program_of(path))
    place, _, reason = str(refusal.value).partition(": ")
    assert place == f"{path}:{line}"
    assert why in reason and "\n" not in reason
    assert not (tmp_path / "touched").exists()
    assert before == (sys.getrecursionlimit(), sys.stdout, threading.active_count())


def test_what_can_never_run_is_not_refused(tmp_path):
    path = written(tmp_path, tick="if i.x * 2 == i.x + i.x + 1:\n    time.time()")
    assert trace(program_of(path)).outputs["raises:tick"] == [0]


def test_a_list_without_a_bound_is_refused(tmp_path):
    path = written(tmp_path, sample="self.a.append(1)")
    with pytest.raises(Untraceable, match=r"model.py:19: this list grows without a bound"):
        trace(program_of(path))


def test_time_runs_out(tmp_path):
    path = written(tmp_path, tick="for n in range(60_000):\n    self.x = n")
    with pytest.raises(Untraceable, match=r"model.py:\d+: the model takes too long"):
        trace(program_of(path), seconds=0.05)


def test_a_source_that_changed_since_it_was_loaded_is_refused(tmp_path):
    program = program_of(written(tmp_path, tick="self.x = 1"))
    written(tmp_path, tick="self.x = 20")
    with pytest.raises(Untraceable, match="has changed since it was loaded"):
        trace(program)


CONSTANTS = """\
import types

LIMITS = {"a": [1]}
settings = types.ModuleType("settings")
settings.scale = 1

class Base:
    bonus = 0

def helper(extra=0):
    return extra

def make(offset):
    def answer(model, i):
        return dict(y=LIMITS["a"][0] * settings.scale + model.bonus + helper() + offset)
    return answer
"""


def constant_of(found, offset=0):
    functions = {"f": Function(found["make"](offset), (Port("y", 4),))}
    circuit = trace(Program(found["Base"], lambda m, i: None, (), functions))
    return sum(bit << n for n, bit in enumerate(circuit.outputs["f:y"]))


@pytest.fixture
def found(tmp_path):
    (tmp_path / "constants.py").write_text(CONSTANTS)
    return runpy.run_path(str(tmp_path / "constants.py"))["make"].__globals__


def test_an_unchanged_program_comes_from_the_cache(found, empty_cache, monkeypatch):
    assert constant_of(found) == 1
    monkeypatch.delattr("sparring_sim.tracer.tracer.Tracer")
    assert constant_of(found) == 1
    assert len(list(empty_cache.glob("traces/*/circuit.json"))) == 1


@pytest.mark.parametrize(
    "change",
    [
        "LIMITS['a'][0] = 2",
        "settings.scale = 2",
        "Base.bonus = 1",
        "helper.__defaults__ = (1,)",
        "helper = lambda: 1",
    ],
)
def test_the_cache_sees_a_change_to_anything_that_the_model_reads(found, tmp_path, change):
    assert (constant_of(found), constant_of(found, offset=3)) == (1, 4)
    path = tmp_path / "change.py"
    path.write_text(change)
    exec(compile(change, str(path), "exec"), found)
    assert constant_of(found) == 2
