"""The golden shop at the ports of `shop`."""

from typing import Any

from sparring_games.shop.ports import FLAGS
from sparring_golden.fighter import Answer, Quote, Shop, ShopInputs, ShopObservation
from sparring_golden.fighter.shop import quote

FLAG_OF = dict(
    zip(
        (Answer.SUCCESS, Answer.INVALID_ACTION, Answer.NO_CREDIT, Answer.OUT_OF_STOCK),
        FLAGS,
        strict=True,
    )
)


def prices_of(i: Any) -> tuple[int, ...]:
    return i["Price0"], i["Price1"], i["Price2"], i["Price3"], i["Price4"]


def flags_of(quoted: Quote | None, suffix: str = "") -> dict[str, bool]:
    return {
        name + suffix: quoted is not None and quoted.answer is answer
        for answer, name in FLAG_OF.items()
    }


def shop_inputs(i: Any, *, rst: bool = False) -> ShopInputs:
    return ShopInputs(
        rst=rst,
        buy_valid=bool(i["buy_valid"]),
        action_number=i["action_number"],
        credit_in=i["credit_in"],
        discount_mult=i["discount_mult"],
        prices=prices_of(i),
    )


class ShopModel:
    def __init__(self) -> None:
        rested = ShopObservation()
        self.shop, self.stock, self.credit, self.grant = Shop(), rested.stock, rested.credit_out, 0
        self.is_fresh = True
        """No edge has come since reset."""

    def quote(self, i: Any) -> Quote | None:
        if not i.buy_valid:
            return None
        return quote(i.action_number, i.credit_in, i.discount_mult, prices_of(i), self.stock)

    def outputs(self, i: Any) -> dict[str, int]:
        return {**flags_of(self.quote(i)), "credit_out": self.credit, "grant_onehot": self.grant}

    def tick(self, i: Any) -> None:
        seen = self.shop.step(shop_inputs(i))
        self.stock, self.credit, self.is_fresh = seen.stock, seen.credit_out, False
        self.grant = 0 if seen.granted is None else 1 << seen.granted
