"""The bench of `shop`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sparring_games.shop import GAME
from sparring_games.shop.adapter import RULES
from sparring_games.shop.coverage import Coverage
from sparring_games.shop.model import ShopModel
from sparring_games.shop.ports import FLAGS
from sparring_golden.fighter import Answer
from sparring_sim import Bench, Rule, Verilog


def _is_discounted(m: ShopModel, i: Any) -> bool:
    quoted = m.quote(i)
    return (
        quoted is not None and quoted.answer is not Answer.INVALID_ACTION and i.discount_mult != 100
    )


_RULES = {
    "SHOP-RESET": Rule(RULES["SHOP-RESET"], when=lambda m, i: i.rst or i.rst_pulse),
    "SHOP-COST": Rule(RULES["SHOP-COST"], ["credit_out", "err_credit"], _is_discounted),
    "SHOP-FLAGS": Rule(RULES["SHOP-FLAGS"], FLAGS),
    "SHOP-SALE": Rule(RULES["SHOP-SALE"], ["credit_out", "grant_onehot"]),
}
_RULINGS = {"SHOP-RESET": Rule("credit_out during reset", ["credit_out"], lambda m, i: m.is_fresh)}


def _on_the_margin(m: ShopModel, i: Any) -> dict[str, int]:
    """On half of the cycles, credit of the cost or 1 less. Now and then, costs around 1024."""
    if i.credit_in & 14 == 14:
        multiplier = 100 + (i.credit_in >> 4) % 4
        prices = {f"Price{item}": 1023 - i[f"Price{item}"] % 32 for item in range(5)}
        return {**prices, "discount_mult": multiplier, "credit_in": 1023}
    quoted = m.quote(i)
    if quoted is None or quoted.cost is None or i.credit_in & 2:
        return {}
    return {"credit_in": (quoted.cost - (i.credit_in & 1)) % 1024}


def bench(files: Sequence[Path]) -> Bench:
    return Bench(
        Verilog(*files, top="shop"),
        ShopModel,
        invariants={"a shelf holds 0 to 5": lambda m, i: all(0 <= left <= 5 for left in m.stock)},
        steer=_on_the_margin,
        monitor=Coverage,
        rules=_RULES,
        rulings=_RULINGS,
        scenarios="scenarios",
        notation=GAME,
    )
