"""A table that plays hand after hand."""

import random
from collections.abc import Callable, Mapping
from dataclasses import replace

from sparring_golden.poker.actions import Action
from sparring_golden.poker.betting import LegalActions
from sparring_golden.poker.chips import Chips
from sparring_golden.poker.hand import Hand
from sparring_golden.poker.stakes import FEWEST_PLAYERS, Stakes
from sparring_golden.poker.state import HandState


class Table:
    """Named players, clockwise; the last has the button for the first hand."""

    def __init__(self, stakes: Stakes, stacks: Mapping[str, Chips]) -> None:
        stakes.check_stacks(list(stacks.values()))
        self._stakes = stakes
        self._stacks = dict(stacks)
        self._hand: Hand | None = None

    @property
    def stacks(self) -> dict[str, Chips]:
        """Of those still seated, between hands. The first is player 0; the last has the button."""
        return dict(self._stacks)

    def start_hand(self) -> Hand:
        """Post the antes and blinds. Play the hand to its end, then call `finish_hand`."""
        players = len(self._stacks)
        if self._hand is not None:
            raise ValueError("a hand is being played; finish it first")
        if players < FEWEST_PLAYERS:
            raise ValueError("one player has all the chips")
        stakes = self._stakes
        stakes = replace(stakes, blinds=stakes.blinds[:players], antes=stakes.antes[:players])
        self._hand = Hand(stakes, list(self._stacks.values()))
        return self._hand

    def finish_hand(self) -> HandState:
        """Pay the winners, let busted players leave, and move the button to the next player."""
        state = self._hand.state() if self._hand else None
        if state is None or state.finishing_stacks is None:
            raise ValueError("there is no hand whose pots all have a winner")
        seated = zip(self._stacks, state.finishing_stacks, strict=True)
        new_button, *others = [(name, stack) for name, stack in seated if stack]
        self._stacks = dict([*others, new_button])
        self._hand = None
        return state

    def play_hand(self, choose: Callable[[LegalActions], Action], rng: random.Random) -> HandState:
        """Play one whole hand: `rng` deals, and `choose` is asked for one action at a time.

        An illegal choice raises IllegalActionError; the next call goes on with the same hand.
        """
        hand = self._hand or self.start_hand()
        while True:
            legal = hand.legal_actions()
            action = choose(legal) if legal else hand.dealer_action(rng)
            if action is None:
                return self.finish_hand()
            hand.apply(action)
