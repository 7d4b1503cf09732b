"""Strings made from symbols. Messages may be built freely; only a few may steer the model."""

import re
import string
from collections.abc import Callable
from functools import partial

from sparring_sim.ir.values import Inputs
from sparring_sim.tracer.arithmetic import Number
from sparring_sim.tracer.iteration import row_of
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.models import models
from sparring_sim.tracer.outside import DICTS, ROWS, SETS, lookup
from sparring_sim.tracer.rows import by_length
from sparring_sim.tracer.scalars import (
    class_of,
    integer,
    natively,
    unsupported,
    written_method,
)
from sparring_sim.tracer.values import (
    Choice,
    Foreign,
    ListContents,
    Ref,
    Text,
    Value,
    is_constant,
)

_DEEPEST_PRINTED = 16
_MOST_SPELLINGS = 64


def _check_printable(m: Machine, value: Value, depth: int = 0) -> None:
    """Turning it into text must run none of the model's code, which might raise."""
    for _, option in m.options(value):
        if type(option) is Ref and option.cls is Inputs:
            continue
        spellings = ("__str__", "__repr__", "__format__")
        written = any(written_method(option, name) for name in spellings)
        if written or type(option) is Foreign or depth > _DEEPEST_PRINTED:
            unsupported(m, "formats", option)
        parts: tuple[Value, ...] = option if isinstance(option, tuple) else ()
        if type(option) is Ref and (
            option.cls in ROWS + DICTS + SETS
            or lookup(option.cls, "__repr__") is not lookup(object, "__repr__")
        ):
            contents = m.read(option)
            parts = (
                contents.items
                if type(contents) is ListContents
                else tuple(contents.entries.values())
            )
        for part in parts:
            _check_printable(m, part, depth + 1)


def _spelled(m: Machine, spell: Callable[[Value], str], method: str, value: Value) -> Value:
    def one(option: Value) -> Value:
        if written := written_method(option, method):
            result = m.call(written, option)
            is_text = all(class_of(m, each) is str for _, each in m.options(result))
            return result if is_text else unsupported(m, "formats", option)
        _check_printable(m, option)
        if is_constant(option):
            return natively(m, "formatting", spell, option)
        natively(m, "formatting", spell, _sample(m, option))
        return Text(option, spell) if type(option) is Number else Text()

    return m.split(value, one)


def _sample(m: Machine, value: Value) -> Value:
    """A constant that a format accepts if, and only if, it accepts `value`."""
    if type(value) is Number:
        return 0
    return "" if type(value) is Text else value if is_constant(value) else None


@models(str)
def as_str(m: Machine, value: Value = "", /) -> Value:
    return _spelled(m, str, "__str__", value)


@models(repr, ascii)
def as_repr(m: Machine, value: Value, /) -> Value:
    spelled = _spelled(m, repr, "__repr__", value)
    return spelled if type(spelled) is str and spelled.isascii() else Text()


@models(format)
def formatted(m: Machine, value: Value, spec: Value = "", /) -> Value:
    if type(spec) is not str or (
        spec.endswith(("c", "e", "f", "g", "%")) and not is_constant(value)
    ):
        return natively(m, "this format", format, value, spec)
    if type(value) is Number and re.fullmatch("[0-9]*b", spec):
        return Text(value, lambda each: format(each, spec), is_binary=True)

    def one(option: Value) -> Value:
        if not spec and not written_method(option, "__format__"):
            return as_str(m, option)
        return _spelled(m, lambda each: format(each, spec), "", option)

    return m.split(value, one)


def concatenated(m: Machine, parts: list[Value]) -> Value:
    """A few possible strings stay exact, since they may name a state or a key."""
    if len(parts) == 1:
        return parts[0]
    count = 1
    for part in parts:
        options = m.options(part)
        count *= len(options)
        if count > _MOST_SPELLINGS or any(type(option) is Text for _, option in options):
            return Text()
    return natively(m, "joining", lambda *pieces: "".join(pieces), *parts)


def _check_arguments(m: Machine, values: tuple[Value, ...], template: str) -> tuple[Value, ...]:
    for value in values:
        _check_printable(m, value)
        if type(value) is Choice or (type(value) is not Number and not is_constant(value)):
            plain = all(not spec for _, _, spec, _ in string.Formatter().parse(template))
            if not plain or template.replace("%s", "").replace("%r", "").count("%"):
                unsupported(m, "formats", value)
    return tuple(_sample(m, value) for value in values)


def interpolated(m: Machine, template: str, values: Value) -> Value:
    """`template % values`."""
    if "%c" in template or "%(" in template or "*" in template:
        unsupported(m, "formats", values)
    items = values if isinstance(values, tuple) else (values,)
    natively(m, "formatting", template.__mod__, _check_arguments(m, items, template))
    return Text()


@models(str.format)
def _format(m: Machine, template: Value, /, *values: Value, **named: Value) -> Value:
    everything = (*values, *named.values())
    exact = all(map(is_constant, everything))
    if type(template) is not str:
        unsupported(m, "formats", template)
    for _, name, spec, _ in string.Formatter().parse(template):
        if {".", "["} & set(name or "") or (not exact and {"c", "{"} & set(spec or "")):
            unsupported(m, "formats", template)

    def fill(*samples: Value) -> str:
        by_name = dict(zip(named, samples[len(values) :], strict=True))
        return template.format(*samples[: len(values)], **by_name)

    result = natively(m, "formatting", fill, *_check_arguments(m, everything, template))
    return result if exact else Text()


@models(str.join)
def _join(m: Machine, separator: Value, pieces: Value, /) -> Value:
    def join(items: tuple[Value, ...]) -> Value:
        for item in items:
            m.split(item, lambda one: issubclass(class_of(m, one), str) or m.fail(TypeError))
        return concatenated(m, ["", *[part for item in items for part in (separator, item)][1:]])

    return by_length(m, row_of(m, pieces), join)


def _in_base(spell: Callable[[int], str], m: Machine, value: Value, /) -> Value:
    number = integer(m, value)
    if number.lo == number.hi:
        return spell(number.lo)
    return Text(number, spell, is_binary=spell is bin)


for _spell in (bin, hex, oct):
    models(_spell)(partial(_in_base, _spell))


@models(str.count)
def _count(m: Machine, whole: Value, /, *args: Value) -> Value:
    if type(whole) is Text and whole.is_binary and whole.number and args == ("1",):
        return m.arithmetic.bit_count(whole.number).plain()
    return natively(m, "str.count()", str.count, whole, *args)


@models(print)
def _print(
    m: Machine, /, *values: Value, sep: str = "", end: str = "", flush: bool = False
) -> None:
    """The ports cannot tell."""
    for value in values:
        as_str(m, value)
