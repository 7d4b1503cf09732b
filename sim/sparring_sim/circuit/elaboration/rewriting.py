"""Verilog meant for a simulator, reworded so that Yosys reads it as a simulator would."""

import re
from collections.abc import Iterator

from sparring_sim.circuit.elaboration.rtlil import Refusal
from sparring_sim.circuit.elaboration.syntax import ASSERTIONS, CASES, QUALIFIERS, Tokens
from sparring_sim.dut.outline import (
    ESCAPED_NAME,
    STRING,
    definitions,
    instantiated,
    without_attributes,
)

PRINTING_TASK = re.compile(
    r"\$(?:f?(?:display|write|strobe|monitor)[boh]?|monitor(?:on|off)|dump\w+|info|warning|fflush"
    r"|fclose|timeformat|printtimescale|writemem[bh])"
)
PURE_FUNCTION = re.compile(
    r"\$(?:(?:un)?signed|clog2|bits|size|left|right|low|high|increment|(?:unpacked_)?dimensions"
    r"|countones|countbits|onehot0?|isunknown|readmem[hb]|rtoi|itor|ceil|floor|ln|log10|exp|sqrt"
    r"|pow|a?(?:sin|cos|tan)h?|atan2|hypot|unit|root)"
)
"""Of the rest, Yosys would skip some and make up a value for others."""

_SYSTEM_NAME = re.compile(
    rf"{STRING}|{ESCAPED_NAME}|\bspecify\b[\s\S]*?\bendspecify|(?<![\w$])(\$[\w$]+)"
)
_FAILING_TASKS = ("$finish", "$stop", "$fatal", "$error", "$exit")
_FAIL = "assert (0)"
_BEFORE_AN_ITEM = {";", "end", "endcase", "endfunction", "endtask", "endgenerate"}
_BEFORE_A_STATEMENT = {";", "begin", "end", "endcase"}
_CALL_OR_CHANGE = re.compile(r"[\w$] \(|\+\+|--| (?:<<<?|>>>?|[-+*/%&|^])?= ")

_Edit = tuple[int, int, str]
"""From one token up to another, and what replaces them."""


def for_yosys(text: str, top: str) -> str:
    """Every line stays where it was. Whatever fails a simulation becomes a bare assertion."""
    tokens = Tokens(text := without_attributes(_beneath(text, top)))
    pieces, copied = [], 0
    for first, last, new in sorted(_edits(tokens), key=lambda edit: edit[:2]):
        start, end = tokens.offset(first), tokens.offset(last)
        if start >= copied:
            pieces += [text[copied:start], f" {new} ", "\n" * text.count("\n", start, end)]
            copied = end
    text = "".join([*pieces, text[copied:]])
    for found in _SYSTEM_NAME.finditer(text):
        if found[1] and not PURE_FUNCTION.fullmatch(found[1]):
            line = text.count("\n", 0, found.start()) + 1
            raise Refusal(f"only a simulator can run {found[1]}", line)
    return text


def _beneath(text: str, top: str) -> str:
    """Without the modules that `top` does not use, such as a testbench that Yosys cannot parse."""
    found = list(definitions(text))
    unused = {module.name: module for module in found if module.kind == "module"}
    waiting = [top]
    if len(unused) > 1 and not re.search(r"\bbind\s", text):
        while waiting:
            if module := unused.pop(waiting.pop(), None):
                waiting += instantiated(text, module)
        for module in reversed(unused.values()):
            lines = "\n" * text.count("\n", module.start, module.end)
            text = text[: module.start] + lines + text[module.end :]
    return text


def _edits(tokens: Tokens) -> Iterator[_Edit]:
    for at, word in enumerate(tokens.words):
        following = tokens[at + 1]
        if tokens[at - 1] in _BEFORE_A_STATEMENT and _only_prints(tokens, at):
            # Whole, since slang allows nothing beside the if-else of an asynchronous reset.
            yield at, tokens.statement(at).span.stop, ""
        elif word.startswith("$"):
            end = tokens.after(at + 1) if following == "(" else at + 1
            if word in _FAILING_TASKS:
                yield at, end, _FAIL
            elif word in ("$test$plusargs", "$value$plusargs"):
                yield at, end, "0"
            elif PRINTING_TASK.fullmatch(word):
                yield at, end, ""
        elif word in QUALIFIERS and following in ("if", *CASES):
            yield at, at + 1, ""
        elif word in ASSERTIONS and following in ("(", "#", "final", "property"):
            if tokens[at - 1] != ".":
                yield from _assertion(tokens, at)
        elif tokens[at - 1] in _BEFORE_AN_ITEM:
            if word in ("timeunit", "timeprecision") and following[:1].isdigit():
                yield at, tokens.find(at, ";") + 1, ""
            elif word == "final" and (following == "begin" or following.startswith("$")):
                yield at, tokens.statement(at + 1).span.stop, ""
            elif word in ("property", "sequence") and f"end{word}" in tokens.words[at:]:
                end = tokens.words.index(f"end{word}", at)
                yield at, end + (3 if tokens[end + 1] == ":" else 1), ""


def _only_prints(tokens: Tokens, at: int) -> bool:
    first = at
    while tokens[first] == "if" or (first > at and tokens[first] == "begin"):
        first = tokens.after(first + 1) if tokens[first] == "if" else first + 1
    if not PRINTING_TASK.fullmatch(tokens[first]):
        return False
    return all(
        PRINTING_TASK.fullmatch(tokens[each.span.start])
        if each.kind == "simple"
        else each.kind in ("block", "if")
        and not any(_CALL_OR_CHANGE.search(" ".join(tokens[n] for n in h)) for h in each.heads)
        for each in tokens.statement(at).walk()
    )


def _assertion(tokens: Tokens, at: int) -> Iterator[_Edit]:
    statement = tokens.statement(at)
    opening, end = statement.heads[0].start - 1, statement.span.stop
    passed, *failed = statement.children
    fail = f"{_FAIL};" if tokens[at] == "assert" else ""
    # `name:` is a label, unless it is the item of a case; `begin : name` has its colon elsewhere.
    if tokens[at + 1] == "property":
        is_labelled = tokens[at - 1] == ":" and tokens[at - 3] in _BEFORE_AN_ITEM
        yield at - 2 * is_labelled, end, ";"
    elif tokens[passed.span.start] == ";":
        yield at, opening, tokens[at]
    else:
        yield at, opening, "begin if"
        if failed:
            otherwise = passed.span.stop
            yield otherwise, otherwise + 1, f"{'' if passed.span else ';'} else begin {fail}"
        yield end, end, "end end" if failed else f"else begin {fail} end end"
