"""Rewrites of a failing `game_top` episode that take knowledge of the game.

Deleting one clock of a round usually loses the win that the failure needs. So an episode is cut
in two: the clocks that show the failure are kept as they are, and those that lead up to them are
told as a story, which is simplified and written back in as few clocks as it needs.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from sparring_golden.fighter import DEFAULT_PRICES
from sparring_golden.fighter.lanes import (
    FULL_CREDIT,
    FULL_SHELF,
    KICK,
    LEFT,
    PUNCH,
    RIGHT,
    WAIT,
    WALL,
    GameClock,
)
from sparring_sim.episodes import joined
from sparring_sim.games.fighter.coverage import TELLING_COST
from sparring_sim.games.fighter.story import Act, Round, Story, read_story, replay, write_story
from sparring_sim.games.shop.coverage import MOST_CREDIT
from sparring_sim.games.shop.lanes import PRICE_NAMES
from sparring_sim.ports import Records

STEP_IN = (Act(0, RIGHT), Act(1, LEFT))
STEP_OUT = (Act(0, LEFT), Act(1, RIGHT))
HARMLESS_AT_THE_WALL = (
    *STEP_OUT,
    *(Act(player, move) for move in (WAIT, KICK, PUNCH) for player in (0, 1)),
)
SHORTEST_WIN = 6
EDGE_COUNTS = (6, 7, 10, 16, 32)
"""Where a discount band begins, or a counter wraps."""
PLAIN_PRICES = (TELLING_COST,) * len(PRICE_NAMES)
"""Small enough to buy a whole shop with, and large enough to show every discount."""
RANDOM_REWRITES = 100


def simpler(episode: Records, rng: np.random.Generator) -> Iterator[Records]:
    """Each rewrite once, and none longer than `episode`, whose last clock is the failing one."""
    offered = {episode.tobytes()}
    for candidate in _rewrites(episode, rng) if len(episode) > 1 else ():
        if len(candidate) <= len(episode) and candidate.tobytes() not in offered:
            offered.add(candidate.tobytes())
            yield candidate


def _rewrites(episode: Records, rng: np.random.Generator) -> Iterator[Records]:
    clocks = replay(episode)
    yield from _same_credit(episode, clocks[-1])
    for cut in _cuts(clocks):
        story, ending = read_story(clocks[:cut]), episode[cut:]
        stories = chain(_retellings(story, clocks[cut:]), _edits(story), _random_edits(story, rng))
        for simplified in stories:
            lead_up = write_story(simplified)
            if len(lead_up) <= cut:
                yield from _priced(lead_up, ending)


def _cuts(clocks: Sequence[GameClock]) -> list[int]:
    """Where the clocks that are kept may begin: at the end, or around the last change of phase."""
    last = len(clocks) - 1
    changes = [
        at for at, clock in enumerate(clocks) if clock.before.shopping != clock.after.shopping
    ]
    cuts = [last, last - 1, *(at + after for at in changes[:-3:-1] for after in (1, 0))]
    return [cut for cut in dict.fromkeys(cuts) if 1 <= cut <= last]


def _priced(lead_up: Records, ending: Records) -> Iterator[Records]:
    """At steady prices, which read best; then free of charge until the ending's own prices."""
    for prices in DEFAULT_PRICES, PLAIN_PRICES:
        yield _at_prices(joined([lead_up, ending]), prices)
    yield joined([lead_up, ending])


def _at_prices(episode: Records, prices: Iterable[int]) -> Records:
    for name, price in zip(PRICE_NAMES, prices, strict=True):
        episode[name] = price
    return episode


def _same_credit(episode: Records, failing: GameClock) -> Iterator[Records]:
    """The failing purchase at once, as near to the buyer's credit; or after one that leaves it."""
    for player in np.flatnonzero(failing.order.valid).tolist():
        credit, cost = int(failing.order.credit[player, 0]), int(failing.sale.cost[player, 0])
        price = min(FULL_CREDIT + cost - credit, MOST_CREDIT)
        alone = joined([write_story(()), episode[-1:]])
        yield _at_prices(alone, [price] * len(PRICE_NAMES))
        spending = write_story((Round(spares=(Act(player, WAIT),)),))
        spending[PRICE_NAMES[WAIT]] = FULL_CREDIT - credit
        yield joined([spending, episode[-1:]])


def _retellings(story: Story, ending: Sequence[GameClock]) -> Iterator[Story]:
    """Bold rewrites, which keep only what the ending is likely to depend on."""
    named = _named_in(ending)
    lean = tuple(replace(round_, spares=_among(round_.spares, named)) for round_ in story)
    yield (replace(lean[-1], moves=()),)
    for walk in _straight_walks(lean[-1]):
        yield (walk,)
    if len(story) > 1:
        yield from _after_one_round(lean, named)
    for first in reversed(range(len(story))):
        yield lean[first:]
        yield story[first:]


def _after_one_round(story: Story, named: set[Act]) -> Iterator[Story]:
    """The last round, after a single one with the same count, or the same hand or shelves."""
    previous, current = story[-2:]
    lasts = replace(current, moves=(), spares=()), current
    taken = _among(chain.from_iterable(round_.purchases for round_ in story), named)
    if previous.won:
        winner = previous.moves[-1].player
        wins = [*_shortest_wins(winner), *_shortest_wins(1 - winner)]
        firsts = [
            *(replace(previous, moves=win) for win in wins),
            *(replace(previous, moves=win, spares=_missing(taken, win)) for win in wins),
            *(
                replace(previous, moves=_drawn_out(win, count, named), spares=())
                for count in _counts_up_to(len(previous.moves))
                for win in _shortest_wins(winner)
            ),
        ]
    else:
        firsts = [replace(previous, moves=(), spares=spares) for spares in ((), _missing(taken))]
    return product(firsts, lasts)


def _counts_up_to(most: int) -> list[int]:
    likeliest_first = dict.fromkeys([*EDGE_COUNTS, most, *range(SHORTEST_WIN, most)])
    return [count for count in likeliest_first if count <= most]


def _named_in(clocks: Sequence[GameClock]) -> set[Act]:
    """What the clocks try to buy or to play."""
    named = set()
    for inputs in (clock.inputs for clock in clocks):
        named |= {Act(at, int(inputs.code[at, 0])) for at in (0, 1) if inputs.buy[at, 0]}
        if inputs.play[0]:
            named.add(Act(int(inputs.turn[0]), int(inputs.move[0])))
    return named


def _among(acts: Iterable[Act], wanted: set[Act]) -> tuple[Act, ...]:
    return tuple(act for act in acts if act in wanted)


def _missing(wanted: tuple[Act, ...], bought: tuple[Act, ...] = ()) -> tuple[Act, ...]:
    """What is still to buy of `wanted`, as far as the shelves go."""
    on_shelves = Counter({act: min(wanted.count(act), FULL_SHELF) for act in wanted})
    return tuple((on_shelves - Counter(bought)).elements())


def _straight_walks(round_: Round) -> Iterator[Round]:
    """The round with nothing but the steps to where the players stand."""
    steps = [0, 0]
    for act in round_.moves:
        change = (act in STEP_IN) - (act in STEP_OUT)
        steps[act.player] = min(max(steps[act.player] + change, 0), WALL)
    for first, second in steps, steps[::-1]:
        yield replace(round_, moves=(STEP_IN[0],) * first + (STEP_IN[1],) * second)


def _shortest_wins(winner: int) -> list[tuple[Act, ...]]:
    """By punches and by kicks; the winner buys four moves for either, and the loser two."""
    own, rival = STEP_IN[winner], STEP_IN[1 - winner]
    return [
        (own, own, rival, rival, *[Act(winner, PUNCH)] * 2),
        (own, rival, rival, *[Act(winner, KICK)] * 3),
    ]


def _drawn_out(win: tuple[Act, ...], count: int, spared: set[Act]) -> tuple[Act, ...]:
    """`win` after harmless moves, up to `count` in all, shared so that shopping is quickest."""
    moves = list(win)
    while len(moves) < count:
        bought = Counter(act.player for act in moves)
        left = [act for act in HARMLESS_AT_THE_WALL if moves.count(act) < FULL_SHELF]
        if not left:
            break
        moves.insert(0, min(left, key=lambda act: (act in spared, bought[act.player])))
    return tuple(moves)


def _edits(story: Story) -> Iterator[Story]:
    """Every story that is one small change away."""
    for at, round_ in reversed(list(enumerate(story))):
        if at < len(story) - 1:
            yield story[:at] + story[at + 1 :]
        for edited in _round_edits(round_):
            yield (*story[:at], edited, *story[at + 1 :])


def _round_edits(round_: Round) -> Iterator[Round]:
    moves, spares = round_.moves, round_.spares
    if spares:
        yield replace(round_, spares=())
    for act in dict.fromkeys(spares):
        yield replace(round_, spares=_without(spares, spares.index(act)))
    for at, act in enumerate(moves):
        yield replace(round_, moves=_without(moves, at))
        yield replace(round_, moves=(*moves[:at], _handed_over(act), *moves[at + 1 :]))
        if act in STEP_OUT and STEP_IN[act.player] in moves[at:]:
            step_back = moves.index(STEP_IN[act.player], at)
            yield replace(round_, moves=_without(moves, at, step_back))


def _without(acts: tuple[Act, ...], *dropped: int) -> tuple[Act, ...]:
    return tuple(act for at, act in enumerate(acts) if at not in dropped)


def _handed_over(act: Act) -> Act:
    """The other player's move to the same effect."""
    return Act(1 - act.player, {LEFT: RIGHT, RIGHT: LEFT}.get(act.move, act.move))


def _random_edits(story: Story, rng: np.random.Generator) -> Iterator[Story]:
    """Two changes at once, for when either alone loses the failure."""
    edits = list(_edits(story))
    for first in rng.permutation(len(edits))[:RANDOM_REWRITES]:
        if seconds := list(_edits(edits[first])):
            yield seconds[rng.integers(len(seconds))]
