"""Everything that is fixed before a hand is dealt."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sparring_golden.poker.chips import UNKNOWN_STACK, Chips, format_chips, is_whole_chips
from sparring_golden.poker.pots import PotRule

FEWEST_PLAYERS = 2
MOST_PLAYERS = 10


@dataclass(frozen=True, kw_only=True)
class Stakes:
    """What a table plays for. Raises ValueError if no hand could be played for it.

    Blinds and antes run clockwise from the small blind, and missing ones are 0. Heads-up the
    button is the small blind.
    """

    blinds: Sequence[Chips]
    """Small, big, then straddles. A negative one is a live post that does not move the turn."""
    min_bet: Chips
    antes: Sequence[Chips] = ()
    trim_antes: bool = False
    """Whether a player wins only as much of each ante as they paid."""
    pots: PotRule = PotRule.LAYERED
    chip: Chips = 1
    """The smallest chip. Every amount is a multiple of it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "blinds", tuple(self.blinds))
        object.__setattr__(self, "antes", tuple(self.antes))
        object.__setattr__(self, "pots", PotRule(self.pots))
        if not self.chip or not is_whole_chips(self.chip, self.chip):
            raise ValueError(f"the smallest chip is an int or a Decimal above 0, not {self.chip}")
        for blind in self.blinds:
            self._check("a blind", max(blind, -blind))
        for ante in self.antes:
            self._check("an ante", ante)
        self._check("min_bet", self.min_bet)
        if not self.min_bet:
            raise ValueError("min_bet must be more than 0")

    def check_stacks(self, stacks: Sequence[Chips]) -> None:
        """Raise ValueError unless players with `stacks` can sit down at these stakes."""
        if not FEWEST_PLAYERS <= len(stacks) <= MOST_PLAYERS:
            raise ValueError(
                f"a hand needs {FEWEST_PLAYERS} to {MOST_PLAYERS} players, not {len(stacks)}"
            )
        if max(len(self.blinds), len(self.antes)) > len(stacks):
            raise ValueError(f"there are more blinds or antes than the {len(stacks)} players")
        for stack in stacks:
            if not (isinstance(stack, Decimal) and stack == UNKNOWN_STACK):
                self._check("a stack", stack)
        if not all(stacks):
            raise ValueError("a stack must be more than 0; leave out players who have no chips")

    def _check(self, what: str, amount: Chips) -> None:
        if is_whole_chips(amount, self.chip):
            return
        if isinstance(amount, float):
            raise ValueError(f"{what} of {amount} is a float; use an int or a Decimal")
        raise ValueError(
            f"{what} of {amount} is not a whole number of chips of {format_chips(self.chip)}, "
            "from 0 to below 10^24"
        )


def by_player(amounts: Sequence[Chips], players: int) -> list[Chips]:
    """Blinds or antes as each player owes them. Heads-up, player 0 is the big blind."""
    padded = [*amounts, *[0] * (players - len(amounts))]
    return padded[::-1] if players == 2 else padded


def last_blind(blinds: Sequence[Chips], players: int) -> int:
    """The player who acts last before the flop: the last to owe the highest blind."""
    highest = max(blinds, default=0)
    place = players - 1
    if highest > 0:
        place = max(place for place, blind in enumerate(blinds) if blind == highest)
    return 1 - place if players == 2 else place
