"""The stages that give a result for each of the design's own assertions and covers.

The search and the proof of a bench treat all its assertions as one way to fail. These stages ask
the further questions: whether the assumptions can be met, whether each cover and each antecedent
can be reached, and, after a failure, which other assertions fail and which still hold.
"""

import re
import shlex
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sparring_sim.check.assertion_results import assertion_results, failure_of_assertion
from sparring_sim.check.evidence import Evidence
from sparring_sim.check.failures import save_finding
from sparring_sim.check.proving import withheld
from sparring_sim.diagnosis.investigation import investigate
from sparring_sim.formal.cuts import less_tautologies
from sparring_sim.formal.engine import Status
from sparring_sim.formal.ports import attempt
from sparring_sim.formal.reach import reach
from sparring_sim.frontend.assertions.records import Assertion, Policy
from sparring_sim.frontend.synthesis import Unsynthesizable, synthesize
from sparring_sim.ir.aig import TRUE, Circuit, Register
from sparring_sim.ir.assertions import ASSERTION, FAILS, LEGAL, REACHED
from sparring_sim.ir.miter import reset_literals
from sparring_sim.ir.ports import Words
from sparring_sim.ir.roles import Flag
from sparring_sim.ir.sequences import Sequences
from sparring_sim.ir.wiring import embed, with_inputs
from sparring_sim.lockstep.lockstep import Lockstep
from sparring_sim.scenarios.file import save_scenario
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.search.engine import Engine
from sparring_sim.search.shrink import STOP, FailureSignature, Shrinker
from sparring_sim.search.stats import Counterexample, SearchStats
from sparring_sim.simulators.lanes_backend import LanesBackend, gates_of
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.testbench import Testbench

LEAST_RUN = 32
"""The cycles in a row, outside reset, for which it must be possible to meet the assumptions."""
_LASTS, _NARROWER = "@lasts", "@narrower"
_SECONDS, _MOST_REPLAYED, _MOST_COVERS_SHRUNK = 10.0, 8, 20


def reach_covers(engine: Engine, evidence: Evidence, seconds: float, jobs: int) -> Evidence:
    """Looks for the covers, the antecedents and a long legal run, and replays what it finds."""
    bench, covers = engine.bench, _acting_as("cover", engine.bench)
    triggered = [each for each in _acting_as("assert", bench) if each.has_trigger]
    goals = [REACHED + each.reached for each in (*covers, *triggered)]
    goals += [_LASTS] * bool(bench.design.assumptions)
    if not goals or evidence.is_failing or not engine.explores:
        return evidence
    assert engine.circuits.miter
    found = reach(
        _with_long_run(engine.circuits.miter, bench),
        list(dict.fromkeys(goals)),
        bench.interface.resets,
        cycles=engine.default_cycles * bool(covers),
        seconds=min(seconds, _SECONDS),
        jobs=jobs,
    )
    saved: dict[str, Path] = {}
    for each in covers:
        if (goal := REACHED + each.reached) in found.traces:
            if len(saved) < _MOST_COVERS_SHRUNK:
                found.traces[goal] = _shrunk(engine, goal, found.traces[goal])
            saved[each.key] = _saved(engine, each, found.traces[goal])
    evidence = replace(evidence, reached=found, cover_scenarios=saved)
    if _LASTS in found.never:
        labels = ", ".join(each.label for each in bench.design.assumptions)
        problem = (
            f"{bench.name}: the assumptions ({labels}) cannot be met for {LEAST_RUN} cycles "
            "outside reset, so a proof under them would say nothing"
        )
        return replace(evidence, problems=(problem,))
    traces = list({trace.tobytes(): trace for trace in found.traces.values()}.values())
    if not traces or not engine.reference_sim:
        return evidence
    played = engine.reference_sim.compare(Sequences.of(traces), most_stops=1)
    return evidence.with_replay(bench, played)


def qualify_proof(engine: Engine, evidence: Evidence, deadline: float, jobs: int) -> Evidence:
    """Withholds a proof that left an assertion out, or whose assumptions may be too narrow."""
    bench, proof = engine.bench, evidence.proof
    if not proof or not proof.proved:
        return evidence
    if bench.design.assumptions and _LASTS not in evidence.reached.traces:
        reason = f"no run of {LEAST_RUN} cycles was found that meets the assumptions"
    elif not _assumes_no_more(bench, deadline - time.monotonic(), jobs):
        reason = (
            "its assumptions may rule out inputs that the reference's allow, although their words "
            "are the same. --assume LABEL accepts one"
        )
    else:
        evidence = replace(evidence, holding=frozenset(_acting_as("assert", bench)))
        left = [a for a in bench.design.unit.assertions if a.kind == "assert" and a.unchecked]
        if left:
            waiver = shlex.join(["--waive", _name(left[0], bench)])
            reason = f"the assertion at {left[0].place} was not checked; {waiver} accepts that"
        elif _shows_nothing(bench, evidence):
            reason = "there is no model, and no assertion that could have failed"
        else:
            return evidence
    return withheld(evidence, proof, reason)


def _assumes_no_more(bench: Testbench, seconds: float, jobs: int) -> bool:
    """Whether what the design assumes unasked is proved to follow from the reference's assumptions.

    The same words may mean less in the design, where a parameter or an `if` around them differs.
    """
    design, policy = bench.design, bench.design.policy
    reference = bench.reference or bench.transaction_reference
    unasked = [each for each in design.assumptions if not each.names & policy.assumed]
    if not reference or not unasked:
        return True
    others = policy.waived | policy.assumed
    sides = (
        replace(design, policy=replace(policy, waived=others, assumed=frozenset())),
        replace(reference, policy=Policy(policy.waived)),
    )
    whole = with_inputs(bench.interface.inputs.ports)
    try:
        circuits = [gates_of(each, each.unit, bench.interface) for each in sides]
    except (InputError, Unsynthesizable):
        return False
    ours, theirs = (embed(whole, each, whole.inputs).get(LEGAL, [TRUE]) for each in circuits)
    whole.outputs = {Flag.ASSUME: theirs, _NARROWER: [ours[0] ^ 1]}
    proof = attempt(whole, [_NARROWER], max(seconds, _SECONDS), jobs, "the assumptions equal")
    return proof.status is Status.PROVED


def _shows_nothing(bench: Testbench, evidence: Evidence) -> bool:
    """Whether assertions are all that is checked, and every one of them is vacuous."""
    results = assertion_results(bench, evidence)
    has_more = bench.golden.has_model or bench.golden.plan
    return not has_more and all(each.vacuous for each in results if each.status == "proved")


def decide_the_rest(engine: Engine, evidence: Evidence, seconds: float, jobs: int) -> Evidence:
    """After one assertion has failed, finds out on the gates which of the others do."""
    goals = list(dict.fromkeys(FAILS + each.failed for each in _acting_as("assert", engine.bench)))
    if STOP not in evidence.stats.first or len(goals) < 2 or seconds <= 0 or not engine.explores:
        return evidence
    assert engine.circuits.miter
    resets = engine.bench.interface.resets
    found = reach(
        less_tautologies(engine.circuits.miter), goals, resets, cycles=0, seconds=seconds, jobs=jobs
    )
    return replace(evidence, broken=found)


def explain_the_rest(engine: Engine, evidence: Evidence) -> Evidence:
    """A simulation ends at its first failure, so each other one is replayed with those waived."""
    bench, traces, failures = engine.bench, evidence.broken.traces, list(evidence.failures)
    checked = _acting_as("assert", bench)
    shown = [each for each in checked if failure_of_assertion(each, bench, failures)]
    others = [each for each in checked if each not in shown and FAILS + each.failed in traces]
    for each in others[:_MOST_REPLAYED]:
        alone = _waiving(bench, (other for other in (*shown, *others) if other is not each))
        stats = SearchStats(first={STOP: Counterexample(traces[FAILS + each.failed])})
        findings = investigate(Engine(alone, engine.settings, patient=False), stats).findings
        failures += (
            f for f in map(save_finding, findings) if failure_of_assertion(each, bench, [f])
        )
    for each in checked:
        if (failure := failure_of_assertion(each, bench, failures)) and _constrains_inputs(
            each, engine
        ):
            option = shlex.join(["--assume", _name(each, bench)])
            failure.report += f"If {each.label} is a rule for the inputs, say {option}\n"
    evidence = replace(evidence, failures=tuple(failures))
    held = frozenset(each for each in checked if FAILS + each.failed in evidence.broken.never)
    # Under assumptions nothing has shown yet that such a proof is about any run at all.
    is_sound = not (engine.circuits.unsupported or bench.design.assumptions)
    if held and evidence.stats.samples and is_sound and not any(h.unsound for h in bench.hazards):
        icarus = Lockstep(_waiving(bench, [*shown, *others]), engine.settings, "icarus")
        if not icarus.compare(Sequences.of(evidence.stats.samples), most_stops=1).samples.stops:
            return replace(evidence, holding=held)
    return evidence


def _acting_as(role: str, bench: Testbench) -> list[Assertion]:
    return [each for each in bench.design.unit.assertions if each.role == role]


def _name(each: Assertion, bench: Testbench) -> str:
    """Its label, unless another has the same."""
    is_shared = sum(other.label == each.label for other in bench.design.unit.assertions) > 1
    return each.place if is_shared else each.label


def _waiving(bench: Testbench, assertions: Iterable[Assertion]) -> Testbench:
    names = list(dict.fromkeys(_name(each, bench) for each in assertions))
    policy = replace(bench.design.policy, waived=bench.design.policy.waived | {*names})
    options = [*(word for name in names for word in ("--waive", name)), *bench.options]
    return replace(bench, design=replace(bench.design, policy=policy), options=options)


def _constrains_inputs(each: Assertion, engine: Engine) -> bool:
    """Whether it reads an input in the cycle in which it fails, and no output that does so."""
    design, interface = engine.bench.design, engine.bench.interface
    if not engine.circuits.views or "simulation" in engine.circuits.unsupported:
        return False
    parameters, clocks = design.parameters, interface.clocks
    gates = synthesize(design.unit, design.top, parameters=parameters, clocks=clocks)
    ports = {port.name for port in interface.data} & design.pins.keys()
    inputs = {bit >> 1 for name in ports for bit in gates.inputs[name]}
    read = set(gates.aig.cone(gates.outputs.get(FAILS + each.failed, [])))
    shown = {bit >> 1 for port in interface.outputs for bit in gates.outputs[port.name]}
    behind = gates.aig.cone([2 * node for node in (read & shown) - inputs])
    return not read.isdisjoint(inputs) and inputs.isdisjoint(behind)


def _shrunk(engine: Engine, goal: str, trace: Words) -> Words:
    """The shrinker takes a cover for the failure of a design that has no other."""
    view = engine.circuits.views[0]
    if goal not in view.outputs:
        return trace
    outputs = {name: word for name, word in view.outputs.items() if not name.startswith(FAILS)}
    circuit = replace(view, outputs=outputs | {ASSERTION: view.outputs[goal]})
    backend = LanesBackend(engine.lockstep.backend.job, circuit)
    lockstep = Lockstep(engine.bench, engine.settings, backend, engine.lockstep.predictor)
    return Shrinker(lockstep, FailureSignature(STOP)).shrink(trace)


def _saved(engine: Engine, cover: Assertion, trace: Words) -> Path:
    notation = engine.bench.notation
    setup, cycles = notation.cycles(trace)
    name = f"{notation.name}-{_name(cover, engine.bench)}"
    name = re.sub(r"\W+", "-", name, flags=re.ASCII)[-120:]
    steps = tuple(Step((cycle,)) for cycle in cycles)
    scenario = Scenario(notation, name, setup, steps, f"The cover {cover.label} is reached")
    return save_scenario(scenario, engine.settings.out / "covers" / f"{name}.toml")


def _with_long_run(miter: Circuit, bench: Testbench) -> Circuit:
    """Adds the output _LASTS, which is high after LEAST_RUN cycles in a row with no reset."""
    whole = miter.keeping(miter.outputs)
    aig, bit = whole.aig, TRUE
    running = aig.any(reset_literals(whole, bench.interface)) ^ 1
    for place in range(LEAST_RUN - 1):
        following, bit = aig.and_(running, bit), aig.variable()
        whole.registers.append(Register(_LASTS, place, bit, following, 0))
    whole.outputs[_LASTS] = [aig.and_(running, bit)]
    return whole
