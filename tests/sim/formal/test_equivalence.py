"""`sparring prove` shows that the real tuned build is equivalent; these show that it can fail."""

import pytest

from sparring_sim.design import Design
from sparring_sim.formal.equivalence import Likeness, compare
from sparring_sim.formal.netlist import elaborate
from sparring_sim.games.fighter.ports import GAME_TOP
from sparring_sim.games.shop.ports import SHOP

SECONDS = 300


@pytest.fixture(scope="module")
def shop():
    return elaborate(Design(), "shop")


def test_a_tuned_build_that_gives_one_band_to_all_is_not_equivalent(export, monkeypatch):
    reference = elaborate(Design(), "game_top")
    monkeypatch.setattr("sparring_hdl.till._times_discount", lambda price, mult: price)
    tuned = elaborate(Design(export(tuned=True)), "game_top")
    assert compare(GAME_TOP, reference, tuned, SECONDS, {}) is Likeness.NOT_INDUCTIVE


def test_a_pairing_is_proven_and_never_trusted(shop, export):
    # With a sixth kick on the shelf, the ports agree as long as this false pairing holds.
    files = export()
    files[1].write_text(files[1].read_text().replace("stock_kick <= 3'h5", "stock_kick <= 3'h6"))
    paired = {"stock_kick": [(5, 6), (4, 5), (3, 4), (2, 3), (1, 2)]}
    six_kicks = elaborate(Design(files), "shop")
    assert compare(SHOP, shop, six_kicks, SECONDS, paired) is Likeness.NOT_INDUCTIVE


def test_a_difference_in_clocking_is_not_overlooked(shop, export):
    files = export()
    files[1].write_text(files[1].read_text().replace("posedge clk", "negedge clk"))
    assert compare(SHOP, shop, elaborate(Design(files), "shop"), SECONDS, {}) is Likeness.UNMODELLED
