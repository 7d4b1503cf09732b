"""The parts of a design that no edit may touch, because it could pass by weakening its checks.

Those are its assertions, assumptions and covers, the conditions and events under which they are
made, the constants that they name, and all logic that serves only them.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.syntax import Node, Source, ancestors, find, span

ASSIGNMENTS = tuple(kind for name, kind in Kind.__members__.items() if "AssignmentExpr" in name)

_CHECK = re.compile(
    r"(Immediate\w+|\w+Property|CoverSequence)Statement"
    r"|(Property|Sequence|Checker|Let|Clocking|DefaultDisable)Declaration|BindDirective"
)
_CHECKS = [kind for name, kind in Kind.__members__.items() if _CHECK.fullmatch(name)]
_FAILING = ("$error", "$fatal", "$stop", "$finish")
_STEPS = [kind for name, kind in Kind.__members__.items() if "crementExpression" in name]


class Protected:
    def __init__(self, source: Source) -> None:
        root = source.tree.root
        tasks = [e for e in find(root, Kind.ExpressionStatement) if source.text(e)[:1] == "$"]
        checks = find(root, *_CHECKS) + [e for e in tasks if source.text(e).startswith(_FAILING)]
        self.has_checks = bool(checks)
        self.names: dict[str, set[str]] = defaultdict(set)
        """For each module, the signals that only its checks read."""
        parts = [*checks, *(guard for each in checks for guard in _guards(each))]
        if checks:
            parts += self._serving(source, {word for each in checks for word in words(each)})
        # An edit of one of these could make a loop endless, and Yosys is slow to give up on that.
        parts += find(root, Kind.LoopStatement, Kind.DoWhileStatement)
        parts += (step for loop in find(root, Kind.ForLoopStatement) for step in loop.steps)
        parts += (loop.iterationExpr for loop in find(root, Kind.LoopGenerate))
        parts += [*tasks, *find(root, Kind.DelayControl, Kind.Delay3, Kind.SpecifyBlock)]
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(map(span, parts)):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(end, self._ends[-1])
            else:
                self._starts.append(start)
                self._ends.append(end)

    def overlaps(self, start: int, end: int) -> bool:
        """Whether any of the text between these offsets is protected."""
        at = bisect_left(self._starts, end) - 1
        return at >= 0 and self._ends[at] > start

    def _serving(self, source: Source, checked: set[str]) -> Iterator[Node]:
        """The constants that checks name, and the assignments that reach no output."""
        root = source.tree.root
        constants = [
            each
            for parent in find(root, Kind.ParameterDeclaration, Kind.EnumType)
            for each in find(parent, Kind.Declarator)
        ]
        checked = _closure(checked, [({each.name.valueText}, {*words(each)}) for each in constants])
        yield from (each for each in constants if each.name.valueText in checked)
        overrides = find(root, Kind.NamedParamAssignment)
        yield from (each for each in overrides if each.name.valueText in checked)
        if not checked.isdisjoint(each.name.valueText for each in constants):
            yield from find(root, Kind.OrderedParamAssignment, Kind.DefParam)
        modules = {m.header.name.valueText: m for m in find(root, Kind.ModuleDeclaration)}
        outputs = {name: _outputs(module) for name, module in modules.items()}
        for name, module in modules.items():
            live = set(outputs[name])
            for instance in find(module, Kind.HierarchyInstantiation):
                if outputs.get(instance.type.valueText, True):
                    live.update(words(instance))
                else:
                    yield instance
            flows = {each: _flow(each) for each in find(module, *ASSIGNMENTS, *_STEPS)}
            flows |= {
                each: ({each.name.valueText}, {*words(each)})
                for each in find(module, Kind.Declarator)
            }
            routines = find(module, Kind.FunctionDeclaration, Kind.TaskDeclaration)
            calls = [({*words(each.prototype.name)}, {*words(each)}) for each in routines]
            live = _closure(live, [*flows.values(), *calls])
            watched = _closure(checked, list(flows.values()))
            for node, (written, _) in flows.items():
                if written.isdisjoint(live):
                    if node.kind != Kind.Declarator or node.initializer:
                        self.names[name] |= written & watched
                    yield from (node, *_guards(node, alone=True))


def words(syntax: Node) -> list[str]:
    """The names and keywords in a part of the source."""
    return re.findall(r"(?<![\w'$])[A-Za-z_][\w$]*", str(syntax))


def _guards(node: Node, *, alone: bool = False) -> Iterator[Node]:
    """The conditions, labels and events that decide whether it runs.

    With `alone`, only those that decide nothing else.
    """
    for parent in ancestors(node):
        if alone and len(find(parent, *ASSIGNMENTS)) > 1:
            return
        if parent.kind == Kind.ConditionalStatement:
            yield parent.predicate
        elif parent.kind == Kind.CaseStatement:
            yield parent.expr
            items = (item for item in parent.items if item.kind == Kind.StandardCaseItem)
            yield from (label for item in items for label in item.expressions)
        elif parent.kind == Kind.TimingControlStatement:
            yield parent.timingControl
        elif parent.kind == Kind.IfGenerate:
            yield parent.condition
        elif parent.kind in (Kind.ForLoopStatement, Kind.LoopGenerate):
            start = (
                parent.initializers
                if parent.kind == Kind.ForLoopStatement
                else [parent.initialExpr]
            )
            yield from filter(None, [*start, parent.stopExpr])


def _flow(assignment: Node) -> tuple[set[str], set[str]]:
    """The names that it writes, and those on which that depends."""
    target = assignment.left if assignment.kind in ASSIGNMENTS else assignment
    written = words(target) if target.kind == Kind.ConcatenationExpression else words(target)[:1]
    return {*written}, {w for each in (assignment, *_guards(assignment)) for w in words(each)}


def _outputs(module: Node) -> set[str]:
    """The names of the ports through which it can drive something."""
    found, is_output = set[str](), False
    for port in find(module, Kind.ImplicitAnsiPort, Kind.PortDeclaration):
        if direction := getattr(port.header, "direction", None):
            is_output = direction.valueText != "input"
        if is_output or port.header.kind == Kind.InterfacePortHeader:
            found.update(each.name.valueText for each in find(port, Kind.Declarator))
    return found


def _closure(names: set[str], flows: list[tuple[set[str], set[str]]]) -> set[str]:
    """These names, and all that they depend on."""
    while more := {n for written, read in flows if written & names for n in read} - names:
        names = names | more
    return names
