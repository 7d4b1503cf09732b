"""One frame of a match. It fits a terminal of 80 by 24."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from sparring_games.fighter.play import outlook
from sparring_games.fighter.play.match import BUY_KEYS, MOVE_KEYS, NAMES, NEWS_LINES, Match
from sparring_games.shop.text import MOVES
from sparring_golden.fighter import GameState, Move, Phase
from sparring_golden.fighter.game import DAMAGE, FULL_HEALTH, P1, P2, REACH, WALL

_COLOURS = ("cyan", "magenta")
_FIGURES = ((" o ", "/|>", "/ \\"), (" o ", "<|\\", "/ \\"))
_CELL = 7
_CELLS = 2 * (WALL + 1)
_ARENA_MARGIN = " " * 17
_EFFECTS = {
    **{move: f"takes {DAMAGE[move]} at distance {REACH[move]}" for move in DAMAGE},
    Move.LEFT: "P1 steps out, P2 in",
    Move.RIGHT: "P1 steps in, P2 out",
    Move.WAIT: "passes the turn",
}
_HELP = """\
Buy moves in the shop, then spend them in turns. Take all 3 of your rival's
health to win the round. Steps and blows are used up, even when they miss.

A kick takes 1 health at distance 1, and a punch takes 2 at distance 0.
You start at distance 4, and each player can take two steps to the centre:
right for P1, and left for P2.

In the shop   1 2 3 4 5      P1 buys kick, punch, left, right, wait
              6 7 8 9 0      P2 buys the same
              u, Backspace   undo the last purchase
              s, Enter       start the round
In a round    k p l r w      kick, punch, left, right, wait
              arrow keys     left, right
At any time   n  new match      q  quit      ? or h  this help

For a first win with two players, type 4422 88 s rlrl pp.

Press any key to go back, or q to quit."""


def frame(match: Match) -> Group:
    if match.shows_help:
        return Group(_heading(match), Text(), Text(_HELP))
    news = [*match.news, *[""] * NEWS_LINES][:NEWS_LINES]
    return Group(
        _heading(match),
        Text(),
        *_arena(match),
        Text(),
        _shelves(match),
        Text(),
        *map(Text, news),
        Text(),
        *_prompt(match),
    )


def _heading(match: Match) -> Text:
    return Text.assemble(
        (f" {match.state.phase.name} ", "bold reverse"),
        f"  rounds won: P1 {match.wins[P1]}, P2 {match.wins[P2]}   ",
        (f"RTL = golden model at cycle {len(match.referee.steps)}", "dim"),
    )


def _arena(match: Match) -> list[Text]:
    state = match.state
    standing = {WALL - state.players[P1].position: P1, WALL + 1 + state.players[P2].position: P2}
    lines = []
    for row, left, right in zip(range(3), _status(match, P1), _status(match, P2), strict=True):
        line = Text.assemble((left.ljust(len(_ARENA_MARGIN)), _COLOURS[P1]), "|")
        for cell in range(_CELLS):
            if (who := standing.get(cell)) is None:
                line.append(" " * _CELL)
            else:
                line.append(_FIGURES[who][row].center(_CELL), _COLOURS[who])
        lines.append(line.append("|   ").append(right, _COLOURS[P2]))
    floor = ("-" * (_CELL // 2) + "." + "-" * (_CELL // 2)) * _CELLS
    distance = f"distance {state.distance}".center(_CELL * _CELLS + 2).rstrip()
    return [*lines, Text(f"{_ARENA_MARGIN}+{floor}+"), Text(_ARENA_MARGIN + distance)]


def _status(match: Match, who: int) -> tuple[str, str, str]:
    player = match.state.players[who]
    hearts = "♥" * player.health + "·" * (FULL_HEALTH - player.health)
    name = f"{NAMES[who]} (computer)" if match.is_computer(who) else NAMES[who]
    return name, f"health {player.health} {hearts}", f"credit {player.credit}"


def _shelves(match: Match) -> Table:
    state = match.state
    table = Table(box=None, padding=(0, 1, 0, 0), header_style="")
    table.add_column("move")
    for who in (P1, P2):
        for heading in (f"  {NAMES[who]} key", "cost", "shelf", "hand"):
            colour = _COLOURS[who]
            table.add_column(heading, justify="right", style=colour, header_style=colour)
    table.add_column("")
    for move in Move:
        cells = [
            cell for who in (P1, P2) for cell in (_key(match, who, move), *_stall(state, who, move))
        ]
        table.add_row(MOVES[move], *cells, f"  {_EFFECTS[move]}")
    return table


def _key(match: Match, who: int, move: Move) -> Text:
    if match.is_computer(who):
        return Text()
    if match.state.phase is Phase.SHOP:
        return Text(f"[{BUY_KEYS[who][move]}]", "bold")
    usable = who == match.turn and match.state.players[who].hand[move]
    return Text(f"[{MOVE_KEYS[move]}]" if usable else "", "bold")


def _stall(state: GameState, who: int, move: Move) -> tuple[Text, Text, Text]:
    player = state.players[who]
    return (
        Text(str(outlook.cost(state, who, move)), "bold green" if state.winner == who else ""),
        Text(str(player.stock[move])),
        Text(str(player.hand[move] or "-")),
    )


def _prompt(match: Match) -> tuple[Text, Text]:
    always = "[n] new  [q] quit  [?] help"
    if match.is_asking:
        question = "Nobody could win with the moves bought so far. Start the round anyway?"
        return Text(question, "bold yellow"), Text("[y] start  [n] go on shopping")
    if dead_end := match.dead_end:
        undo = "[u] undo the last purchase  " if match.can_undo else ""
        return Text(f"{dead_end} Press n for a new match.", "bold yellow"), Text(undo + always)
    if match.state.phase is Phase.SHOP:
        advice = "Buy steps toward the centre, and enough kicks and punches to win."
        buyers = [who for who in (P1, P2) if not match.is_computer(who)]
        keys = [f"[{BUY_KEYS[who]}] {NAMES[who]}" for who in buyers]
        return Text(advice, "bold"), Text("  ".join([*keys, "[u] undo", "[s] start", always]))
    turn = Text(f"{NAMES[match.turn]} to move.", f"bold {_COLOURS[match.turn]}")
    keys = [f"[{key}] {move}" for key, move in zip(MOVE_KEYS, MOVES, strict=True)]
    return turn, Text(f"{' '.join(keys)}  {always}")
