"""The bits that a traced model gets for its state, and what it does on rare values."""

import pytest

from sparring_sim.ir.values import ANY
from sparring_sim.tracer import Function, Program, trace

from .against_cpython import (
    CONTROL,
    assert_agrees,
    every_input,
    first_overflow,
    ports,
    program_of,
    simulate,
)

pytestmark = pytest.mark.usefixtures("empty_cache")


def widths(circuit):
    return {register.name: register.bit + 1 for register in circuit.registers}


class Timer:
    def __init__(self):
        self.up, self.down, self.limit, self.ticks = 0, 0, 0, 0

    def outputs(self, i):
        return {"done": self.up == 999_999 or self.down == 1 or self.ticks == self.limit}

    def tick(self, i):
        self.up = 0 if self.up == 999_999 else self.up + 1
        self.down = 50_000_000 if i.key == 0xC0FFEE else max(self.down - 1, 0)
        self.ticks = 0 if self.ticks >= self.limit else self.ticks + 1
        if i.key >> 12 == 0xBAD:
            self.limit = i.key & 0xFFF


def test_timers_get_the_width_of_what_they_count_to():
    circuit = trace(program_of(Timer, ports(key=24), ports(done=1)))
    assert widths(circuit) == {
        "model.up": 20,
        "model.down": 26,
        "model.limit": 12,
        "model.ticks": 12,
    }


class Hoard:
    def __init__(self):
        self.count, self.keys = 0, []

    def outputs(self, i):
        return {"count": self.count, "last": self.keys[-1] if self.keys else 0}

    def tick(self, i):
        if i.key >> 2 == 0x2A5A5:
            self.count += 1000
            self.keys.append(i.key & 3)


def test_an_overflow_is_flagged_and_a_few_examples_cure_it():
    program = program_of(Hoard, ports(key=20), ports(count=32, last=2))
    sequences = [[{"key": 0x2A5A5 << 2 | cycle & 3, **CONTROL} for cycle in range(30)]]
    assert first_overflow(program, trace(program), sequences)
    assert_agrees(program, sequences, widenings=4)


def test_assume_keeps_a_queue_short():
    def tick(queue, i):
        queue.append(i.push) if i.push else queue.pop()

    legal = Function(lambda queue, i: len(queue) < 5 if i.push else queue)
    circuit = trace(Program(list, tick, ports(push=1), {"legal": legal}, assume="legal"))
    assert widths(circuit) == {"model:length": 3}


@pytest.mark.parametrize(
    ("result", "partial", "raises"),
    [
        (lambda x: {"y": x}, False, [0, 0, 1, 1]),
        (lambda x: {"y": x - 1}, False, [1, 0, 0, 1]),
        (lambda x: {"y": (0, None, "1", 1.0)[x]}, False, [0, 1, 1, 1]),
        (lambda x: {"y": 0} if x else {}, False, [1, 0, 0, 0]),
        (lambda x: {"y": 0} if x else {}, True, [0, 0, 0, 0]),
        (lambda x: {"y": 0, "yz"[x & 1]: 1}, True, [0, 1, 0, 1]),
        (lambda x: ({"y": ANY}, None, [0], 0)[x], False, [0, 1, 1, 1]),
    ],
)
def test_a_wrong_result_counts_as_raising(result, partial, raises):
    functions = {"f": Function(lambda m, i: result(i.x), ports(y=1), partial)}
    circuit = trace(Program(lambda: None, lambda m, i: None, ports(x=2), functions))
    read = next(simulate(circuit, every_input(ports(x=2))))
    assert [read("raises:f", x) for x in range(4)] == raises


def test_a_branch_that_no_random_run_takes_is_still_exact():
    def rare(m, i):
        return i.key == 0x123456789A and isinstance(i.key, int) and (i.key > 0) is True

    inputs = ports(key=40)
    program = Program(
        lambda: None, lambda m, i: 1 // (i.key - 77), inputs, {"rare": Function(rare)}
    )
    sequences = [[{"key": key, **CONTROL}] for key in (0x123456789A, 0x123456789B, 77)]
    read = next(simulate(assert_agrees(program, sequences), sequences))
    assert [(read("rare", n), read("raises:tick", n)) for n in range(3)] == [(1, 0), (0, 0), (0, 1)]
