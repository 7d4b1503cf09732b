"""Explains recorded finishing stacks that differ from the replay's.

A history records neither the smallest chip nor unknown cards, so some chips of the replay are
loose: odd chips, and undetermined pots. A record may give those to anyone with a claim on them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from sparring_games.poker.model import Setup
from sparring_golden.poker import UNKNOWN_STACK, Chips, HandState
from sparring_golden.poker.chips import format_chips

ODD_CHIP = "the record differs only in how an odd chip was split"
UNDETERMINED = "unknown cards leave a pot undetermined; the record agrees with the rest"
UNKNOWN_STACKS = "the record agrees for every stack that is known"
SO_FAR = "the record agrees with the stacks after the last action"

_ROUNDING = Fraction(1, 10**6)
"""Of a chip: a third of one cannot be written down exactly."""


@dataclass(frozen=True)
class _Loose:
    amount: Fraction
    claimants: frozenset[int]


def excuse_for(recorded: Sequence[Chips], setup: Setup, state: HandState) -> str | None:
    """Why `recorded` is no failure, though it is not `state.finishing_stacks`; else None."""
    if len(recorded) != len(state.stacks):
        return None
    if not state.is_decided:
        pairs = zip(recorded, state.stacks, strict=True)
        return SO_FAR if all(a == b or UNKNOWN_STACK in (a, b) for a, b in pairs) else None
    gains = {
        player: Fraction(end) - Fraction(start)
        for player, (start, end) in enumerate(zip(setup.stacks, recorded, strict=True))
        if UNKNOWN_STACK not in (start, end)
    }
    chip = Fraction(setup.stakes.chip)
    chips = {chip, _largest_possible_chip(setup, state, list(gains.values()))}
    if not any(_fits(gains, state, size, chip * _ROUNDING) for size in chips):
        return None
    if state.finishing_stacks is None:
        return UNDETERMINED
    same = all(gain == state.gains[player] for player, gain in gains.items())
    return UNKNOWN_STACKS if same else ODD_CHIP


def describe_mismatch(recorded: Sequence[Chips], state: HandState) -> str:
    """What is wrong with a record that has no excuse."""
    record = f"the record has finishing_stacks = {_listed(recorded)}"
    if not state.is_decided:
        stacks = _listed(state.stacks)
        return f"{record}, but the history stops before the hand is decided, at {stacks}"
    message = f"{record}, but the replay gives {_listed(state.stacks)}"
    if state.finishing_stacks is None:
        return f"{message} and an undetermined pot"
    if UNKNOWN_STACK not in (*recorded, *state.stacks) and sum(recorded) < sum(state.stacks):
        missing = format_chips(sum(state.stacks) - sum(recorded))
        return f"{message}; the record is {missing} short in all, as if raked"
    return message


def _listed(amounts: Sequence[Chips]) -> str:
    return f"[{', '.join(map(format_chips, amounts))}]"


def _largest_possible_chip(setup: Setup, state: HandState, gains: list[Fraction]) -> Fraction:
    """The casino's smallest chip may be larger than ours, if it pays every amount of the hand."""
    stakes = setup.stakes
    stacks = [stack for stack in setup.stacks if stack != UNKNOWN_STACK]
    given = [*stacks, *stakes.blinds, *stakes.antes, stakes.min_bet, *state.paid]
    chip = Fraction(stakes.chip)
    counts = [amount / chip for amount in (*map(Fraction, given), *gains)]
    if any(count.denominator != 1 for count in counts):
        return chip
    return chip * math.gcd(*map(int, counts))


def _fits(gains: dict[int, Fraction], state: HandState, chip: Fraction, slack: Fraction) -> bool:
    """Whether some way of handing out the loose chips gives every player their recorded gain."""
    extra = {player: gain + Fraction(state.paid[player]) for player, gain in gains.items()}
    loose = []
    for award in state.awards:
        amount = Fraction(award.pot.amount)
        claimants = frozenset(award.winners or set(award.pot.eligible).difference(state.mucked))
        each = amount // (chip * len(claimants)) * chip if award.winners else 0
        loose.append(_Loose(amount - each * len(claimants), claimants))
        for player in claimants.intersection(extra):
            extra[player] -= each
    if not any(chips.amount for chips in loose):
        return not any(extra.values())
    must_go = sum(chips.amount for chips in loose if chips.claimants.issubset(extra))
    if min(extra.values(), default=0) < -slack or sum(extra.values()) < must_go - slack:
        return False
    takers = [player for player in extra if extra[player] > 0]
    groups = (group for size in range(len(takers)) for group in combinations(takers, size + 1))
    return all(
        sum(extra[player] for player in group)
        <= slack + sum(chips.amount for chips in loose if chips.claimants.intersection(group))
        for group in groups
    )
