"""Proving a module's rules by induction, and looking for traces from reset."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sparring_sim.formal.bench import Bench
from sparring_sim.formal.findings import Finding, Label, Status
from sparring_sim.formal.netlist import Netlist
from sparring_sim.formal.sby import Trace
from sparring_sim.game import Scenario, Step
from sparring_sim.hardware import HardwareGame


class _Search(NamedTuple):
    clocks: int
    defines: tuple[str, ...]
    """Choose the assumptions in properties/search.svh."""
    last_clock_only: bool = False
    """Showing that no shorter trace exists can take far longer than finding a long one."""


SEARCH_SECONDS = 60.0
"""For each search for a counterexample. The property has failed whether or not one is found."""

_FIXED_PRICES = ("SEARCH", "FIXED_PRICES")
_COVERS = _Search(18, (*_FIXED_PRICES, "SHOPPING_CLOCKS=6"))
_SHORT = _Search(8, _FIXED_PRICES)
# Long enough for a round that overflows the count, and a purchase after it.
_WHOLE_ROUND = _Search(30, (*_FIXED_PRICES, "SHOPPING_CLOCKS=9"), last_clock_only=True)
_ANY_PRICES = _Search(3, ("SEARCH",))
_SEARCHES = {"shop": (_SHORT, _ANY_PRICES), "game_top": (_SHORT, _WHOLE_ROUND, _ANY_PRICES)}

_NOT_INDUCTIVE = "induction fails, but no counterexample from reset was found"
_TIMED_OUT = "the solver ran out of time"
_INSIDE = "the trace ends where a signal inside goes wrong, which the ports may not show yet"


@dataclass(frozen=True)
class Prover:
    game: HardwareGame[Any]
    netlist: Netlist
    seconds: float

    def bench(self, topic: str) -> Bench:
        module = self.game.module
        return Bench(module, self.netlist, f'`include "{module.name}_{topic}.svh"')

    def prove(self, topic: str, *, cost_is_exact: bool) -> list[Finding]:
        """A finding for each assertion in properties/MODULE_TOPIC.svh."""
        bench = self.bench(topic)
        labels = bench.labels("assert")
        doubts = self._doubts(bench, labels, f"COST_IS_EXACT={cost_is_exact:d}")
        traces = self._counterexamples(self._search_bench(topic), doubts)
        findings = []
        for label in map(Label, labels):
            if label.text in traces:
                detail = _INSIDE if label.inside else ""
                findings.append(self._finding(label, Status.REFUTED, detail, traces[label.text]))
            elif label.text in doubts:
                findings.append(self._finding(label, Status.UNDECIDED, doubts[label.text]))
            else:
                findings.append(self._finding(label, Status.PROVED))
        return findings

    def cover(self) -> list[Finding]:
        """A finding for each cover in properties/MODULE_covers.svh."""
        bench = self._search_bench("rules", ending=self.bench("covers").body)
        labels = bench.labels("cover")
        outcome = bench.run(
            labels, _COVERS.defines, mode="cover", depth=_COVERS.clocks, seconds=self.seconds
        )
        return [
            self._finding(Label(label), Status.REACHED, trace=outcome.hit[label])
            if label in outcome.hit
            else self._finding(Label(label), Status.UNREACHED, "no trace from reset was found")
            for label in labels
        ]

    def _search_bench(self, topic: str, ending: str = "") -> Bench:
        bench = self.bench(topic)
        # A scenario opens with a reset in which nothing is asked.
        quiet = [f"initial assume (!{port.name});" for port in bench.module.strobes]
        return replace(bench, body="\n".join([bench.body, *quiet, '`include "search.svh"', ending]))

    def _doubts(self, bench: Bench, labels: list[str], define: str) -> dict[str, str]:
        """Set aside what induction fails on, until the rest prove each other; label to reason."""
        deadline = time.monotonic() + self.seconds
        doubts: dict[str, str] = {}
        while left := [label for label in labels if label not in doubts]:
            outcome = bench.run(left, [define], mode="prove", seconds=deadline - time.monotonic())
            if outcome.passed:
                break
            failed = dict.fromkeys(outcome.hit, _NOT_INDUCTIVE)
            doubts |= failed or dict.fromkeys(left, _TIMED_OUT)
        return doubts

    def _counterexamples(self, bench: Bench, doubted: Collection[str]) -> dict[str, Trace]:
        """For as many as the searches find, until one shows at the ports."""
        at_ports = {label for label in doubted if not Label(label).inside}
        seconds = min(self.seconds, SEARCH_SECONDS)
        traces: dict[str, Trace] = {}
        for depth, defines, last in _SEARCHES[bench.module.name]:
            left = at_ports if last and at_ports else set(doubted) - traces.keys()
            if left and at_ports.isdisjoint(traces):
                traces |= bench.run(
                    left, defines, mode="bmc", depth=depth, last_step_only=last, seconds=seconds
                ).hit
        return traces

    def _finding(
        self, label: Label, status: Status, detail: str = "", trace: Trace | None = None
    ) -> Finding:
        scenario = self._scenario(label, status, trace) if trace else None
        return Finding(self.game.module.name, label.rule, label.claim, status, detail, scenario)

    def _scenario(self, label: Label, status: Status, trace: Trace) -> Scenario:
        game = self.game
        rows = [{port.name: row[port.name] for port in game.module.inputs} for row in trace]
        setup = {port.name: rows[0][port.name] for port in game.module.levels}
        # A scenario's opening reset is not checked before its edge, so a lone one is said again.
        _, clocks = game.clocks(game.episode(setup, rows[1:] or rows))
        kind = "cover" if status is Status.REACHED else "counterexample"
        return Scenario(
            game,
            name="-".join([kind, game.name, *label.claim.replace("_", " ").lower().split()]),
            setup=setup,
            steps=tuple(Step((clock,)) for clock in clocks),
            title=f"{kind.capitalize()} for {label.rule}: {label.claim}",
            covers=(label.rule,) if label.rule in game.rules else (),
        )
