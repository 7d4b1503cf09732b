"""A regression's outcome for the terminal, for CI and as files."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from sparring_sim import console
from sparring_sim.regression.outcome import FILE_NAME, FoundFailure, GameOutcome, Outcome
from sparring_sim.reports import text
from sparring_sim.reports.junit import Case

MOST_HOLES_LISTED = 10
"""For a run that they do not fail; the report and the JSON have them all."""


def replay_command(failure: FoundFailure) -> str:
    return shlex.join(["sparring", "run", failure.scenario, *failure.replay_options])


def covered(game: GameOutcome) -> str:
    return f"{len(game.coverage) - len(game.holes)}/{len(game.coverage)}"


def conclusion(outcome: Outcome) -> str:
    parts = [f"seed {outcome.run.seed}"]
    if len(outcome.shards_done) < outcome.run.shards:
        parts.append(f"shard {outcome.shards_done[0]}/{outcome.run.shards}")
    if outcome.cycles:
        rate = outcome.cycles / outcome.seconds
        parts.append(f"{outcome.cycles:,} clocks in {outcome.seconds:.1f} s ({rate:,.0f} a second)")
    count = len(outcome.failures)
    parts.append(f"{count} kind{'' if count == 1 else 's'} of failure" if count else "no failure")
    if outcome.groups_not_shown:
        parts.append(f"{outcome.groups_not_shown} more groups not shown (mend these first)")
    if outcome.uncovered:
        parts.append(f"coverage holes in {', '.join(outcome.uncovered)}")
    if not outcome.complete:
        parts.append("stopped before its end")
    return ", ".join(parts)


def save_results(outcome: Outcome, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / FILE_NAME).write_text(json.dumps(outcome.document(), indent=1) + "\n")


def print_outcome(outcome: Outcome, *, as_json: bool) -> None:
    text.show(console.err if as_json else console.out, Group(*_lines(outcome)))
    if as_json:
        console.print_json(outcome.document())


def outcome_cases(outcome: Outcome) -> Iterator[Case]:
    for name, game in outcome.games.items():
        failures = [failure for failure in outcome.failures if failure.game == name]
        for failure in failures:
            details = f"{failure.report}replay: {replay_command(failure)}"
            yield Case(name, Path(failure.scenario).stem, "failure", failure.summary, details)
        if not failures and game.amount:
            checked = f"{game.amount:,} {game.unit} against {game.checked_against}"
            yield Case(name, "random regression", details=checked)
        if name in outcome.uncovered:
            yield Case(name, "coverage", "failure", covered(game), "\n".join(game.holes))
        elif not game.holes:
            yield Case(name, "coverage", details=covered(game))
    for name, reason in outcome.left_out.items():
        yield Case(name, "random regression", "skipped", reason)
    if not outcome.complete:
        yield Case("regression", "ran to its end", "error", "stopped before its end")


def _lines(outcome: Outcome) -> Iterator[RenderableType]:
    for failure in outcome.failures:
        seen = f"shortest of {failure.occurrences:,} like it"
        yield text.verdict(False, f"{failure.game}: {failure.summary} ({seen})")
        details = f"{failure.report}replay: {replay_command(failure)}"
        details += f"\nwaveform: {failure.waveform}" if failure.waveform else ""
        yield Padding(Text(text.printable(details)), (0, 0, 1, 2), expand=False)
    for name, game in outcome.games.items():
        listed = game.holes if name in outcome.uncovered else game.holes[:MOST_HOLES_LISTED]
        if listed:
            yield Text(f"Coverage holes in {name}:")
            yield from (Text(text.printable(f"  {hole}")) for hole in listed)
        if unlisted := len(game.holes) - len(listed):
            yield Text(f"  and {unlisted} more, named in the report")
    rows = [
        [name, f"{game.amount:,} {game.unit}", covered(game), game.checked_against]
        for name, game in outcome.games.items()
    ]
    rows += [[name, "-", "-", f"nothing: {reason}"] for name, reason in outcome.left_out.items()]
    yield text.table(["game", "played", "coverage", "checked against"], rows)
    if outcome.interrupted:
        yield Text(f"NO VERDICT {conclusion(outcome)}")
    else:
        yield text.verdict(outcome.passed, conclusion(outcome))
