"""Reading amounts of chips exactly."""

import re
from collections.abc import Iterable
from decimal import Decimal

from sparring_golden.poker import UNKNOWN_STACK, Chips
from sparring_sim.support.errors import InputError, quoted

_MOST_DIGITS = 24
_MOST_PLACES = 40
_TOO_MUCH = 10**_MOST_DIGITS
_CENTS = 2
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?|\+?inf(inity)?", re.I | re.ASCII)


def read_signed(value: object) -> Chips:
    """A finite amount; an int if it is whole, however it was written."""
    if type(value) is int and abs(value) < _TOO_MUCH:
        return value
    number = _decimal(value)
    if not number.is_finite():
        raise InputError(f"{number} is not an amount; only a stack may be inf")
    if number and number.adjusted() >= _MOST_DIGITS:
        raise InputError(f"{number:.3g} is past the limit of {_MOST_DIGITS} digits")
    if number == int(number):
        return int(number)
    if _places(number) > _MOST_PLACES:
        raise InputError(f"{number:.3g} is past the limit of {_MOST_PLACES} decimal places")
    return number


def read_amount(value: object) -> Chips:
    if type(value) is int and 0 <= value < _TOO_MUCH:
        return value
    amount = read_signed(value)
    if amount < 0:
        raise InputError(f"{amount} is negative")
    return amount


def read_stack(value: object) -> Chips:
    if type(value) is not int and _decimal(value) == UNKNOWN_STACK:
        return UNKNOWN_STACK
    return read_amount(value)


def refuse_thousands_dot(written: Iterable[object]) -> None:
    """Refuses a file's 1.000 or 2.500 where its other amounts are whole, as a likely thousand.

    A program that writes decimals either pads them all or pads none, and is never refused.
    """
    spelled = [str(amount).strip().lstrip("+-") for amount in written]
    dotted = [it for it in spelled if "." in it]
    if all(map(_GROUPED.fullmatch, dotted)) and any(it.isdecimal() and it != "0" for it in spelled):
        for amount in dotted:
            if amount.endswith("0"):
                whole, decimal = amount.replace(".", ""), amount.rstrip("0").rstrip(".")
                raise InputError(
                    f"{amount} is unclear beside whole amounts; write {whole} or {decimal}"
                )


def smallest_chip(amounts: Iterable[Chips]) -> Chips:
    """1 if all `amounts` are whole; otherwise a cent, or the last decimal place that they use."""
    places = [_places(a) for a in amounts if isinstance(a, Decimal) and a.is_finite()]
    return Decimal(1).scaleb(-max(_CENTS, *places)) if places else 1


def _decimal(value: object) -> Decimal:
    if type(value) is int:
        if abs(value) >= _TOO_MUCH:
            raise InputError(f"an amount is past the limit of {_MOST_DIGITS} digits")
        return Decimal(value)
    if isinstance(value, str | float | Decimal):
        # str() of a float gives back the digits that were typed, not the binary fraction.
        spelled = str(value).strip()
        if len(spelled) <= 200 and _NUMBER.fullmatch(spelled):
            return Decimal(spelled)
        value = spelled
    raise InputError(f"{quoted(value)} is not an amount; write it as 1200 or 0.25")


def _places(number: Decimal) -> int:
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return len(digits) - 1 - number.adjusted()
