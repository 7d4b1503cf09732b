"""Random sequences that know no design, for a model that has no circuit to search on.

Each stretch of a sequence has its own distribution: inputs that are rare, frequent or long held;
zeros, ones, corner values, and values equal or close to another input.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparring_sim.ir.interface import Interface
from sparring_sim.ir.ports import Port, Words, put_bits
from sparring_sim.ir.sequences import Sequences

Limbs = NDArray[np.uint64]
"""A port's values, shaped [cycle, 64 bits of it]."""

_ODDS = (0.0, 0.02, 0.15, 0.5, 0.5, 0.5, 0.85, 0.98, 1.0)
_CHANGES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.1, 0.01)
_RESETS = (0.0, 0.0, 0.0, 0.002, 0.02, 0.1)
_USUAL_LONGEST = 2000
PROBES = 4
_PROBING_CYCLES = 120
_FEWEST_FILLS, _MOST_FILLS, _LONGEST_FILL = 4, 128, 600_000
_ALL_ONES = np.uint64(2**64 - 1)


def random_sequences(
    interface: Interface, rng: np.random.Generator, cycles: int, longest: int
) -> Sequences:
    """The first is as long as `longest` and half of `cycles` allow, and has no reset."""
    lengths = [max(1, min(longest, cycles // 2))]
    usual = max(5, min(longest, _USUAL_LONGEST, cycles // 4))
    while (left := cycles - sum(lengths)) > 0:
        lengths.append(min(left, int(np.exp(rng.uniform(np.log(4), np.log(usual))))))
    sequences = [_sequence(interface, rng, length) for length in lengths]
    sequences[0][:, 0] &= ~np.uint64(interface.reset_bit | interface.pulse_bit)
    return Sequences.of(sequences)


def probes(interface: Interface, rng: np.random.Generator, most_cycles: int) -> Sequences:
    """For a simulator: what shows a process that sleeps through some of its inputs, or a reset."""
    cycles = min(most_cycles, _PROBING_CYCLES)
    sequences = [_one_change_a_cycle(interface, rng, cycles) for _ in range(PROBES)]
    for name in interface.resets:
        asserted = (rng.random(cycles) < 0.1).astype(np.uint64)
        put_bits(sequences[-1], interface.inputs.offsets[name], 1, asserted)
    return Sequences.of(sequences)


def _one_change_a_cycle(interface: Interface, rng: np.random.Generator, cycles: int) -> Words:
    layout = interface.inputs
    sequence = layout.zeros(cycles)
    turns = rng.integers(max(1, len(interface.data)), size=cycles)
    for number, port in enumerate(interface.data):
        values = _values(port, rng, cycles, [], plain=True)
        _put(sequence, layout.offsets[port.name], port, _held(values, turns == number))
    return sequence


def _sequence(interface: Interface, rng: np.random.Generator, cycles: int) -> Words:
    layout = interface.inputs
    sequence = layout.zeros(cycles)
    cuts = np.sort(rng.integers(cycles, size=rng.integers(4) if cycles > 30 else 0))
    for stretch in np.split(sequence, cuts):
        is_quiet = cycles > 100 and rng.random() < 0.1
        made: list[Limbs] = []
        for port in (*map(Port, interface.ticks), *interface.data) if len(stretch) else ():
            values = _values(port, rng, len(stretch), made)
            if is_quiet:
                values = values[:1].repeat(len(stretch), axis=0) * np.uint64(port.width > 1)
            elif (changes := _pick(rng, _CHANGES)) < 1:
                values = _held(values, rng.random(len(stretch)) < changes)
            made += [values] if port.width > 1 else []
            _put(stretch, layout.offsets[port.name], port, values)
    for name in interface.resets:
        asserted = rng.random(cycles) < _pick(rng, _RESETS)
        put_bits(sequence, layout.offsets[name], 1, asserted.astype(np.uint64))
    return sequence


def _pick(rng: np.random.Generator, choices: Sequence[float]) -> float:
    return choices[int(rng.random() * len(choices))]


def _held(values: Limbs, changing: NDArray[np.bool_]) -> Limbs:
    return values[np.maximum.accumulate(np.arange(len(values)) * changing)]


def _put(sequence: Words, offset: int, port: Port, values: Limbs) -> None:
    for limb, low in enumerate(range(0, port.width, 64)):
        put_bits(sequence, offset + low, min(64, port.width - low), values[:, limb])


def _values(
    port: Port, rng: np.random.Generator, cycles: int, others: Sequence[Limbs], plain: bool = False
) -> Limbs:
    if port.width == 1:
        return (rng.random((cycles, 1)) < (0.5 if plain else _pick(rng, _ODDS))).astype(np.uint64)
    uniform = rng.integers(1 << 64, size=(cycles, -(-port.width // 64)), dtype=np.uint64)
    distribution = 0 if plain else int(rng.random() * 10)
    if distribution < 3:
        return uniform
    special = np.zeros_like(uniform)
    nearby = rng.choice(np.array([0, 0, 1, _ALL_ONES], np.uint64), cycles)
    if distribution == 3:  # small
        special[:, 0] = uniform[:, 0] & np.uint64((2 << int(rng.integers(min(port.width, 6)))) - 1)
    elif distribution == 4:  # any size is as likely as another
        special = uniform >> (63 - rng.integers(min(port.width, 64), size=(cycles, 1))).astype(
            np.uint64
        )
    elif distribution == 5:  # a few values, over and over
        special = uniform[rng.integers(min(cycles, 3), size=cycles)]
    elif distribution < 8 and others:
        other = others[int(rng.integers(len(others)))][:, : special.shape[1]]
        special[:, : other.shape[1]] = other
        special[:, 0] += nearby
    else:  # zero, one bit, or the top bit; a step from it; and their inverses
        bits = np.where(
            rng.random(cycles) < 0.4, port.width - 1, rng.integers(port.width, size=cycles)
        )
        is_set = (rng.random(cycles) < 0.6).astype(np.uint64)
        special[np.arange(cycles), bits // 64] = is_set << (bits % 64).astype(np.uint64)
        special[:, 0] += nearby
        special ^= (rng.random((cycles, 1)) < 0.3) * _ALL_ONES
    return np.where(rng.random((cycles, 1)) < _pick(rng, (0.0, 0.0, 0.1, 0.5)), uniform, special)


def filling(interface: Interface, rng: np.random.Generator, depth: int, cycles: int) -> list[Words]:
    """Sequences that fill a memory of this depth and then drain it, within about `cycles` in all.

    Random stimulus changes course long before a deep FIFO is full. Here the 1-bit inputs hold one
    pattern for as long as that takes, and then its opposite, or random values. With few such inputs
    every pattern is tried.
    """
    layout, strobes = interface.inputs, [port for port in interface.data if port.width == 1]
    half, sequences = depth + depth // 8 + _PROBING_CYCLES, []
    count = min(max(cycles // (2 * half), _FEWEST_FILLS), _MOST_FILLS, 2 << len(strobes))
    for number in range(count if half <= _LONGEST_FILL else 0):
        sequence = layout.zeros(2 * half)
        pattern = number if count >= 1 << len(strobes) else int(rng.integers(1 << 62))
        for port in interface.data:
            values = _values(port, rng, 2 * half, [], plain=True)
            if port in strobes:
                values[:half] = level = pattern >> strobes.index(port) % 62 & 1
                if 2 * number < count or count < 2 << len(strobes):
                    values[half:] = level ^ 1
            _put(sequence, layout.offsets[port.name], port, values)
        sequences.append(sequence)
    return sequences
