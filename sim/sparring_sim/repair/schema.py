"""Many edits of a design as one circuit, in which inputs select the edit: a mutant schema."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyslang.syntax import SyntaxKind

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.elaboration import arithmetic
from sparring_sim.frontend.elaboration.netlist import one_cycle
from sparring_sim.frontend.elaboration.state import Builder
from sparring_sim.frontend.syntax import Edit as Splice
from sparring_sim.frontend.syntax import before, span
from sparring_sim.frontend.synthesis import flatten
from sparring_sim.ir.aig import FALSE, TRUE, Aig, Circuit, Literal, Word
from sparring_sim.ir.ports import Port
from sparring_sim.ir.wiring import connected, embed, fresh_state, with_inputs
from sparring_sim.repair.edits import Edit
from sparring_sim.repair.sites import Sites, module_of
from sparring_sim.repair.switches import HOLE, ON, Switch

SELECTORS = EDIT, MEMBER, NUMBER = Port("@edit", 14), Port("@member", 8), Port("@number", 64)
"""The number of the edit, from 1, and the `member` and `number` of what fills its hole."""

_MOST_SECONDS = 15
_ADDED = re.compile(r"(.*)sparring_(on|hole|pool)(\d*)")


def schema_of(
    design: Design, sites: Sites, edits: Sequence[Edit], clocks: Sequence[str]
) -> Circuit:
    """The design's gates, with SELECTORS as more inputs. Raises Unsynthesizable or Refusal.

    It only has to be close enough to rank edits, since a fix is checked from its own text.
    """
    text = sites.source.edited(_switched(sites, edits))
    # With no places, an error gives its line in the unit, from which the caller finds the edit.
    unit = replace(design.unit_from(replace(sites.unit, text=text)), places=())
    module = flatten(unit, design.top, design.parameters, _MOST_SECONDS)
    for wire in module.wires.values():
        if wire.is_public and (added := _ADDED.fullmatch(wire.title)):
            wire.direction = "output" if added[2] == "pool" else "input"
    return _selected(one_cycle(Builder(module).connect(), clocks))


def _switched(sites: Sites, edits: Sequence[Edit]) -> Iterator[Splice]:
    switches, widths = list(_defaults(sites)), defaultdict[str, dict[int, bool]](dict)
    for number, edit in enumerate(edits):
        has_members = edit.fills[-1].member or edit.fills[0].member
        for switch in edit.switches:
            opening = switch.opening.replace(ON, f"sparring_on[{number}]")
            opening = opening.replace(HOLE, f"sparring_hole{edit.width}")
            switches.append(replace(switch, opening=opening))
            known = widths[switch.module]
            known[edit.width] = bool(has_members or known.get(edit.width))
    switches.sort(key=lambda switch: (switch.start, -switch.end))
    yield from ((each.end, each.end, each.closing) for each in reversed(switches))
    yield from ((each.start, each.start, each.opening) for each in switches)
    for module, used in widths.items():
        wires = [f"wire [{len(edits)}:0] sparring_on;"]
        for width in sorted(used.keys() - {0}):
            texts = ["0", *sites.pool(module, width) * used[width]]
            pool = ", ".join(f"{width}'({text})" for text in reversed(texts))
            wires.append(f"wire [{width - 1}:0] sparring_hole{width};")
            wires.append(f"wire [{len(texts) * width - 1}:0] sparring_pool{width} = {{{pool}}};")
        yield before(sites.bodies[module].definition.syntax.endmodule, " ".join(wires))


def _defaults(sites: Sites) -> Iterator[Switch]:
    """Each combinational block first makes its variables X, so that no edit gives it a latch."""
    found = {}
    for process in sites.hierarchy.processes:
        if process.kind == "logic" and (body := process.node.syntax.statement):
            body = body.statement if body.kind == SyntaxKind.TimingControlStatement else body
            declared = sites.declared(module := module_of(body))
            names = [
                symbol.name
                for symbol in dict.fromkeys(write.symbol for write in process.writes)
                if symbol.name in declared
                and symbol.location == declared[symbol.name].location
                and process.assigned.get(symbol) == (1 << symbol.type.bitWidth) - 1
            ]
            opening = "".join(f"{name} = 'x; " for name in names)
            found[span(body)] = Switch(*span(body), f"begin {opening}", "end", module, 0)
    return iter(found.values())


def _selected(gates: Circuit) -> Circuit:
    """Drive the switches and the holes from SELECTORS.

    A hole takes a signal's value from a copy of the logic that has every switch off. That is the
    same value unless the edit closes a loop, and it keeps two edits from closing one together.
    """
    added = {name: found for name in gates.inputs if (found := _ADDED.fullmatch(name))}
    own = [port for port in gates.input_layout if port.name not in added]
    whole = with_inputs([*own, *SELECTORS])
    aig, inputs, state = whole.aig, dict(whole.inputs), fresh_state(whole, gates)
    inputs |= {name: [FALSE] * len(gates.inputs[name]) for name in added}
    pools = {
        name: gates.outputs.pop(name) for name in list(gates.outputs) if _ADDED.fullmatch(name)
    }
    unedited = state | connected(gates, inputs)
    copies = iter(aig.copy(gates.aig, [bit for word in pools.values() for bit in word], unedited))
    values = {name: [next(copies) for _ in word] for name, word in pools.items()}
    for name, found in added.items():
        width = len(gates.inputs[name])
        if found[2] == "on":
            inputs[name] = _decoded(aig, inputs[EDIT.name], width + 1)[1:]
            continue
        pool = values[f"{found[1]}sparring_pool{width}"]
        pool[:width] = arithmetic.extend(inputs[NUMBER.name], width)[:width]
        chosen = _decoded(aig, inputs[MEMBER.name], len(pool) // width)
        inputs[name] = [aig.any(map(aig.and_, chosen, pool[bit::width])) for bit in range(width)]
    whole.outputs = {**embed(whole, gates, inputs, state=state)}
    bound = state | connected(gates, inputs)
    shown = {r: r.shown for r in gates.registers if r.shown is not None}
    copied = dict(zip(shown, aig.copy(gates.aig, list(shown.values()), bound), strict=True))
    pairs = zip(gates.registers, whole.registers, strict=True)
    whole.registers = [replace(new, shown=copied.get(old)) for old, new in pairs]
    return whole


def _decoded(aig: Aig, word: Word, count: int) -> list[Literal]:
    """For each number below `count`, whether the word has that value."""
    lines = [TRUE]
    for place, bit in reversed(list(enumerate(word))):
        lines = [aig.and_(line, bit ^ level) for line in lines for level in (1, 0)]
        del lines[(count - 1 >> place) + 1 :]
    return lines
