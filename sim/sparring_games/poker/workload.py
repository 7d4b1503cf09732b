"""The showdown of a hand, as `side_pots` takes it."""

from collections.abc import Iterator, Sequence

from sparring_games.poker.bench import PAYOUT_BITS, RANK_BITS, SEATS, STAKE_BITS
from sparring_games.poker.model import HandModel, PokerPlay
from sparring_golden.poker import (
    Chips,
    DealHole,
    HandState,
    PotRule,
    Show,
    build_pots,
    rank_hand,
)
from sparring_golden.poker.cards import UNKNOWN_CARD, Card
from sparring_sim import pack, unpack
from sparring_sim.scenarios.notation import Handshake, Task, Workload

_HANDSHAKE = Handshake("in_valid", "out_ready", "out_valid")
_WIDTHS = {
    "in_stakes": STAKE_BITS,
    "in_folded": 1,
    "in_ranks": RANK_BITS,
    "out_payouts": PAYOUT_BITS,
}


def workload(play: PokerPlay) -> Workload:
    work, state = Workload(show=_by_seat, handshake=_HANDSHAKE), play.observations[-1].state
    if not state.is_decided or len(state.in_hand) < 2:
        return work
    if play.setup.stakes.pots is not PotRule.LAYERED:
        work.left_out["had a single pot"] += 1
    elif (ranks := _ranks(play, state)) is None:
        work.left_out["had unknown cards"] += 1
    elif task := next(_tasks(play, state, ranks), None):
        work.tasks, work.amount = [task], 1
    else:
        work.left_out[Workload.UNFIT] += 1
    return work


def _by_seat(port: str, value: int) -> str:
    return str(list(unpack(value, _WIDTHS[port], SEATS)) if port in _WIDTHS else value)


def _ranks(play: PokerPlay, state: HandState) -> dict[int, int] | None:
    """Each live hand's place from the worst. Mucked ones come first, in the order of mucking."""
    held: dict[int, set[Card]] = {player: set() for player in state.in_hand}
    shown: dict[int, set[Card]] = {}
    for action, seen in zip(play.actions, play.observations, strict=True):
        if isinstance(action, DealHole | Show) and not seen.rule and action.player in held:
            known = set(action.cards or held[action.player]) - {UNKNOWN_CARD}
            held[action.player] |= known
            if isinstance(action, Show):
                shown.setdefault(action.player, set()).update(known)
    hands = {p: shown.get(p, held[p]) for p in state.in_hand if p not in state.mucked}
    if UNKNOWN_CARD in state.board or any(len(c) < 2 for c in (*held.values(), *hands.values())):
        return None
    places = {player: place for place, player in enumerate(state.mucked)}
    if len(hands) == 1:  # the board need not be complete
        return places | dict.fromkeys(hands, len(places))
    ranks = {player: rank_hand((*cards, *state.board)) for player, cards in hands.items()}
    order = sorted(set(ranks.values()))
    return places | {player: len(places) + order.index(rank) for player, rank in ranks.items()}


def _tasks(play: PokerPlay, state: HandState, ranks: dict[int, int]) -> Iterator[Task]:
    """Each way to put the hand, in chips, that fits the ports and makes the same pots."""
    chip = play.setup.stakes.chip
    for stakes in _stakes(play, state):
        seated = [
            p for p, stake in enumerate(stakes) if len(stakes) <= SEATS or stake or p in ranks
        ]
        if len(seated) > SEATS or any(s % chip or s // chip >= 2**STAKE_BITS for s in stakes):
            continue
        if build_pots(stakes, state.in_hand) != state.pots:
            continue
        won = [0] * len(stakes)
        for award in state.awards:
            for player, share in zip(award.winners, award.shares, strict=True):
                won[player] += int(share // chip)
        folded = [player not in ranks for player in seated] + [True] * (SEATS - len(seated))
        inputs = {
            "in_stakes": pack((int(stakes[player] // chip) for player in seated), STAKE_BITS),
            "in_folded": pack(folded, 1),
            "in_ranks": pack((ranks.get(player, 0) for player in seated), RANK_BITS),
        }
        outputs = {"out_payouts": pack((won[player] for player in seated), PAYOUT_BITS)}
        yield Task(len(play.actions), inputs, outputs)


def _stakes(play: PokerPlay, state: HandState) -> Iterator[Sequence[Chips]]:
    """The ports know no dead chips: antes count as stakes, or else as one more folded seat's."""
    yield state.paid
    antes = HandModel(play.setup).hand.state().paid
    yield [*(paid - ante for paid, ante in zip(state.paid, antes, strict=True)), sum(antes)]
