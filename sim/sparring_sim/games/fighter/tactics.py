"""How the random players win: what they buy for a round, and which moves they make in it."""

from typing import NamedTuple

import numpy as np

from sparring_golden.fighter.lanes import (
    FULL_SHELF,
    ITEMS,
    KICK,
    LEFT,
    PLAYERS,
    PUNCH,
    RIGHT,
    WAIT,
    WALL,
    Mask,
    Numbers,
    State,
    choose,
)
from sparring_sim.dice import Dice

P1, P2 = 0, 1
MOST_ASKED = FULL_SHELF + 1
EXTRAS = (0, 0, 0, 0, 8, 8, 20, 20, 20, 20, 40, 40, 60, 90, 150, 255)
"""The odds, one drawn for each round, of buying each move that the win does not need."""


class Plans(NamedTuple):
    """A round for each lane: who is to win it, with what, and how soon."""

    champion: Numbers
    weapon: Numbers
    delay: Numbers
    """Moves still to be made before the champion goes for the win."""
    wishes: Numbers
    """How many of each item each player has yet to ask for."""


def draw_plans(dice: Dice) -> Plans:
    champion, weapon = dice.bits(1), dice.bits(1)
    needed = np.zeros((len(PLAYERS), len(ITEMS), dice.lanes), np.uint8)
    is_champion = champion == PLAYERS
    needed[:, KICK] = 3 * (is_champion & (weapon == KICK))
    needed[:, PUNCH] = 2 * (is_champion & (weapon == PUNCH))
    # Kicks need one step less, and only such thrift leaves the steps for a third round.
    needed[P1, RIGHT], needed[P2, LEFT] = WALL - ((dice.bits(1) == PLAYERS) & (weapon == KICK))

    # Up to one more than a shelf holds, so that the greedy find it empty.
    greed = dice.trait(EXTRAS)
    extras = sum(dice.chance(greed, *needed.shape[:-1]).view(np.uint8) for _ in range(MOST_ASKED))
    wishes = np.minimum(needed + extras, MOST_ASKED)
    # Hurried rounds end with moves in hand, which the win must take away.
    delay = choose(dice.chance(100), dice.bits(4) >> dice.bits(2), np.full_like(weapon, 255))
    return Plans(champion, weapon, delay, wishes)


def sensible_moves(state: State, plans: Plans) -> tuple[Mask, Mask]:
    """The held moves that suit the plan, as [player, move, lane], and where it can still work."""
    held = state.hand > 0
    attacking = _attacking(state, plans) & held
    stalling = _stalling(state, plans) & held & (plans.delay > 0)
    can_stall = stalling.any(axis=(0, 1))
    return stalling | (attacking & ~can_stall), np.asarray(attacking.any(axis=(0, 1)))


def _attacking(state: State, plans: Plans) -> Mask:
    """Moves on the straight way to the champion's win."""
    distance, reach = state.distance, (plans.weapon == KICK).view(np.uint8)
    in_reach = (plans.champion == PLAYERS) & (distance == reach)
    return _by_move(
        kick=in_reach & (plans.weapon == KICK),
        punch=in_reach & (plans.weapon == PUNCH),
        inward=(distance > reach) & (state.position > 0),
        outward=(distance < reach) & (state.position < WALL),
        wait=False,
    )


def _stalling(state: State, plans: Plans) -> Mask:
    """Moves that neither end the round nor use up what the champion needs to end it."""
    hand, distance, rival_health = state.hand, state.distance, state.health[::-1]
    is_rival = plans.champion != PLAYERS
    spare_kick = is_rival | (plans.weapon != KICK) | (hand[:, KICK] > rival_health)
    spare_punch = is_rival | (plans.weapon != PUNCH) | (2 * hand[:, PUNCH] > rival_health + 1)
    spare_step = np.stack([hand[P1, RIGHT], hand[P2, LEFT]]) > state.position
    return _by_move(
        kick=spare_kick & ((distance != 1) | (rival_health > 1)),
        punch=spare_punch & ((distance != 0) | (rival_health > 2)),
        inward=spare_step | (state.position > 0),
        outward=spare_step | (state.position == WALL),
        wait=True,
    )


def _by_move(kick: Mask, punch: Mask, inward: Mask, outward: Mask, wait: bool) -> Mask:
    moves = np.empty((len(PLAYERS), len(ITEMS), kick.shape[-1]), np.bool_)
    moves[:, KICK], moves[:, PUNCH], moves[:, WAIT] = kick, punch, wait
    moves[P1, RIGHT], moves[P2, LEFT] = inward
    moves[P1, LEFT], moves[P2, RIGHT] = outward
    return moves
