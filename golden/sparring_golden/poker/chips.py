"""Amounts: whole numbers or decimals, never floats."""

from decimal import Decimal
from typing import TypeAlias

Chips: TypeAlias = int | Decimal

UNKNOWN_STACK = Decimal("Infinity")
"""A stack of unknown size: it covers every bet."""

MOST_CHIPS = 10**24
"""Ten stacks of fewer chips than this add up exactly in the 28 digits that Decimal keeps."""


def is_whole_chips(amount: Chips, chip: Chips) -> bool:
    """Whether `amount` can be paid in fewer than MOST_CHIPS chips of the value `chip`."""
    if type(amount) is not int and not (isinstance(amount, Decimal) and amount.is_finite()):
        return False
    return 0 <= amount < MOST_CHIPS * chip and amount % chip == 0


def format_chips(amount: Chips) -> str:
    """`amount` in full, as 1200, 0.50, 0.125 or inf."""
    if isinstance(amount, int):
        return str(amount)
    if amount.is_infinite():
        return "inf"
    units, _, fraction = f"{amount:f}".partition(".")
    fraction = fraction.rstrip("0")
    return f"{units}.{fraction:0<2}" if fraction else units
