"""The fighter's rules: assertions that are bound into the design, and reported by their rule."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

from sparring_cli.bundled import load_scenarios
from sparring_cli.bundled.findings import Label
from sparring_sim.check.pipeline import check
from sparring_sim.check.properties import Finding, Status
from sparring_sim.check.request import Request
from sparring_sim.check.targets import Targets
from sparring_sim.frontend.design import Verilog
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.outcome import AssertionResult
from sparring_sim.scenarios.file import SUFFIX, save_scenario
from sparring_sim.support.errors import InputError
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.testbench.description import Changes, Description, prepare
from sparring_sim.testbench.testbench import Testbench

PROPERTIES = Path(str(files("sparring_games.fighter").joinpath("properties")))
_FILES = {
    "game_top": ("game_top_rules", "player_rules", "player_invariants", "till"),
    "shop": ("shop_rules", "till"),
}
_COST = "the cost is exact"
_CYCLES = 50_000
"""The proof at the ports has its own search, so this one need only give a sample for Icarus."""
_STATUSES = {"proved": Status.PROVED, "failed": Status.REFUTED, "reached": Status.REACHED}
_INSIDE = "the trace ends where a signal inside goes wrong, which the ports may not show yet"


def with_rules(bench: Testbench, *, cost_is_exact: bool = True) -> Testbench:
    """The same design with no model. Raises InputError if it lacks a signal of our export."""
    sources, ours = bench.design.sources, (PROPERTIES / f"{n}.sv" for n in _FILES[bench.module])
    design = Verilog(
        *(path.absolute() for path in (*sources.paths, *ours)),
        top=bench.module,
        parameters=bench.design.parameters,
        defines={**dict(sources.defines), "COST_IS_EXACT": cost_is_exact},
        includes=[folder.absolute() for folder in sources.includes],
    )
    # The proof at the ports deals with the design's own assertions, and the rules assume nothing.
    own = tuple(f"{Path(each.file).name}:{each.line}" for each in bench.design.unit.assertions)
    ruled = prepare(Description(design, None, notation=bench.notation), Changes(waive=own))
    if errors := ruled.design.hierarchy.errors:
        raise InputError(f"that needs the signals of our export:{errors[0].split(':', 2)[2]}")
    # A name that the design lacks would be an implicit net, which nothing drives.
    for name in sorted(_implicit_nets(ruled) - _implicit_nets(bench)):
        raise InputError(f"that needs the signals of our export, such as {name}")
    return ruled


def _implicit_nets(bench: Testbench) -> set[str]:
    members = bench.design.hierarchy.members
    return {each.name for each in members if getattr(each, "isImplicit", False)}


def prove_rules(
    bench: Testbench, out: Path, seconds: Callable[[], float], jobs: int
) -> list[Finding]:
    """Each shop's own cost stands in for the arithmetic, but only if it is proved exact."""
    findings = _checked(with_rules(bench), out, seconds(), jobs)
    costs = [each for each in findings if _COST in each.claim]
    if any(each.status is Status.REFUTED for each in costs):
        return _checked(with_rules(bench, cost_is_exact=False), out, seconds(), jobs)
    if doubt := next((each for each in costs if not each.passed), None):
        undecided = partial(replace, status=Status.UNDECIDED, detail=doubt.detail)
        return [undecided(each) if each.passed else each for each in findings]
    return findings


def _checked(bench: Testbench, out: Path, seconds: float, jobs: int) -> list[Finding]:
    with scratch_folder() as scratch:
        request = Request(Targets.of(bench), Settings(scratch), cycles=_CYCLES, jobs=jobs)
        request = replace(request, replays=False)  # The proof at the ports does that.
        outcome = check(request, seconds, brief=True)
        if outcome.interrupted:
            sys.exit()  # This is a worker, and the signal has reached its parent too.
        result = outcome.benches[bench.name]
        unsound = [f"{each.place}: {each.text}" for each in bench.hazards if each.unsound]
        why_not = [*unsound, result.proof.statement if result.proof else "another rule fails"][0]
        ours = [each for each in result.assertions if Path(each.file).parent == PROPERTIES]
        # Covers vouch for proofs that hold, and are not sought once an assertion has failed.
        ours = [each for each in ours if each.kind != "cover" or result.is_proved]
        return [_finding(bench, each, why_not, out) for each in ours]


def _finding(bench: Testbench, result: AssertionResult, why_not: str, out: Path) -> Finding:
    label, detail, trace = Label(result.label), result.detail, None
    status = _STATUSES.get(result.status, Status.UNDECIDED)
    if status is Status.UNDECIDED and result.kind == "cover":
        status, detail = Status.UNREACHED, "no trace from reset was found"
    elif status is Status.UNDECIDED:
        detail = detail or why_not
    elif status is Status.REFUTED and label.inside:
        detail = detail or _INSIDE
    if result.scenario:
        kind = "cover" if status is Status.REACHED else "counterexample"
        name = "-".join([kind, bench.name, *label.claim.replace("_", " ").lower().split()])
        (scenario,) = load_scenarios(Path(result.scenario))
        title = f"{kind.capitalize()} for {label.rule}: {label.claim}"
        titled = replace(scenario, name=name, title=title, covers=(label.rule,))
        trace = save_scenario(titled, out / f"{name}{SUFFIX}")
    return Finding(bench.module, label.rule, label.claim, status, detail, trace)
