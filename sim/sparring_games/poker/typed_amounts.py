"""Amounts as players type them, in French or English: $20, 2,50, 2€50, 1 000 or 1.5k."""

import re
from collections.abc import Iterable
from decimal import Decimal

from sparring_games.poker.amounts import read_amount
from sparring_golden.poker import Chips
from sparring_sim.scenarios.fields import words
from sparring_sim.support.errors import InputError, quoted

CURRENCY = r"[$€£¥]|euros?|eur|dollars?|usd|gbp|chf|chips?|jetons?"

_LONGEST = 200
_UNIT = re.compile(rf"^(?:{CURRENCY}) ?| ?(?:{CURRENCY})$")
_UNCLEAR = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"([1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"\d*([.,])\d+")


class AmountReader:
    """Reads the amounts of one hand.

    Alone, 1.000 or 1,000 may be one or a thousand. It is read only if another amount of the
    hand, such as 2.50, shows which mark stands before decimals.
    """

    def __init__(self, amounts: Iterable[str]) -> None:
        typed = [words(amount)[:_LONGEST] for amount in amounts]
        signs = {sign for amount in typed for sign in re.findall("[$€£¥]", amount)}
        if len(signs) > 1:
            listed = " and ".join(sorted(signs))
            raise InputError(f"the amounts mix {listed}; use one currency, as in Ann=20 Bob=35")
        self._decimal_marks = {
            decimal[1]
            for number in map(_number, typed)
            if (decimal := _DECIMAL.fullmatch(number)) and not _UNCLEAR.fullmatch(number)
        }

    def read(self, typed: str) -> Chips:
        number = _number(words(typed))
        if not number or re.fullmatch(r"0\d+", number):
            raise lost_dollar(typed)
        if len(number) > _LONGEST:
            return read_amount(number)
        if thousands := re.fullmatch(r"(\d{1,20}(?:[.,]\d{1,3})?) ?k", number):
            return read_amount(Decimal(thousands[1].replace(",", ".")) * 1000)
        unclear = _UNCLEAR.fullmatch(number)
        if unclear and len(self._decimal_marks) != 1:
            whole, decimal = number.replace(unclear[1], ""), number.replace(",", ".")
            raise InputError(
                f"{quoted(number)} is not an amount that is clear: write {whole}, "
                f"or {decimal}0 if those are decimals"
            )
        is_decimal = unclear and unclear[1] in self._decimal_marks
        if not is_decimal and (grouped := _GROUPED.fullmatch(number)):
            return read_amount(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
        return read_amount(number.replace(",", ".") if _DECIMAL.fullmatch(number) else number)


def lost_dollar(typed: str) -> InputError:
    """The error for what a shell leaves of an unquoted $20: it takes $2 for a variable."""
    return InputError(
        f"{quoted(typed)} is no stake; a shell drops $ and the digit after it, "
        "so write Ann=20, Ann=20$ or 'Ann=$20'"
    )


def _number(typed: str) -> str:
    """The amount without its currency."""
    typed = typed.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if cents := re.fullmatch(r"(\d+) ?€ ?(\d\d)", typed):
        return f"{cents[1]},{cents[2]}"
    return _UNIT.sub("", typed)
