import random
import shlex
import signal
import sys
from pathlib import Path

import click

from sparring_games.fighter.play.computer import Computer
from sparring_games.fighter.play.match import Match
from sparring_games.fighter.play.referee import Disagreement, Referee
from sparring_games.fighter.play.session import play
from sparring_golden.fighter.game import P2
from sparring_sim.scenarios.file import save_scenario
from sparring_sim.support.console import notice
from sparring_sim.support.errors import InputError


@click.command()
@click.option("--computer", is_flag=True, help="Play as P1 against the computer.")
@click.option("--seed", type=int, help="Make the computer's choices repeatable.")
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the match as a scenario for `sparring run`, in a new file.",
)
def command(computer: bool, seed: int | None, record: Path | None) -> None:
    """Play the fighting game on the simulated RTL.

    Two people share the keyboard, or one plays the computer. Every cycle is also given to the
    golden model; if the two ever differ, the game stops with exit status 1.

    \b
    SHOP  1 2 3 4 5  P1 buys kick, punch, left, right, wait
          6 7 8 9 0  P2 buys the same
          u          undo the last purchase
          s, Enter   start the round
    PLAY  k p l r w  kick, punch, left, right, wait, in turns
    Both  n, q, ?    new match, quit, help
    """
    if record:
        _claim(record)
    referee = Referee()
    # A closed window then saves the recording as Ctrl-C does.
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        play(Match(referee, Computer(P2, random.Random(seed)) if computer else None))
    except Disagreement as disagreement:
        notice(str(disagreement))
        sys.exit(1)
    finally:
        if record:
            save_scenario(referee.recording(record.stem), record)
            notice(f"Saved the match. To replay it: sparring run {shlex.quote(str(record))}")


def _claim(record: Path) -> None:
    """Fail before the match, not after it, if it could not be saved."""
    if record.exists() and record.stat().st_size:
        raise InputError(f"{record}: already exists; remove it or record to another file")
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text("")
