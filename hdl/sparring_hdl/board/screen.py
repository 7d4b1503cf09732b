"""The words of the reply to a key: what happened, the state of the game, and a prompt."""

from collections.abc import Iterator

from amaranth import Const, Mux, Value

from sparring_hdl.board.keys import BUY_KEYS
from sparring_hdl.board.printer import Passage
from sparring_hdl.board.referee import BOARD_PRICES, News, Referee
from sparring_hdl.codes import CORNER, SEATS, Move, Phase
from sparring_hdl.game_top import PLAYERS, winners_discount

ALWAYS = Const(1)

_HELP = """\
SHOP  1-5 (P1) and 6-9, 0 (P2) buy kick, punch, left, right, wait.
      s or Enter starts the round.
PLAY  k p l r w: kick, punch, left, right, wait, in turns.
      A kick takes 1 health at distance 1; a punch takes 2 at distance 0.
n starts a new match; ? shows this help.
"""

_PLAIN_NEWS = {
    News.NEW_MATCH: "New match. Take all of your rival's health to win a round.\n",
    News.UNKNOWN_KEY: "Unknown key; ? shows the keys.\n",
    News.ONLY_IN_SHOP: "Refused: the round has started.\n",
    News.ONLY_IN_PLAY: "Refused: the round has not started.\n",
    News.STARTED: "Fight!\n",
}

# The player's name and then the move's go between these three pieces.
_NEWS_OF_A_MOVE = {
    News.BOUGHT: ("", " buys ", ".\n"),
    News.TOO_DEAR: ("Refused: ", " cannot afford ", ".\n"),
    News.SOLD_OUT: ("Refused: ", "'s shop has sold out of ", ".\n"),
    News.MOVED: ("", " plays ", ".\n"),
    News.MISSED: ("", " plays ", " and misses: wrong distance.\n"),
    News.NOT_HELD: ("Refused: ", " holds no ", ".\n"),
    News.WON: ("", " plays ", " and wins the round!\n"),
}


def reply(referee: Referee, keys_were_lost: Value) -> Iterator[Passage]:
    in_shop = referee.game.phase == Phase.SHOP
    yield _say(ALWAYS, "\n\n")
    yield _say(keys_were_lost, "Too many keys at once: some were dropped.\n")
    yield from _news(referee)
    yield from _arena(referee)
    for seat in SEATS:
        yield _say(ALWAYS, *_player(referee, seat))
    for seat in SEATS:
        yield _say(in_shop, *_shelves(referee, seat))
    yield _say(referee.dead_end & in_shop, "The shelves are too empty for anybody to win.")
    yield _say(referee.dead_end & ~in_shop, "Nobody can finish this round.")
    yield _say(referee.dead_end, " Press n for a new match.\n")
    yield _say(in_shop, "SHOP: buy, then s to start> ")
    yield _say(~in_shop, "PLAY: P", referee.turn + 1, " to move (k p l r w)> ")


def _say(when: Value, *parts: str | Value) -> Passage:
    return Passage(when, parts)


def _news(referee: Referee) -> Iterator[Passage]:
    for news, text in _PLAIN_NEWS.items():
        yield _say(referee.news == news, text)
    yield _say(referee.news.matches(News.NEW_MATCH, News.HELP), _HELP)

    for news, (opening, verb, _) in _NEWS_OF_A_MOVE.items():
        yield _say(referee.news == news, f"{opening}P", referee.seat + 1, verb)
    for move in Move:
        is_named = referee.news.matches(*_NEWS_OF_A_MOVE) & (referee.move == move)
        yield _say(is_named, move.name.lower())
    for news, (_, _, closing) in _NEWS_OF_A_MOVE.items():
        yield _say(referee.news == news, closing)


def _arena(referee: Referee) -> Iterator[Passage]:
    pos = [getattr(referee.game, f"{player}_pos") for player in PLAYERS]
    steps = range(CORNER + 1)
    for seat, places in enumerate([steps[::-1], steps]):
        yield _say(ALWAYS, "[|"[seat])
        for here in steps:
            cells = (f"P{seat + 1}" if place == here else "__" for place in places)
            yield _say(pos[seat] == here, " ".join(cells))
    yield _say(ALWAYS, "]  distance ", pos[0] + pos[1], "\n")


def _player(referee: Referee, seat: int) -> Iterator[str | Value]:
    yield from (f"P{seat + 1} health ", getattr(referee.game, f"{PLAYERS[seat]}_health"))
    yield from (", credit ", getattr(referee.game, f"{PLAYERS[seat]}_credit"))
    yield ", holds"
    for move in Move:
        yield from (f"  {move.name.lower()} ", referee.tally.hand[seat][move])
    yield "\n"


def _shelves(referee: Referee, seat: int) -> Iterator[str | Value]:
    yield f"P{seat + 1}"
    for move in Move:
        yield f"  {BUY_KEYS[seat][move]}:{move.name.lower()} "
        yield from (_cost(referee, seat, move), " x", referee.tally.stock[seat][move])
    yield "\n"


def _cost(referee: Referee, seat: int, move: Move) -> Value:
    price, mult = BOARD_PRICES[move], winners_discount(referee.tally.moves_to_win)
    reduced = Mux(
        mult == 80, price * 80 // 100, Mux(mult == 90, price * 90 // 100, price * 95 // 100)
    )
    return Mux(referee.game.winner[seat], reduced, price)
