"""Seeded computer players. Their stacks are short and uneven, so that all-ins are common."""

import random
from decimal import Decimal

from sparring_games.poker.model import HandModel, PokerPlay, Setup
from sparring_golden.poker import (
    Action,
    CheckOrCall,
    Chips,
    DealBoard,
    DealHole,
    Fold,
    Hand,
    LegalActions,
    Muck,
    PotRule,
    RaiseTo,
    Show,
    Stakes,
)
from sparring_golden.poker.cards import DECK, UNKNOWN_CARD
from sparring_sim.scenarios.notation import Play

_MOST_STEPS = 2000
"""Far more than these stacks allow. A hand that gets this far has broken an invariant."""


def random_setup(rng: random.Random) -> Setup:
    players = rng.choice((2, 2, 3, 3, 4, 4, 5, 6, 6, 7, 8, 9, 10))
    chip: Chips = Decimal("0.01") if rng.random() < 0.1 else 1
    small, big = rng.choice(((1, 2), (2, 5), (5, 10), (10, 10), (25, 50)))
    blinds = [small, big]
    if players > 3:
        blinds += rng.choices(([], [2 * big], [0, -big]), weights=(8, 1, 1))[0]
    antes = rng.choices(([], [small] * players, [0, big]), weights=(6, 2, 2))[0]
    stakes = Stakes(
        blinds=[blind * chip for blind in blinds],
        antes=[ante * chip for ante in antes],
        min_bet=big * chip,
        trim_antes=bool(antes) and rng.random() < 0.4,
        pots=PotRule.SINGLE if rng.random() < 0.1 else PotRule.LAYERED,
        chip=chip,
    )
    depths = rng.choices((1, 4, 12, 60), weights=(1, 4, 3, 3), k=players)
    return Setup(stakes, tuple(rng.randint(1, depth * big) * chip for depth in depths))


def choose_move(legal: LegalActions, chip: Chips, rng: random.Random) -> Action:
    """A legal move, most often at an edge: the least raise, or all-in."""
    least, most = legal.min_raise_to, legal.max_raise_to
    if least is not None and most is not None and rng.random() < (0.7 if least == most else 0.3):
        between = least + rng.randint(0, int((most - least) // chip) // 4) * chip
        return RaiseTo(legal.player, rng.choice((least, least, between, most)))
    folds = rng.random() < (0.25 if legal.to_call else 0.02)
    return Fold(legal.player) if folds else CheckOrCall(legal.player)


def next_action(hand: Hand, chip: Chips, rng: random.Random) -> Action | None:
    """A legal action by whoever is due, player or dealer; None once the hand is over."""
    legal = hand.legal_actions()
    return choose_move(legal, chip, rng) if legal else hand.dealer_action(rng)


def generate(rng: random.Random) -> PokerPlay:
    """One whole hand, with mucks, hidden cards, and attempts that should be refused."""
    setup = random_setup(rng)
    model = HandModel(setup)
    actions: list[Action | None] = []
    observations = []
    records_holes = rng.random() > 0.05  # only cards that nobody recorded leave a pot undetermined
    for _ in range(_MOST_STEPS):
        action = next_action(model.hand, setup.stakes.chip, rng)
        if action is None:
            break
        if rng.random() < 0.1:
            action = _blunder(model.hand, setup, rng)
        elif isinstance(action, DealHole) and not records_holes and rng.random() < 0.7:
            action = DealHole(action.player, (UNKNOWN_CARD, UNKNOWN_CARD))
        elif isinstance(action, Show) and rng.random() < 0.15:
            hidden = Show(action.player, (UNKNOWN_CARD, UNKNOWN_CARD))
            action = hidden if rng.random() < 0.7 else Muck(action.player)
        actions.append(action)
        observations.append(model.step(action))
    return Play(setup, actions, observations)


def _blunder(hand: Hand, setup: Setup, rng: random.Random) -> Action:
    """An action that is probably illegal, and often only just."""
    anyone = rng.randrange(len(setup.stacks))
    blunders: list[Action] = [
        CheckOrCall(anyone),
        Fold(anyone),
        Show(anyone),
        DealBoard(tuple(rng.sample(DECK, rng.choice((1, 3))))),
    ]
    if legal := hand.legal_actions():
        state, chip = hand.state(), setup.stakes.chip
        all_in = state.stacks[legal.player] + state.bets[legal.player]
        too_little = all_in if legal.min_raise_to is None else legal.min_raise_to - chip
        blunders += [RaiseTo(legal.player, too_little)] * 3 + [RaiseTo(legal.player, all_in + chip)]
    return rng.choice(blunders)
