"""A mutation score for the terminal and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from sparring_sim.report import text
from sparring_sim.report.outcome import FORMAT
from sparring_sim.report.score import KILLED, MutantOutcome, MutantStatus, Score
from sparring_sim.support import console

_HEADINGS = {
    MutantStatus.RETIMED: "RETIMED",
    MutantStatus.PROVER: "MISSED BY SEARCH",
    MutantStatus.SURVIVED: "SURVIVED",
}


def summary(score: Score, module: str | None = None) -> str:
    def count(*results: MutantStatus) -> int:
        return score.count(*results, module=module)

    total, killers = count(*MutantStatus), f"{count(MutantStatus.SCENARIOS)} by the scenarios alone"
    if count(MutantStatus.PROVER):
        killers += f", {count(MutantStatus.PROVER)} only by the prover's trace"
    retimed = f"{count(MutantStatus.RETIMED)} only retimed, " if count(MutantStatus.RETIMED) else ""
    equivalent, survived = count(MutantStatus.EQUIVALENT), count(MutantStatus.SURVIVED)
    return (
        f"{total} mutant{'s' * (total != 1)}: {count(*KILLED)} killed ({killers}), "
        f"{equivalent} equivalent, {retimed}{survived} survived"
    )


def score_text(score: Score) -> str:
    return text.as_plain_text(Group(*_lines(score)))


def print_score(score: Score, *, as_json: bool) -> None:
    text.show(console.err if as_json else console.out, Group(*_lines(score)))
    if as_json:
        console.print_json(score_document(score))


def score_document(score: Score) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "verdict": "tested" if score.passed else "failed",
        "passed": score.passed,
        **_counts(score),
        "seed": score.seed,
        "survivors": [{**_entry(each), "doubt": each.why_unproved} for each in score.survivors],
        "missed_by_search": [_entry(each) for each in score.having(MutantStatus.PROVER)],
        "retimed_mutants": [_entry(each) for each in score.having(MutantStatus.RETIMED)],
        "modules": {
            module: {**_counts(score, module), "equivalent_means": meaning}
            for module, meaning in score.modules.items()
        },
        "notes": list(score.notes),
    }


def _counts(score: Score, module: str | None = None) -> dict[str, int]:
    figures = {
        "mutants": tuple(MutantStatus),
        "killed": KILLED,
        "killed_by_scenarios": (MutantStatus.SCENARIOS,),
        "killed_by_prover": (MutantStatus.PROVER,),
        "equivalent": (MutantStatus.EQUIVALENT,),
        "retimed": (MutantStatus.RETIMED,),
        "survived": (MutantStatus.SURVIVED,),
    }
    return {name: score.count(*results, module=module) for name, results in figures.items()}


def _entry(mutant: MutantOutcome) -> dict[str, Any]:
    return {"module": mutant.module, **asdict(mutant.place), "verilog": str(mutant.verilog)}


def _lines(score: Score) -> Iterator[RenderableType]:
    columns = (Column(module, justify="right") for module in score.modules)
    table = Table("", *columns, box=None, pad_edge=False)
    for result in MutantStatus:
        if result is not MutantStatus.RETIMED or score.count(result):
            counts = (score.count(result, module=module) for module in score.modules)
            table.add_row(result.value, *map(str, counts))
    yield table
    for result, heading in _HEADINGS.items():
        for mutant in score.having(result):
            details = filter(
                None, [mutant.place.text, mutant.why_unproved, f"Verilog: {mutant.verilog}"]
            )
            yield Text("\n  ".join([f"\n{heading} {mutant.place}", *details]))
    yield Text()
    sharing: dict[str, list[str]] = {}
    for module, meaning in score.modules.items():
        if score.count(MutantStatus.EQUIVALENT, MutantStatus.SURVIVED, module=module):
            sharing.setdefault(meaning, []).append(module)
    for meaning, modules in sharing.items():
        yield Text(f"{', '.join(modules)}: equivalent means {meaning}")
    yield from map(Text, score.notes)
    verdict = ("PASS", "bold green") if score.passed else ("FAIL", "bold red")
    yield Text.assemble(verdict, f" {summary(score)}")
