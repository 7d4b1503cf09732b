"""What every cycle of the game keeps true, said otherwise than the model says it."""

from sparring_games.fighter.model import PLAYERS
from sparring_games.shop.clocked import SHELF, Broken, Pins
from sparring_games.shop.invariants import sold, taken
from sparring_games.shop.ports import RESET
from sparring_golden.fighter import GameObservation, GameState, Phase, Player, Slip


def broken_by_cycle(before: GameObservation | None, pins: Pins, after: GameObservation) -> Broken:
    old, new = before.state if before else GameState(), after.state
    for name, player in zip(PLAYERS, new.players, strict=True):
        yield from _out_of_bounds(name, player)
    if new.phase is Phase.PLAY and new.winner is not None:
        yield "there is no winner during PLAY", ""
    if pins[RESET]:
        if new != GameState() or after.slip:
            yield "nothing happens during reset", ""
    elif old.phase is Phase.SHOP:
        yield from _broken_in_shop(old, pins, after)
    else:
        yield from _broken_in_play(old, pins, after)


def _out_of_bounds(name: str, player: Player) -> Broken:
    if not 1 <= player.health <= 3:
        yield "health is 1 to 3", f"{name} has {player.health}"
    if not 0 <= player.credit <= 500:
        yield "credit is 0 to 500", f"{name} has {player.credit}"
    if not 0 <= player.position <= 2:
        yield "position is 0 to 2", f"{name} is at {player.position}"
    for held, left in zip(player.hand, player.stock, strict=True):
        if min(held, left) < 0 or held + left > SHELF:
            yield "every move in hand came off a shelf", f"{name} holds {held} with {left} left"


def _broken_in_shop(old: GameState, pins: Pins, after: GameObservation) -> Broken:
    if after.slip:
        yield "no move is played in SHOP", ""
    for name, was, now, quote in zip(
        PLAYERS, old.players, after.state.players, after.quotes, strict=True
    ):
        sale = sold(quote, pins[f"buy_code_{name}"])
        if (quote is not None) != bool(pins[f"buy_valid_{name}"]):
            yield "in SHOP a flag is high exactly when buy_valid is", name
        if was.credit - now.credit != (quote.charge if quote else 0):
            yield "a purchase is charged once", f"{name} went from {was.credit} to {now.credit}"
        if not taken(was.stock, now.stock) == taken(now.hand, was.hand) == sale:
            yield "what is sold goes from the shelf to the hand", name
        if (now.health, now.position) != (3, 2):
            yield "a round starts at full health, by the walls", name


def _broken_in_play(old: GameState, pins: Pins, after: GameObservation) -> Broken:
    new, who = after.state, pins["turn"]
    if any(after.quotes) or [was.stock for was in old.players] != [p.stock for p in new.players]:
        yield "the shops are shut in PLAY, and a win does not refill them", ""
    if new.phase is Phase.SHOP:
        if new.winner != who or any(now != Player(stock=now.stock) for now in new.players):
            yield "a round ends with its last mover the winner and both players rested", ""
        return
    mover, rival = old.players[who], old.players[1 - who]
    moved, struck = new.players[who], new.players[1 - who]
    spent = sum(taken(mover.hand, moved.hand))
    if (moved.credit, struck.credit) != (mover.credit, rival.credit):
        yield "credit holds still during a round", ""
    if (moved.health, struck.hand, struck.position) != (mover.health, rival.hand, rival.position):
        yield "a move does not hurt its maker, nor move the rival", ""
    if spent not in (0, 1) or new.moves_to_win != min(old.moves_to_win + spent, 15):
        yield "moves_to_win counts the moves used up", f"it is {new.moves_to_win}"
    if new != old and (not spent or after.slip is Slip.NO_INVENTORY):
        yield "nothing changes unless a move is used up", ""
