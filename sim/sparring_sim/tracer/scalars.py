"""Values taken one at a time: their type, their truth, their number, their few possibilities."""

import enum
import itertools
import math
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from sparring_sim.ir.aig import FALSE, TRUE, Literal
from sparring_sim.tracer.arithmetic import Number, constant, flag
from sparring_sim.tracer.machine import Machine
from sparring_sim.tracer.outside import DICTS, ROWS, SETS, lookup
from sparring_sim.tracer.source import is_written
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    Closure,
    Foreign,
    ListContents,
    Option,
    Partial,
    PushIterator,
    Ref,
    Span,
    Super,
    Text,
    Value,
    View,
    as_number,
    is_constant,
    retuple,
)

MOST_POSSIBILITIES = 1024


def class_of(m: Machine, value: Value) -> type:
    """The class of anything but a `Choice`. A `Number` counts as an int."""
    cls = type(value)
    if cls is Ref:
        return value.cls  # type: ignore[no-any-return]
    if cls in (Foreign, Partial, Closure, PushIterator, View, Super):
        unsupported(m, "uses", value)
    return {Number: int, Text: str, Span: range}.get(cls, cls)


def describe(value: Value) -> str:
    match value:
        case Choice(options=options):
            return " or ".join(dict.fromkeys(describe(option) for _, option in options))
        case Ref(cls=cls):
            return f"a {cls.__name__}"
        case Foreign(original=original):
            cls = type(original)
            return f"a {cls.__module__}.{cls.__qualname__}".replace("builtins.", "")
    names = {
        Number: "a number that varies",
        Text: "text made from a number that varies",
        Span: "a range that varies",
        PushIterator: "an iterator",
        View: "a view of a dict",
        Partial: "a function",
        Closure: "a function",
    }
    return names.get(type(value), f"a {type(value).__name__}")


def unsupported(m: Machine, verb: str, *values: Value) -> NoReturn:
    m.refuse(f"{verb} {' and '.join(map(describe, values))} in a way that has no circuit")


def written_method(value: Value, name: str) -> Any:
    """The special method that the model's own code gives `value`, if any."""
    cls = value.cls if type(value) is Ref else type(value)
    if type(value) is not Ref and not isinstance(value, enum.Enum | tuple | type):
        return None
    method = lookup(cls, name)
    return method if is_written(method) else None


def numeric(m: Machine, value: Value, *methods: str) -> Number | None:
    """`value` as a number, if it is always an int whose `methods` are those of int."""
    cls = type(value)
    if cls is Number:
        return m.narrow(value)
    if cls is int or cls is bool:
        return constant(value)
    if cls is Choice:
        options = m.options(value)
        numbers = [numeric(m, option, *methods) for _, option in options]
        if None in numbers:
            return None
        guards = [guard for guard, _ in options]
        return m.narrow(as_number(m.one_of(zip(guards, numbers, strict=True))))
    if isinstance(value, int) and all(lookup(cls, name) is lookup(int, name) for name in methods):
        return constant(int.__index__(value))
    return None


def integer(m: Machine, value: Value) -> Number:
    """`operator.index`."""

    def convert(option: Value) -> Value:
        if number := numeric(m, option):
            return number
        if method := written_method(option, "__index__"):
            return integer(m, m.call(method, option))
        class_of(m, option)
        return m.fail(TypeError)

    number = numeric(m, value) or as_number(m.split(value, convert))
    if number.boolean == FALSE:
        return number
    return Number(number.bits, number.lo, number.hi, FALSE, number.sources, number.computed_from)


def presence(m: Machine, value: Value) -> Literal:
    if type(value) is not Choice:
        return FALSE if value is ABSENT else TRUE
    return m.decide(m.aig.any(guard for guard, option in value.options if option is ABSENT) ^ 1)


def if_present(
    m: Machine, value: Value, then: Callable[[Value], Value], otherwise: Callable[[], Value]
) -> Value:
    return m.branch(presence(m, value), lambda: then(without_absent(value)), otherwise)


def or_else(m: Machine, value: Value, otherwise: Callable[[], Value]) -> Value:
    if type(value) is not Choice:
        return otherwise() if value is ABSENT else value
    return if_present(m, value, lambda found: found, otherwise)


def without_absent(value: Value) -> Value:
    if type(value) is not Choice:
        return value
    options = [option for option in value.options if option[1] is not ABSENT]
    if len(options) == len(value.options):
        return value
    return Choice(options) if len(options) > 1 else options[0][1]


def truth(m: Machine, value: Value) -> Literal:
    cls = type(value)
    if cls is Number:
        return m.arithmetic.nonzero(m.narrow(value))
    if cls is Choice:
        options = m.options(value)
        if any(
            type(option) not in (Number, tuple) and not is_constant(option) for _, option in options
        ):
            return truth(m, m.split(value, lambda option: flag(truth(m, option))))
        return m.aig.any(m.aig.and_(guard, truth(m, option)) for guard, option in options)
    if cls in (Ref, View):
        return _truth_of_object(m, value.table if cls is View else value)
    if cls is Span:
        ends = integer(m, value.start), integer(m, value.stop)
        return m.arithmetic.less(*(ends if value.step > 0 else ends[::-1]))
    if (
        cls in (Text, Foreign)
        or written_method(value, "__bool__")
        or written_method(value, "__len__")
    ):
        unsupported(m, "tests", value)
    return TRUE if value else FALSE


def _truth_of_object(m: Machine, ref: Ref) -> Literal:
    if ref.cls in ROWS:
        return truth(m, m.read(ref).length)
    if ref.cls in DICTS + SETS:
        return m.aig.any(presence(m, entry) for entry in m.read(ref).entries.values())
    if method := written_method(ref, "__bool__"):
        result = m.call(method, ref)
        number = numeric(m, result) or unsupported(m, "__bool__ returns", result)
        m.fail_if(number.boolean ^ 1, TypeError)
        return truth(m, number)
    if method := written_method(ref, "__len__"):
        return truth(m, checked_length(m, m.call(method, ref)))
    if lookup(ref.cls, "__bool__") is not ABSENT or lookup(ref.cls, "__len__") is not ABSENT:
        unsupported(m, "tests", ref)
    return TRUE


def checked_length(m: Machine, value: Value) -> Value:
    length = integer(m, value)
    m.fail_if(m.arithmetic.less(length, constant(0)), ValueError)
    return length.plain()


def possibilities(m: Machine, value: Value) -> Sequence[Option] | None:
    """Each constant that `value` may be; None if there are many, or it is no constant."""
    if is_constant(value):
        return [(TRUE, value)]
    found: list[Option] = []
    if type(value) is Number:
        number = m.narrow(value)
        if number.hi - number.lo >= MOST_POSSIBILITIES:
            return None
        for each in range(number.lo, number.hi + 1):
            same = m.arithmetic.equal(number, constant(each))
            boolean = number.boolean if each in (0, 1) else FALSE
            found += [
                (m.aig.and_(same, boolean), bool(each)),
                (m.aig.and_(same, boolean ^ 1), each),
            ]
    elif type(value) is Text and value.number and (numbers := possibilities(m, value.number)):
        found = [(guard, value.spell(each)) for guard, each in numbers]
    elif type(value) is Choice:
        for guard, option in m.options(value):
            if (inner := possibilities(m, option)) is None:
                return None
            found += [(m.aig.and_(guard, condition), each) for condition, each in inner]
    elif type(value) is tuple:
        parts = [possibilities(m, item) or () for item in value]
        if not 0 < math.prod(map(len, parts)) <= MOST_POSSIBILITIES:
            return None
        for picks in itertools.product(*parts):
            found.append((m.aig.all(guard for guard, _ in picks), tuple(each for _, each in picks)))
    else:
        return None
    return [option for option in found if m.decide(option[0]) != FALSE]


def natively(m: Machine, name: str, function: Callable[..., object], *args: Value) -> Value:
    """A pure function of constants, by a table of what CPython gives for each possibility."""

    def run(constants: tuple[Value, ...]) -> Value:
        for each in constants:
            if isinstance(each, enum.Enum) and _has_written_operators(type(each)):
                unsupported(m, "uses", each)
        try:
            result = function(*constants)
        except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError) as error:
            m.fail(type(error))
        return adopt(m, result)

    options = possibilities(m, args)
    if options is None:
        varying = [arg for arg in args if not is_constant(arg)]
        m.refuse(f"{name} has no circuit for {' and '.join(map(describe, varying))}")
    return m.for_options(options, run)


def _has_written_operators(cls: type) -> bool:
    harmless = ("__init__", "__new__", "__str__", "__repr__", "__format__")
    names = (name for base in cls.__mro__ for name in vars(base) if name.startswith("__"))
    return any(is_written(lookup(cls, name)) for name in names if name not in harmless)


def adopt(m: Machine, result: object) -> Value:
    """What a pure function of CPython has just made."""
    if type(result) is list:
        return m.new(list, ListContents(tuple(adopt(m, item) for item in result), len(result)))
    if type(result) is tuple:
        return retuple(tuple, [adopt(m, item) for item in result])
    return result if isinstance(result, types.UnionType) else m.outside.value(result)
