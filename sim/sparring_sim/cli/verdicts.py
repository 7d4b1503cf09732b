"""How a command ends: with reports and an exit status, also when its input was bad."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

import click

from sparring_sim.cli import INTERRUPTED
from sparring_sim.games import rulebook
from sparring_sim.lockstep.lockstep import Settings
from sparring_sim.reports.junit import Case, write_junit
from sparring_sim.reports.publish import save_reports, withdraw_verdicts
from sparring_sim.reports.regression import print_outcome
from sparring_sim.results.outcome import FORMAT, Outcome
from sparring_sim.support import console, interrupts
from sparring_sim.support.errors import SparringError, describe_failure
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
        if {"-h", "--help", "--list"}.isdisjoint(args):
            if self._junit and self._junit.is_file():
                self._junit.unlink()
            usual = next((param.default for param in self.params if param.name == "out"), None)
            if self.owns_out and (
                out := _value(args, "--out") or (isinstance(usual, str) and Path(usual))
            ):
                withdraw_verdicts(out)
        try:
            return super().make_context(info_name, args, parent, **extra)
        except (click.UsageError, SparringError) as error:
            self._answer(error)
            raise

    def invoke(self, ctx: click.Context) -> object:
        try:
            with console.only_json_on_stdout() if self._wants_json else nullcontext():
                return super().invoke(ctx)
        except (click.UsageError, SparringError, OSError) as error:
            self._answer(error)
            raise

    def _answer(self, error: Exception) -> None:
        message = (
            error.format_message()
            if isinstance(error, click.UsageError)
            else describe_failure(error)
        )
        if self._junit:
            with suppress(OSError):  # that may be the very error
                write_junit(
                    self._junit,
                    [
                        Case(
                            "input",
                            "could be checked",
                            "error",
                            message.partition("\n")[0],
                            message,
                        )
                    ],
                )
        if self._wants_json:
            counts = (
                {"passed": 0, "failed": 0, "scenarios": []}
                if self.name == "run"
                else {"passed": False}
            )
            console.print_json(
                {
                    "format": FORMAT,
                    "verdict": "error",
                    **counts,
                    "failures": [],
                    "errors": [message],
                }
            )


def _value(args: list[str], option: str) -> Path | None:
    values = [after for word, after in pairwise(args) if word == option]
    values += [word.partition("=")[2] for word in args if word.startswith(f"{option}=")]
    return Path(values[-1]) if values else None


def mention_logs(settings: Settings, benches: Iterable[Testbench]) -> None:
    for log in map(settings.log, benches):
        if log.exists() and log.stat().st_size:
            console.notice(f"Compiler warnings and what the design printed: {log}")


def clear_logs(settings: Settings, benches: Iterable[Testbench]) -> None:
    for log in map(settings.log, benches):
        log.unlink(missing_ok=True)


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
