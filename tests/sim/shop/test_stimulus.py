import numpy as np
import pytest

from sparring_sim.games.shop.stimulus import stimulate


@pytest.mark.parametrize("seed", range(2))
def test_one_block_sells_at_every_price_and_multiplier_that_credit_can_cover(seed):
    block = stimulate(np.random.default_rng(seed), 8192)
    sold = np.zeros((1024, 128), bool)
    for item in range(5):
        sales = block.inputs[block.registered["grant_onehot"] == 1 << item]
        sold[sales[f"Price{item}"], sales["discount_mult"]] = True
    price, multiplier = np.indices(sold.shape)
    assert (sold == (price * multiplier // 100 <= 1023)).all()
