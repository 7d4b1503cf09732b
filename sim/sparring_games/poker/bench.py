"""The bench of `side_pots`. The golden pot code has the rules; here are only the ports' layouts."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from sparring_golden.poker import Award, Category, HandRank, award_pot, build_pots
from sparring_sim import Bench, Reset, Stream, Verilog, pack, unpack

SEATS, STAKE_BITS, RANK_BITS, PAYOUT_BITS = 6, 16, 13, 19


def paid(awards: Sequence[Award]) -> int:
    payouts = [0] * SEATS
    for award in awards:
        for seat, share in zip(award.winners, award.shares, strict=True):
            payouts[seat] += int(share)
    return pack(payouts, PAYOUT_BITS)


@lru_cache(maxsize=1)  # the model and each cover ask about the same showdown
def _awards(i: Any) -> list[Award]:
    live = [seat for seat, folded in enumerate(unpack(i.folded, 1, SEATS)) if not folded]
    numbers = unpack(i.ranks, RANK_BITS, SEATS)
    ranks = {seat: HandRank(Category.HIGH_CARD, (numbers[seat],)) for seat in live}
    pots = build_pots(_stakes(i), live) if live else ()
    return [award_pot(pot, ranks) for pot in pots]


def _stakes(i: Any) -> tuple[int, ...]:
    return unpack(i.stakes, STAKE_BITS, SEATS)


_COVERS = {
    "one pot": lambda m, i: len(_awards(i)) == 1,
    "five side pots": lambda m, i: len(_awards(i)) == SEATS,
    "a split side pot": lambda m, i: any(len(a.winners) > 1 for a in _awards(i)[1:]),
    "a six-way split": lambda m, i: any(len(a.winners) == SEATS for a in _awards(i)),
    "several odd chips": lambda m, i: any(a.pot.amount % len(a.winners) > 1 for a in _awards(i)),
    "pots with different winners": lambda m, i: len({a.winners for a in _awards(i)}) > 2,
    "folded chips above every live stake": lambda m, i: any(
        _stakes(i)[a.winners[0]] < max(_stakes(i)) for a in _awards(i)[-1:]
    ),
    "a pot of 19 bits": lambda m, i: any(a.pot.amount >= 2**18 for a in _awards(i)),
    "every seat has folded": lambda m, i: i.folded == 2**SEATS - 1,
}


def _close_calls(m: None, i: Any) -> dict[str, int]:
    """Fewer folds; and stakes and ranks that equal the first seat's, or differ from it by a bit."""
    stakes, ranks = _stakes(i), unpack(i.ranks, RANK_BITS, SEATS)
    return {
        "folded": i.folded & ranks[0] & ranks[1],
        "stakes": _alike(stakes, STAKE_BITS) if ranks[2] & 1 else i.stakes,
        "ranks": _alike(ranks, RANK_BITS),
    }


def _alike(values: Sequence[int], width: int) -> int:
    return pack([values[0] ^ (value & 1) << (value >> 1) % width for value in values], width)


def bench(files: Sequence[Path]) -> Bench:
    return Bench(
        Verilog(*files, top="side_pots"),
        Stream(lambda i: {"payouts": paid(_awards(i))}, "in", "out"),
        reset=Reset("rst", asynchronous=False),
        covers=_COVERS,
        steer=_close_calls,
    )
