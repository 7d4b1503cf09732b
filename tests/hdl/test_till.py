import pytest

from sparring_hdl.till import Till


def edges_of_credit(cost):
    """Just short, just enough, and far from both."""
    return {max(cost - 1, 0), cost, max(cost - 257, 0), 1023}


@pytest.mark.parametrize(("seat", "mult"), [(0, 80), (1, 90), (0, 95), (1, 100)])
def test_every_price_is_charged_exactly(simulate, seat, mult):
    till = Till()

    async def bench(sim):
        sim.set(till.discounted[seat if mult < 100 else 1 - seat], 1)
        sim.set(till.discount_mult, mult if mult < 100 else 80)
        sim.set(till.sold[seat], 1)
        for price in range(1024):
            item, cost = price % 5, price * mult // 100
            sim.set(till.item[seat], item)
            sim.set(till.prices[item], price)
            for credit in sorted(edges_of_credit(cost)):
                sim.set(till.credit[seat], credit)
                assert sim.get(till.too_dear[seat]) == (credit < cost), (price, credit)
            await sim.tick()
            assert sim.get(till.credit[seat]) == 1023 - cost, price

    simulate(till, bench)


def test_an_invalid_code_is_left_for_the_shop_to_refuse(simulate):
    till = Till()

    async def bench(sim):
        for price in till.prices:
            sim.set(price, 1023)
        for code in range(8):
            sim.set(till.item[0], code)
            assert sim.get(till.too_dear[0]) == (code < 5)

    simulate(till, bench)
