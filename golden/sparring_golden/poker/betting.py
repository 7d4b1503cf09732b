"""One round of betting: whose turn it is, what they may do, and when it is over."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from sparring_golden.poker.actions import (
    Fold,
    IllegalActionError,
    Move,
    RaiseTo,
    player_name,
)
from sparring_golden.poker.chips import Chips, format_chips, is_whole_chips
from sparring_golden.poker.stakes import Stakes


@dataclass(frozen=True, slots=True)
class LegalActions:
    """What the player to act may do. Folding and checking or calling are always allowed."""

    player: int
    to_call: Chips
    """What calling adds to their bet; 0 is a check."""
    min_raise_to: Chips | None
    """None, like `max_raise_to`, if they may not bet or raise."""
    max_raise_to: Chips | None


class BettingRound:
    """Takes bets out of `stacks` and folded players out of `in_hand`, which the hand shares."""

    def __init__(
        self,
        stakes: Stakes,
        stacks: list[Chips],
        in_hand: list[int],
        blinds: Sequence[Chips] = (),
    ) -> None:
        self._chip = stakes.chip
        self._stacks = stacks
        self._in_hand = in_hand
        self._able = [player for player in in_hand if stacks[player]]
        self._waiting: list[int] = []
        """Who has yet to answer the last aggressor, in turn."""
        self.bets: list[Chips] = [0] * len(stacks)
        # The blinds as owed, not as paid: a short one does not lower the price.
        self._price = max(blinds, default=0)
        self._full_raise = stakes.min_bet
        self._answered: dict[int, Chips] = {}
        """The price as each player left it at their last action."""
        self.to_act: int | None = None
        self.spared: int | None = None
        """Who was still to speak when the round closed because nobody could bet against them."""
        for player, blind in enumerate(blinds):
            if blind and stacks[player]:
                self._bet_up_to(player, blind)

    def legal_actions(self) -> LegalActions | None:
        player = self.to_act
        if player is None:
            return None
        to_call = min(self._price - self.bets[player], self._stacks[player])
        if self._bar_to_raising(player):
            return LegalActions(player, to_call, None, None)
        return LegalActions(player, to_call, *self._raise_range(player))

    def open(self, after: int) -> None:
        """Ask everyone who can act, starting to the left of `after`."""
        self._ask_everyone(after)
        self._pass_turn()

    def play(self, move: Move) -> None:
        player = move.player
        if player != self.to_act:
            raise IllegalActionError("POKER-TURN", self._why_not_turn_of(player))
        if isinstance(move, Fold):
            self._in_hand.remove(player)
            self._able.remove(player)
        else:
            if isinstance(move, RaiseTo):
                self._check_raise(player, move.amount)
                self._full_raise = max(self._full_raise, move.amount - self._price)
                self._price = move.amount
                self._ask_everyone(after=player)
            self._bet_up_to(player, self._price)
        self._waiting.remove(player)
        self._answered[player] = self._price
        self._pass_turn()

    def _ask_everyone(self, after: int) -> None:
        first = bisect_right(self._able, after)
        self._waiting = self._able[first:] + self._able[:first]

    def _pass_turn(self) -> None:
        self.to_act = None
        if not self._waiting or len(self._in_hand) == 1:
            return
        player = self._waiting[0]
        if len(self._able) > 1 or self.bets[player] < max(self.bets):
            self.to_act = player
        elif self._answered or self.bets[player] < self._price:
            self.spared = player

    def _bet_up_to(self, player: int, total: Chips) -> None:
        paid = total - self.bets[player]
        if paid >= self._stacks[player]:
            paid = self._stacks[player]
            self._able.remove(player)
        self._stacks[player] -= paid
        self.bets[player] += paid

    def _raise_range(self, player: int) -> tuple[Chips, Chips]:
        all_in = self.bets[player] + self._stacks[player]
        return min(self._price + self._full_raise, all_in), all_in

    def _bar_to_raising(self, player: int) -> IllegalActionError | None:
        if self.bets[player] + self._stacks[player] <= self._price:
            return _call_or_fold(player, "POKER-RAISE", "has no more chips than the call takes")
        if len(self._able) == 1:
            return _call_or_fold(player, "POKER-RAISE", "has only all-in players against them")
        if player in self._answered:
            more = self._price - self._answered[player]
            if more < self._full_raise:
                cause = (
                    f"has acted and faces {format_chips(more)} more, "
                    f"less than a full raise of {format_chips(self._full_raise)}"
                )
                return _call_or_fold(player, "POKER-REOPEN", cause)
        return None

    def _check_raise(self, player: int, amount: Chips) -> None:
        if not is_whole_chips(amount, self._chip):
            reason = f"{amount} cannot be paid in chips of {format_chips(self._chip)}"
            raise IllegalActionError("POKER-VALID", reason)
        if bar := self._bar_to_raising(player):
            raise bar
        least, most = self._raise_range(player)
        if amount > most:
            reason = f"{player_name(player)} can bet {format_chips(most)} at most"
            raise IllegalActionError("POKER-VALID", f"{reason}, not {format_chips(amount)}")
        if amount < least:
            kind = "raise is to" if self._price else "bet is"
            reason = f"the least {kind} {format_chips(least)}, not {format_chips(amount)}"
            raise IllegalActionError("POKER-RAISE", reason)

    def _why_not_turn_of(self, player: int) -> str:
        if player not in self._in_hand:
            return f"{player_name(player)} has folded"
        if not self._stacks[player]:
            return f"{player_name(player)} is all-in"
        assert self.to_act is not None
        return f"it is {player_name(self.to_act)}'s turn, not {player_name(player)}'s"


def _call_or_fold(player: int, rule: str, cause: str) -> IllegalActionError:
    return IllegalActionError(rule, f"{player_name(player)} {cause}, so may only call or fold")
