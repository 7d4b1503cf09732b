"""The game: two players buy moves, then spend them until one has no health left."""

from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

from sparring_golden.fighter.shop import (
    DEFAULT_PRICES,
    FULL_PRICE,
    FULL_STOCK,
    STARTING_CREDIT,
    Answer,
    Move,
    PerMove,
    Quote,
    adjusted,
    quote,
)

P1, P2 = 0, 1
FULL_HEALTH = 3
WALL = 2
LARGEST_COUNT = 15

REACH = {Move.KICK: 1, Move.PUNCH: 0}
DAMAGE = {Move.KICK: 1, Move.PUNCH: 2}
STEPS_OUTWARD = ({Move.LEFT: +1, Move.RIGHT: -1}, {Move.LEFT: -1, Move.RIGHT: +1})
"""For P1, who stands on the left, and for P2."""


class Phase(IntEnum):
    PLAY = 0
    SHOP = 1


class Slip(Enum):
    """The flag that a move raises for the next cycle."""

    NO_INVENTORY = auto()
    WRONG_DISTANCE = auto()


@dataclass(frozen=True)
class Player:
    health: int = FULL_HEALTH
    credit: int = STARTING_CREDIT
    position: int = WALL
    """Steps from the centre."""
    hand: PerMove = (0, 0, 0, 0, 0)
    stock: PerMove = FULL_STOCK
    """Of the player's own shop."""


@dataclass(frozen=True)
class GameState:
    """The defaults are GAME-RESET. Players are numbered as `turn` is: 0 is P1, 1 is P2."""

    phase: Phase = Phase.SHOP
    players: tuple[Player, ...] = (Player(), Player())
    winner: int | None = None
    moves_to_win: int = 0

    @property
    def distance(self) -> int:
        return self.players[P1].position + self.players[P2].position

    def multiplier(self, who: int) -> int:
        """GAME-DISCOUNT. There is a winner only in the SHOP after a win."""
        if self.winner != who:
            return FULL_PRICE
        if self.moves_to_win <= 6:
            return 80
        return 90 if self.moves_to_win <= 9 else 95


@dataclass(frozen=True, kw_only=True)
class GameInputs:
    """The input ports of `game_top` for one clock; pairs are (P1, P2)."""

    rst: bool = False
    buy_valid: tuple[bool, bool] = (False, False)
    buy_code: tuple[int, int] = (0, 0)
    start_round: bool = False
    play_valid: bool = False
    turn: int = P1
    play_action: int = 0
    prices: PerMove = DEFAULT_PRICES


@dataclass(frozen=True)
class GameObservation:
    state: GameState
    """After the edge."""
    quotes: tuple[Quote | None, ...] = (None, None)
    """What each player's shop answered before the edge, if it was asked."""
    slip: Slip | None = None
    """After the edge."""


class Game:
    """Module `game_top`. It starts as reset leaves it."""

    def __init__(self, state: GameState | None = None) -> None:
        self.state = state or GameState()

    def reset(self) -> None:
        """What `rst` does at once, without a clock."""
        self.state = GameState()

    def step(self, inputs: GameInputs) -> GameObservation:
        """One clock. With `rst` high it answers from the reset state, and stays there."""
        if inputs.rst:
            self.reset()
            return replace(_shop(self.state, inputs), state=self.state)
        # GAME-PHASE: each phase reads its own inputs only.
        seen = (_shop if self.state.phase is Phase.SHOP else _play)(self.state, inputs)
        self.state = seen.state
        return seen


def _shop(state: GameState, inputs: GameInputs) -> GameObservation:
    quotes: list[Quote | None] = [None, None]
    for who, player in enumerate(state.players):  # GAME-BUY
        if not inputs.buy_valid[who]:
            continue
        code = inputs.buy_code[who]
        quoted = quote(code, player.credit, state.multiplier(who), inputs.prices, player.stock)
        quotes[who] = quoted
        if quoted.answer is Answer.SUCCESS:
            hand, stock = adjusted(player.hand, code, +1), adjusted(player.stock, code, -1)
            buyer = replace(player, credit=player.credit - quoted.charge, hand=hand, stock=stock)
            state = _with(state, who, buyer)
    if inputs.start_round:  # GAME-START
        state = replace(state, phase=Phase.PLAY, winner=None, moves_to_win=0)
    return GameObservation(state, tuple(quotes))


def _play(state: GameState, inputs: GameInputs) -> GameObservation:
    if not inputs.play_valid or inputs.play_action >= len(Move):
        return GameObservation(state)
    who, move = inputs.turn, Move(inputs.play_action)  # GAME-TURN
    player = state.players[who]
    if player.hand[move] == 0:  # GAME-SPEND
        return GameObservation(state, slip=Slip.NO_INVENTORY)
    position = player.position + STEPS_OUTWARD[who].get(move, 0)  # GAME-WALK
    player = replace(
        player, hand=adjusted(player.hand, move, -1), position=min(max(position, 0), WALL)
    )
    count = min(state.moves_to_win + 1, LARGEST_COUNT)  # GAME-COUNT
    state = replace(_with(state, who, player), moves_to_win=count)
    return _strike(state, who, move) if move in DAMAGE else GameObservation(state)


def _strike(state: GameState, who: int, move: Move) -> GameObservation:
    if state.distance != REACH[move]:  # GAME-HIT
        return GameObservation(state, slip=Slip.WRONG_DISTANCE)
    rival = state.players[1 - who]
    if rival.health > DAMAGE[move]:
        hurt = replace(rival, health=rival.health - DAMAGE[move])
        return GameObservation(_with(state, 1 - who, hurt))
    rested = tuple(Player(stock=player.stock) for player in state.players)  # GAME-STOCK
    return GameObservation(GameState(Phase.SHOP, rested, who, state.moves_to_win))  # GAME-WIN


def _with(state: GameState, who: int, player: Player) -> GameState:
    players = list(state.players)
    players[who] = player
    return replace(state, players=tuple(players))
