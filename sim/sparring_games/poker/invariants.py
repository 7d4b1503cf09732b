"""What holds after every action of every hand."""

from collections.abc import Iterator, Sequence

from sparring_games.poker.model import PokerPlay, Setup, Transition, transitions
from sparring_golden.poker import (
    UNKNOWN_STACK,
    CheckOrCall,
    Chips,
    Fold,
    HandState,
    Phase,
    PotRule,
    RaiseTo,
)
from sparring_golden.poker.actions import player_name
from sparring_golden.poker.chips import is_whole_chips
from sparring_golden.poker.stakes import by_player
from sparring_sim.scenarios.notation import Violation


def violations(play: PokerPlay) -> Iterator[Violation]:
    steps = transitions(play)
    for index, step in enumerate(steps):
        faults = {
            "chips are conserved": _lost_chips(play.setup, step.after),
            "nobody wins more from a player than they covered": _overpaid(play.setup, step.after),
            "the turn is on someone who can act": _stray_turn(step.after),
            "a refusal changes nothing": _changed_by_refusal(step),
            "the legal actions are the accepted ones": _contradicted_query(play.setup, step),
        }
        yield from (Violation(index, name, fault) for name, fault in faults.items() if fault)
    yield from _stalls(steps)


def _lost_chips(setup: Setup, state: HandState) -> str | None:
    awarded = sum(sum(award.shares) for award in state.awards)
    on_table = sum(state.bets) + sum(pot.amount for pot in state.pots) - awarded
    if sum(state.gains) + on_table:
        return f"the players are down {-sum(state.gains)} with {on_table} on the table"
    for award in state.awards:
        if award.winners and sum(award.shares) != award.pot.amount:
            return f"a pot of {award.pot.amount} paid {sum(award.shares)}"
    for player, (start, stack) in enumerate(zip(setup.stacks, state.stacks, strict=True)):
        if stack < 0 or stack != start + state.gains[player]:
            return f"{player_name(player)} has {stack}, from {start} and {state.gains[player]:+}"
    return None


def _overpaid(setup: Setup, state: HandState) -> str | None:
    if not state.awards:
        return None
    won = [gain + paid for gain, paid in zip(state.gains, state.paid, strict=True)]
    for player, amount in enumerate(won):
        if amount and player not in state.in_hand:
            return f"{player_name(player)} folded and won {amount}"
    if setup.stakes.pots is PotRule.SINGLE:
        return None
    staked, dead = _live_and_dead(setup, state)
    for level in {staked[player] for player in state.in_hand}:
        covered = dead + sum(min(stake, level) for stake in staked)
        taken = sum(won[player] for player in state.in_hand if staked[player] <= level)
        if taken > covered:
            return f"those who staked {level} or less won {taken} and covered {covered}"
    return None


def _live_and_dead(setup: Setup, state: HandState) -> tuple[Sequence[Chips], Chips]:
    """Each player's chips that must be covered to be won, and the antes that need not be."""
    owed = by_player(setup.stakes.antes, len(setup.stacks))
    if setup.stakes.trim_antes:
        # Whoever owes a larger ante than the rest can fold with more in the pot than they have.
        return state.paid, sum(ante - min(owed) for ante in owed)
    antes = [min(ante, stack) for ante, stack in zip(owed, setup.stacks, strict=True)]
    return [paid - ante for paid, ante in zip(state.paid, antes, strict=True)], sum(antes)


def _stray_turn(state: HandState) -> str | None:
    legal = state.legal_actions
    if legal is None:
        return "the round is open and it is nobody's turn" if state.phase is Phase.BETTING else None
    name = player_name(legal.player)
    if state.phase is not Phase.BETTING:
        return f"it is {name}'s turn outside a betting round"
    if legal.player not in state.in_hand or not state.stacks[legal.player]:
        return f"it is {name}'s turn, who has folded or is all-in"
    return None


def _changed_by_refusal(step: Transition) -> str | None:
    if step.rule and step.after != step.before:
        return f"the state differs after a refusal under {step.rule}"
    return None


def _contradicted_query(setup: Setup, step: Transition) -> str | None:
    legal, move = step.before.legal_actions, step.action
    if legal is None or not isinstance(move, Fold | CheckOrCall | RaiseTo):
        return None
    offered = move.player == legal.player
    if isinstance(move, RaiseTo):
        least, most = legal.min_raise_to or UNKNOWN_STACK, legal.max_raise_to or 0
        payable = is_whole_chips(move.amount, setup.stakes.chip)
        offered = offered and payable and least <= move.amount <= most
    if offered == (step.rule is None):
        return None
    return "it was offered and refused" if offered else "it was accepted and not offered"


def _stalls(steps: list[Transition]) -> Iterator[Violation]:
    """Raises and cards run out, so a hand ends if nobody is asked twice between two of them."""
    asked: set[int] = set()
    for index, step in enumerate(steps):
        legal = step.before.legal_actions
        if step.rule or step.action is None:
            continue
        if len(step.after.board) > len(step.before.board) or _raised(step):
            asked.clear()
        if legal is not None:
            asked.add(legal.player)
        if (turn := step.after.legal_actions) and turn.player in asked:
            detail = f"{player_name(turn.player)} is asked again, and nobody has raised"
            yield Violation(index, "every hand ends", detail)
        elif len(step.after.in_hand) == 1 and step.after.phase is not Phase.OVER:
            yield Violation(index, "every hand ends", "one player is left and the hand goes on")


def _raised(step: Transition) -> bool:
    return isinstance(step.action, RaiseTo) and max(step.after.bets) > max(step.before.bets)
