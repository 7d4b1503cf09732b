"""Players who win in the fewest moves or in very many, which random input all but never does."""

from typing import Any

from sparring_games.fighter.model import PLAYERS, FighterModel
from sparring_golden.fighter import GameState, Move, Phase
from sparring_golden.fighter.game import WALL

_INWARD = (Move.RIGHT, Move.LEFT)
_CHEAP = 63


def play_to_win(m: FighterModel, i: Any) -> dict[str, int]:
    """The hands remember the plan: whoever holds an attack is to win with it.

    A wait in hand means a long round: they empty the shelves, and waste all that they can.
    """
    state = m.state
    p1, p2 = state.players
    kicks, punches = (p1.hand[move] + p2.hand[move] for move in (Move.KICK, Move.PUNCH))
    is_planned = kicks + punches > 0
    champion = int(p2.hand[Move.KICK] + p2.hand[Move.PUNCH] > 0) if is_planned else i.turn
    is_punching = punches > 0 if is_planned else bool(i.play_action & 1)
    is_long = p1.hand[Move.WAIT] + p2.hand[Move.WAIT] > 0
    has_spare_step = p1.hand[Move.LEFT] + p2.hand[Move.RIGHT] > 0 and state.distance == 2 * WALL
    if state.phase is Phase.PLAY:
        move = _waste(state) if is_long or has_spare_step else _fight(state, champion, is_punching)
        return {**move, "buy_valid_p1": 0, "buy_valid_p2": 0}
    if is_long:
        return _hoard(state)
    if state.winner is not None and not is_planned and i.play_action & 2:
        return {}  # time to try the discount
    steps = [p1.hand[Move.RIGHT], p2.hand[Move.LEFT]]
    lacks_attack = punches < 2 if is_punching else kicks < 3
    lacks_step = sum(steps) < 3 + is_punching
    p1_steps = steps[0] < 2 and (steps[1] == 2 or p1.stock[Move.RIGHT] >= p2.stock[Move.LEFT])
    buyer = champion if lacks_attack else int(not p1_steps)
    code = int(is_punching) if lacks_attack else int(_INWARD[buyer])
    buying = lacks_attack or lacks_step
    if not buying and i.buy_code_p1 & 1 and p1.stock[Move.LEFT]:  # a move more, into the wall
        buying, buyer, code = True, 0, int(Move.LEFT)
    return {
        "buy_valid_p1": buying and buyer == 0,
        "buy_valid_p2": buying and buyer == 1,
        "buy_code_p1": code,
        "buy_code_p2": code,
        "start_round": not buying,
        **{f"Price{item}": i[f"Price{item}"] & _CHEAP for item in range(4)},
    }


def _hoard(state: GameState) -> dict[str, int]:
    inputs = {f"Price{item}": 0 for item in range(len(Move))}
    for name, player in zip(PLAYERS, state.players, strict=True):
        inputs[f"buy_valid_{name}"], inputs[f"buy_code_{name}"] = 1, 0
        for move in Move:
            if player.stock[move]:
                inputs[f"buy_code_{name}"] = int(move)
    return {**inputs, "start_round": not any(any(player.stock) for player in state.players)}


def _waste(state: GameState) -> dict[str, int]:
    turn, action = 0, 0
    # The last that is held is played, so the waits stay to the end.
    for moves in ((Move.WAIT, Move.WAIT), (Move.KICK, Move.KICK), _INWARD[::-1]):
        for who, move in enumerate(moves):
            if state.players[who].hand[move]:
                turn, action = who, int(move)
    return {"play_valid": 1, "turn": turn, "play_action": action}


def _fight(state: GameState, champion: int, is_punching: bool) -> dict[str, int]:
    if state.distance <= (not is_punching):
        return {"play_valid": 1, "turn": champion, "play_action": int(is_punching)}
    p1 = state.players[0]
    mover = int(not (p1.hand[Move.RIGHT] and p1.position))
    return {"play_valid": 1, "turn": mover, "play_action": int(_INWARD[mover])}
