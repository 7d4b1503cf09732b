"""The situations that generated hands must reach."""

from collections.abc import Callable, Iterator

from sparring_games.poker.model import PokerPlay, Setup, Transition, transitions
from sparring_golden.poker import Category, DealBoard, HandState, Phase, PotRule, RaiseTo
from sparring_golden.poker.stakes import by_player


def _raises_least(step: Transition) -> bool:
    legal = step.before.legal_actions
    return bool(
        legal
        and legal.min_raise_to != legal.max_raise_to
        and step.action == RaiseTo(legal.player, legal.min_raise_to or 0)
    )


def _closes_raising(step: Transition) -> bool:
    """A raise so short that the next player, with chips to spare, may only call it."""
    legal = step.after.legal_actions
    return bool(
        isinstance(step.action, RaiseTo)
        and not step.rule
        and legal
        and legal.min_raise_to is None
        and step.after.stacks[legal.player] > legal.to_call
        and sum(1 for player in step.after.in_hand if step.after.stacks[player]) > 1
    )


def _has_option(step: Transition) -> bool:
    legal = step.after.legal_actions
    return legal is not None and not step.after.board and not legal.to_call


def _runs_out(step: Transition) -> bool:
    return isinstance(step.action, DealBoard) and not step.rule and step.after.phase is Phase.BOARD


def _short_of_big_blind(setup: Setup) -> bool:
    owed = by_player(setup.stakes.blinds, len(setup.stacks))
    return setup.stacks[owed.index(max(owed))] < max(owed)


def _won_with(state: HandState, category: Category) -> bool:
    return any(award.rank and award.rank.category is category for award in state.awards)


_IN_A_STEP: dict[str, tuple[str, Callable[[Transition], bool]]] = {
    "an impossible action is refused": ("POKER-VALID", lambda step: step.rule == "POKER-VALID"),
    "an action out of turn is refused": ("POKER-TURN", lambda step: step.rule == "POKER-TURN"),
    "a blind has the option": ("POKER-ROUND", _has_option),
    "the board runs out": ("POKER-ROUND", _runs_out),
    "the least raise is made": ("POKER-RAISE", _raises_least),
    "a raise too small is refused": ("POKER-RAISE", lambda step: step.rule == "POKER-RAISE"),
    "a short all-in does not reopen": ("POKER-REOPEN", _closes_raising),
    "a raise not reopened is refused": ("POKER-REOPEN", lambda step: step.rule == "POKER-REOPEN"),
}

_IN_A_HAND: dict[str, tuple[str, Callable[[Setup, HandState], bool]]] = {
    "heads-up": ("POKER-TURN", lambda setup, _: len(setup.stacks) == 2),
    "a straddle": ("POKER-TURN", lambda setup, _: any(b > 0 for b in setup.stakes.blinds[2:])),
    "a late post": ("POKER-TURN", lambda setup, _: any(b < 0 for b in setup.stakes.blinds)),
    "a short big blind": ("POKER-RAISE", lambda setup, _: _short_of_big_blind(setup)),
    "a side pot": ("POKER-LAYER", lambda _, end: len(end.pots) > 1),
    "three side pots": ("POKER-LAYER", lambda _, end: len(end.pots) > 3),
    "folded chips in a side pot": (
        "POKER-LAYER",
        lambda _, end: any(
            paid > min(end.paid[player] for player in end.in_hand)
            for folded, paid in enumerate(end.paid)
            if folded not in end.in_hand and len(end.pots) > 1
        ),
    ),
    "unequal stakes in a single pot": (
        "POKER-LAYER",
        lambda setup, end: (
            setup.stakes.pots is PotRule.SINGLE and len({end.paid[p] for p in end.in_hand}) > 1
        ),
    ),
    "an uncalled bet goes back": ("POKER-RETURN", lambda _, end: any(end.returned)),
    "pots go to different players": (
        "POKER-AWARD",
        lambda _, end: len({award.winners for award in end.awards}) > 1,
    ),
    "a side pot is split": (
        "POKER-AWARD",
        lambda _, end: any(len(award.winners) > 1 for award in end.awards[1:]),
    ),
    "an odd chip": (
        "POKER-AWARD",
        lambda _, end: any(len(set(award.shares)) > 1 for award in end.awards),
    ),
    "a muck": ("POKER-AWARD", lambda _, end: bool(end.mucked)),
    "an undetermined pot": ("POKER-AWARD", lambda _, end: not all(a.winners for a in end.awards)),
    "a high card wins": ("POKER-RANK", lambda _, end: _won_with(end, Category.HIGH_CARD)),
    "a straight wins": ("POKER-RANK", lambda _, end: _won_with(end, Category.STRAIGHT)),
    "a flush wins": ("POKER-RANK", lambda _, end: _won_with(end, Category.FLUSH)),
    "a full house wins": ("POKER-RANK", lambda _, end: _won_with(end, Category.FULL_HOUSE)),
}

_ADDS_UP = "short all-ins add up to reopen"

POINTS = {
    **{point: rule for point, (rule, _) in (_IN_A_STEP | _IN_A_HAND).items()},
    _ADDS_UP: "POKER-REOPEN",
}


def covered(play: PokerPlay) -> Iterator[str]:
    steps = transitions(play)
    for step in steps:
        yield from (point for point, (_, reached) in _IN_A_STEP.items() if reached(step))
    if steps:
        end = steps[-1].after
        yield from (point for point, (_, reached) in _IN_A_HAND.items() if reached(play.setup, end))
    yield from (_ADDS_UP for _ in _reopened_by_short_all_ins(play.setup, steps))


def _reopened_by_short_all_ins(setup: Setup, steps: list[Transition]) -> Iterator[int]:
    """Each player who may raise again, though no full raise has come since they acted."""
    full_raise = setup.stakes.min_bet
    acted: set[int] = set()
    for step in steps:
        legal, action = step.before.legal_actions, step.action
        if legal is None:
            full_raise = setup.stakes.min_bet
            acted.clear()
        elif not step.rule:
            if legal.player in acted and legal.min_raise_to is not None:
                yield legal.player
            if isinstance(action, RaiseTo):
                size = action.amount - step.before.bets[legal.player] - legal.to_call
                if size >= full_raise:
                    full_raise = size
                    acted.clear()
            acted.add(legal.player)
