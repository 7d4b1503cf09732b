"""One hand of no-limit hold'em, from the antes to the last pot."""

import operator
import random
from collections.abc import Sequence

from sparring_golden.poker.actions import (
    Action,
    CheckOrCall,
    DealBoard,
    DealHole,
    IllegalActionError,
    Move,
    Muck,
    Show,
    player_name,
)
from sparring_golden.poker.betting import BettingRound, LegalActions
from sparring_golden.poker.cards import UNKNOWN_CARD
from sparring_golden.poker.chips import Chips
from sparring_golden.poker.dealt import BOARD_CARDS, HOLE_CARDS, DealtCards
from sparring_golden.poker.pots import build_pots, uncalled
from sparring_golden.poker.stakes import Stakes, by_player, last_blind
from sparring_golden.poker.state import HandState, Phase


class Hand:
    """Posts the antes and blinds, then takes one action at a time through `apply`.

    `stacks` run clockwise from left of the button; heads-up, player 0 is the big blind.
    """

    def __init__(self, stakes: Stakes, stacks: Sequence[Chips]) -> None:
        stakes.check_stacks(stacks)
        self._stakes = stakes
        self._players = range(len(stacks))
        self._stacks = list(stacks)
        self._in_hand = list(self._players)
        self._cards = DealtCards()
        self._phase = Phase.HOLE_CARDS
        self._dead: list[Chips] = [0] * len(stacks)
        self._staked = self._dead.copy()
        self._returned = self._dead.copy()
        if any(stakes.antes):
            self._post_antes()
        blinds = [max(blind, -blind) for blind in by_player(stakes.blinds, len(stacks))]
        self._round = BettingRound(stakes, self._stacks, self._in_hand, blinds)

    @property
    def phase(self) -> Phase:
        return self._phase

    def legal_actions(self) -> LegalActions | None:
        """What the player to act may do; None when it is no player's turn."""
        return self._round.legal_actions()

    def apply(self, action: Action) -> None:
        """Play `action`, or raise IllegalActionError and change nothing (POKER-VALID)."""
        if isinstance(action, DealBoard):
            self._deal_board(action)
        elif action.player not in self._players:
            reason = f"there is no {player_name(action.player)} among {len(self._players)} players"
            raise IllegalActionError("POKER-VALID", reason)
        elif isinstance(action, DealHole):
            self._deal_hole(action)
        elif isinstance(action, (Show, Muck)):
            self._show_or_muck(action)
        else:
            self._bet(action)

    def dealer_action(self, rng: random.Random) -> Action | None:
        """The deal or show that is due, with cards drawn by `rng`; None if none is."""
        if self._phase is Phase.SHOWDOWN:
            player = self._yet_to_show()[0]
            held = self._cards.holes[player]
            unknown = (UNKNOWN_CARD,) * (HOLE_CARDS - len(held))
            return Show(player, held + unknown if unknown else None)
        if self._phase in (Phase.BETTING, Phase.OVER):
            return None
        deck = sorted(self._cards.unseen)
        if self._phase is Phase.BOARD:
            return DealBoard(tuple(rng.sample(deck, self._cards.next_street()[1])))
        player = self._yet_to_be_dealt()
        return DealHole(player, tuple(rng.sample(deck, self._cards.owed(player))))

    def state(self) -> HandState:
        stakes, bets = self._stakes, self._round.bets
        pots = build_pots(self._staked, self._in_hand, dead=sum(self._dead), rule=stakes.pots)
        decided = self._phase in (Phase.SHOWDOWN, Phase.OVER)
        awards = tuple(self._cards.award(pot, stakes.chip) for pot in pots) if decided else ()
        stacks = self._stacks.copy()
        paid = tuple(map(operator.add, self._dead, self._staked))
        gains = [-(in_pots + bet) for in_pots, bet in zip(paid, bets, strict=True)]
        for award in awards:
            for winner, share in zip(award.winners, award.shares, strict=True):
                stacks[winner] += share
                gains[winner] += share
        return HandState(
            phase=self._phase,
            board=self._cards.board,
            in_hand=tuple(self._in_hand),
            mucked=tuple(self._cards.mucked),
            legal_actions=self.legal_actions(),
            stacks=tuple(stacks),
            bets=tuple(bets),
            paid=paid,
            returned=tuple(self._returned),
            gains=tuple(gains),
            pots=pots,
            awards=awards,
        )

    def _post_antes(self) -> None:
        owed = by_player(self._stakes.antes, len(self._players))
        antes = [min(ante, stack) for ante, stack in zip(owed, self._stacks, strict=True)]
        for player, ante in enumerate(antes):
            self._stacks[player] -= ante
        if self._stakes.trim_antes:
            self._collect(antes)
        else:
            self._dead = antes

    def _deal_hole(self, deal: DealHole) -> None:
        self._cards.deal_hole(deal.player, deal.cards)
        all_have_cards = len(self._cards.holes) == len(self._players)
        if all_have_cards and not any(map(self._cards.owed, self._players)):
            self._open_round(after=last_blind(self._stakes.blinds, len(self._players)))

    def _deal_board(self, deal: DealBoard) -> None:
        # After a muck has decided an all-in, the dealer may still turn the rest of the board.
        moot = self._phase is Phase.OVER and len(self._in_hand) > 1
        if self._phase is not Phase.BOARD and not (moot and len(self._cards.board) < BOARD_CARDS):
            raise self._out_of_order("no board card is due")
        self._cards.deal_board(deal.cards)
        self._round = BettingRound(self._stakes, self._stacks, self._in_hand)
        self._open_round(after=self._players[-1])

    def _bet(self, move: Move) -> None:
        if self._phase is Phase.BETTING:
            self._round.play(move)
            if self._round.to_act is None:
                self._close_round()
        elif isinstance(move, CheckOrCall) and move.player == self._round.spared:
            # Some rooms ask for this check though nothing can come of it, and record it.
            self._round.spared = None
        else:
            raise self._out_of_order(f"{player_name(move.player)} cannot act")

    def _show_or_muck(self, action: Show | Muck) -> None:
        can_bet = sum(1 for player in self._in_hand if self._stacks[player])
        running_out = self._phase is Phase.BOARD and can_bet <= 1
        if not running_out and self._phase not in (Phase.SHOWDOWN, Phase.OVER):
            raise self._out_of_order("nobody shows or mucks until the betting is over")
        if isinstance(action, Show):
            self._cards.show(action.player, action.cards)
        else:
            self._cards.muck(action.player)
        self._phase = self._phase_after_betting()

    def _open_round(self, after: int) -> None:
        self._phase = Phase.BETTING
        self._round.open(after)
        if self._round.to_act is None:
            self._close_round()

    def _close_round(self) -> None:
        if any(self._round.bets):
            self._collect(self._round.bets)
            self._round.bets = [0] * len(self._players)
        self._phase = self._phase_after_betting()

    def _collect(self, bets: Sequence[Chips]) -> None:
        for player, back in enumerate(uncalled(bets, self._in_hand)):
            self._staked[player] += bets[player] - back
            if back:
                self._stacks[player] += back
                self._returned[player] += back

    def _phase_after_betting(self) -> Phase:
        if len(set(self._in_hand).difference(self._cards.mucked)) <= 1:
            return Phase.OVER
        if len(self._cards.board) < BOARD_CARDS:
            return Phase.BOARD
        return Phase.SHOWDOWN if self._yet_to_show() else Phase.OVER

    def _yet_to_be_dealt(self) -> int:
        return next(player for player in self._players if self._cards.owed(player))

    def _yet_to_show(self) -> list[int]:
        spoken = {*self._cards.shown, *self._cards.mucked}
        return [player for player in self._in_hand if player not in spoken]

    def _out_of_order(self, refusal: str) -> IllegalActionError:
        if self._phase is Phase.HOLE_CARDS:
            cause = f"{player_name(self._yet_to_be_dealt())} has not been dealt both cards"
            return IllegalActionError("POKER-VALID", f"{refusal}: {cause}")
        if self._round.to_act is not None:
            cause = f"{player_name(self._round.to_act)} has yet to act"
        elif self._phase is Phase.BOARD:
            cause = f"the {self._cards.next_street()[0]} comes next"
        else:
            cause = "the hand is over" if self._phase is Phase.OVER else "it is the showdown"
        return IllegalActionError("POKER-ROUND", f"{refusal}: {cause}")
