"""Values for a top module's parameters, and how Verilog spells them."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from sparring_sim.support.errors import InputError, quoted

Parameter = int | float | str
Parameters = Mapping[str, Parameter]


def checked(name: str, value: object) -> Parameter:
    if re.fullmatch(r"[A-Za-z_][\w$]*", name):
        if isinstance(value, int):
            return int(value)
        if isinstance(value, str) or (isinstance(value, float) and math.isfinite(value)):
            return value
    raise InputError(f"parameter {quoted(name)}: {quoted(value)} is not a number or a str")


def read_parameter(text: str) -> tuple[str, Parameter]:
    """NAME=VALUE. What is not a number is a string, and so is whatever stands in double quotes."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and value and re.fullmatch(r"[A-Za-z_][\w$]*", name)):
        raise InputError(f"{quoted(text)} does not set a parameter; write NAME=VALUE")
    if re.fullmatch(r'".*"', value):
        return name, value[1:-1]
    if not re.match(r"[-+]?\d|'", value):
        return name, value
    for number in (int, partial(int, base=0), float):
        with suppress(ValueError):
            return name, checked(name, number(value))
    if literal(value) != value:
        raise InputError(
            f"parameter {name}: {quoted(value)} is not a number; a string goes in double quotes"
        )
    return name, value


def literal(value: Parameter) -> str:
    """An int is signed at any size. A str is a string, unless it reads like 8'hff."""
    if isinstance(value, str):
        is_number = re.fullmatch(r"\d*'[sS]?[bodhBODH][\da-fA-F_]+", value)
        plain = re.sub(r'["\\`\n]', lambda found: f"\\{ord(found[0]):03o}", value)
        return value if is_number else f'"{plain}"'
    if isinstance(value, float) or abs(value) < 1 << 31:
        return repr(value)
    width = value.bit_length() + 1
    return f"{width}'sh{value % (1 << width):x}"
