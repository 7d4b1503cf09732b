import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from sparring_sim.commands.mutate import command
from sparring_sim.design import exported
from sparring_sim.errors import ToolError
from sparring_sim.formal.equivalence import Likeness
from sparring_sim.games.shop import GAME as SHOP
from sparring_sim.lockstep import Lockstep
from sparring_sim.mutation import signoff
from sparring_sim.mutation.campaign import compare_all
from sparring_sim.mutation.hunt import Hunter, simulator_of
from sparring_sim.mutation.mutants import Mutant, Nursery
from sparring_sim.mutation.score import Fate, Score


@pytest.fixture(scope="module")
def nursery(tmp_path_factory):
    nursery = Nursery(exported(), tmp_path_factory.mktemp("nursery"))
    nursery.breed(1, seed=1)
    return nursery


@pytest.fixture(scope="module")
def planted(nursery):
    """Mutants of `shop` whose fates follow from the rules."""
    shop = json.loads((nursery.folder / "design.json").read_text())["modules"]["shop"]

    def cell_with(**wanted):
        wanted = {pin: shop["netnames"][signal]["bits"] for pin, signal in wanted.items()}
        cells = shop["cells"].items()
        return [name for name, cell in cells if wanted.items() <= cell["connections"].items()]

    is_wait = (
        name
        for name in cell_with(A="action_number")
        if "$eq" in name and shop["cells"][name]["connections"]["B"] == ["0", "0", "1"]
    )
    faults = {
        # 5 reads as 4, which shows only at the fifth sale.
        "short shelf": f"const0 -cell {cell_with(Q='stock_wait')[0]} -port Q -portbit 0",
        # Code 5 gets the price of a wait, and is refused all the same.
        "unseen price": f"const0 -cell {next(is_wait)} -port A -portbit 0",
        # The stock runs 5, 6, 3, 0, 1, 2 and is then empty: five sales, in another code.
        "recoded": f"inv -cell {cell_with(Y='left')[0]} -port Y -portbit 1",
    }
    return {
        name: Mutant(number, f"mutate -module shop -mode {fault}")
        for number, (name, fault) in enumerate(faults.items(), start=1)
    }


def test_a_seed_repeats_its_mutants_and_another_gives_others(nursery):
    first, again, other = (nursery.breed(500, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert len({mutant.command for mutant in first}) == 500
    assert {mutant.top for mutant in first} == {"game_top", "shop"}
    assert all(nursery.place(mutant).text for mutant in first)


def test_only_a_mutant_that_the_ports_cannot_show_is_called_equivalent(nursery, planted):
    likenesses = compare_all(SHOP, list(planted.values()), nursery, jobs=1)
    assert {name: likenesses[mutant] for name, mutant in planted.items()} == {
        "short shelf": Likeness.NOT_INDUCTIVE,
        "unseen price": Likeness.EQUIVALENT,
        "recoded": Likeness.EQUIVALENT,
    }


def test_a_design_that_fails_with_no_mutant_gets_no_score(nursery, planted):
    always_on = replace(planted["short shelf"], number=0)
    hunter = Hunter(
        SHOP, Lockstep(simulator_of(SHOP.module, nursery.switchable("shop", [always_on], {})))
    )
    with pytest.raises(ToolError, match="with no mutant"):
        hunter.killed([planted["recoded"]], None)


def test_a_fault_that_the_checks_miss_is_a_survivor_with_its_line(planted, monkeypatch, tmp_path):
    breed = Nursery.breed
    monkeypatch.setattr(Nursery, "breed", lambda *args: breed(*args) and list(planted.values()))
    monkeypatch.setattr(Hunter, "_fails", lambda *_: False)
    monkeypatch.setattr("sparring_sim.regression.plan.FULL_RUN_CLOCKS", 2000)

    done = CliRunner().invoke(command, ["--out", tmp_path, "--json"], catch_exceptions=False)

    result = json.loads(done.stdout)
    assert (done.exit_code, result["killed"], result["equivalent"]) == (1, 0, 2)
    (survivor,) = result["survivors"]
    assert survivor["fault"] == "bit 0 of $adff pin Q stuck at 0, on the way to stock_wait"
    lines = exported()[1].read_text().splitlines()
    assert survivor["file"] == "shop.v" and "stock_wait" in lines[survivor["line"]]
    assert "module shop" in (tmp_path / "survivor-1.v").read_text()


def test_a_small_sample_has_no_survivor(sparring):
    done = sparring("mutate", "--count", 4)
    assert done.returncode == 0
    assert re.search(r"PASS 4 mutants: [1-4] killed .* 0 survived", done.stdout)


@pytest.mark.parametrize("count", [0, 4001])
def test_a_count_out_of_range_is_refused(sparring, count):
    assert sparring("mutate", "--count", count).returncode == 2


def test_signoff_does_not_pass_a_module_that_had_no_mutant(monkeypatch, tmp_path):
    score = Score({Mutant(1, "mutate -module shop"): Fate.REGRESSION}, survivors=[])
    monkeypatch.setattr(signoff, "measure", lambda *_, **__: score)
    game_top, shop = signoff.checks(tmp_path)
    assert (game_top.passed, shop.passed) == (False, True)
    assert shop.detail.startswith("1 mutant: 1 killed (0 by the scenarios alone)")
