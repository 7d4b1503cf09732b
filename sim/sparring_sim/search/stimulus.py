"""Random episodes that know no design, for a model that has no circuit to search on.

Each stretch of an episode has habits of its own: inputs that are rare, frequent or held for long;
zeros, ones, corner values, and values equal or close to another input.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Interface
from sparring_sim.dut.ports import Port, Words, put_bits

Limbs = NDArray[np.uint64]
"""A port's values, shaped [clock, 64 bits of it]."""

_ODDS = (0.0, 0.02, 0.15, 0.5, 0.5, 0.5, 0.85, 0.98, 1.0)
_CHANGES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.1, 0.01)
_RESETS = (0.0, 0.0, 0.0, 0.002, 0.02, 0.1)
_USUAL_LONGEST = 2000
_PROBING_CLOCKS = 120
_ALL_ONES = np.uint64(2**64 - 1)


def random_episodes(
    interface: Interface, rng: np.random.Generator, clocks: int, longest: int
) -> Episodes:
    """The first is as long as `longest` and half of `clocks` allow, and has no reset."""
    lengths = [max(1, min(longest, clocks // 2))]
    usual = max(5, min(longest, _USUAL_LONGEST, clocks // 4))
    while (left := clocks - sum(lengths)) > 0:
        lengths.append(min(left, int(np.exp(rng.uniform(np.log(4), np.log(usual))))))
    episodes = [_episode(interface, rng, length) for length in lengths]
    episodes[0][:, 0] &= ~np.uint64(interface.reset_bit | interface.pulse_bit)
    return Episodes.of(episodes)


def probes(interface: Interface, rng: np.random.Generator, most_clocks: int) -> Episodes:
    """For a simulator: what shows a process that sleeps through some of its inputs, or a reset."""
    clocks = min(most_clocks, _PROBING_CLOCKS)
    episodes = [_one_change_a_clock(interface, rng, clocks) for _ in range(4)]
    for name in interface.resets:
        asserted = (rng.random(clocks) < 0.1).astype(np.uint64)
        put_bits(episodes[-1], interface.inputs.offsets[name], 1, asserted)
    return Episodes.of(episodes)


def _one_change_a_clock(interface: Interface, rng: np.random.Generator, clocks: int) -> Words:
    layout = interface.inputs
    episode = layout.zeros(clocks)
    turns = rng.integers(max(1, len(interface.data)), size=clocks)
    for number, port in enumerate(interface.data):
        values = _values(port, rng, clocks, [], plain=True)
        _put(episode, layout.offsets[port.name], port, _held(values, turns == number))
    return episode


def _episode(interface: Interface, rng: np.random.Generator, clocks: int) -> Words:
    layout = interface.inputs
    episode = layout.zeros(clocks)
    cuts = np.sort(rng.integers(clocks, size=rng.integers(4) if clocks > 30 else 0))
    for stretch in np.split(episode, cuts):
        is_quiet = clocks > 100 and rng.random() < 0.1
        made: list[Limbs] = []
        for port in interface.data if len(stretch) else ():
            values = _values(port, rng, len(stretch), made)
            if is_quiet:
                values = values[:1].repeat(len(stretch), axis=0) * np.uint64(port.width > 1)
            elif (changes := _pick(rng, _CHANGES)) < 1:
                values = _held(values, rng.random(len(stretch)) < changes)
            made += [values] if port.width > 1 else []
            _put(stretch, layout.offsets[port.name], port, values)
    for name in interface.resets:
        asserted = rng.random(clocks) < _pick(rng, _RESETS)
        put_bits(episode, layout.offsets[name], 1, asserted.astype(np.uint64))
    return episode


def _pick(rng: np.random.Generator, choices: Sequence[float]) -> float:
    return choices[int(rng.random() * len(choices))]


def _held(values: Limbs, changing: NDArray[np.bool_]) -> Limbs:
    return values[np.maximum.accumulate(np.arange(len(values)) * changing)]


def _put(episode: Words, offset: int, port: Port, values: Limbs) -> None:
    for limb, low in enumerate(range(0, port.width, 64)):
        put_bits(episode, offset + low, min(64, port.width - low), values[:, limb])


def _values(
    port: Port, rng: np.random.Generator, clocks: int, others: Sequence[Limbs], plain: bool = False
) -> Limbs:
    if port.width == 1:
        return (rng.random((clocks, 1)) < (0.5 if plain else _pick(rng, _ODDS))).astype(np.uint64)
    uniform = rng.integers(1 << 64, size=(clocks, -(-port.width // 64)), dtype=np.uint64)
    habit = 0 if plain else int(rng.random() * 10)
    if habit < 3:
        return uniform
    special = np.zeros_like(uniform)
    nearby = rng.choice(np.array([0, 0, 1, _ALL_ONES], np.uint64), clocks)
    if habit == 3:  # small
        special[:, 0] = uniform[:, 0] & np.uint64((2 << int(rng.integers(min(port.width, 6)))) - 1)
    elif habit == 4:  # any size is as likely as another
        special = uniform >> (63 - rng.integers(min(port.width, 64), size=(clocks, 1))).astype(
            np.uint64
        )
    elif habit == 5:  # a few values, over and over
        special = uniform[rng.integers(min(clocks, 3), size=clocks)]
    elif habit < 8 and others:
        other = others[int(rng.integers(len(others)))][:, : special.shape[1]]
        special[:, : other.shape[1]] = other
        special[:, 0] += nearby
    else:  # zero, one bit, or the top bit; a step from it; and their inverses
        bits = np.where(
            rng.random(clocks) < 0.4, port.width - 1, rng.integers(port.width, size=clocks)
        )
        is_set = (rng.random(clocks) < 0.6).astype(np.uint64)
        special[np.arange(clocks), bits // 64] = is_set << (bits % 64).astype(np.uint64)
        special[:, 0] += nearby
        special ^= (rng.random((clocks, 1)) < 0.3) * _ALL_ONES
    return np.where(rng.random((clocks, 1)) < _pick(rng, (0.0, 0.0, 0.1, 0.5)), uniform, special)
