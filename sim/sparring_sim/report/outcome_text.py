"""A regression's outcome for the terminal, for CI and as files."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from sparring_sim.report import text
from sparring_sim.report.assertions import assertion_cases, assertion_facts, assertion_weaknesses
from sparring_sim.report.junit import JUnitCase
from sparring_sim.report.outcome import (
    NEVER_COMPARED,
    BenchOutcome,
    FoundFailure,
    Outcome,
    SearchOutcome,
)
from sparring_sim.support import console

MOST_WARNINGS_LISTED = 4
MOST_HOLES_LISTED = 10
"""For a run that they do not fail; the report and the JSON have them all."""
_FEW_TOGGLED = 0.5
_FAST_BACKENDS = ("lanes", "batch")


def replay_command(failure: FoundFailure) -> str:
    return shlex.join(["sparring", "run", failure.scenario, *failure.replay_options])


def suspect_lines(failure: FoundFailure) -> str:
    return "".join(f"suspect: {suspect}\n" for suspect in failure.suspects)


def covered(search: SearchOutcome) -> str:
    points = len(search.coverage)
    return f"{points - len(search.holes)}/{points}" if points else "-"


def conclusion(outcome: Outcome) -> str:
    parts = [f"seed {outcome.run.seed}"]
    if len(outcome.shards_done) < outcome.run.shards:
        parts.append(f"shard {outcome.shards_done[0]}/{outcome.run.shards}")
    if outcome.cycles and outcome.seconds:
        rate = outcome.cycles / outcome.seconds
        parts.append(f"{outcome.cycles:,} cycles in {outcome.seconds:.1f} s ({rate:,.0f} a second)")
    count = len(outcome.failures)
    none = "no difference" if outcome.problems or outcome.uncovered else "no failure"
    parts.append(f"{count} kind{'s' * (count != 1)} of failure" if count else none)
    if outcome.groups_not_shown:
        parts.append(f"{outcome.groups_not_shown} more not shown (fix these first)")
    if outcome.uncovered:
        parts.append(f"coverage holes in {', '.join(outcome.uncovered)}")
    if not outcome.complete:
        parts.append("stopped before its end")
    weaknesses = list(_weaknesses(outcome)) if outcome.passed else []
    for bench in () if outcome.passed else outcome.benches.values():
        weaknesses += assertion_weaknesses([a for a in bench.assertions if a.status == "unchecked"])
    return "; but ".join(filter(None, [", ".join(parts), " and ".join(weaknesses)]))


def _weaknesses(outcome: Outcome) -> Iterator[str]:
    """Why a pass says less than it might seem to."""
    for name, bench in outcome.benches.items():
        where = f" in {name}" * (len(outcome.benches) > 1)
        yield from (each + where for each in assertion_weaknesses(bench.assertions))
        if bench.sequences and bench.is_proved:
            count = len(bench.sequences)
            yield f"{count} directed sequence{'s' * (count > 1)}{where} tested, not proved"
        if not bench.has_model:
            yield f"function was not checked{where}" + " beyond the sequences" * bool(
                bench.sequences
            )
        elif unchecked := [n for n, verdict in bench.outputs.items() if verdict == NEVER_COMPARED]:
            yield f"nothing checked {text.listed(unchecked, 3)}{where}"
        total = len(bench.toggles)
        toggled = total - len(bench.untoggled)
        if bench.proof and bench.is_proved:
            if bench.proof.not_replayed:
                yield f"some behaviour{where} was not replayed on Icarus"
        elif toggled < _FEW_TOGGLED * total:
            yield f"only {toggled} of {total} bits toggled{where}"
    slow = [name for name in outcome.run.backend.split(", ") if name not in _FAST_BACKENDS]
    if slow and not all(bench.is_proved for bench in outcome.benches.values()):
        yield f"only a slow simulator ran ({', '.join(slow)})"


def facts(bench: BenchOutcome, name: str) -> Iterator[str]:
    """What was checked of one bench, exactly."""
    played = [f"{bench.scenarios} scenarios"] * bool(bench.scenarios)
    played += [f"longest sequence {bench.longest:,} cycles"] * bool(bench.longest)
    played += [f"{bench.sampled:,} cycles sampled in four states through cocotb"] * bool(
        bench.sampled
    )
    if total := len(bench.toggles):
        played.append(f"{total - len(bench.untoggled)}/{total} bits toggled")
    yield "; ".join(filter(None, [f"{name}: {bench.interface}", ", ".join(played)]))
    yield from (f"{name}: {note}" for note in bench.notes)
    yield from (f"{name}: {fact}" for fact in assertion_facts(bench.assertions))
    for sequence, seeds in bench.sequences.items():
        yield f"{name}: directed sequence {sequence}: tested under {seeds} seed{'s' * (seeds > 1)}"
    yield from (f"warning: {warning}" for warning in bench.warnings)
    if bench.proof:
        yield f"{name}: {'proved' if bench.proof.proved else 'no proof'}: {bench.proof.statement}"


def outcome_text(outcome: Outcome) -> str:
    return text.as_plain_text(Group(*_lines(outcome, verbose=False)))


def print_outcome(
    outcome: Outcome,
    *,
    as_json: bool,
    verbose: bool = False,
    more: Mapping[str, object] | None = None,
) -> None:
    text.show(console.err if as_json else console.out, Group(*_lines(outcome, verbose)))
    if as_json:
        console.print_json({**outcome.document(), **(more or {})})


def outcome_cases(outcome: Outcome, *, must_prove: bool = False) -> Iterator[JUnitCase]:
    for name, search in outcome.games.items():
        failures = [failure for failure in outcome.failures if failure.game == name]
        for failure in failures:
            details = f"{failure.report}{suspect_lines(failure)}replay: {replay_command(failure)}"
            yield JUnitCase(name, Path(failure.scenario).stem, "failure", failure.summary, details)
        if not failures and search.amount:
            checked = f"{search.played} against {search.checked_against}"
            yield JUnitCase(name, "random regression", details=checked)
        if name in outcome.uncovered:
            yield JUnitCase(name, "coverage", "failure", covered(search), "\n".join(search.holes))
        elif search.coverage and not search.holes:
            yield JUnitCase(name, "coverage", details=covered(search))
    for name, bench in outcome.benches.items():
        yield from (
            JUnitCase(name, "something was compared", "failure", each)
            for each in outcome.problems_of(name)
        )
        yield from assertion_cases(name, bench.assertions)
        if (proof := bench.proof) and proof.proved:
            yield JUnitCase(name, "proof", details=proof.statement)
        elif proof:
            yield JUnitCase(name, "proof", "failure" if must_prove else "skipped", proof.statement)
    for name, reason in outcome.left_out.items():
        yield JUnitCase(name, "random regression", "skipped", reason)
    if not outcome.complete:
        yield JUnitCase("regression", "ran to its end", "error", "stopped before its end")


def _finding(failure: FoundFailure) -> tuple[RenderableType, RenderableType]:
    """The failure in full and in brief."""
    length = f"{failure.cycles:,} cycle{'s' * (failure.cycles != 1)}" if failure.waves else ""
    seen = ", ".join(
        filter(None, [failure.rule, length, f"shortest of {failure.occurrences:,} like it"])
    )
    headline = text.verdict(False, f"{failure.game}: {failure.summary} ({seen})")
    replay = f"replay: {replay_command(failure)}"
    also = [name for name in failure.outputs if name not in failure.signature]
    details = failure.report + (f"the same cause shows in {text.listed(also)}\n" if also else "")
    details += suspect_lines(failure) + replay
    first_suspect = suspect_lines(failure).splitlines()[:1]
    details += f"\nwaveform: {failure.waveform}" if failure.waveform else ""
    return (
        Group(headline, Padding(text.line(details), (0, 0, 1, 2), expand=False)),
        Group(headline, *(text.line(f"  {line}") for line in [*first_suspect, replay])),
    )


def _lines(outcome: Outcome, verbose: bool) -> list[RenderableType]:
    findings = [_finding(failure) for failure in outcome.failures]
    return text.within_a_screen(findings, list(_summary(outcome, verbose)), verbose)


def _summary(outcome: Outcome, verbose: bool) -> Iterator[RenderableType]:
    for name, bench in outcome.benches.items():
        yield from text.bench_verdicts(name, bench)
    for name, search in outcome.games.items() if verbose or not outcome.failures else ():
        listed = search.holes if name in outcome.uncovered else search.holes[:MOST_HOLES_LISTED]
        if listed:
            yield Text(f"Coverage holes in {name}:")
            yield from (text.line(f"  {hole}") for hole in listed)
        if unlisted := len(search.holes) - len(listed):
            yield Text(f"  and {unlisted} more, named in the report")
    said = list(
        dict.fromkeys(f for name, bench in outcome.benches.items() for f in facts(bench, name))
    )
    unsaid = (
        []
        if verbose
        else [fact for fact in said if fact.startswith("warning: ")][MOST_WARNINGS_LISTED:]
    )
    yield from (text.line(fact) for fact in said if fact not in unsaid)
    if unsaid:
        yield Text(f"and {len(unsaid)} more warnings; -v shows them")
    yield from (text.verdict(False, problem) for problem in outcome.problems)
    rows = [
        [name, search.played, covered(search), search.checked_against]
        for name, search in outcome.games.items()
    ]
    rows += [[name, "-", "-", f"nothing: {reason}"] for name, reason in outcome.left_out.items()]
    headings = ["name", "played", "coverage", "checked against"]
    if not any(search.coverage for search in outcome.games.values()):
        for row in (headings, *rows):
            del row[2]
    yield text.table(headings, rows)
    if fix := outcome.fix:
        yield text.line(f"\n{fix.diff}\nfix ({fix.verdict}): {fix.statement}")
        yield text.line(f"apply it: {shlex.join(['patch', fix.file, fix.patch])}")
    elif outcome.no_fix:
        yield text.line(f"no fix: {outcome.no_fix}")
    if outcome.interrupted:
        yield Text(f"NO VERDICT {conclusion(outcome)}")
    else:
        tried = outcome.passed and any(bench.proof for bench in outcome.benches.values())
        yield text.verdict(outcome.passed, f"{outcome.verdict}: " * tried + conclusion(outcome))
