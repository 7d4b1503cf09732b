"""Test sequences around a design's failures, and how an edited design does on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparring_sim.diagnosis.investigation import Finding
from sparring_sim.ir.aig import TRUE, Circuit
from sparring_sim.ir.assertions import ASSERTION, LEGAL
from sparring_sim.ir.conditioning import conditioned
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.miter import goals_of, miter, on_the_bench
from sparring_sim.ir.ports import Words, any_bit, put_bits
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.comparison import Comparison
from sparring_sim.lockstep.expected import Expected, Wanted
from sparring_sim.repair.schema import SELECTORS
from sparring_sim.search.engine import Engine
from sparring_sim.simulators.lanes.rows import RowPlayer, row_of_outputs
from sparring_sim.simulators.samples import Samples, Signals

NEVER = 1 << 30
"""The cycle of something that does not happen."""
ANYONE = -1
"""The owner of a run that was not made from one finding."""

_TAIL = 8
_VARIED_CYCLES, _MOST_VARIANTS = 2400, 64
_ROWS_AT_ONCE = 500_000

Cycles = NDArray[np.int64]


class Run(NamedTuple):
    """A test sequence."""

    inputs: Words
    owner: int
    """The number of the finding that it is a variant of."""
    expected: Words
    care: Words
    """These are the model's predictions, which are empty where its agents are played as gates."""
    objects: NDArray[np.bool_]
    """The cycles in which an agent that has no gates failed, and did not say what it wanted.

    An edit passes such a cycle if it shows anything else there.
    """

    def cut(self, cycles: int) -> "Run":
        inputs, owner, expected, care, objects = self
        return Run(inputs[:cycles], owner, expected[:cycles], care[:cycles], objects[:cycles])


def runs_around(engine: Engine, findings: Sequence[Finding], samples: Sequence[Words]) -> list[Run]:
    """Each finding's sequence and its near misses, and then the samples."""
    interface, rng, runs = engine.bench.interface, np.random.default_rng(0), []
    for number, finding in enumerate(findings):
        case, layout = finding.symptom.case, interface.outputs
        sequences = _variants(
            interface, case.sequence, samples, rng, _VARIED_CYCLES // len(findings)
        )
        symptom = finding.symptom
        if symptom.number in symptom.comparison.expected.asserted:
            # Only this directed sequence knows what it wanted, and its variants show nothing.
            runs.append(_runs(engine, symptom.comparison, number)[symptom.number])
            continue
        heeded = ~layout.array([layout.mask(case.ignoring)])
        runs += [r._replace(care=r.care & heeded) for r in runs_of(engine, sequences, number)]
    return runs + runs_of(engine, samples)


def runs_of(engine: Engine, sequences: Sequence[Words], owner: int = ANYONE) -> list[Run]:
    if not sequences:
        return []
    bench = engine.bench
    played = conditioned(bench.interface, Sequences.of(sequences))
    nothing = bench.interface.outputs.zeros(len(played.inputs))
    if bench.golden.plan and not _has_agents_as_gates(engine):
        comparison = engine.lockstep.compare(played, most_stops=len(sequences))
    else:
        said = Expected(Wanted(nothing, nothing))
        said = said if bench.golden.plan else engine.lockstep.predictor.predict(played)
        comparison = Comparison(
            bench.interface, played, said, Samples(Signals(said.before.values), None, {})
        )
    return [run for run in _runs(engine, comparison, owner) if len(run.inputs)]


def _runs(engine: Engine, comparison: Comparison, owner: int) -> list[Run]:
    """Each ends where the model stops speaking, as it does after an illegal input."""
    said, layout = comparison.expected, comparison.interface.outputs
    played = comparison.sequences if _has_agents_as_gates(engine) else comparison.driven
    objects, ends = np.zeros(len(played.inputs), np.bool_), {}
    for number, mismatch in comparison.mismatches().items():
        ends[number] = mismatch.cycle - (number in said.faults)
        if mismatch.stop and mismatch.cycle:
            objects[played.starts[number] + mismatch.cycle - 1] = True
    ends |= {number: cycle - 1 for number, cycle in (said.overflows | said.illegal).items()}
    care = said.before.care & ~layout.array([layout.mask(engine.bench.unchecked)])
    values, care = said.before.values, np.where(objects[:, None], np.uint64(0), care)
    return [
        Run(played.inputs[at], owner, values[at], care[at], objects[at]).cut(ends.get(n, NEVER))
        for n, at in enumerate(map(played.span, range(len(played))))
    ]


def _has_agents_as_gates(engine: Engine) -> bool:
    return bool(engine.bench.golden.plan and engine.circuits.model)


def _variants(
    interface: Interface,
    failing: Words,
    samples: Sequence[Words],
    rng: np.random.Generator,
    cycles: int,
) -> list[Words]:
    """A failing sequence with a few more cycles, and then with some inputs changed at random.

    Near misses say more about a rare fault than random sequences do.
    """
    layout = interface.inputs
    masks = layout.array([layout.mask([port.name]) for port in interface.data] or [0])
    donors = np.concatenate([*samples, failing]) & np.bitwise_or.reduce(masks)
    found = [np.concatenate([failing, layout.zeros(_TAIL)])]
    for number in range(min(_MOST_VARIANTS, 3 + cycles // len(found[0]))):
        other = donors[rng.integers(len(donors), size=len(found[0]))]
        chance = (1, 3, len(failing) / 2)[number % 3] / (len(failing) * len(masks) ** 0.5)
        is_changed = rng.random((len(other), len(masks), 1)) < chance
        is_changed[len(failing) :] = True
        changed = np.bitwise_or.reduce(masks * is_changed, axis=1)
        found.append(found[0] & ~changed | other & changed)
    return found


@dataclass(frozen=True)
class Played:
    """Each has a row for each edit and a column for each run, in cycles from 1 or NEVER."""

    wrong: Cycles
    illegal: Cycles
    """When an assumption is first broken."""
    departs: Cycles
    """When its outputs first differ from those of the first edit."""

    def failures(self) -> Cycles:
        """The cycle of each failure. The first edit has to be the one that changes nothing.

        An edit that makes a legal run illegal fails there, or it could pass by assuming more.
        """
        is_new = self.illegal < np.minimum(self.illegal[0], self.wrong[0] + 1)
        wrong = np.where(self.wrong < self.illegal, self.wrong, NEVER)
        return np.where(is_new, np.minimum(wrong, self.illegal), wrong)


class Player:
    """A schema beside the bench's agents, or else beside the model's predictions."""

    def __init__(self, engine: Engine, schema: Circuit) -> None:
        interface = replace(own := engine.bench.interface, data=(*own.data, *SELECTORS))
        whole = on_the_bench(schema, interface, [port.name for port in SELECTORS])
        self._layout = interface.inputs
        prefix, goals, legal = "", [ASSERTION], LEGAL
        if _has_agents_as_gates(engine):
            assert engine.circuits.model
            whole, prefix, legal = (
                miter([whole], engine.circuits.model, interface),
                Role.DESIGN,
                Flag.ASSUME,
            )
            goals = [goal for goal in goals_of(whole) if goal != Flag.MODEL_OVERFLOW]
        lost = whole.outputs.get(Flag.MODEL_OVERFLOW, [])
        rows = {
            "shown": row_of_outputs(whole, interface.outputs, prefix),
            "flags": [
                whole.aig.any(whole.outputs[goal][0] for goal in goals),
                whole.aig.any([whole.outputs.get(legal, [TRUE])[0] ^ 1, *lost]),
            ],
        }
        self._player, self.size = RowPlayer(whole, rows), whole.size
        self.has_unknowns = bool(whole.free or any(r.initial is None for r in whole.registers))
        self.seed = 0
        """Draws the values of X."""

    def play(
        self, runs: Sequence[Run], choices: Sequence[Sequence[int]], cycles: Sequence[int] = ()
    ) -> Played:
        """Play every run with each of `choices` as the values of the selectors.

        `cycles` may give the only row of a lone run in which each choice acts.
        """
        once, layout = Sequences.of([run.inputs for run in runs]), self._layout
        expected, care, objects = map(np.concatenate, list(zip(*runs, strict=True))[2:])
        length, parts, first = len(once.inputs), [], None
        for at in range(0, len(choices), step := max(1, _ROWS_AT_ONCE // length)):
            values = np.array(choices[at : at + step], np.uint64)
            selection = layout.zeros(count := len(values))
            for port, column in zip(SELECTORS, values.T, strict=True):
                put_bits(selection, layout.offsets[port.name], port.width, column)
            inputs = np.repeat(selection[:, None], length, axis=1)
            if cycles:
                inputs[np.arange(length) != np.array(cycles[at : at + step])[:, None]] = 0
            inputs[:, :, : once.inputs.shape[1]] |= once.inputs
            starts = np.add.outer(np.arange(count) * length, once.starts[:-1]).ravel()
            many = Sequences(inputs.reshape(count * length, -1), np.append(starts, count * length))
            rows, _ = self._player.play(many, self.seed)
            shown, flags = rows["shown"].reshape(count, length, -1), rows["flags"][:, 0]
            first = shown[0] if first is None else first
            wrong = flags & 1 != 0
            wrong |= any_bit(((shown ^ expected) & care).reshape(count * length, -1))
            departs = any_bit((shown ^ first).reshape(count * length, -1))
            wrong |= np.tile(objects, count) & ~departs
            firsts = (many.firsts(each).reshape(count, -1) for each in (wrong, flags > 1, departs))
            parts.append([np.where(each, each, NEVER) for each in firsts])
        return Played(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def scores(played: Played, groups: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How well each edit but the first, which changes nothing, explains each group of runs.

    This is the Ochiai coefficient. A failing run counts in full if the edit makes it pass, and in
    part if the failure comes later or has another value. A run that fails sooner counts against the
    edit. Only an edit that passes every run scores 1.
    """
    failures = played.failures()
    base, fails, departs = failures[0], failures[1:], played.departs[1:]
    cases = [fails == NEVER, fails > base, (fails == base) & (departs <= base)]
    credit = np.select(cases, [1, 0.7, 0.35]) * (base < NEVER)
    broken = (fails < base).sum(axis=1, keepdims=True)
    groups = np.vstack([groups, np.ones_like(base, np.bool_)]) & (base < NEVER)
    mended = credit @ groups.T
    ochiai = mended / np.sqrt(np.maximum(groups.sum(axis=1) * (mended + broken), 1e-9))
    own = np.where(groups[:-1].any(axis=1), ochiai[:, :-1], ochiai[:, -1:])
    return np.asarray(0.8 * own + 0.2 * ochiai[:, -1:])
