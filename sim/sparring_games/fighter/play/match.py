"""A match as players know it: keys, alternating turns, and words for what happened."""

from collections import Counter, deque
from typing import NamedTuple

from sparring_games.fighter.play import outlook
from sparring_games.fighter.play.computer import Computer
from sparring_games.fighter.play.referee import Referee
from sparring_games.fighter.text import buying, moving
from sparring_games.shop.ports import RESET
from sparring_games.shop.text import MOVES
from sparring_golden.fighter import Answer, GameObservation, GameState, Move, Phase, Slip
from sparring_golden.fighter.game import DAMAGE, P1, P2, REACH
from sparring_sim.scenarios.vocabulary import Cycle

NAMES = ("P1", "P2")
BUY_KEYS = ("12345", "67890")
MOVE_KEYS = "kplrw"
START_KEYS = "s\n"
NEW_MATCH_KEY = "n"
QUIT_KEY = "q"
HELP_KEYS = "?h"
UNDO_KEYS = ("u", "backspace")
NEWS_LINES = 3

_YES_KEYS = "yo"
_ARROWS = {"left": "l", "right": "r"}
_PURCHASES = {key: (who, Move(code)) for who in (P1, P2) for code, key in enumerate(BUY_KEYS[who])}


class _Purchase(NamedTuple):
    who: int
    move: Move
    cycles_before: int


class Match:
    def __init__(self, referee: Referee, computer: Computer | None = None) -> None:
        self.referee = referee
        self.computer = computer
        self.is_typed = False
        """Whether a person is at the keyboard. A script is never asked a question."""
        self.shows_help = self.is_asking = False
        self.news: deque[str] = deque(maxlen=NEWS_LINES)
        self._new_match()

    @property
    def turn(self) -> int:
        return outlook.mover(self.state, self._due)

    @property
    def dead_end(self) -> str:
        return outlook.dead_end(self.state, self._due)

    @property
    def can_undo(self) -> bool:
        return bool(self._purchases)

    @property
    def computer_is_due(self) -> bool:
        holds_a_move = any(self.state.players[self.turn].hand)
        return self.state.phase is Phase.PLAY and self.is_computer(self.turn) and holds_a_move

    def is_computer(self, who: int) -> bool:
        return self.computer is not None and self.computer.who == who

    def press(self, key: str) -> None:
        """Acts on one key, as `keyboard` names it. One that means nothing now gets a hint."""
        in_shop = self.state.phase is Phase.SHOP
        was_asking, showed_help = self.is_asking, self.shows_help
        self.is_asking = self.shows_help = False
        key = _ARROWS.get(key, key)
        if showed_help and (self.is_typed or key in HELP_KEYS):
            return
        if key in HELP_KEYS:
            self.shows_help = True
        elif was_asking and key in _YES_KEYS:
            self._start()
        elif was_asking and key not in (*_PURCHASES, *UNDO_KEYS):
            self.news.append("The round has not started. Buy moves with the number keys.")
        elif key == NEW_MATCH_KEY:
            self._new_match()
        elif key in UNDO_KEYS:
            self._undo()
        elif key in _PURCHASES and in_shop:
            self._buy(*_PURCHASES[key])
        elif key in START_KEYS and in_shop:
            may_ask = self.is_typed or key == "\n"
            self.is_asking = may_ask and not outlook.can_finish_if_started(self.state)
            if not self.is_asking:
                self._start()
        elif key in MOVE_KEYS and not in_shop:
            self._move(Move(MOVE_KEYS.index(key)))
        elif key in _PURCHASES:
            self.news.append("The shops are shut until somebody wins the round.")
        elif key in START_KEYS:
            self.news.append("The round has started already. Move with k, p, l, r or w.")
        elif key in MOVE_KEYS:
            self.news.append("Buy moves with the number keys, then press s to start the round.")
        else:
            self.news.append(f"Key {key!r} does nothing. Press ? for help.")

    def let_computer_move(self) -> None:
        assert self.computer is not None
        self._move(self.computer.move(self.state))

    def _clock(self, cycle: Cycle) -> GameObservation:
        seen = self.referee.cycle(cycle)
        self.state: GameState = seen.state
        return seen

    def _new_match(self) -> None:
        self._clock({RESET: 1})
        self._due = P1
        self.wins = [0, 0]
        self._purchases: list[_Purchase] = []
        self.news.clear()
        self.news.append("New match. To win, get close and take all 3 of your rival's health.")
        self._let_computer_shop()

    def _let_computer_shop(self) -> None:
        if self.computer is None or self.dead_end:
            return
        moves = self.computer.shopping_list(self.state)
        for move in moves:
            self._clock(buying(self.computer.who, move))
        bought = ", ".join(f"{MOVES[move]} x{count}" for move, count in Counter(moves).items())
        self.news.append(f"{NAMES[self.computer.who]} buys {bought or 'nothing'}.")

    def _buy(self, who: int, move: Move) -> None:
        name, item = NAMES[who], MOVES[move]
        if self.is_computer(who):
            self.news.append(f"{name} is the computer, and has done its shopping.")
            return
        quote = self._clock(buying(who, move)).quotes[who]
        assert quote is not None
        if quote.answer is Answer.SUCCESS:
            self._purchases.append(_Purchase(who, move, len(self.referee.steps) - 1))
            self.news.append(f"{name} buys {item} for {quote.cost}.")
        elif quote.answer is Answer.NO_CREDIT:
            credit = self.state.players[who].credit
            self.news.append(f"Refused: {item} costs {quote.cost} and {name} has {credit}.")
        else:
            self.news.append(f"Refused: {name}'s shop has sold out of {item}.")

    def _undo(self) -> None:
        if not self._purchases:
            self.news.append("Nothing to undo. A purchase can be undone until the round starts.")
            return
        who, move, cycles_before = self._purchases.pop()
        self.state = self.referee.rewind(cycles_before).state
        refund = outlook.cost(self.state, who, move)
        self.news.append(f"{NAMES[who]} returns {MOVES[move]} and gets {refund} back.")

    def _start(self) -> None:
        self._purchases.clear()
        self._clock({"start_round": 1})
        self._due = P1
        self.news.append(f"Round {sum(self.wins) + 1}. Fight!")

    def _move(self, move: Move) -> None:
        who, before = self.turn, self.state
        seen = self._clock(moving(who, move))
        self.news.append(_commentary(who, move, before, seen))
        if seen.slip is not Slip.NO_INVENTORY:
            self._due = 1 - who
        if seen.state.winner is not None:
            self.wins[who] += 1
            self._let_computer_shop()


def _commentary(who: int, move: Move, before: GameState, seen: GameObservation) -> str:
    name, rival, word, state = NAMES[who], NAMES[1 - who], MOVES[move], seen.state
    if seen.slip is Slip.NO_INVENTORY:
        return f"Refused: {name} has no {word} in hand."
    if seen.slip is Slip.WRONG_DISTANCE:
        return f"{name}'s {word} misses: it needs distance {REACH[move]}, not {state.distance}."
    if state.winner is not None:
        saving = 100 - state.multiplier(who)
        return f"{name}'s {word} wins the round! {name} gets {saving}% off in this shop."
    if move in DAMAGE:
        return f"{name}'s {word} lands: {rival} loses {DAMAGE[move]} health."
    if move is Move.WAIT:
        return f"{name} waits."
    if state.distance == before.distance:
        return f"{name} can go no further {word}."
    return f"{name} steps {word}."
