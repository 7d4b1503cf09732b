"""Guessing, from simulation, how a mutant's registers stand to the design's.

Some faults only change a counter's code: one that steps by 5 modulo 8 counts as well as one that
steps by 1. To prove such a mutant equivalent, induction must be told which values go together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparring_sim.formal.equivalence import Pairings
from sparring_sim.formal.netlist import Netlist
from sparring_sim.hardware import HardwareGame
from sparring_sim.lockstep import Expected
from sparring_sim.mutation.hunt import selectable, simulator_of
from sparring_sim.mutation.mutants import SELECTOR, Mutant, Nursery
from sparring_sim.ports import Port, Records

EPISODES = 1000
WIDEST_COUNTER = 4


def pairings(
    game: HardwareGame[Any], original: Netlist, mutants: Sequence[Mutant], nursery: Nursery
) -> dict[Mutant, Pairings]:
    """For each mutant, the values seen together in the counters that are not simply equal."""
    signals = original.signals
    counters = [name for name in original.registers() if len(signals[name]) <= WIDEST_COUNTER]
    probes = {name: Port(f"probe{n}", len(signals[name])) for n, name in enumerate(counters)}
    simulator = simulator_of(
        replace(game.module, registered=tuple(probes.values())),
        nursery.switchable(game.module.name, mutants, probes),
    )
    play = Expected.of_block(game.stimulate(np.random.default_rng(0), EPISODES))
    episodes = selectable(play.episodes, simulator)

    def watch(number: int) -> Records:
        episodes.inputs[SELECTOR.name] = number
        return simulator.run(episodes).registered

    ours = watch(0)
    return {mutant: _pairs(probes, ours, watch(mutant.number)) for mutant in mutants}


def _pairs(probes: dict[str, Port], ours: Records, theirs: Records) -> Pairings:
    return {
        name: sorted(set(zip(ours[port.name].tolist(), theirs[port.name].tolist(), strict=True)))
        for name, port in probes.items()
        if (ours[port.name] != theirs[port.name]).any()
    }
