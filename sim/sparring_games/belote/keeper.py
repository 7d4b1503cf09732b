"""The dialogue of `belote keep`: a line in, the sheet saved, the score out."""

import sys
from contextlib import suppress

from sparring_games.belote.headings import folded, read_heading
from sparring_games.belote.history import conclusion, entered, history_table, last_round, totals
from sparring_games.belote.kept_sheet import KeptSheet
from sparring_games.belote.teams import Names, checked_names
from sparring_games.belote.typed_round import read_typed_round
from sparring_golden.belote import Round, RoundKind
from sparring_sim.support import console
from sparring_sim.support.errors import InputError, quoted

_COMMANDS = {
    "undo": ("undo", "oops", "back", "annuler", "annule", "oups", "retour"),
    "redo": ("redo", "refaire", "retablir"),
    "score": ("score", "scores", "le score", "total", "totals", "totaux", "points"),
    "history": ("history", "historique"),
    "pass": ("pass", "all pass", "passe", "tout le monde passe"),
    "help": ("help", "aide", "h", "?"),
    "quit": ("quit", "exit", "q", "stop", "quitter", "fin"),
}
_COMMAND_BY_WORD = {word: command for command, words in _COMMANDS.items() for word in words}
_ROUNDS_SHOWN = 10


def read_names(a: str, b: str) -> Names:
    """Names that cannot be mistaken for anything else that is typed."""
    for name in (a, b):
        meant, rest, _ = read_heading(name)
        is_topic = meant and not rest and " " not in name.strip() and len(name.strip()) > 4
        if is_topic:
            raise InputError(f"{quoted(name)} is a word of the score keeping; choose another name")
    return checked_names(a, b)


def ask_names() -> Names:
    while True:
        try:
            a, b = (input(f"Name of team {team} [{team}]: ").strip() or team for team in "AB")
            return read_names(a, b)
        except InputError as error:
            console.notice(f"{error}.")
        except EOFError:
            raise KeyboardInterrupt from None


def prepare_input() -> bool:
    """Whether a person is typing."""
    typing = sys.stdin is not None and sys.stdin.isatty()
    if typing:
        with suppress(ImportError):
            import readline  # noqa: F401  (with it, the up arrow brings back a line to mend)
    if sys.stdin is not None and hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(errors="replace")
    return typing


class Keeper:
    def __init__(self, sheet: KeptSheet, *, typing: bool) -> None:
        self._sheet = sheet
        self._typing = typing
        self._undone: list[Round] = []

    def run(self) -> int:
        """Until `quit` or the end of the input. Gives the number of lines that were refused."""
        refused = number = 0
        self._open()
        try:
            while (line := self._next_line()) is not None:
                number += 1
                try:
                    if not self._obey(line):
                        break
                except InputError as error:
                    refused += 1
                    asked_again = f"Not counted: {error}.\nTry again, or type help."
                    console.notice(
                        asked_again if self._typing else f"error: line {number}: {error}"
                    )
            if not self._typing:
                self._show_history()
        finally:
            count = len(self._sheet.scored.entries)
            console.notice(f"{self._sheet.path} holds {count} round{'s' * (count != 1)}.")
        return refused

    def _open(self) -> None:
        scored = self._sheet.scored
        for warning in scored.warnings:
            console.notice(f"warning: {self._sheet.path}: {warning}")
        teams = f"{scored.names.a} against {scored.names.b}"
        _say(f"{teams}, to {scored.end.target}. Each round is saved in {self._sheet.path}.")
        if self._typing:
            _say(_help(scored.names))
        self._show_score()

    def _next_line(self) -> str | None:
        kind = self._sheet.scored.end.next_round
        prompt = (
            f"Round {len(self._sheet.scored.entries) + 1}" if kind else "Game over (undo or quit)"
        )
        if kind and kind is not RoundKind.NORMAL:
            prompt += f" ({kind})"
        if not self._typing:
            return (sys.stdin and sys.stdin.readline()) or None
        try:
            return input(f"\n{prompt}> ")
        except EOFError:
            _say("")
            return None

    def _obey(self, line: str) -> bool:
        line = line.lstrip("\N{BYTE ORDER MARK}").strip()
        names = self._sheet.scored.names
        match _COMMAND_BY_WORD.get(folded(line).rstrip(" ?!.") or line):
            case "quit":
                return False
            case "help":
                _say(_help(names))
            case "score":
                self._sheet.reload()
                end = self._sheet.scored.end
                _say(f"{totals(end, names)}\n{conclusion(end, names)}")
            case "pass":
                _say("Nobody took, so there is nothing to score. The next player deals.")
            case "history":
                self._sheet.reload()
                self._show_history()
            case "undo":
                self._undone.append(played := self._sheet.undo())
                taken = f"{names.of(played.taker)} took, {entered(played, names)}"
                _say(f"Undone: {taken}. Type redo to put it back.")
                self._show_score()
            case "redo":
                if not self._undone:
                    raise InputError("there is no round to redo")
                self._add(self._undone[-1])
                self._undone.pop()
            case _ if line and not line.startswith("# "):
                self._add(read_typed_round(line, names))
        return True

    def _add(self, played: Round) -> None:
        self._sheet.add(played)
        if not self._typing:
            _say(last_round(self._sheet.scored))
        self._show_score()

    def _show_score(self) -> None:
        scored = self._sheet.scored
        if self._typing and (scored.entries or any(scored.start.totals)):
            self._show_history(_ROUNDS_SHOWN)
        elif scored.end.next_round not in (RoundKind.NORMAL, None):
            _say(conclusion(scored.end, scored.names))

    def _show_history(self, last: int | None = None) -> None:
        scored = self._sheet.scored
        console.out.print("", history_table(scored, by_round=True, last=last))
        _say(f"\n{conclusion(scored.end, scored.names)}")


def _say(text: str) -> None:
    console.out.print(text, soft_wrap=not console.out.is_terminal)


def _help(names: Names) -> str:
    a, b = names.a, names.b
    examples = {
        f"{a} 90": "the taker won 90 in tricks",
        f"{b} 50-112": f"{a} first, whoever took",
        f"{a} 92 + belote": "the taker's, unless a team follows",
        f"{b} 100 tierce {a}": "also cinquante, cent, carré de valets",
        f"{a} 90 declarations 20 {b} 50": "20 for the taker, and 50",
        f"{a} capot": "all eight tricks",
        f"{b} dedans": "or litige; neither needs points",
        "score, history, undo, redo, help, quit": "",
    }
    width = max(len(typed) for typed, means in examples.items() if means)
    lines = [f"  {typed:{width}}  {means}".rstrip() for typed, means in examples.items()]
    return "\n".join(["Type the taker, then the trick points:", *lines])
