"""A stranger's Verilog, cut down to what can do nothing but drive its own ports.

Every tool reads only the preprocessed text, so that is what is guarded: no macro or include can
bring anything in afterwards.
"""

import re
from dataclasses import dataclass, replace

from pyslang.syntax import SyntaxKind

from sparring_sim.frontend.checks import system_calls
from sparring_sim.frontend.parameters import Parameters
from sparring_sim.frontend.sources import Sources, Unit, View
from sparring_sim.frontend.syntax import parse, replacing
from sparring_sim.frontend.unit import spell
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


@dataclass(frozen=True)
class GuardedSources(Sources):
    """Raises InputError for a design that asks for more than a submission may do."""

    def unit_of(self, top: str, parameters: Parameters, view: View = "simulation") -> Unit:
        unit = super().unit_of(top, parameters, view)
        source, edits = parse(unit.text), []
        for name, call, _ in system_calls(source.tree.root):
            if name in _ZEROED:
                edits.append(replacing(call, "0"))
            elif _DROPPED.fullmatch(name) and call.parent.kind == SyntaxKind.ExpressionStatement:
                edits.append(replacing(call.parent, "begin end"))

        # The text itself is searched, since a simulator may find a task where slang finds none.
        def guarded(token: re.Match[str]) -> str:
            try:
                return _guarded(token)
            except InputError as error:
                place = unit.place(token.string.count("\n", 0, token.start()) + 1)
                raise InputError(f"{spell(place)}: {error}") from None

        return replace(unit, text=_TOKEN.sub(guarded, source.edited(edits)))


def _guarded(token: re.Match[str]) -> str:
    word, following = token[0], token.string[token.end() : token.end() + 1]
    if token["odd"] or (token["escaped"] and following == '"'):
        raise InputError(f"the character {token['odd'] or chr(34)!a} is not Verilog here")
    if token["foreign"]:
        raise InputError("a submission may not use DPI")
    if token["string"]:  # in octal, no later rewriting can make a task or a name out of it
        plain = re.sub(r"\\?\$|(\\.)", lambda found: found[1] or r"\044", word)
        return plain.replace(_RESERVED, _RESERVED.replace("_", r"\137"))
    if _RESERVED in word:
        raise InputError(f"names with {_RESERVED} in them are the harness's own")
    if word.startswith("\\$"):  # Icarus would call \$name as the task $name
        return f"\\_{word[1:]}"
    if not token["system"] or _ALLOWED.fullmatch(word):
        return word
    raise InputError(f"a submission may not use {word}: it may compute and print, and nothing else")
