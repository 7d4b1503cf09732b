"""The lanes engine against a plain evaluation of the same graph."""

import random
from functools import reduce

import numpy as np
import pytest

from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Register
from sparring_sim.ir.ports import rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.simulators.lanes import Explorer, Goals, Player, signatures
from sparring_sim.simulators.lanes.native import TARGET_VARIABLE
from sparring_sim.support.errors import InputError

BAD_STATES = ("bad0", "bad1", "bad2")
COVERS = tuple(f"cover{number}" for number in range(6))
GOALS = Goals(BAD_STATES, COVERS, toggles=("word",))


def random_circuit(seed, *, assume=False, gates=60):
    dice, circuit = random.Random(seed), Circuit()
    aig = circuit.aig
    for number in range(seed % 5):
        circuit.inputs[f"in{number}"] = aig.word(dice.choice([1, 1, 2, 3, 9, 64, 70]))
    state = aig.word(dice.choice([0, 1, 7, 20, 70]))
    pool = [TRUE, *state, *(bit for word in circuit.inputs.values() for bit in word)]

    def pick():
        return dice.choice(pool if dice.random() < 0.6 else pool[-8:]) ^ dice.getrandbits(1)

    for _ in range(gates):
        a, b, c = pick(), pick(), pick()
        kind = dice.randrange(4)
        pool.append(aig.and_(a, b) if kind < 2 else aig.xor(a, b) if kind < 3 else aig.mux(a, b, c))
    circuit.registers = [
        Register(f"r{number % 3}", number // 3, bit, pick(), dice.getrandbits(1))
        for number, bit in enumerate(state)
    ]
    circuit.outputs["word"] = [pick() for _ in range(dice.choice([1, 64, 67]))]
    circuit.outputs["cover0"] = [reduce(aig.xor, pool[::2])]
    for name in BAD_STATES + COVERS[1:]:
        circuit.outputs[name] = [aig.all(pick() for _ in range(dice.randint(1, 6)))]
    if assume:
        circuit.outputs["assume"] = [aig.or_(pick(), pick())]
    return circuit


def node_values(circuit, sequence):
    """For each cycle, the value of every literal."""
    state = [register.initial for register in circuit.registers]
    inputs = [bit for word in circuit.inputs.values() for bit in word]
    for row in rows_of(sequence):
        given = {bit: row >> at & 1 for at, bit in enumerate(inputs)}
        given |= {r.current: value for r, value in zip(circuit.registers, state, strict=True)}
        values = []
        for gate in circuit.aig.gates:
            value = values[gate[0]] & values[gate[1]] if gate else given.get(len(values), 0)
            values += (value, 1 - value)
        yield values
        state = [values[register.next] for register in circuit.registers]


def evaluate(circuit, sequence):
    return [
        {
            name: sum(values[bit] << at for at, bit in enumerate(word))
            for name, word in circuit.outputs.items()
        }
        for values in node_values(circuit, sequence)
    ]


def random_sequences(circuit, seed, lengths):
    dice, layout = random.Random(seed), circuit.input_layout
    return [layout.array(dice.getrandbits(layout.width) for _ in range(n)) for n in lengths]


@pytest.mark.parametrize("seed", range(25))
def test_the_player_agrees_with_plain_evaluation(seed):
    circuit = random_circuit(seed)
    sequences = random_sequences(circuit, seed, [40, 9, *[1, 2, 3] * (seed % 4 * 70)])
    expected = [cycle for sequence in sequences for cycle in evaluate(circuit, sequence)]
    outputs, counts = Player(circuit, ["bad0", "word"], COVERS).play(Sequences.of(sequences))
    assert rows_of(outputs) == [cycle["bad0"] | cycle["word"] << 1 for cycle in expected]
    assert counts.tolist() == [sum(cycle[name] for cycle in expected) for name in COVERS]


def test_free_values_depend_on_the_seed_and_the_cycle_alone():
    circuit = Circuit()
    circuit.free = circuit.aig.word(70)
    held = circuit.aig.word(70)
    circuit.registers = [Register("held", at, bit, bit, None) for at, bit in enumerate(held)]
    circuit.outputs = {"free": circuit.free, "held": held}
    player = Player(circuit, ["free", "held"])
    sequences = Sequences.of(random_sequences(circuit, 0, [1, 5, 2, 9] * 200))
    alone = rows_of(player.play(Sequences.of([sequences[3]]), seed=7)[0])
    together = player.play(sequences, seed=7)[0]
    for number, sequence in enumerate(sequences):
        assert rows_of(together[sequences.span(number)]) == alone[: len(sequence)]
    assert len({row % 2**70 for row in alone}) == 9
    assert len({row >> 70 for row in alone}) == 1
    other = rows_of(player.play(Sequences.of([sequences[0]]), seed=8)[0])[0]
    assert other >> 70 != alone[0] >> 70
    assert other % 2**70 != alone[0] % 2**70


@pytest.mark.parametrize("assume", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_every_sequence_that_is_given_back_replays(seed, assume):
    circuit = random_circuit(seed, assume=assume)
    found = Explorer(circuit, GOALS).explore([seed], 40_000, longest=75, samples=400)

    def replay(sequence):
        cycles = evaluate(circuit, sequence)
        assert 1 <= len(cycles) <= found.longest <= 75
        assert all(cycle.get("assume", 1) for cycle in cycles)
        assert max(rows_of(sequence)) < 1 << circuit.input_layout.width
        return cycles

    for bad_states, after_another in ((found.first, False), (found.later, True)):
        for name, bad_state in bad_states.items():
            assert 1 <= len(bad_state.sequences) <= min(4, bad_state.count)
            for sequence in bad_state.sequences:
                *before, last = replay(sequence)
                assert last[name]
                assert not any(cycle[name] for cycle in before)
                assert (
                    any(cycle[other] for cycle in before for other in BAD_STATES) == after_another
                )
    assert set(found.witnesses) == {name for name in COVERS if found.hits[name]}
    for name, sequence in found.witnesses.items():
        assert replay(sequence)[-1][name]
    for sequence in found.samples:
        for cycle in replay(sequence):
            assert all(found.hits[name] for name in COVERS if cycle[name])
            assert all(name in found.first | found.later for name in BAD_STATES if cycle[name])
    if not assume:
        assert 40_000 <= found.cycles <= 41_000
        assert found.longest == 75
        assert sum(map(len, found.samples)) == 400


@pytest.mark.parametrize("seed", range(10))
def test_signatures_tell_apart_what_differs_and_join_what_does_not(seed):
    circuit = random_circuit(seed)
    aig, (a, b, c) = circuit.aig, circuit.inputs.setdefault("more", circuit.aig.word(3))
    left, right = aig.xor(aig.xor(a, b), c), aig.xor(a, aig.xor(b, c ^ 1))
    never = aig.and_(aig.and_(a, b), aig.and_(a ^ 1, c))
    hashes = signatures(circuit, [seed], 500_000).tolist()
    assert hashes[left] == hashes[right ^ 1] != hashes[right]
    assert hashes[never] == hashes[FALSE] != hashes[TRUE] == hashes[never ^ 1]
    [sequence] = random_sequences(circuit, seed, [8])
    by_hash = {}
    for literal, values in enumerate(zip(*node_values(circuit, sequence), strict=True)):
        assert by_hash.setdefault(hashes[literal], values) == values


def summary(found):
    bad_states = [*found.first.items(), *found.later.items()]
    sequences = [e for _, bad_state in bad_states for e in bad_state.sequences]
    sequences += [*found.samples, *found.witnesses.values()]
    counts = [(name, bad_state.count) for name, bad_state in bad_states]
    return found.cycles, found.hits, counts, found.rose.tolist(), [e.tobytes() for e in sequences]


def test_a_run_depends_on_its_arguments_alone():
    explorer = Explorer(random_circuit(4, assume=True), GOALS)
    runs = [summary(explorer.explore([1, n], 100_000, samples=2_000)) for n in (0, 1, 0)]
    assert runs[0] == runs[2] != runs[1]


@pytest.mark.parametrize(
    ("flags", "expected_cycles"),
    [
        (None, 10**12),
        pytest.param("", 0, marks=pytest.mark.slow),
        pytest.param("", 10**12, marks=pytest.mark.slow),
    ],
)
def test_a_run_is_the_same_compiled_and_with_any_vectors(monkeypatch, flags, expected_cycles):
    def run(expected_cycles):
        for seed in range(1, 6):
            explorer = Explorer(random_circuit(seed, assume=seed % 2, gates=300 * seed), GOALS)
            explorer.expect(expected_cycles)
            assert explorer.is_compiled == bool(expected_cycles)
            yield summary(explorer.explore([3], 200_000, longest=300, samples=5_000))

    interpreted = list(run(0))
    if flags is not None:
        monkeypatch.setenv(TARGET_VARIABLE, flags)
    assert list(run(expected_cycles)) == interpreted


def test_mistakes_are_refused():
    circuit = random_circuit(3)
    circuit.outputs["pair"] = [TRUE, FALSE]
    with pytest.raises(InputError, match="did you mean 'word'"):
        Player(circuit, ["wort"])
    with pytest.raises(ValueError, match="'pair' must have 1 bit"):
        Explorer(circuit, Goals(("pair",)))
    with pytest.raises(ValueError, match="rows need"):
        Player(circuit, ["word"]).play(Sequences.of([np.zeros((1, 9), np.uint64)]))
    with pytest.raises(ValueError, match="longest=0"):
        Explorer(circuit, GOALS).explore([0], 10, longest=0)
    circuit.outputs["stray"] = [circuit.aig.variable()]
    with pytest.raises(ValueError, match="not an input, a register or free"):
        Player(circuit, ["stray"])
