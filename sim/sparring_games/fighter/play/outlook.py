"""Whose turn it is, and whether a round can still be won. Moves are tried on the golden model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from sparring_golden.fighter import DEFAULT_PRICES, Game, GameInputs, GameState, Move, Phase
from sparring_golden.fighter.game import DAMAGE, P1, P2, WALL
from sparring_golden.fighter.shop import STARTING_CREDIT, discounted

INWARD = (Move.RIGHT, Move.LEFT)
"""The step toward the centre, for P1 and for P2."""

REMEMBERED_POSITIONS = 100_000


@dataclass(frozen=True)
class Attack:
    """Blows that take a full health, and the steps inward, by both players, that they need."""

    blows: tuple[Move, ...]
    steps: int


ATTACKS = (
    Attack((Move.KICK, Move.KICK, Move.KICK), steps=3),
    Attack((Move.KICK, Move.PUNCH), steps=4),
    Attack((Move.PUNCH, Move.PUNCH), steps=4),
)


def mover(state: GameState, due: int) -> int:
    """Who moves when it is `due`'s turn: a player with no moves is passed over."""
    return 1 - due if not any(state.players[due].hand) and any(state.players[1 - due].hand) else due


def outcomes(state: GameState, who: int) -> Iterator[tuple[Move, GameState]]:
    """Each move that `who` holds, with the state that it leads to."""
    for move in Move:
        if state.players[who].hand[move]:
            inputs = GameInputs(play_valid=True, turn=who, play_action=move)
            yield move, Game(state).step(inputs).state


def is_armed(state: GameState, who: int) -> bool:
    """Whether `who` holds enough blows to win, if they all land."""
    hand = state.players[who].hand
    return sum(hand[move] * DAMAGE[move] for move in DAMAGE) >= state.players[1 - who].health


@lru_cache(REMEMBERED_POSITIONS)
def can_finish(state: GameState, due: int) -> bool:
    """In PLAY: whether any order of the moves in hand, taken in turns, ends the round."""
    if state.winner is not None:
        return True
    if not (is_armed(state, P1) or is_armed(state, P2)):
        return False
    who = mover(state, due)
    return any(can_finish(after, 1 - who) for _, after in outcomes(state, who))


def can_finish_if_started(state: GameState) -> bool:
    """In SHOP: whether the moves bought so far are enough for somebody to win."""
    return can_finish(Game(state).step(GameInputs(start_round=True)).state, P1)


def cost(state: GameState, who: int, move: Move) -> int:
    return discounted(DEFAULT_PRICES[move], state.multiplier(who))


def can_get(state: GameState, who: int, moves: tuple[Move, ...]) -> bool:
    """In SHOP: whether `who` holds all of `moves`, or can buy the rest."""
    player = state.players[who]
    lacking = {move: max(moves.count(move) - player.hand[move], 0) for move in Move}
    total = sum(count * cost(state, who, move) for move, count in lacking.items())
    return total <= player.credit and all(lacking[move] <= player.stock[move] for move in Move)


def can_equip(state: GameState) -> bool:
    """In SHOP: whether the shelves and the credit still allow an attack and the steps to it."""
    return any(
        can_get(state, who, attack.blows + (INWARD[who],) * own)
        and can_get(state, 1 - who, (INWARD[1 - who],) * (attack.steps - own))
        for who in (P1, P2)
        for attack in ATTACKS
        for own in range(attack.steps - WALL, WALL + 1)
    )


def dead_end(state: GameState, due: int) -> str:
    """Why nobody can win from here, or "" if somebody can."""
    if state.phase is Phase.PLAY:
        return "" if can_finish(state, due) else "Nobody can finish this round."
    if can_equip(state):
        return ""
    rich = tuple(replace(player, credit=STARTING_CREDIT) for player in state.players)
    if can_equip(replace(state, players=rich)):
        return "Too little credit is left for anybody to win a round."
    return "The shelves are too empty for anybody to win a round."
