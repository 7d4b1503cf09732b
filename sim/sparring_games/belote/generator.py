"""Whole random games, steered toward litiges and ties near the target."""

import random

from sparring_games.belote.model import BeloteModel, BelotePlay, Observation, Setup
from sparring_golden.belote import (
    DECK,
    TRICK_POINTS,
    Deal,
    DealSeed,
    Declare,
    Move,
    Pass,
    PlayCard,
    Round,
    Seat,
    Standing,
    Suit,
    Take,
    Team,
)
from sparring_sim.scenarios.notation import Play

# A deal takes some forty moves and an entered round one, so fewer games are played with cards.
_CARD_GAME_SHARE = 0.12
_MISTAKE_SHARE = 0.15
_PASS_SHARE = 0.72
_MOST_MOVES = 5_000
"""Ends a game that a faulty model would never end."""

_TEAMS, _SEATS, _SUITS = tuple(Team), tuple(Seat), tuple(Suit)
_TARGETS = (1000, 1000, 1000, 1000, 501, 1500)
_DECLARATIONS = (20, 20, 50, 100, 150, 200)
_BOUNDARY_GAPS = (1, 20, 80, 81, 82, 91, 162, 163)
"""Below the target, from where one litige or one round lands on it or just beside it."""


def generate(rng: random.Random) -> BelotePlay:
    setup = _setup(rng)
    model = BeloteModel(setup)
    with_cards = rng.random() < _CARD_GAME_SHARE
    moves: list[Move] = []
    observations: list[Observation] = []
    seen = model.observe()
    while not seen.standing.winner and len(moves) < _MOST_MOVES:
        moves.append(_next_move(rng, seen, with_cards))
        observations.append(seen := model.step(moves[-1]))
    if rng.random() < _MISTAKE_SHARE:
        moves.append(_any_round(rng))
        observations.append(model.step(moves[-1]))
    return Play(setup, moves, observations)


def _setup(rng: random.Random) -> Setup:
    target, dealer = rng.choice(_TARGETS), rng.choice(_SEATS)
    if rng.random() < 0.2:
        return Setup(target, (0, 0), dealer)
    a, b = (
        target - (rng.choice(_BOUNDARY_GAPS) if rng.random() < 0.5 else rng.randint(1, 400))
        for _ in _TEAMS
    )
    return Setup(target, (a, a if rng.random() < 0.2 else b), dealer)


def _next_move(rng: random.Random, seen: Observation, with_cards: bool) -> Move:
    if seen.deal and seen.deal.turn:
        return _move_in_deal(rng, seen.deal, seen.deal.turn)
    if with_cards and rng.random() < 0.8:
        return DealSeed(rng.getrandbits(32))
    return _steered_round(rng, seen.standing)


def _steered_round(rng: random.Random, standing: Standing) -> Round:
    aim = rng.random()
    if aim < 0.3:
        return _level_round(rng)
    if aim < 0.55 and (tying := _tying_round(standing)):
        return tying
    return _sweep(rng) if aim > 0.88 else _any_round(rng)


def _extras(rng: random.Random) -> tuple[Team | None, tuple[int, int]]:
    """Who has the belote, and each team's declarations."""
    belote = rng.choice(_TEAMS) if rng.random() < 0.25 else None
    a, b = (rng.choice(_DECLARATIONS) if rng.random() < 0.15 else 0 for _ in _TEAMS)
    return belote, (a, b)


def _split(points_a: int) -> tuple[int, int]:
    return points_a, TRICK_POINTS - points_a


def _any_round(rng: random.Random) -> Round:
    belote, declarations = _extras(rng)
    points_a = rng.randint(70, 92) if rng.random() < 0.3 else rng.randint(0, TRICK_POINTS)
    return Round(rng.choice(_TEAMS), _split(points_a), belote, None, declarations)


def _sweep(rng: random.Random) -> Round:
    """162-0, mostly a capot."""
    belote, declarations = _extras(rng)
    team = rng.choice(_TEAMS)
    points = _split(TRICK_POINTS if team is Team.A else 0)
    capot = team if rng.random() < 0.75 else None
    return Round(rng.choice(_TEAMS), points, belote, capot, declarations)


def _level_round(rng: random.Random) -> Round:
    belote, declarations = _extras(rng)
    lead_of_a = declarations[0] - declarations[1] + {Team.A: 20, Team.B: -20, None: 0}[belote]
    if abs(lead_of_a) > TRICK_POINTS:
        belote, declarations, lead_of_a = None, (0, 0), 0
    points = _split((TRICK_POINTS - lead_of_a) // 2)
    return Round(rng.choice(_TEAMS), points, belote, None, declarations)


def _tying_round(standing: Standing) -> Round | None:
    """A contract with which the team behind draws level, reserve included, if there is one."""
    a, b = standing.totals
    margin = abs(a - b) - standing.reserve
    if not 0 < margin <= TRICK_POINTS or margin % 2:
        return None
    taker, lead_of_a = (Team.A, margin) if a < b else (Team.B, -margin)
    return Round(taker, _split((TRICK_POINTS + lead_of_a) // 2))


def _move_in_deal(rng: random.Random, deal: Deal, seat: Seat) -> Move:
    if rng.random() < _MISTAKE_SHARE:
        return _careless_move(rng, deal, seat)
    if deal.contract is None and rng.random() < _PASS_SHARE:
        return Pass(seat)
    return rng.choice([move for move in deal.legal_moves() if not isinstance(move, Pass)])


def _careless_move(rng: random.Random, deal: Deal, seat: Seat) -> Move:
    """A move chosen without a look at the rules; often illegal."""
    slip = rng.random()
    if slip < 0.1:
        return PlayCard(rng.choice(_SEATS), rng.choice(DECK))
    if slip < 0.15:
        return Declare(rng.choice(_TEAMS), rng.choice(_DECLARATIONS))
    if slip < 0.17:
        return _any_round(rng)
    if deal.contract is None:
        return Take(seat, rng.choice(_SUITS))
    return PlayCard(seat, rng.choice(deal.hand(seat)))
