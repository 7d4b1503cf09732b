"""Searching a bench's miter on lanes."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sparring_sim.circuit.aig import FALSE, Circuit
from sparring_sim.circuit.lanes import Alarm, Exploration, Explorer, Goals
from sparring_sim.circuit.miter import STEER, steered
from sparring_sim.circuit.rows import RowPlayer, row_of_outputs
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.ports import Words
from sparring_sim.search.plan import Slice
from sparring_sim.search.shrink import MODEL, OVERFLOW, STOP
from sparring_sim.search.tally import FELL, ROSE, Lead, Tally, bit_name, register_names
from sparring_sim.testbench.testbench import Testbench

SAMPLE_CLOCKS = 4000
_LONGEST_SAMPLE = 400
_MOST_SAMPLES = 40
_RAREST_WITNESSES = 16
_OTHER_ALARMS = {
    "assertion": STOP,
    "raises": MODEL,
    "raises:coverage": MODEL,
    "overflow:model": OVERFLOW,
    "overflow:monitor": OVERFLOW,
}


def for_the_judges(episodes: Sequence[Words]) -> list[Words]:
    """As many of the first of them as Icarus plays in under a second."""
    chosen: list[Words] = []
    for episode in episodes[:_MOST_SAMPLES]:
        if sum(map(len, chosen)) < SAMPLE_CLOCKS:
            chosen.append(episode[:_LONGEST_SAMPLE].copy())
    return chosen


class CircuitSearch:
    def __init__(self, miter: Circuit, bench: Testbench, ignoring: frozenset[str]) -> None:
        self._interface = interface = bench.interface
        is_steered = any(name.startswith("steer:") for name in miter.outputs)
        self._circuit = circuit = steered(miter) if is_steered else miter
        outputs = list(interface.outputs.offsets)
        alarms = {
            f"differs:{name}": name for name in outputs if name not in ignoring
        } | _OTHER_ALARMS
        self._alarms = {
            n: what for n, what in alarms.items() if list(circuit.outputs[n]) != [FALSE]
        }
        covers = [f"cover:{point}" for point in bench.golden.points]
        self._goals = Goals(
            tuple(self._alarms),
            (*covers, *(f"compared:{name}" for name in outputs)),
            interface.resets,
            tuple(name for name in circuit.outputs if name.startswith("design:")),
        )
        self._explorer = Explorer(circuit, self._goals)

    def expect(self, clocks: int) -> None:
        """That each process is to search."""
        self._explorer.expect(clocks)

    def explore(self, piece: Slice, longest: int, sampling: bool) -> Tally:
        samples = min(piece.size, 3 * SAMPLE_CLOCKS) * sampling
        found = self._explorer.explore(piece.seed, piece.size, longest=longest, samples=samples)
        hits = {name.partition(":")[::2]: count for name, count in found.hits.items() if count}
        rarest = sorted(found.witnesses, key=found.hits.__getitem__)[:_RAREST_WITNESSES]
        episodes = [*(found.witnesses[name] for name in rarest), *found.samples]
        later = {name: alarm for name, alarm in found.later.items() if name not in _OTHER_ALARMS}
        # The model's own trouble counts even where the design went wrong before it.
        first = {n: a for n, a in found.later.items() if n in _OTHER_ALARMS and n != "assertion"}
        toggles = self._toggles(found)
        return Tally(
            min(found.clocks, piece.size),  # the lanes finish their last step together
            found.longest,
            Counter({name: count for (kind, name), count in hits.items() if kind == "cover"}),
            {name for kind, name in hits if kind == "compared"},
            toggles,
            self._leads(first | found.first),
            self._leads(later),
            self._as_driven(for_the_judges(episodes)),
            changed={
                port.name
                for port in self._interface.outputs
                if any(toggles.get(bit_name(port.name, n, port.width)) for n in range(port.width))
            },
        )

    def stimulus(self, piece: Slice, longest: int) -> Episodes | None:
        """Episodes for another simulator, which reach what the model's search reached."""
        found = self._explorer.explore(piece.seed, piece.size, longest=longest, samples=piece.size)
        rarest = sorted(found.witnesses, key=found.hits.__getitem__)
        troubles = [alarm.episodes[0] for alarm in found.first.values()]
        episodes, clocks = [], 0
        for group, most in (
            (troubles, piece.size),
            ([found.witnesses[name] for name in rarest], piece.size // 2),
            (found.samples, piece.size),
            (found.samples, piece.size),
        ):
            for episode in group:
                if clocks < most:
                    episodes.append(
                        episode[: piece.size - clocks] if group is not troubles else episode
                    )
                    clocks += len(episodes[-1])
        return self._driven(Episodes.of(episodes)) if episodes else None

    def _leads(self, alarms: dict[str, Alarm]) -> dict[str, Lead]:
        episodes = self._as_driven([alarm.episodes[0] for alarm in alarms.values()])
        pairs = zip(alarms.items(), episodes, strict=True)
        return {self._alarms[name]: Lead(episode, alarm.count) for (name, alarm), episode in pairs}

    def _as_driven(self, episodes: list[Words]) -> list[Words]:
        return list(self._driven(Episodes.of(episodes))) if episodes else []

    def _driven(self, episodes: Episodes) -> Episodes:
        """What the bench's hook made of the random inputs."""
        if STEER not in self._circuit.inputs:
            return episodes
        return Episodes(
            np.ascontiguousarray(self._hook.play(episodes)[0]["inputs"]), episodes.starts
        )

    @cached_property
    def _hook(self) -> RowPlayer:
        inputs = row_of_outputs(self._circuit, self._interface.inputs, "input:")
        return RowPlayer(self._circuit, {"inputs": inputs})

    def _toggles(self, found: Exploration) -> dict[str, int]:
        names = [
            name.startswith("design.") and name.removeprefix("design.")
            for name in register_names(self._circuit)
        ]
        for name in self._goals.toggles:
            width = len(self._circuit.outputs[name])
            names += [bit_name(name.removeprefix("design:"), bit, width) for bit in range(width)]
        seen = (ROSE * found.rose + FELL * found.fell).tolist()
        return {name: how for name, how in zip(names, seen, strict=True) if name}
