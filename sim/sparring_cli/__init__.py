"""The `sparring` command. Arguments go in, and reports and an exit status come out.

Each module of `commands` is one subcommand. `targets` turns the shared options into benches, and
`verdicts` publishes the result. Start with `commands/check.py`.
"""

import ast
import gc
import importlib
import os
import pkgutil
import signal
import sys
from pathlib import Path

import click

from sparring_cli import commands
from sparring_cli.exiting import exit_quickly
from sparring_sim.support.errors import SparringError, describe_failure, unknown
from sparring_sim.support.streams import survive_closing

BAD_INPUT = 2
INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class Subcommands(click.Group):
    """Imports only the subcommand that runs, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise click.UsageError(str(unknown("command", cmd_name, self.list_commands(ctx))), ctx)
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Reads each summary from its source, since importing every command takes a second."""
        stubs = []
        for name in self.list_commands(ctx):
            module = ast.parse(Path(commands.__path__[0], f"{name}.py").read_bytes())
            functions = {f.name: f for f in module.body if isinstance(f, ast.FunctionDef)}
            stubs.append(click.Command(name, help=ast.get_docstring(functions["command"])))
        click.Group(commands=stubs).format_commands(ctx, formatter)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (SparringError, OSError) as error:
            click.echo(f"error: {describe_failure(error)}", err=True)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(INTERRUPTED)
        sys.exit(BAD_INPUT)


@click.group(cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sparring")
def sparring() -> None:
    """Prove RTL against a plain-Python model, or find a short counterexample.

    Exit status: 0 all held, 1 a check failed, 2 bad input or a missing tool.
    """


def main() -> None:
    # A cancelled CI job then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # numpy's thread pool would only slow the start of each simulator and worker.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Circuits are millions of small objects with no cycles, which the collector need not revisit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    survive_closing()
    try:
        sparring(prog_name="sparring")
    except SystemExit as end:
        exit_quickly(end.code)
        raise
