"""The files that $readmemh and $readmemb load, gathered under plain names.

Every call is rewritten so that it can open nothing but what was gathered, whatever name the
design computes. Each file is cut down to its words, since tools misread comments in different ways.
Yosys ignores a finish address, so a call that loads part of a memory gets a file of just that part.
"""

import re
from dataclasses import replace
from pathlib import Path

from pyslang.ast import ExpressionKind
from pyslang.syntax import SyntaxKind

from sparring_sim.frontend.accesses import constant
from sparring_sim.frontend.checks import system_calls
from sparring_sim.frontend.finder import Finder
from sparring_sim.frontend.hierarchy import elaborate
from sparring_sim.frontend.parameters import Parameters, literal
from sparring_sim.frontend.preprocessor import words_of
from sparring_sim.frontend.syntax import Node, find, replacing, span
from sparring_sim.frontend.unit import Unit, spell
from sparring_sim.support.errors import InputError, located, quoted

NOT_FOUND = "data_none.mem"
"""Stands for a name that could not be foreseen. It is as long as the others: none is padded."""

_TASKS = {"$readmemh": "0-9a-f", "$readmemb": "01"}
_MOST_GUESSES = 200
_WORD = re.compile(r"//.*|/\*[\s\S]*?\*/|(?P<word>@?(?:(?!//|/\*)[^\s@])+|@)")


def with_data_files(unit: Unit, top: str, parameters: Parameters, finder: Finder) -> Unit:
    if "$readmem" not in unit.text:
        return unit
    hierarchy = elaborate(unit.text, top, parameters)
    source = hierarchy.source
    calls = [call for call in system_calls(source.tree.root) if call[0] in _TASKS and call[2]]
    if len(calls) != sum(word in _TASKS for word in words_of(unit.text)):
        raise InputError(unit.explain("\n".join(hierarchy.errors) or "$readmem needs arguments"))
    # By the offset of each call, the names that its instances give it. None is one that varies.
    wanted: dict[int, set[str | None]] = {}
    parts: dict[int, set[range | None]] = {}
    for process in hierarchy.processes:
        for node in process.nodes:
            if node.kind == ExpressionKind.Call and node.subroutineName in _TASKS:
                value = constant(node.arguments[0], process.node)
                name = value.convertToStr().value if value else None
                wanted.setdefault(span(node)[0], set()).add(name)
                parts.setdefault(span(node)[0], set()).add(loaded_part(node, process.node))
    strings = find(source.tree.root, SyntaxKind.StringLiteralExpression)
    guesses = [each.literal.valueText for each in strings[:_MOST_GUESSES]]
    guesses += [value for value in parameters.values() if isinstance(value, str)]
    gathered: dict[bytes, str] = {}
    edits, originals = [], dict(unit.originals)
    for task, call, (argument, *more) in calls:
        place, written = unit.place(source.line(span(call)[0])), source.text(argument)
        names = wanted.get(span(call)[0], {None} if hierarchy.errors else set())
        chosen, (part, *others) = {}, parts.get(span(call)[0], [None])
        if part := None if others else part:
            edits.append((span(more[0])[1], span(more[-1])[1], ""))
        with located(spell(place)):
            if "$readmem" in written or source.complaints(source.tree.diagnostics):
                names -= {None}  # Only an expression that parsed can be copied safely.
            for name in sorted(filter(None, {*names, *guesses} if None in names else names)):
                homes = (place[0], *(file for file, text in unit.originals.items() if name in text))
                if path := next(filter(None, (finder.find(name, file) for file in homes)), None):
                    originals[path] = finder.read(path)
                    words = _words(path, originals[path], task)
                    words = _within(words, part) if part else words
                    chosen[name] = gathered.setdefault(words, f"data_{len(gathered):04}.mem")
                elif name in names:
                    raise finder.missing("data file", name, place[0])
        if len(names) == len(chosen) == 1 and None not in names:
            edits.append(replacing(argument, literal(*chosen.values())))
        else:
            tests = "".join(
                f'({written}) == {literal(n)} ? "{new}" : ' for n, new in chosen.items()
            )
            edits.append(replacing(argument, f'{tests}"{NOT_FOUND}"'))
    data = {name: words for words, name in gathered.items()}
    return replace(unit, text=source.edited(edits), data=data, originals=originals)


def loaded_part(call: Node, scope: Node) -> range | None:
    """The addresses from start to finish, or None if the call loads up to the memory's end.

    It is empty if they are not constant.
    """
    if call.kind != ExpressionKind.Call or call.subroutineName not in _TASKS:
        return None
    if len(call.arguments) < 4:
        return None
    _, memory, *bounds = call.arguments
    values = [constant(each, scope) for each in bounds]
    if not all(value and not value.hasUnknown() for value in values):
        return range(0)
    start, finish = (int(value.convertToInt().value) for value in values)
    if start > finish:
        return range(start, finish - 1, -1)
    is_whole = memory.type.hasFixedRange and finish >= memory.type.fixedRange.upper
    return None if is_whole else range(start, finish + 1)


def _within(words: bytes, part: range) -> bytes:
    """The words that fall in this part of a memory, each with its address."""
    address, kept = part.start, []
    for word in words.split():
        if word.startswith(b"@"):
            if (address := int(word[1:], 16)) not in part:
                break
        else:
            kept += [b"@%x\n%s\n" % (address, word)] * (address in part)
            address += part.step
    return b"".join(kept)


def _words(path: Path, text: str, task: str) -> bytes:
    """The numbers and addresses of a data file, one on each line (IEEE 1800, section 21.4)."""
    valid = re.compile(rf"@[0-9a-f][0-9a-f_]*|_*[{_TASKS[task]}xz][{_TASKS[task]}xz_]*")
    words = []
    for found in _WORD.finditer(text):
        if word := (found["word"] or "").lower():
            if not valid.fullmatch(word):
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(f"{path}:{line}: {task} cannot read {quoted(found['word'])}")
            words.append(word.replace("_", ""))
    return "".join(f"{word}\n" for word in words).encode()
