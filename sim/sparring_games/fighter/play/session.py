"""The loop of `sparring play`: show the match, take a key, let the computer answer."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.live import Live

from sparring_games.fighter.play.keyboard import keyboard
from sparring_games.fighter.play.match import QUIT_KEY, Match
from sparring_games.fighter.play.screen import frame
from sparring_sim.support.console import out

_SECONDS_BEFORE_COMPUTER_MOVES = 0.4


def play(match: Match) -> None:
    match.is_typed = sys.stdin is not None and sys.stdin.isatty()
    with keyboard() as keys, _display(match) as show:
        show()
        for key in keys:
            if key == QUIT_KEY:
                return
            match.press(key)
            show()
            while match.computer_is_due:
                if out.is_interactive and not match.dead_end:
                    time.sleep(_SECONDS_BEFORE_COMPUTER_MOVES)
                match.let_computer_move()
                show()


@contextmanager
def _display(match: Match) -> Iterator[Callable[[], None]]:
    """Redraws in place on a terminal; anything else gets one frame after another."""
    if not out.is_interactive:
        yield lambda: out.print(frame(match), "")
        return
    with Live(console=out, screen=True, auto_refresh=False) as live:
        yield lambda: live.update(frame(match), refresh=True)
    out.print(frame(match))
