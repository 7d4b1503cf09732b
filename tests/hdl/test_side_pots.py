import gc
import random

import pytest

from sparring_hdl import SidePots

FOLDED = None
"""In place of a rank."""


def showdown(stakes, ranks):
    return {
        "stakes": stakes,
        "folded": sum(1 << seat for seat, rank in enumerate(ranks) if rank is FOLDED),
        # A folded seat shows the best rank there is, which must not count.
        "ranks": [8191 if rank is FOLDED else rank for rank in ranks],
    }


@pytest.fixture
def settle(simulate):
    """Send showdowns through one design; gives each one's payouts and the cycles it took."""

    def run(*hands):
        pots, results = SidePots(len(hands[0][0])), []

        async def bench(sim):
            sim.set(pots.showdown.valid, 1)
            sim.set(pots.payouts.ready, 1)
            for hand in hands:
                sim.set(pots.showdown.payload, showdown(*hand))
                assert sim.get(pots.showdown.ready)
                await sim.tick()
                sim.set(pots.showdown.payload.as_value(), -1)
                cycles = 0
                while not sim.get(pots.payouts.valid):
                    assert cycles < 500 and not sim.get(pots.showdown.ready)
                    await sim.tick()
                    cycles += 1
                results.append((list(sim.get(pots.payouts.payload)), cycles))
                await sim.tick()

        simulate(pots, bench)
        return results

    return run


WORKED = {
    "the short stack wins the main pot": ([100, 50, 100], [2, 3, 1], [100, 150, 0]),
    "the short stack loses": ([100, 50, 100], [2, 1, 3], [0, 0, 250]),
    "two all-in levels": ([200, 100, 150, 200], [2, 4, 3, 1], [100, 400, 150, 0]),
    "odd chips start at seat 0": ([2, 5, 5, 5], [FOLDED, 7, 7, 7], [0, 6, 6, 5]),
    "an odd chip passes a loser": ([5, 5, 5], [0, 7, 7], [0, 8, 7]),
    # Pots of 5 and 3: merged, they would split evenly.
    "odd chips go pot by pot": ([2, 2, 2, 1, 1], [9, 9, FOLDED, 1, FOLDED], [5, 3, 0, 0, 0]),
    # One pot of 14: a pot closed at 1 would give two odd chips to the same seat.
    "folded chips open no pot": ([1, 5, 5, 2, 1], [FOLDED, 3, 3, FOLDED, FOLDED], [0, 7, 7, 0, 0]),
    "folded chips stay in the pots they reached": ([10, 30, 20], [2, 1, FOLDED], [30, 30, 0]),
    "folded chips above the top join the last pot": ([10, 20, 90], [2, 1, FOLDED], [30, 90, 0]),
    "a live stake of 0 wins nothing from other pots": ([0, 10, 10], [9, 1, 2], [0, 0, 20]),
    "live stakes that are all 0 share the folded chips": ([0, 0, 7], [0, 0, FOLDED], [4, 3, 0]),
    "everyone has folded": ([5, 10], [FOLDED, FOLDED], [0, 0]),
    "the largest pot": ([65535] * 6, [0, 0, 0, 0, 0, 8191], [0, 0, 0, 0, 0, 393210]),
    "the largest pot of nine": ([65535] * 9, [1] + [0] * 8, [589815] + [0] * 8),
}


@pytest.mark.parametrize(("stakes", "ranks", "payouts"), WORKED.values(), ids=WORKED)
def test_a_worked_showdown(settle, stakes, ranks, payouts):
    assert settle((stakes, ranks))[0][0] == payouts


def by_the_rules(stakes, ranks):
    live = [seat for seat, rank in enumerate(ranks) if rank is not FOLDED]
    levels = sorted({stakes[seat] for seat in live})
    payouts, floor = [0] * len(stakes), 0
    for level in levels:
        ceiling = max(stakes) if level == levels[-1] else level
        pot = sum(min(stake, ceiling) - min(stake, floor) for stake in stakes)
        eligible = [seat for seat in live if stakes[seat] >= level]
        winners = [seat for seat in eligible if ranks[seat] == max(ranks[s] for s in eligible)]
        for place, seat in enumerate(winners):
            payouts[seat] += pot // len(winners) + (place < pot % len(winners))
        floor = level
    return payouts, len(levels)


@pytest.mark.parametrize(
    ("seats", "cycles_a_pot"),
    [(2, 23), (3, 27), (4, 30), (5, 34), (6, 37), (7, 40), (8, 43), (9, 47)],
)
def test_random_showdowns_back_to_back_are_right_and_on_time(settle, seats, cycles_a_pot):
    rng = random.Random(seats)
    hands = [(list(range(1, seats + 1)), [5] * seats), ([65535] * seats, [5] * seats)]
    for _ in range(25):
        amounts = [rng.getrandbits(rng.choice([2, 16])) for _ in range(seats)]
        strengths = [FOLDED, rng.getrandbits(13), rng.getrandbits(13)]
        hands.append((rng.choices(amounts, k=seats), rng.choices(strengths, k=seats)))
    expected = [by_the_rules(*hand) for hand in hands]
    assert settle(*hands) == [(paid, max(pots, 1) * cycles_a_pot) for paid, pots in expected]


def test_payouts_wait_until_they_are_taken_and_nothing_starts_unasked(simulate):
    pots = SidePots(2)

    async def bench(sim):
        def state():
            return sim.get(pots.showdown.ready), sim.get(pots.payouts.valid)

        sim.set(pots.showdown.payload, showdown([3, 3], [1, 2]))
        await sim.tick().repeat(30)
        assert state() == (1, 0)
        sim.set(pots.showdown.valid, 1)
        await sim.tick().repeat(24)
        for _ in range(30):
            assert (state(), list(sim.get(pots.payouts.payload))) == ((0, 1), [0, 6])
            await sim.tick()
        sim.set(pots.payouts.ready, 1)
        await sim.tick()
        assert state() == (1, 0)

    simulate(pots, bench)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize("seats", [1, 10])
def test_a_table_has_two_to_nine_seats(seats):
    with pytest.raises(ValueError, match=f"2 to 9, not {seats}"):
        SidePots(seats)
    gc.collect()  # so that the warning falls under the filter above
