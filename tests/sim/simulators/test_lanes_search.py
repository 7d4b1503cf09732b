"""What the lanes find, in small circuits that each hide one kind of fault."""

import multiprocessing
import os
import signal

import pytest

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Register
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Explorer, Goals, Player


class Sketch:
    def __init__(self, **widths):
        self.circuit = Circuit()
        self.aig = self.circuit.aig
        self.circuit.inputs = {name: self.aig.word(width) for name, width in widths.items()}

    def __getitem__(self, name):
        return self.circuit.inputs[name]

    def equal(self, word, other):
        if isinstance(other, int):
            other = [other >> at & 1 for at in range(len(word))]
        return self.aig.all(self.aig.xor(a, b) ^ 1 for a, b in zip(word, other, strict=True))

    def store(self, name, current, following, initial=0):
        for at, pair in enumerate(zip(current, following, strict=True)):
            self.circuit.registers.append(Register(name, at, *pair, initial))
        return current

    def delayed(self, name, word):
        return self.store(name, self.aig.word(len(word)), word)

    def counter(self, width, step=TRUE, clear=FALSE, current=None):
        current, following = current or self.aig.word(width), []
        for bit in current:
            following.append(self.aig.and_(self.aig.xor(bit, step), clear ^ 1))
            step = self.aig.and_(step, bit)
        return self.store(f"counter{len(self.circuit.registers)}", current, following)

    def explorer(self, *, assume=None, covers=None, rare=(), toggles=None, **bad_states):
        covers, toggles = covers or {}, toggles or {}
        self.circuit.outputs = {
            name: [bit] for name, bit in (bad_states | covers).items()
        } | toggles
        if assume is not None:
            self.circuit.outputs["assume"] = [assume]
        return Explorer(self.circuit, Goals(tuple(bad_states), tuple(covers), rare, tuple(toggles)))

    def column(self, name, sequence):
        return [self.circuit.input_layout.bits(row, name) for row in rows_of(sequence)]


def test_an_unbroken_sequence_reaches_the_longest():
    s = Sketch(reset=1, data=8)
    age = s.counter(14, clear=s["reset"][0])
    explorer = s.explorer(last=s.equal(age, 9_999), past=s.equal(age, 10_000), rare=("reset",))
    found = explorer.explore([0], 2_000_000)
    assert (found.cycles, found.longest, list(found.first)) == (2_000_000, 10_000, ["last"])
    assert not found.later
    assert not any(s.column("reset", found.first["last"].sequences[0])[:9_999])
    assert explorer.explore([0], 2_000_000, longest=150_000).longest == 150_000


def test_a_small_run_has_few_lanes_and_long_sequences():
    found = Sketch(data=8).explorer().explore([0], 2_000, samples=2_000)
    assert 2_000 <= found.cycles <= 2_010
    assert found.longest >= 500
    assert sum(map(len, found.samples)) >= 1_500


def test_a_rare_input_is_high_now_and_then():
    s = Sketch(reset=1)
    found = s.explorer(rare=("reset",)).explore([0], 1_000_000, samples=500_000)
    resets = [int(sequence.sum()) for sequence in found.samples]
    assert 0 < sum(resets) < 25_000
    assert resets.count(0) > 0.8 * len(resets)


def test_a_long_silence_of_many_strobes_is_tried():
    s = Sketch(**{f"strobe{n}": 1 for n in range(24)})
    idle = s.counter(12, clear=s.aig.any(word[0] for word in s.circuit.inputs.values()))
    found = s.explorer(asleep=s.equal(idle, 3_000)).explore([0], 3_000_000)
    assert not found.first["asleep"].sequences[0][-3_001:-1].any()


def test_restarts_open_a_combination_lock():
    code = [5, 12, 0, 9, 14, 3, 3, 8, 1, 15, 6, 10]
    s = Sketch(key=4)
    place = s.aig.word(4)
    right = s.aig.any(
        s.aig.and_(s.equal(place, at), s.equal(s["key"], digit)) for at, digit in enumerate(code)
    )
    s.counter(4, clear=right ^ 1, current=place)
    found = s.explorer(opened=s.equal(place, len(code))).explore([0], 5_000_000)
    assert s.column("key", found.first["opened"].sequences[0])[-13:-1] == code


@pytest.mark.parametrize("width", [32, 1024])
def test_wide_inputs_take_corner_values_and_each_others(width):
    s = Sketch(a=width, b=width)
    a, b, top = s["a"], s["b"], 1 << width - 1
    arbitrary = s.equal(a[-12:-4], 0b10110010)
    older = s.delayed("older", s.delayed("old", a))
    corners = {"zero": 0, "small": 11, "one-hot": 1 << 17, "lowest": top, "highest": top - 1}
    covers = {name: s.equal(a, value) for name, value in corners.items()}
    covers["minus two"] = s.equal(a, -2)
    covers["equal"] = s.aig.and_(s.equal(a, b), arbitrary)
    covers["next to"] = s.aig.all([s.equal(a[1:], b[1:]), s.aig.xor(a[0], b[0]), arbitrary])
    covers["stored"] = s.aig.all([s.equal(older, b), s.equal(a, b) ^ 1, older[-3], older[-4] ^ 1])
    found = s.explorer(covers=covers).explore([0], 1_500_000, samples=1)
    assert all(found.hits.values()), found.hits
    assert s.column("a", found.witnesses["highest"])[-1] == top - 1


def test_one_bad_state_does_not_hide_another():
    s = Sketch(go=1)
    found = s.explorer(always=TRUE, deep=s.equal(s.counter(8, s["go"][0]), 200), never=FALSE)
    found = found.explore([0], 200_000)
    assert (list(found.first), list(found.later)) == (["always"], ["deep"])
    assert {len(sequence) for sequence in found.first["always"].sequences} == {1}
    assert sum(s.column("go", found.later["deep"].sequences[0])[:-1]) == 200


def test_stimulus_keeps_to_a_narrow_assumption():
    s = Sketch(select=16, small=32, a=16, b=16)
    one_hot = s.aig.any(s.equal(s["select"], 1 << at) for at in range(16))
    legal = s.aig.all([one_hot, s.equal(s["small"][4:], 0), s.equal(s["a"], s["b"])])
    count = s.counter(16)
    covers = {f"small {n}": s.equal(s["small"][:4], n) for n in range(16)}
    covers |= {f"select {n}": bit for n, bit in enumerate(s["select"])}
    covers |= {f"a {n}": s.equal(s["a"][6:10], n) for n in range(16)}
    explorer = s.explorer(assume=legal, covers=covers, illegal=legal ^ 1, late=s.equal(count, 900))
    found = explorer.explore([0], 1_000_000, samples=20_000)
    assert found.cycles >= 1_000_000
    assert list(found.first | found.later) == ["late"]
    assert len(found.first["late"].sequences[0]) == 901
    assert all(found.hits.values())
    counts = Player(s.circuit, [], ["assume"]).play(Sequences.of(found.samples))[1]
    assert counts.tolist() == [sum(map(len, found.samples))] == [20_000]


def test_illegal_cycles_do_not_stop_the_longest_sequence():
    s = Sketch(push=1, data=8)
    odd = s.counter(1)[0]
    found = s.explorer(assume=s.aig.xor(odd, s["push"][0])).explore([0], 2_000_000)
    assert found.longest == 10_000
    assert 2_000_000 <= found.cycles <= 2_200_000


@pytest.mark.parametrize("legal_cycles", [0, 3])
def test_a_run_ends_when_nothing_more_is_legal(legal_cycles):
    s = Sketch(data=4)
    explorer = s.explorer(assume=s.equal(s.counter(2), legal_cycles) ^ 1, bad_state=TRUE)
    found = explorer.explore([0], 10_000, samples=100)
    assert found.longest == legal_cycles
    assert bool(found.first) == bool(found.samples) == bool(found.cycles) == bool(legal_cycles)


def test_toggles_are_reported_in_the_circuits_order():
    s = Sketch(x=1)
    x, (rises, falls, both, stays) = s["x"][0], s.aig.word(4)
    s.circuit.registers = [
        Register("a", 1, rises, s.aig.or_(rises, x), 0),
        Register("b", 0, falls, s.aig.and_(falls, x), 1),
        Register("a", 0, both, x, 0),
        Register("b", 1, stays, stays, None),
    ]
    found = s.explorer(toggles={"shown": [stays, x, falls ^ 1, rises ^ 1]}).explore([0], 500_000)
    assert found.rose.tolist() == [True, False, True, False, False, True, True, False]
    assert found.fell.tolist() == [False, True, True, False, False, True, False, True]


def test_free_values_take_both_levels():
    s = Sketch()
    s.circuit.free = s.aig.word(6)
    held = s.aig.word(3)
    s.store("held", held, held, None)
    covers = {str(value): s.equal(s.circuit.free + held, value) for value in range(512)}
    assert all(s.explorer(covers=covers).explore([0], 1_000_000).hits.values())


@pytest.mark.parametrize("job", ["explore", "play"])
def test_a_signal_is_heard_during_a_run(job):
    s = Sketch(x=1)
    explorer = s.explorer(bad_state=s.counter(500, s["x"][0])[-1])
    sequences = Sequences.of([s.circuit.input_layout.zeros(20_000_000)])
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            if job == "explore":
                explorer.explore([0], 10**14)
            else:
                Player(s.circuit, ["bad_state"]).play(sequences)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_finds_the_same():
    s = Sketch(x=12)
    explorer = s.explorer(bad_state=s.equal(s["x"], 1234))
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    worker = context.Process(target=lambda: results.put(explorer.explore([1], 100_000)))
    worker.start()
    there, here = (
        results.get().first["bad_state"],
        explorer.explore([1], 100_000).first["bad_state"],
    )
    worker.join()
    assert there.count == here.count
    assert list(map(rows_of, there.sequences)) == list(map(rows_of, here.sequences))
