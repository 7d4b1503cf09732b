"""How a command ends: with reports and an exit status, also when its input was bad."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

import click

from sparring_cli import INTERRUPTED
from sparring_cli.bundled import rulebook
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.report.junit import JUnitCase, claim_junit, write_junit
from sparring_sim.report.outcome import FORMAT, Outcome
from sparring_sim.report.outcome_text import print_outcome
from sparring_sim.report.publish import save_reports, withdraw_junit, withdraw_verdicts
from sparring_sim.support import console, interrupts
from sparring_sim.support.errors import InputError, SparringError, describe_failure
from sparring_sim.support.outputs import record_output, remove_output
from sparring_sim.testbench.testbench import Testbench


class GivesVerdict(click.Command):
    """Withdraws old verdicts as it starts, and answers --json and --junit whatever goes wrong."""

    owns_out = True
    """Whether the verdicts in --out are this command's."""

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: object,
    ) -> click.Context:
        self._wants_json, self._junit = "--json" in args, _value(args, "--junit")
        try:
            if {"-h", "--help", "--list"}.isdisjoint(args):
                self._withdraw(_value(args, "--out"))
            return super().make_context(info_name, args, parent, **extra)
        except (click.UsageError, SparringError, OSError) as error:
            self._answer(error)
            raise

    def invoke(self, ctx: click.Context) -> object:
        try:
            with console.only_json_on_stdout() if self._wants_json else nullcontext():
                return super().invoke(ctx)
        except (click.UsageError, SparringError, OSError) as error:
            self._answer(error)
            raise

    def _withdraw(self, out: Path | None) -> None:
        """This comes before the options are parsed, so that it also happens when they are wrong."""
        if self._junit:
            withdraw_junit(self._junit)
        usual = next((param.default for param in self.params if param.name == "out"), None)
        out = out or (Path(usual) if isinstance(usual, str) else None)
        if self.owns_out and out:
            withdraw_verdicts(out, self._junit)
        elif self._junit:
            claim_junit(self._junit)

    def _answer(self, error: Exception) -> None:
        message = (
            error.format_message()
            if isinstance(error, click.UsageError)
            else describe_failure(error)
        )
        if self._junit:
            case = JUnitCase("input", "could be checked", "error", message.split("\n")[0], message)
            with suppress(OSError, InputError):  # The error may be about that very file.
                write_junit(self._junit, [case])
        if self._wants_json:
            counts: dict[str, object] = {"passed": False}
            if self.name == "run":
                counts = {"passed": 0, "failed": 0, "scenarios": []}
            rest = {"failures": [], "errors": [message]}
            console.print_json({"format": FORMAT, "verdict": "error", **counts, **rest})


def _value(args: list[str], option: str) -> Path | None:
    values = [after for word, after in pairwise(args) if word == option]
    values += [word.partition("=")[2] for word in args if word.startswith(f"{option}=")]
    return Path(values[-1]) if values else None


def mention_logs(settings: Settings, benches: Iterable[Testbench]) -> None:
    for log in map(settings.log, benches):
        if log.exists() and log.stat().st_size:
            console.notice(f"Compiler warnings and what the design printed: {log}")


def clear_logs(settings: Settings, benches: Iterable[Testbench]) -> None:
    """Remove the last run's logs, and record this run's as finished however the command ends."""
    for log in map(settings.log, benches):
        remove_output(log)
        click.get_current_context().call_on_close(partial(record_output, log))


def publish(
    outcome: Outcome,
    out: Path,
    junit: Path | None,
    *,
    as_json: bool,
    verbose: bool = False,
    must_prove: bool = False,
    more: Mapping[str, object] | None = None,
) -> NoReturn:
    """`more` joins what --json prints."""
    with interrupts.ignored():
        report = save_reports(outcome, out, junit, rulebook(outcome), must_prove=must_prove)
        print_outcome(outcome, as_json=as_json, verbose=verbose, more=more)
        current = {Path(failure.scenario).name for failure in outcome.failures}
        if older := {path.name for path in out.glob("failures/*.toml")} - current:
            console.notice(
                f"{out / 'failures'} keeps {len(older)} from earlier runs, not found by this one."
            )
        console.notice(f"Report: {report}")
        sys.stdout.flush()
    held = outcome.verdict == "proved" if must_prove else outcome.passed
    sys.exit(0 if held else INTERRUPTED if outcome.interrupted else 1)
