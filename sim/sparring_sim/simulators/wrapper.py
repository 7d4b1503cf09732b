"""The design's wrapper as a simulator gets it, with the Verilog that makes bits arrive late.

No simulator does that by itself. So just before the clocks rise, the wrapper gives each late bit of
a crossing register its old value, and as they rise it puts the new value back with `<=`. The
register's own clock has no edge then, so only other clocks see the mixture. A waveform shows it.
"""

import re
from collections.abc import Iterator
from itertools import product

from pyslang.ast import SymbolKind

from sparring_sim.frontend.checks import TOP
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.syntax import Node
from sparring_sim.frontend.top_level import INSTANCE, unpacked
from sparring_sim.ir.interface import Interface
from sparring_sim.ir.late_bits import array_of

SKEW = "skew"
"""An input of the wrapper, which is high from just before each cycle's edges until they come."""
NO_LATE_BITS = "no bit arrives late on this simulator; --backend lanes has them"

_STARTS_LOW = "`ifdef VERILATOR wire `else tri0 `endif"
_LATE = """
reg [{top}:0] {late}_old, {late}_new, {late}_bits = 0;
reg {late}_spare = 0, {late}_may_linger;
always @(posedge {skew}) begin
  {late}_new = {register};
  {late}_may_linger = {is_pointer} && {late}_bits == 0;
  {late}_bits = has_cycled ? {late} & {bits} : 0;
  {late}_old = {late}_new & ~{late}_bits | {late}_old & {late}_bits;
  if ({late}_bits != 0) {register} <= {late}_old;
  if (!{late}_may_linger) {late}_old = {late}_new;
end
always @(negedge {skew})
  if ({late}_bits != 0) {register} <= {register} & ~{late}_bits | {late}_new & {late}_bits;
"""


def late_port(number: int) -> str:
    """The wrapper's input for the crossing of this number."""
    return f"late{number}"


def wrapper_of(design: Design, interface: Interface | None) -> str:
    text = design.top_level.wrapper
    if not interface:
        return text
    # A clock that started at Z would have a falling edge at power-on, which no hardware has.
    for plain in filter(None, map(design.top_level.plain_names.get, interface.clocks)):
        text = re.sub(rf"input wire (\[0:0\] {plain})\b", rf"input {_STARTS_LOW} \1", text, count=1)
    if not interface.crossings:
        return text
    variables = {
        each.hierarchicalPath.partition(".")[2]: each.type
        for each in design.hierarchy.members
        if each.kind == SymbolKind.Variable
    }
    ports = [f"input wire {SKEW}, "]
    items = [f"reg has_cycled = 0; always @(posedge {SKEW}) has_cycled <= 1;"]
    for number, crossing in enumerate(interface.crossings):
        path, width, late = crossing.register, crossing.port.width, late_port(number)
        ports.append(f"input wire [{width - 1}:0] {late}, ")
        if kind := variables.get(array_of(path)):
            kind = kind if path in variables else kind.arrayElementType
            # In a concatenation, even an enum may be assigned without a cast.
            register = f"{{{', '.join([f'{late}_spare', *_parts(path, kind)])}}}"
            top, bits = kind.bitstreamWidth - 1, f"{width}'h{crossing.bits:x}"
            facts = {"register": register, "bits": bits, "is_pointer": int(crossing.is_pointer)}
            items.append(_LATE.format(top=top, late=late, skew=SKEW, **facts))
    opening = f"module {TOP} ("
    body = text.replace(opening, opening + "".join(ports), 1).rpartition("endmodule")[0]
    return f"{body}{''.join(items)}endmodule\n"


def _parts(path: str, kind: Node) -> Iterator[str]:
    """The variable, or each element of an array, with the most significant first."""
    _, dimensions = unpacked(kind)
    ranges = [range(d.lower, d.upper + 1)[:: 1 if d.left < d.right else -1] for d in dimensions]
    for index in product(*ranges):
        yield f"{INSTANCE}.{path}{''.join(f'[{each}]' for each in index)}"
