"""All the edits of each line of the user's files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.syntax import Node, ancestors, find
from sparring_sim.frontend.unit import Place
from sparring_sim.repair import statements
from sparring_sim.repair.edits import Edit
from sparring_sim.repair.expressions import ExpressionEdits
from sparring_sim.repair.hints import too_narrow
from sparring_sim.repair.numbers import value_of
from sparring_sim.repair.patches import Origins, Patch
from sparring_sim.repair.sites import Site, Sites
from sparring_sim.repair.switches import HOLE

_LITERALS = (Kind.IntegerLiteralExpression, Kind.IntegerVectorExpression)


class Editor:
    """A line that defines a macro has the edits that change every use of that macro at once."""

    def __init__(self, sites: Sites, numbers: Collection[int]) -> None:
        self._sites, unit, source = sites, sites.unit, sites.source
        self._origins = Origins(unit, source)
        literals = (value_of(source.text(each)) for each in find(source.tree.root, *_LITERALS))
        numbers = list(dict.fromkeys([*numbers, *filter(None, literals)]))[:100]
        self._expression_edits = ExpressionEdits(sites, numbers)
        self._statement_edits = statements.StatementEdits(sites, numbers)
        self._expressions: dict[int, list[Site]] = defaultdict(list)
        self._statements: dict[int, list[Node]] = defaultdict(list)
        for site in sites.at.values():
            operator = getattr(site.syntax, "operatorToken", site.syntax)
            self._expressions[sites.line(operator)].append(site)
        for node in find(source.tree.root, *statements.KINDS):
            self._statements[sites.line(node)].append(node)
        self.narrow = too_narrow(sites)
        self._lines: dict[Place, list[int]] = defaultdict(list)
        self._macro_uses: dict[Place, set[int]] = defaultdict(set)
        self.uses: dict[Place, set[Place]] = defaultdict(set)
        """For a line that declares or defines something, the lines that use it."""
        self._frozen: set[Place] = set()
        for line, place in enumerate(unit.places, 1):
            if line in self._expressions or line in self._statements or line in self.narrow:
                self._lines[place].append(line)
            if any(origin.spelling for origin in unit.origins.get(place, ())):
                self._note_macros(line)
        for offset, users in sites.uses.items():
            self.uses[unit.place(source.line(offset))] |= {
                unit.place(sites.line(each.syntax)) for each in users
            }
        self.places = [p for p in {**self._lines, **self._macro_uses} if p[0] in unit.originals]
        self._of_line = cache(lambda line: list(self._unplaced(line)))

    def _note_macros(self, line: int) -> None:
        for token in self._origins.tokens(line):
            if (spelling := token.origin.spelling) and spelling[0] in self._sites.unit.originals:
                place = self._origins.place(*spelling)
                self._macro_uses[place].add(line)
                self.uses[place].add(self._sites.unit.place(line))
                if self._sites.protected.overlaps(token.start, token.end):
                    self._frozen.add(place)

    def probes(self, place: Place) -> Iterator[Edit]:
        """These are only played, so they need no patch."""
        for line in self._lines.get(place, ()):
            for site in self._expressions[line]:
                yield from self._expression_edits.probes(site)

    def edits(self, place: Place) -> Iterator[Edit]:
        own = [edit for line in self._lines.get(place, ()) for edit in self._of_line(line)]
        for edit in chain(own, self._repeated(own)):
            if patch := self._origins.patch(edit.splices):
                yield replace(edit, patch=patch)
        alike: dict[Patch, list[Edit]] = defaultdict(list)
        for line in sorted(self._macro_uses.get(place, ())) if place not in self._frozen else ():
            for edit in self._of_line(line):
                patch = self._origins.patch(edit.splices, in_macro=True)
                if patch and self._origins.place(patch.file, patch.splices[0][0]) == place:
                    alike[patch].append(edit)
        for patch, edits in alike.items():
            if (edit := _joined(edits, -0.05)).fills:
                yield replace(edit, patch=patch)

    def _unplaced(self, line: int) -> Iterator[Edit]:
        for site in self._expressions[line]:
            # A parameter's value is more often given than mistaken, above all in a module's head.
            kinds = {each.kind for each in ancestors(site.syntax)}
            more = 0.5 * (Kind.ParameterDeclaration in kinds) + (Kind.ParameterPortList in kinds)
            for edit in self._expression_edits.of(site):
                yield replace(edit, cost=edit.cost + more) if more else edit
        for node in self._statements[line]:
            yield from self._statement_edits.of(node)
        for each in self.narrow.get(line, ()):
            yield from self._statement_edits.widened(each.symbol, each.width)

    def _repeated(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """A number that stands twice on a line may be wrong in both places."""
        by_text: dict[bytes, list[Edit]] = defaultdict(list)
        for edit in edits:
            (start, end, new), data = edit.splices[0], self._sites.source.data
            if new == HOLE and (value_of(data[start:end].decode()) or 0) > 1:
                by_text[data[start:end]].append(edit)
        yield from (_joined(group, 1) for group in by_text.values() if len(group) > 1)


def _joined(edits: list[Edit], extra_cost: float) -> Edit:
    """One edit that makes all of these, with the same number in each hole."""
    first, is_switched = edits[0], all(edit.switches for edit in edits)
    return Edit(
        [splice for edit in edits for splice in edit.splices],
        first.cost + extra_cost,
        [switch for edit in edits for switch in edit.switches] * is_switched,
        max(edit.width for edit in edits),
        [fill for fill in first.fills if not fill.member],
    )
