"""Whole models, in the styles that people write, traced and held to CPython."""

import dataclasses
import functools
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pytest

from sparring_sim.ir.values import ANY
from sparring_sim.tracer import trace

from .against_cpython import (
    Colour,
    assert_agrees,
    assert_agrees_in_silence,
    every_input,
    ports,
    program_of,
)

pytestmark = pytest.mark.usefixtures("empty_cache")

STYLES = []


def style(inputs, outputs):
    def register(model):
        STYLES.append(pytest.param(program_of(model, inputs, outputs), id=model.__name__))
        return model

    return register


@style(ports(push=1, pop=1, data=8), ports(full=1, empty=1, head=8))
class Fifo:
    def __init__(self, depth=8):
        self.items, self.depth = deque(), depth

    def outputs(self, i):
        head = self.items[0] if self.items else ANY
        return {"full": len(self.items) == self.depth, "empty": not self.items, "head": head}

    def tick(self, i):
        room = len(self.items) < self.depth
        if i.pop and self.items:
            self.items.popleft()
        if i.push and room:
            self.items.append(i.data)


@style(ports(push=1, data=4), ports(top=4))
class TupleStack:
    def __init__(self):
        self.items = ()

    def outputs(self, i):
        return {"top": self.items[-1] if self.items else 0}

    def tick(self, i):
        if not i.push:
            self.items = self.items[:-1]
        elif len(self.items) < 4:
            self.items += (i.data,)


@style(ports(sample=-8), ports(mean=-8, oldest=-8))
class MovingAverage:
    def __init__(self):
        self.window = deque([0] * 12, maxlen=12)

    def outputs(self, i):
        return {"mean": sum(self.window) // len(self.window), "oldest": self.window[0]}

    def tick(self, i):
        self.window.append(i.sample)


@style(ports(write=1, address=4, data=8), ports(a=8, b=8, c=8, d=8, used=5))
class Memories:
    def __init__(self):
        self.sparse, self.words, self.bytes = {}, [0] * 16, bytearray(16)
        self.counts = defaultdict(int)

    def outputs(self, i):
        a, b, c = self.sparse.get(i.address, ANY), self.words[i.address], self.bytes[i.address]
        return {
            "a": a,
            "b": b,
            "c": c,
            "d": self.counts.get(i.address, 0),
            "used": len(self.sparse),
        }

    def tick(self, i):
        if i.write:
            self.sparse[i.address] = self.words[i.address] = self.bytes[~i.address] = i.data
            self.counts[i.address] ^= i.data


@style(ports(bit=1), ports(found=1))
class StringStates:
    def __init__(self):
        self.state = "idle"

    def outputs(self, i):
        return {"found": self.state.startswith("fo")}

    def tick(self, i):
        match self.state, i.bit:
            case ("idle" | "one", 1):
                self.state = "one"
            case ("one" | "found", 0):
                self.state = "zero"
            case (name, bit) if bit:
                self.state = "found" if name == "zero" else "one"
            case _:
                self.state = "idle"


@style(ports(go=1), ports(busy=1))
class MethodsAsStates:
    def __init__(self):
        self.__step, self.left = self.wait, 0

    def wait(self, i):
        if i.go:
            self.__step, self.left = self.count, 3

    def count(self, i):
        self.left -= 1
        if not self.left:
            self.__step = self.wait

    def outputs(self, i):
        return {"busy": self.left > 0}

    def tick(self, i):
        self.__step(i)


@dataclass(frozen=True, slots=True, order=True)
class Job:
    priority: int
    colour: Colour = Colour.RED


class Cursor(NamedTuple):
    x: int = 0
    y: int = 0

    def moved(self, by):
        return self._replace(x=(self.x + by) % 5, y=self.x)


@dataclass(slots=True)
class Slot:
    owner: object
    age: int = 0


@style(ports(op=2, n=3), ports(best=3, colour=2, x=3, y=3, age=2, same=1))
@dataclass
class Records:
    best: Job | None = None
    cursor: Cursor = field(default_factory=Cursor)
    slots: list = field(init=False)

    def __post_init__(self):
        self.slots = [Slot(self) for _ in range(3)]

    @property
    def oldest(self):
        return max(self.slots, key=lambda slot: slot.age)

    def outputs(self, i):
        match self.best:
            case Job(priority, colour=colour):
                shown = {"best": priority, "colour": colour}
            case None:
                shown = dict.fromkeys(("best", "colour"), ANY)
        return dict(
            **shown, **self.cursor._asdict(), age=self.oldest.age, same=self.best == Job(i.n)
        )

    def tick(self, i):
        if i.op == 0 and (self.best is None or Job(i.n) < self.best):
            self.best = Job(i.n)
        elif i.op == 1:
            self.best = self.best and replace(self.best, colour=Colour(i.n & 1))
        elif i.op == 2:
            slot = self.slots[i.n % 3]
            slot.age = (slot.age + 1) & 3
            slot.owner.cursor = self.cursor.moved(slot.age)
        else:
            self.slots[0], self.slots[2] = self.slots[2], self.slots[0]
            self.best = None


@style(ports(x=32), ports(ones=6, first=-6, crc=8, loops=6))
class OneTestABit:
    def __init__(self):
        self.crc = 0xFF

    @staticmethod
    def set_bits(word):
        for n in range(32):
            if word >> n & 1:
                yield n

    def outputs(self, i):
        ones, rest, loops = 0, i.x & 0xFF, 0
        for _ in self.set_bits(i.x):
            ones += 1
        while rest:
            rest &= rest - 1
            loops += 1
        return {
            "ones": ones,
            "first": next(self.set_bits(i.x), -1),
            "crc": self.crc,
            "loops": loops,
        }

    def tick(self, i):
        for n in range(32):
            if (self.crc >> 7) ^ (i.x >> n & 1):
                self.crc = (self.crc << 1 ^ 7) & 0xFF
            else:
                self.crc = self.crc << 1 & 0xFF


@style(ports(start=1, op=1, data=4), ports(result=5, count=3))
class Pipeline:
    def __init__(self):
        self.jobs, self.counts = [], defaultdict(lambda: 0)
        self.units = (lambda x: x + 1, lambda x: x * 2)

    def outputs(self, i):
        result = next((value for value, left in self.jobs if not left), ANY)
        return {"result": result, "count": self.counts.get(1, 0)}

    def tick(self, i):
        self.jobs = [(value, left - 1) for value, left in self.jobs if left]
        if i.start:
            self.jobs.append((self.units[i.op](i.data), 3))
            self.counts[i.op] = (self.counts[i.op] + 1) % 7


class Saturating:
    def __init__(self, value=0):
        self.value = value

    def __add__(self, other):
        return Saturating(max(-100, min(100, self.value + other)))

    def __bool__(self):
        return self.value != 0

    def tick(self, i):
        if i.step == -8:
            raise OverflowError(f"{i.step} at {self.value:+d}")


@functools.cache
def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


@style(ports(step=-4), ports(total=-8, live=1, failed=1, gcd=4))
class Inheriting(Saturating):
    def __init__(self):
        super().__init__()
        self.total, self.failed, self.log = Saturating(), False, []

    def outputs(self, i):
        shown = {"total": self.total.value, "live": bool(self.total), "failed": self.failed}
        return shown | {"gcd": gcd(12, i.step & 7)}

    def tick(self, i):
        def add(amount):
            nonlocal failed
            self.total, failed = self.total + amount, 0

        failed = True
        try:
            super().tick(i)
        except ArithmeticError:
            print("failed on", i.step)
        else:
            add(i.step * 5)
        finally:
            self.failed = failed
            self.log.append(dataclasses.replace(Job(0), priority=i.step))


@pytest.mark.parametrize("program", STYLES)
def test_styles(program, capsys):
    assert_agrees_in_silence(program, capsys)


@pytest.mark.parametrize("depth", [1, 16, 40])
def test_a_queue_gets_its_depth(depth):
    inputs, outputs = ports(push=1, pop=1, data=2), ports(full=1, empty=1, head=2)
    circuit = trace(program_of(lambda: Fifo(depth), inputs, outputs))
    assert len(circuit.registers) == 2 * depth + depth.bit_length()


def test_min_and_max_give_the_item_and_not_its_key():
    class Clamp:
        def outputs(self, i):
            return dict(near=min(i.x, 3, key=abs), far=max([i.x, 2], key=lambda v: v & 3))

        def tick(self, i):
            self.note = f"saw {i.x}"

    inputs = ports(x=-4)
    assert_agrees(program_of(Clamp, inputs, ports(near=-4, far=-4)), every_input(inputs))
