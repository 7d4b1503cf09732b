"""Building and awarding pots, as pure functions. Players count from 0, left of the button."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sparring_golden.poker.chips import Chips
from sparring_golden.poker.ranking import HandRank


class PotRule(StrEnum):
    LAYERED = "layered"
    """Each all-in level closes a pot."""
    SINGLE = "single"
    """A house rule: one pot that every player still in may win."""


@dataclass(frozen=True, slots=True)
class Pot:
    amount: Chips
    eligible: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Award:
    """Where a pot went. It has no winners if unknown cards leave it undetermined."""

    pot: Pot
    winners: tuple[int, ...] = ()
    shares: tuple[Chips, ...] = ()
    """One for each winner."""
    rank: HandRank | None = None
    """The winning hand; None if the pot was won without comparing cards."""


def uncalled(bets: Sequence[Chips], in_hand: Collection[int]) -> tuple[Chips, ...]:
    """How much of each bet goes back when a betting round closes (POKER-RETURN)."""
    # Only blinds can leave a folded bet above every live one; nobody has covered that part.
    called = min(sorted(bets)[-2], max(bets[player] for player in in_hand))
    return tuple(bet - called if bet > called else 0 for bet in bets)


def build_pots(
    stakes: Sequence[Chips],
    in_hand: Collection[int],
    *,
    dead: Chips = 0,
    rule: PotRule = PotRule.LAYERED,
) -> tuple[Pot, ...]:
    """The main pot, then the side pots (POKER-LAYER).

    `stakes` is what each player has put in, less what went back uncalled; `in_hand` names those
    who have not folded. `dead` chips, such as antes, join the main pot and buy no share of any.
    """
    players = sorted(in_hand)
    if not players:
        raise ValueError("a pot needs a player who has not folded")
    levels = sorted({stakes[player] for player in players})
    if rule == PotRule.SINGLE:
        levels = levels[:1]
    pots = []
    taken: Chips = 0
    for level in levels:
        reached = stakes if level == levels[-1] else [min(stake, level) for stake in stakes]
        total = dead + sum(reached)
        if total > taken:
            pots.append(Pot(total - taken, tuple(p for p in players if stakes[p] >= level)))
        taken = total
    return tuple(pots)


def award_pot(pot: Pot, ranks: Mapping[int, HandRank], *, chip: Chips = 1) -> Award:
    """Share `pot` among the best of its eligible players in `ranks` (POKER-AWARD).

    Odd chips, each worth `chip`, go one each, starting left of the button.
    """
    if pot.amount % chip:
        raise ValueError(f"a pot of {pot.amount} cannot be paid in chips of {chip}")
    known = sorted(player for player in pot.eligible if player in ranks)
    if not known:
        return Award(pot)
    best = max(ranks[player] for player in known)
    winners = tuple(player for player in known if ranks[player] == best)
    each, odd = divmod(int(pot.amount // chip), len(winners))
    shares = tuple((each + (place < odd)) * chip for place in range(len(winners)))
    return Award(pot, winners, shares, best)
