"""Carries the ports of `shop` to and from the numpy golden model."""

from collections.abc import Mapping

import numpy as np

from sparring_golden.fighter.lanes import ITEMS, Numbers, Order, Sale, ShopClock, ShopLanes
from sparring_sim.games.shop.ports import FLAGS, PRICES, SHOP
from sparring_sim.hardware import Block
from sparring_sim.ports import RESET, RESET_PULSE, Module, Records

PRICE_NAMES = tuple(port.name for port in PRICES)
GRANT_BITS = 1 << ITEMS


def empty_block(module: Module, shape: tuple[int, ...], inputs: Records | None = None) -> Block:
    return Block(
        np.zeros(shape, module.input_dtype) if inputs is None else inputs,
        np.zeros(shape, module.combinational_dtype),
        np.zeros(shape, module.registered_dtype),
    )


def fill(records: Records, values: Mapping[str, Numbers]) -> None:
    for name, value in values.items():
        records[name] = value.view(np.uint8) if value.dtype == np.bool_ else value


def columns(records: Records, *names: str) -> Numbers:
    return np.stack([records[name] for name in names])


def price_ports(prices: Numbers) -> dict[str, Numbers]:
    return dict(zip(PRICE_NAMES, prices, strict=True))


def flag_ports(sale: Sale) -> dict[str, Numbers]:
    flags = sale.success, sale.invalid, sale.too_dear, sale.sold_out
    return dict(zip(FLAGS, flags, strict=True))


def record_inputs(block: Block, index: int, clock: ShopClock) -> None:
    ports = {
        RESET_PULSE: clock.pulse,
        RESET: clock.reset,
        "buy_valid": clock.order.valid,
        "action_number": clock.order.code,
        "credit_in": clock.order.credit,
        "discount_mult": clock.order.multiplier,
    }
    fill(block.inputs[index], ports | price_ports(clock.order.prices))


def record_outputs(block: Block, index: int, clock: ShopClock) -> None:
    grant = (clock.sale.granted * GRANT_BITS).max(axis=0)
    fill(block.combinational[index], flag_ports(clock.sale))
    fill(block.registered[index], {"credit_out": clock.sale.credit, "grant_onehot": grant})


def predict(inputs: Records) -> Block:
    block = empty_block(SHOP, inputs.shape, inputs)
    shop = ShopLanes(inputs.shape[1])
    for index, row in enumerate(inputs):
        order = Order(
            valid=row["buy_valid"] != 0,
            code=row["action_number"],
            credit=row["credit_in"],
            multiplier=row["discount_mult"],
            prices=columns(row, *PRICE_NAMES),
        )
        record_outputs(block, index, shop.step(order, row[RESET] != 0, row[RESET_PULSE] != 0))
    return block
