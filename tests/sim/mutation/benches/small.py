"""Small designs in which the result of a fault can be worked out by hand."""

import random

from sparring_sim import ANY, Bench, Reset, Stream, Verilog

KEYS = (0x5A17C3E9, 0x0B5E55ED)


def _design(top):
    return Verilog("small.v", top=top)


def _alu(i):
    results = [i.a + i.b, i.a - i.b, i.a & i.b, i.a >> (i.b & 7), max(i.a, i.b), 0, 0, 0]
    return dict(y=results[i.op], less=i.a < i.b)


class Lock:
    def __init__(self):
        self.armed, self.left = False, 0

    def outputs(self, i):
        return dict(open=self.left > 0)

    def tick(self, i):
        self.left = 40 if self.armed and i.word == KEYS[1] else max(0, self.left - 1)
        self.armed = i.word == KEYS[0]


class Fifths:
    def __init__(self):
        self.steps = 0

    def outputs(self, i):
        return dict(last=self.steps == 4)

    def tick(self, i):
        self.steps = (self.steps + i.step) % 5


class Sixths(Fifths):
    def tick(self, i):
        self.steps = (self.steps + i.step) % 6


class Keeper:
    def __init__(self):
        self.kept = None

    def outputs(self, i):
        full = self.kept is not None
        return dict(full=full, shown=self.kept if full else ANY, spare=15 - i.data)

    def tick(self, i):
        if i.load:
            self.kept = i.data


def _untraceable_clamp(i):
    random.random()
    return dict(y=i.a if i.a <= 9 else ANY)


alu = Bench(_design("alu"), _alu)
lock = Bench(_design("lock"), Lock, reset=Reset("rst", asynchronous=True))
fifths = Bench(_design("fifths"), Fifths)
sixths = Bench(_design("fifths"), Sixths)
keeper = Bench(_design("keeper"), Keeper)
clamp = Bench(_design("clamp"), lambda i: dict(y=min(i.a, 9)))
clamp_of_digits = Bench(_design("clamp"), lambda i: dict(y=i.a), assume=lambda m, i: i.a <= 9)
clamp_on_cpython = Bench(_design("clamp"), _untraceable_clamp)
clamp_unchecked = Bench(_design("clamp"), lambda i: dict(y=ANY))
dawdler = Bench(
    _design("dawdler"),
    Stream(lambda i: dict(n=2 * i.n), "job", "done", patience=20),
    assume=lambda m, i: i.n % 2 == 0,
)
latched = Bench(_design("latched"), lambda i: dict(q=i.d if i.open else ANY))
