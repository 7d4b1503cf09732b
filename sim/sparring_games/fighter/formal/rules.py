"""Proving a module's rules, and looking for the traces that show them to be about something."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sparring_games.fighter.formal.checker import Checker, probed
from sparring_games.fighter.formal.findings import Finding, Label, Status
from sparring_games.fighter.formal.traces import scenario_of, shrunk
from sparring_games.shop.ports import PRICES
from sparring_sim.formal import engine
from sparring_sim.frontend.elaboration.arithmetic import literals
from sparring_sim.ir.aig import FALSE, Aig, Circuit, Literal
from sparring_sim.ir.ports import Words
from sparring_sim.scenarios.notation import Scenario
from sparring_sim.simulators.lanes import Explorer, Goals
from sparring_sim.testbench.testbench import Testbench

_SECONDS_ONCE_REFUTED = 120.0
"""For the other properties. The module has failed whatever becomes of them."""
_COVER_PRICE = 20
_MOST_SEARCHES, _SEARCH_CYCLES, _LONGEST = 100, 20_000_000, 200
_FACTORS = ("price", "discount_mult")
_INSIDE = "the trace ends where a signal inside goes wrong, which the ports may not show yet"


class RuleProver:
    """Constructing one reads the design, and raises Unsynthesizable if it has no circuit."""

    def __init__(
        self,
        bench: Testbench,
        save: Callable[[Scenario], Path],
        seconds: Callable[[], float],
        jobs: int,
    ) -> None:
        """`seconds` says how long a proof that starts now may take."""
        self._bench, self._save, self._seconds, self._jobs = bench, save, seconds, jobs
        self._cost = Checker(bench.module, "cost", bench.interface)
        self._rules = replace(self._cost, topic="rules")
        self._views = probed(bench.design, bench.interface, self._rules.probes)

    @property
    def missing(self) -> list[str]:
        """The signals of our export that the properties need and the design lacks."""
        return sorted(
            port.name
            for port in self._rules.probes
            if any(len(each.outputs.get(port.name, ())) != port.width for each in self._views)
        )

    def prove(self) -> list[Finding]:
        lemmas = self._cost.labels()
        exact = [label for label in lemmas if self._holds_for_any_factors(label)]
        rules = replace(self._rules, cost_is_exact=exact == lemmas)
        return [
            *(self._finding(label, Status.PROVED) for label in exact),
            *self._settle(self._cost, [label for label in lemmas if label not in exact]),
            *self._settle(rules, rules.labels()),
        ]

    def cover(self) -> Iterator[Finding]:
        """By random search, which finds these sooner than a solver does."""
        bench, covers = self._bench, replace(self._rules, topic="covers")
        held = {port.name: literals(_COVER_PRICE, port.width) for port in PRICES}
        held |= {name: [FALSE] for name in bench.interface.resets}
        labels, layout = covers.labels("cover"), bench.interface.inputs
        circuit = covers.beside(self._views[:1], held).keeping(labels)
        explorer, traces = Explorer(circuit, Goals((), tuple(labels))), dict[str, Words]()
        deadline = time.monotonic() + self._seconds()
        for seed in range(_MOST_SEARCHES):
            if len(traces) < len(labels) and time.monotonic() < deadline:
                found = explorer.explore([seed], _SEARCH_CYCLES, longest=_LONGEST, samples=_LONGEST)
                traces = found.witnesses | traces
        prices = layout.array([layout.pack({port.name: _COVER_PRICE for port in PRICES})])
        for label in labels:
            if label in traces:
                trace = shrunk(bench.notation, circuit, label, traces[label])
                trace = trace & ~layout.array([layout.mask(held)]) | prices
                yield self._finding(label, Status.REACHED, trace=trace)
            else:
                yield self._finding(label, Status.UNREACHED, "no trace from reset was found")

    def _holds_for_any_factors(self, label: str) -> bool:
        """With the price and the multiplier cut loose, there are few enough cases to try all."""
        for reading in self._views:
            lemma = _cut_loose(reading)
            goal = self._cost.watch(lemma, dict(lemma.outputs))[label]
            lemma.outputs = {label: goal}
            lemma = lemma.keeping([label])
            proof = engine.prove(lemma, [label], seconds=self._seconds(), jobs=self._jobs)
            if proof.status is not engine.Status.PROVED:
                return False
        return True

    def _settle(self, checker: Checker, labels: Sequence[str]) -> Iterator[Finding]:
        """All at once, since they prove each other. One that is refuted is set aside."""
        if not labels:
            return
        circuit, left = checker.beside(self._views), list(labels)
        deadline = time.monotonic() + self._seconds()
        while left:
            proof = engine.prove(
                circuit, left, seconds=deadline - time.monotonic(), jobs=self._jobs
            )
            if proof.status is engine.Status.PROVED:
                yield from (self._finding(label, Status.PROVED) for label in left)
                return
            if proof.goal is None or proof.trace is None:
                detail = f"time ran out; no trace of up to {proof.depth:,} clocks breaks it"
                yield from (self._finding(label, Status.UNDECIDED, detail) for label in left)
                return
            trace = shrunk(self._bench.notation, circuit, proof.goal, proof.trace)
            detail = _INSIDE if Label(proof.goal).inside else ""
            yield self._finding(proof.goal, Status.REFUTED, detail, trace)
            left.remove(proof.goal)
            deadline = min(deadline, time.monotonic() + _SECONDS_ONCE_REFUTED)

    def _finding(
        self, text: str, status: Status, detail: str = "", trace: Words | None = None
    ) -> Finding:
        label, bench = Label(text), self._bench
        kind = "cover" if status is Status.REACHED else "counterexample"
        path = (
            None if trace is None else self._save(scenario_of(bench.notation, kind, label, trace))
        )
        return Finding(bench.module, label.rule, label.claim, status, detail, path)


def _cut_loose(design: Circuit) -> Circuit:
    """Every signal of one clock, with all state and the factors of each cost as free inputs.

    It can do whatever the design can, so what holds of it holds of the design.
    """
    signals = {**design.inputs, **design.outputs}
    factors = (word for name, word in signals.items() if name.endswith(_FACTORS))
    loose = {bit >> 1 for word in factors for bit in word}
    aig, variables, made = Aig(), list[Literal](), [FALSE]
    for node, gate in enumerate(design.aig.gates[1:], start=1):
        if gate and node not in loose:
            made.append(aig.and_(*(made[bit >> 1] ^ bit & 1 for bit in gate)))
        else:
            variables.append(aig.variable())
            made.append(variables[-1])
    outputs = {name: [made[bit >> 1] ^ bit & 1 for bit in word] for name, word in signals.items()}
    return Circuit(aig, {"loose": variables}, outputs=dict(outputs))
