"""Models written as people write them are proved with no annotations, and wrong twins are not."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import pytest

from sparring_sim import ANY, Bench, Verilog


class Stack:
    def __init__(self):
        self.items = []

    def outputs(self, i):
        return dict(top=self.items[-1] if self.items else ANY, depth=len(self.items))

    def tick(self, i):
        if i.push:
            if len(self.items) < 4:
                self.items.append(i.data)
        elif i.pop and self.items:
            self.items.pop()


@dataclass(frozen=True)
class Span:
    low: int = 0xFFFF
    high: int = 0


class Extremes:
    def __init__(self):
        self.span = Span()

    def outputs(self, i):
        return dict(low=self.span.low, high=self.span.high)

    def tick(self, i):
        if i.valid:
            self.span = replace(self.span, low=min(self.span.low, i.sample))
            self.span = replace(self.span, high=max(self.span.high, i.sample))


class State(Enum):
    SHUT = auto()
    OPEN = auto()
    LOCKED = auto()


class Door:
    def __init__(self):
        self.state = State.SHUT

    def outputs(self, i):
        return dict(is_open=self.state is State.OPEN, is_locked=self.state is State.LOCKED)

    def tick(self, i):
        match self.state:
            case State.LOCKED:
                if i.code == 0x31C0DE:
                    self.state = State.SHUT
            case State.SHUT if i.lock:
                self.state = State.LOCKED
            case _:
                self.state = State.OPEN if i.push else State.SHUT


class Registers:
    def __init__(self):
        self.written = {}

    def outputs(self, i):
        return dict(read=self.written.get(i.address, 0))

    def tick(self, i):
        if i.write:
            self.written[i.address] = i.data


class Saturating:
    def __init__(self):
        self.total = 0

    def outputs(self, i):
        return dict(total=self.total)

    def tick(self, i):
        self.total = max(-2048, min(2047, self.total + i.step // 2))


def wide(i):
    return dict(sum=i.a + i.b, is_less=i.a < i.b)


class Timer:
    def __init__(self):
        self.waited = 0

    def outputs(self, i):
        return dict(expired=self.waited == 8_000)

    def tick(self, i):
        self.waited = 0 if i.kick else min(self.waited + 1, 8_000)


def style(top, model, output, *marks):
    return pytest.param(top, model, output, id=top, marks=marks)


STYLES = pytest.mark.parametrize(
    ("top", "model", "output"),
    [
        style("stack", Stack, "top", pytest.mark.slow),
        style("extremes", Extremes, "high", pytest.mark.slow),
        style("door", Door, "is_locked"),
        style("registers", Registers, "read", pytest.mark.slow),
        style("saturating", Saturating, "total", pytest.mark.slow),
        style("wide", wide, "is_less", pytest.mark.slow),
        style("timer", Timer, "expired", pytest.mark.slow),
    ],
)


@STYLES
def test_the_right_design_is_proved(top, model, output, tmp_path):
    report = Bench(Verilog("styles.v", top=top), model).prove(out=tmp_path)
    assert report.verdict == "proved"
    assert report.data["benches"][top]["outputs"][output] == "right"


@STYLES
@pytest.mark.slow
def test_its_wrong_twin_fails(top, model, output, tmp_path):
    with pytest.raises(AssertionError, match=f"FAIL {top}: .*{output}"):
        Bench(Verilog("styles.v", top=top, defines=["WRONG"]), model).prove(out=tmp_path)
    assert list(tmp_path.glob("failures/*.toml"))
