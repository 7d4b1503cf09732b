"""What an edit is, and the helpers from which `expressions` and `statements` make them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.syntax import Edit as Splice
from sparring_sim.frontend.syntax import Node, ancestors, find, replacing
from sparring_sim.repair.patches import Patch
from sparring_sim.repair.sites import Site, Sites
from sparring_sim.repair.switches import Switch, around_statement, spliced

BLOCKS = (Kind.AlwaysBlock, Kind.AlwaysFFBlock, Kind.AlwaysCombBlock, Kind.AlwaysLatchBlock)


class Fill(NamedTuple):
    """What goes in an edit's hole: a member of the pool, counted from 1, or else a number."""

    text: str = ""
    cost: float = 0
    member: int = 0
    number: int = 0


@dataclass(frozen=True, eq=False)
class Edit:
    """A change to the source. One with a hole stands for as many changes as it has fills."""

    splices: Sequence[Splice]
    """In the preprocessed text."""
    cost: float
    """How large and unusual it is, from 1 for a confused operator to about 6."""
    switches: Sequence[Switch] = ()
    """Without any, it has to be elaborated by itself."""
    width: int = 0
    """The width of its hole."""
    fills: Sequence[Fill] = (Fill(),)
    patch: Patch = field(default_factory=Patch)
    """The same change in the user's own file."""

    @property
    def size(self) -> int:
        return sum(switch.size for switch in self.switches)


class Editing:
    def __init__(self, sites: Sites, numbers: Collection[int]) -> None:
        """`numbers` are worth trying for any constant that is wide enough."""
        self._sites, self._text, self._numbers = sites, sites.source.text, numbers
        self._targets_by_block: dict[Node, dict[str, tuple[str, Site]]] = {}
        self._fills: dict[tuple[str, int, float], list[Fill]] = {}

    def _in_statement(self, statement: Node, edit: Edit) -> Edit:
        new = spliced(self._sites, statement, edit.splices)
        return replace(edit, switches=around_statement(self._sites, statement, new))

    def _pooled(self, module: str, width: int, cost: float) -> list[Fill]:
        if (key := (module, width, cost)) not in self._fills:
            pool = self._sites.pool(module, width) if module else ()
            self._fills[key] = [
                Fill(
                    _grouped(text), cost + 0.1 * text.startswith("!") + 0.3 * (" " in text), number
                )
                for number, text in enumerate(pool, 1)
            ]
        return self._fills[key]

    def _swapped(self, first: Node, second: Node) -> list[Splice]:
        return [replacing(first, self._text(second)), replacing(second, self._text(first))]

    def _targets(self, node: Node) -> dict[str, tuple[str, Site]]:
        """The variables that its block assigns whole, each with the operator that it uses."""
        block = next((each for each in ancestors(node) if each.kind in BLOCKS), None)
        if block not in self._targets_by_block:
            found = self._targets_by_block[block] = {}
            kinds = (Kind.AssignmentExpression, Kind.NonblockingAssignmentExpression)
            for each in find(block, *kinds) if block else ():
                site = self._sites.of(each.left)
                if (
                    site
                    and site.symbol is not None
                    and each.parent.kind == Kind.ExpressionStatement
                ):
                    found[self._text(each.left)] = each.operatorToken.rawText, site
        return self._targets_by_block[block]


def _grouped(text: str) -> str:
    """In parentheses, unless it is a single operand."""
    return text if re.fullmatch(r"!?[\w$.']+(\[[^][]*\])*", text) else f"({text})"
