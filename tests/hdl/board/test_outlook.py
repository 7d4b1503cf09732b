# amaranth: UnusedElaboratable=no
import random
from functools import cache

from amaranth import Module

from sparring_golden.fighter import Game, GameInputs, GameState, Move, Phase, Player
from sparring_hdl import GameTop
from sparring_hdl.board.outlook import LATENCY, dead_end
from sparring_hdl.board.tally import Tally

BLOWS_AND_STEPS = (Move.KICK, Move.PUNCH, Move.LEFT, Move.RIGHT)


@cache
def can_end_in_some_order(state):
    after = (
        Game(state).step(GameInputs(play_valid=True, turn=who, play_action=move)).state
        for who, player in enumerate(state.players)
        for move in BLOWS_AND_STEPS
        if player.hand[move]
    )
    return state.winner is not None or any(map(can_end_in_some_order, after))


def random_player(rng):
    hand = tuple(rng.choice([0, 0, 0, 1, 2]) for _ in Move)
    return Player(health=rng.randint(1, 3), position=rng.randint(0, 2), hand=hand)


def test_a_round_that_can_be_won_is_never_called_stuck_and_most_others_are(simulate):
    rng = random.Random(1)
    states = [GameState(Phase.PLAY, (random_player(rng), random_player(rng))) for _ in range(500)]
    m, game, tally = Module(), GameTop(), Tally()
    stuck, called_stuck = dead_end(m, game, tally), set()

    async def bench(sim):
        sim.set(game.phase, Phase.PLAY.value)
        for state in states:
            for seat, player in enumerate(state.players):
                sim.set(getattr(game, f"p{seat + 1}_pos"), player.position)
                sim.set(getattr(game, f"p{seat + 1}_health"), player.health)
                for move in Move:
                    sim.set(tally.hand[seat][move], player.hand[move])
            await sim.tick().repeat(LATENCY)
            if sim.get(stuck):
                called_stuck.add(state)

    simulate(m, bench)
    really_stuck = {state for state in states if not can_end_in_some_order(state)}
    assert called_stuck <= really_stuck
    assert len(called_stuck) > 0.9 * len(really_stuck) > 100
