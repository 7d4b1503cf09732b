"""Verilog expressions, with their parentheses and line breaks."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

COLUMNS = 100
_STEP = "    "
_CHAINS = ("&", "|", "+")


@dataclass(frozen=True)
class Expression:
    text: str
    operator: str = ""
    """The outermost one, if the text needs parentheses to be an operand."""
    parts: tuple["Expression", ...] = ()
    """What that operator joins."""

    def __str__(self) -> str:
        return self.text

    @property
    def enclosed(self) -> str:
        return f"({self})" if self.operator else self.text

    def statement(self, start: str, indent: str) -> Iterator[str]:
        """The lines of `start`, this and a semicolon."""
        if len(line := f"{indent}{start} {self};") <= COLUMNS:
            yield line
        else:
            yield indent + start
            yield from self._lines(indent + _STEP, ";")

    def _lines(self, indent: str, end: str) -> Iterator[str]:
        """A line for each choice of a conditional, or each operand of a long chain."""
        if self.operator == "?":
            test, then, otherwise = self.parts
            line = f"{indent}{_arm(test)} ? {_arm(then)} :"
            if len(line) <= COLUMNS:
                yield line
            else:
                yield f"{indent}{_arm(test)} ? ("
                yield from then._lines(indent + _STEP, "")
                yield f"{indent}) :"
            yield from otherwise._lines(indent, end)
        elif len(line := f"{indent}{self}{end}") <= COLUMNS:
            yield line
        else:
            *others, last = (part.enclosed for part in self.parts or (self,))
            for text in (*(f"{other} {self.operator}" for other in others), last + end):
                yield from textwrap.wrap(
                    text, COLUMNS, initial_indent=indent, subsequent_indent=indent + _STEP
                )


def unary(operator: str, operand: Expression) -> Expression:
    # Bare, a reduction would read as half of `&&` or `||` beside another operator.
    return Expression(operator + operand.enclosed, "" if operator == "~" else "reduction")


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    parts = (*left.parts, right) if left.operator == operator in _CHAINS else (left, right)
    return Expression(f" {operator} ".join(part.enclosed for part in parts), operator, parts)


def conditional(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    return Expression(f"{_arm(test)} ? {_arm(then)} : {otherwise}", "?", (test, then, otherwise))


def _arm(expression: Expression) -> str:
    return expression.enclosed if expression.operator == "?" else expression.text
