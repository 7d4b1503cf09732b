"""Traced expressions and statements against CPython, on inputs that the tracer has not seen."""

import enum
import functools
import random
import runpy
from collections import deque, namedtuple

import pytest

from sparring_sim.tracer import Function, Program

from .against_cpython import (
    Colour,
    assert_agrees,
    every_input,
    ports,
    program_of,
    random_sequences,
)

pytestmark = pytest.mark.usefixtures("empty_cache")


def loaded(tmp_path, source):
    path = tmp_path / "generated.py"
    path.write_text(f"import math, operator\n{source}")
    return runpy.run_path(
        str(path), globals() | {"Colour": Colour, "deque": deque, "functools": functools}
    )


def assert_expressions_agree(tmp_path, expressions, inputs, sequences):
    """Both the value, and whether it is a bool."""
    names = ", ".join(port.name for port in inputs)
    reads = ", ".join(f"i.{port.name}" for port in inputs)
    source = "".join(
        f"def f{n}(m, i):\n    {names} = {reads}\n    y = {expression}\n"
        "    return dict(y=y, is_bool=type(y) is bool)\n"
        for n, expression in enumerate(expressions)
    )
    found, result = loaded(tmp_path, source), ports(y=-20 - 2 * inputs[0].width, is_bool=1)
    functions = {text: Function(found[f"f{n}"], result) for n, text in enumerate(expressions)}
    assert_agrees(Program(lambda: None, lambda m, i: None, inputs, functions), sequences)


OPERATORS = ("+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "<", "<=", "==", "!=", ">", ">=")
OPERATORS += ("and", "or")


@pytest.mark.parametrize("widths", [(-4, -4), (4, -3), (-4, 3), (4, 4), (1, -1)])
def test_every_operator_on_every_value(tmp_path, widths):
    operands = [
        ("a", "b"),
        ("a", "3"),
        ("a", "-4"),
        ("-5", "b"),
        ("6", "b"),
        ("(a > 0)", "(b < 1)"),
    ]
    expressions = [f"{a} {op} {b}" for op in OPERATORS for a, b in operands]
    inputs = ports(a=widths[0], b=widths[1])
    assert_expressions_agree(tmp_path, expressions, inputs, every_input(inputs))


class Permission(enum.IntFlag):
    READ = 1
    WRITE = 2


Pair = namedtuple("Pair", "left right", defaults=[7])
SQUARES = [n * n for n in range(12)]
CODES = {0: 5, 2: 9, -3: 1, (1, 2): 4}

BUILT_INS = """
int(f"{b:03b}"[::-1], 2); bin(a)[2:].count("1"); len(str(a)); str(a > b) == "True"; hex(a) == "-0x3"
{k: v + 1 for k, v in {a: 1, b: 2}.items()}[a]
-a; +a; ~a; not a; abs(a); int(a); bool(a); int(a > b); +(a > b); ~int(a > b); abs(a > b); a ** 2
a ** 3; 2 ** b; (-3) ** b; a ** (b & 3); pow(a, b, 7); divmod(a, b)[0]; divmod(a, b - 3)[1]
a.bit_length(); a.bit_count(); bin(a).count("1"); f"{a:b}".count("1"); format(a, "08b").count("1")
min(a, b); max(a, b, 2); max([a, b], key=abs); min((), default=a); min(a > 0, b); max(b, a > 0)
sum([a, b, a]); sum(x > 1 for x in (a, b)); sum(range(b)); sum(range(a, b, 2)); math.prod((a, b))
any(x < 0 for x in (a, b)); all([a, b]); any(6 // x > 2 for x in (b, a)); a < b < 5; 0 < a != b
sorted([a, b, 2])[1]; sorted((a, b, -1), reverse=True)[0]; sorted([a, b, 1], key=abs)[2]
sorted([(a, 1), (b, 0)])[0][1]; sorted({a, b, 3})[-2]; (a, b) < (b, 2); [a, 1] == [b, 1]
(a, b) >= (a,); [a] * b == [1, 1]; (1, 2, 3)[a]; SQUARES[a]; SQUARES[a:b] == [1, 4]; CODES[a]
CODES.get(a, b); CODES.get((a, b), 0); a in CODES; a in (1, 5, b); a in {2, 3}; a in range(b)
a in range(-5, 6, 3); a not in [b]; len({a, b, 1}); len(range(a, b)); len({a: 1, b: 2}); b"abc"[b]
{a: 1, b: 2}[1]; {1, 2} <= {a, b}; len({a, 1} ^ {b, 2}); len({a, 1} - {b}); {a} == frozenset([b])
isinstance(a, int); isinstance(a > b, bool); isinstance(a or True, bool); type(a) is int
type(a and b > 1) is bool; (a > b) is True; a is True; a is None; (a or None) is None
(a if b else False) is False; a is Colour.RED; a == Colour.BLUE; Colour(a) is Colour.GREEN
Colour(b) + a; Colour(b).value; Colour(b).name == "RED"; Colour(b); isinstance(Colour(b), int)
(Colour.RED if a else 0) is Colour.RED; len(Colour); list(Colour).index(b)
int(Permission(b & 3) | 2); Permission.READ in Permission(b & 3); Pair(a).right + Pair(a, b).left
Pair(a)._replace(right=b)[1]; Pair(*(a, b))._asdict()["right"]; (a or None) + 1; (a or "x") == "x"
(a or None) < 3; a if b else None; int(a / 2); round(a * 0.3); math.isqrt(a); math.gcd(a, b)
ord("abcd"[b]); a / 2 < b; [x for x in (a, b, 3) if x > 0][-1]; len([x for x in range(b) if x & 1])
[a, b, 4].index(4); [a, b, a].count(b); next(x for x in (a, b) if x > 2)
next((x for x in (a, b) if x > 2), -1); list(reversed([a, b, 1][:b]))[0]
[n * x for n, x in enumerate((a, b), 2)][1]; [a, b][::-1][b]
sum(x * y for x, y in zip((a, b), range(b))); sum(map(abs, (a, b))); len(list(filter(None, (a, b))))
len(list(zip((a,), range(b), strict=True))); functools.reduce(operator.xor, (a, b, 5))
(c := a + 1) * c; (lambda x, y=2, *z, k=1: x * y + len(z) + k)(a, k=b); functools.partial(min, 2)(a)
[*range(b), a][b]; {**{1: a}, 2: b}[b]; {x: x + 1 for x in (a, b)}.get(2, 0)
sum({a: 1, b: 2}.values()); (a, b) * 2 == (); i["a"]; getattr(i, "ab"[b & 1]); getattr(i, "c", 4)
hasattr(i, "a"); i.c; len(deque((a, b, 1), 2)); f"{Colour(b).name}!" == "RED!"; [1, 2, 3, 4][b:][0]
([a] + [1] * b)[-1]; max(range(b), default=-1)
"""


@pytest.mark.slow
def test_built_ins_on_every_value(tmp_path):
    expressions = [
        text.strip() for line in BUILT_INS.split("\n") for text in line.split(";") if text
    ]
    inputs = ports(a=-4, b=3)
    assert_expressions_agree(tmp_path, expressions, inputs, every_input(inputs))


def test_wide_numbers(tmp_path):
    expressions = [
        "a + b",
        "a - b",
        "a < b",
        "a >> c",
        "b << (c & 15)",
        "a % 1000",
        "b // 7",
        "a * c",
    ]
    expressions += ["b.bit_count()", "a.bit_length()", "(a ^ ~b) & 2**99 - 1", "b // (c - 64)"]
    inputs = ports(a=100, b=-100, c=7)
    assert_expressions_agree(tmp_path, expressions, inputs, random_sequences(inputs, 200, 1))


def random_expression(rng, leaves, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*leaves, *leaves, str(rng.randint(-9, 9)), "True"])
    a, b, c = (random_expression(rng, leaves, depth - 1) for _ in range(3))
    op, small = rng.choice(OPERATORS), rng.randint(-3, 6)
    forms = [f"({a} {op} ({b} % 5 - 1))" if op == "<<" else f"({a} {op} {b})"] * 6
    forms += [
        f"({a} if {b} else {c})",
        f"({a} if {a} {rng.choice(OPERATORS[10:16])} {small} else {b})",
    ]
    forms += [f"min({a}, {b})", f"max({a}, {b})", f"abs({a})", f"(-{a})", f"(not {a})"]
    return rng.choice([*forms, f"({a}, {b}, {small})[{c} % 4 - 1]"])


SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 40))]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(tmp_path, seed):
    rng, inputs = random.Random(seed), ports(a=-3, b=3, c=-2)
    expressions = [random_expression(rng, "abc", 4) for _ in range(60)]
    assert_expressions_agree(tmp_path, expressions, inputs, every_input(inputs))


def random_block(rng, depth, in_loop=False):
    def value():
        leaves = ["i.a", "i.b", "s.x", "t", "len(s.q)", "s.d.get(i.b, 0)", "s.r[i.b]", "(2 in s.e)"]
        return random_expression(rng, leaves, rng.randint(0, 2))

    def nested(head, in_loop=in_loop):
        return [head, *(f"    {line}" for line in random_block(rng, depth - 1, in_loop))]

    def guarded(line):
        return ["try:", f"    {line}", "except (LookupError, ValueError):", "    t = 1"]

    simple = [
        lambda: [f"t = {value()} % 8"],
        lambda: [f"s.x = ({value()} & 15) - 8"],
        lambda: [f"s.r[{value()} % 8 - 4] = {value()} & 7"],
        lambda: [f"s.d[{value()} & 3] = {value()} & 3"],
        lambda: [f"s.e.{rng.choice(['add', 'discard'])}({value()} % 3)"],
        lambda: [f"s.w.{rng.choice(['append', 'appendleft', 'rotate'])}({value()} & 3)"],
        lambda: ["if len(s.q) < 4:", f"    s.q.insert({value()} % 7 - 3, {value()} & 3)"],
        lambda: ["if len(s.q) < 4:", f"    s.q.append({value()} & 3)"],
        lambda: guarded(f"t = s.q.pop({value()} % 5 - 2)"),
        lambda: guarded(f"s.q.remove({value()} & 3)"),
        lambda: guarded(f"t = s.w.{rng.choice(['pop', 'popleft'])}()"),
        lambda: guarded(f"del s.d[{value()}]"),
        lambda: [rng.choice(["s.q.sort()", "s.q.reverse()", "s.q = s.q[1:]", "s.r[:2] = s.r[2:]"])],
        lambda: [
            f"if {value()}:",
            f"    {rng.choice(['break', 'continue']) if in_loop else 'return'}",
        ],
    ]
    compound = [
        lambda: nested(f"if {value()}:"),
        lambda: nested(f"if {value()}:") + nested(f"elif {value()}:") + nested("else:"),
        lambda: nested(f"for t in range({value()} % 3):", True) + nested("else:"),
        lambda: nested("for t in list(s.w):", True),
        lambda: nested("try:") + nested("except ArithmeticError:") + nested("finally:"),
    ]
    makers = simple + compound * 2 if depth else simple
    return [line for _ in range(rng.randint(1, 3)) for line in rng.choice(makers)()]


RANDOM_MODEL = """
class Model:
    def __init__(s):
        s.x, s.q, s.r, s.d, s.e, s.w = 0, [], [0, 1, 2, 3], {{}}, set(), deque(maxlen=2)

    def outputs(s, i):
        packed = [sum(x << 3 * n for n, x in enumerate([*row, 1])) for row in (s.q, s.r, s.w)]
        d = sum(x + 1 << 3 * key for key, x in s.d.items())
        return dict(x=s.x, q=packed[0], r=packed[1], w=packed[2], d=d, e=sum(1 << x for x in s.e))

    def tick(s, i):
        t = 0
        try:
{}
        except (ArithmeticError, LookupError, ValueError):
            s.x = 7
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(tmp_path, seed):
    rng, inputs = random.Random(seed), ports(a=-3, b=2)
    lines = [line for _ in range(3) for line in random_block(rng, 2)]
    source = RANDOM_MODEL.format("\n".join(" " * 12 + line for line in lines))
    outputs = ports(x=-4, q=16, r=16, w=16, d=16, e=3)
    program = program_of(loaded(tmp_path, source)["Model"], inputs, outputs)
    assert_agrees(program, random_sequences(inputs), widenings=3)
