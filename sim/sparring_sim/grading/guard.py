"""A stranger's Verilog, cut down to what can do nothing but drive its own ports.

Every tool reads only the preprocessed text, so that is what is guarded: no macro or include can
bring anything in afterwards.
"""

import re
from dataclasses import dataclass, replace

from sparring_sim.dut import outline
from sparring_sim.dut.macros import read_arguments
from sparring_sim.dut.sources import Sources, Unit, View
from sparring_sim.dut.unit import spell
from sparring_sim.support.errors import InputError

_ALLOWED = re.compile(
    r"\$(?:(?:display|write|strobe|monitor|swrite)[bho]?|monitoro(?:n|ff)|sformatf?|sscanf"
    r"|finish|stop|fatal|error|warning|info|s?time|realtime|timeformat|printtimescale"
    r"|(?:un)?signed|cast|bits|clog2|size|left|right|low|high|increment|(?:unpacked_)?dimensions"
    r"|typename|countones|countbits|onehot0?|isunknown|past|rose|fell|stable|changed|sampled"
    r"|rtoi|itor|realtobits|bitstoreal|ln|log10|exp|sqrt|pow|floor|ceil|hypot|abs|min|max"
    r"|a?(?:sin|cos|tan)h?|atan2|u?random|urandom_range|unit|readmem[hb]"
    r"|setup|hold|setuphold|recovery|removal|recrem|width|period|skew)"
)
"""`Sources` has already tied each $readmem to the submission's own files."""
_DROPPED = re.compile(
    r"\$(?:dump\w+|f(?:display|write|strobe|monitor)[bho]?|fclose|fflush|writemem[hb])"
)
"""They only write files, so a design is the same at its ports without them."""
_ZEROED = ("$fopen", "$test$plusargs", "$value$plusargs")
_RESERVED = "sparring_"
"""Begins the names of the modules that are compiled beside the design."""

# Numbers take no $, so that in 8'hf$system the task is seen, as a compiler sees it.
_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\\n]|\\.)*+")|(?P<escaped>\\[!#-~]*+)|(?P<system>\$[\w$]++)'
    r"|'[sS]?[bodhBODH]\s*+[\w?]*+|['\d]\w*+|(?P<foreign>\b(?:im|ex)port(?=\s*\"))|[A-Za-z_][\w$]*+"
    r'|(?P<odd>[^ -~\t\n\f]|")',
    re.ASCII,
)
_OPENING = re.compile(r"\s*\(")
_END = re.compile(r"\s*;")


@dataclass(frozen=True)
class GuardedSources(Sources):
    """Raises InputError for a design that asks for more than a submission may do."""

    top: str = ""
    """Modules that it does not use, such as a testbench in its file, are left out."""

    def unit(self, view: View = "simulation") -> Unit:
        unit = super().unit(view)
        unit = replace(unit, text=_only_what_is_used(unit.text, self.top))
        text = _guarded(unit)
        modules, tops = outline.modules_and_tops(text)
        return replace(unit, text=text, modules=modules, tops=tops)


def used_by(text: str, top: str) -> set[str]:
    """Holds `top` and every module beneath it, defined or not, among other words."""
    defined = {found.name: found for found in outline.definitions(text)}
    used, waiting = {top}, [top]
    while waiting:
        if module := defined.get(waiting.pop()):
            waiting += (new := outline.instantiated(text, module) - used)
            used |= new
    return used


def _only_what_is_used(text: str, top: str) -> str:
    used, pieces, at = used_by(text, top), [], 0
    for found in outline.definitions(text):
        if found.kind in ("module", "program") and found.name not in used:
            pieces += [text[at : found.start], _blank(text[found.start : found.end])]
            at = found.end
    return "".join([*pieces, text[at:]])


def _blank(text: str) -> str:
    """As many lines, so that messages keep their places."""
    return " " + "\n" * text.count("\n")


def _guarded(unit: Unit) -> str:
    text, pieces, at = unit.text, [], 0

    while token := _TOKEN.search(text, at):
        pieces.append(text[at : token.start()])
        try:
            word, at = _guarded_token(token)
        except InputError as error:
            place = unit.place(text.count("\n", 0, token.start()) + 1)
            raise InputError(f"{spell(place)}: {error}") from None
        pieces.append(word)
    return "".join([*pieces, text[at:]])


def _guarded_token(token: re.Match[str]) -> tuple[str, int]:
    """What stands for it, and where the text goes on."""
    word, text, end = token[0], token.string, token.end()
    if token["odd"] or (token["escaped"] and text[end : end + 1] == '"'):
        raise InputError(f"the character {token['odd'] or chr(34)!a} is not Verilog here")
    if token["foreign"]:
        raise InputError("a submission may not use DPI")
    if token["string"]:  # in octal, no later rewriting can make a task or a name out of it
        plain = re.sub(r"\\?\$|(\\.)", lambda found: found[1] or r"\044", word)
        return plain.replace(_RESERVED, _RESERVED.replace("_", r"\137")), end
    if _RESERVED in word:
        raise InputError(f"names with {_RESERVED} in them are the harness's own")
    if word.startswith("\\$"):  # Icarus would call \$name as the task $name
        return f"\\_{word[1:]}", end
    if not token["system"] or _ALLOWED.fullmatch(word):
        return word, end
    if opening := _OPENING.match(text, end):
        end = read_arguments(text, opening.end() - 1)[1]
    if word in _ZEROED:
        return f" 0{_blank(text[token.start() : end])}", end
    if _DROPPED.fullmatch(word) and (statement := _END.match(text, end)):
        return f" begin end{_blank(text[token.start() : statement.end()])}", statement.end()
    raise InputError(f"a submission may not use {word}: it may compute and print, and nothing else")
