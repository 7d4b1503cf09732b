"""Everything that `sparring prove` does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from sparring_sim.design import Design
from sparring_sim.errors import InputError
from sparring_sim.formal.equivalence import Likeness, compare
from sparring_sim.formal.findings import Finding, Status
from sparring_sim.formal.netlist import elaborate
from sparring_sim.formal.rules import Prover
from sparring_sim.games.fighter import GAME as FIGHTER
from sparring_sim.games.shop import GAME as SHOP
from sparring_sim.scenario_file import SUFFIX, save_scenario
from sparring_sim.workers import in_parallel

DEFAULT_SECONDS = 900
_SAVED = ("cover-fighter-*", "counterexample-fighter-*", "counterexample-shop-*")

Job = Callable[[], list[Finding]]


def prove_all(design: Design, out: Path, jobs: int, seconds: float) -> list[Finding]:
    """Traces are saved in `out`, in place of those of the run before."""
    out.mkdir(parents=True, exist_ok=True)
    shop, game = (
        Prover(each, elaborate(design, each.module.name), seconds) for each in (SHOP, FIGHTER)
    )
    for prover, topic in ((shop, "cost"), (shop, "rules"), (game, "rules")):
        _require_signals(design, prover, topic)
    findings = [_clocking(shop, "SHOP-RESET"), _clocking(game, "GAME-RESET")]
    if not (shop.netlist.off_clock() or game.netlist.off_clock()):
        with in_parallel(list(_jobs(design, shop, game)), jobs, "Proving") as results:
            findings += chain.from_iterable(results)
    for pattern in _SAVED:
        for stale in out.glob(pattern + SUFFIX):
            stale.unlink()
    return [_saved(finding, out) for finding in findings]


def _jobs(design: Design, shop: Prover, game: Prover) -> Iterator[Job]:
    if not design.rtl:
        yield partial(_tuned_equivalence, game)
    yield partial(_rules, shop, game)


def _rules(shop: Prover, game: Prover) -> list[Finding]:
    cost = shop.prove("cost", cost_is_exact=False)
    exact = all(finding.passed for finding in cost)
    findings = [
        *cost,
        *shop.prove("rules", cost_is_exact=exact),
        *game.prove("rules", cost_is_exact=exact),
    ]
    # Covers vouch for proofs that passed; a broken design could keep the search going for long.
    return findings + (game.cover() if all(finding.passed for finding in findings) else [])


def _tuned_equivalence(game: Prover) -> list[Finding]:
    module = game.game.module
    tuned = elaborate(Design(tuned=True), module.name)
    likeness = compare(module, game.netlist, tuned, game.seconds, paired={})
    claim = "the tuned build equals the default export at every port, on every clock"
    if likeness is Likeness.EQUIVALENT:
        return [Finding(module.name, "", claim, Status.PROVED)]
    detail = f"{likeness.value}; `sparring regress --tuned` looks for a trace"
    return [Finding(module.name, "", claim, Status.UNDECIDED, detail)]


def _clocking(prover: Prover, rule: str) -> Finding:
    """The solver sees one step a clock, which is faithful only to a design built this way."""
    claim = "every register is clocked by rising clk and reset asynchronously by rst"
    off_clock, off_reset = prover.netlist.off_clock(), prover.netlist.off_reset()
    if off_clock:
        detail = f"not on that clock, so nothing else was tried: {', '.join(off_clock)}"
    else:
        detail = f"not reset that way: {', '.join(off_reset)}" if off_reset else ""
    status = Status.REFUTED if detail else Status.PROVED
    return Finding(prover.game.module.name, rule, claim, status, detail)


def _require_signals(design: Design, prover: Prover, topic: str) -> None:
    module = prover.game.module
    wanted = {port.name for port in module.inputs + module.outputs} | prover.bench(topic).probes()
    if missing := sorted(wanted.difference(prover.netlist.signals)):
        raise InputError(
            f"{design}: module '{module.name}' has no signal named {', '.join(missing)}. "
            "The proofs look inside the design, so they fit only a changed copy of "
            "`sparring export`; check other RTL with `sparring regress --rtl`"
        )


def _saved(finding: Finding, out: Path) -> Finding:
    if finding.scenario is None:
        return finding
    path = out / f"{finding.scenario.name}{SUFFIX}"
    save_scenario(finding.scenario, path)
    return replace(finding, scenario=replace(finding.scenario, path=path))
