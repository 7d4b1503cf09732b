"""Questions about the place of a node in the syntax tree: its names, its block and its clock."""

from collections.abc import Iterator

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.assertions.records import Unsupported
from sparring_sim.frontend.syntax import Node, ancestors, find

NAMES = (Kind.IdentifierName, Kind.IdentifierSelectName)
MODULES = (Kind.ModuleDeclaration, Kind.InterfaceDeclaration, Kind.ProgramDeclaration)
ALWAYS = (Kind.AlwaysBlock, Kind.AlwaysFFBlock, Kind.AlwaysCombBlock, Kind.AlwaysLatchBlock)
ROUTINES = (Kind.FunctionDeclaration, Kind.TaskDeclaration)
_SCOPES = (*MODULES, Kind.GenerateBlock, Kind.PackageDeclaration, Kind.CompilationUnit)
_HOLDERS = (*_SCOPES, Kind.GenerateRegion, Kind.IfGenerate, Kind.LoopGenerate)
_NAMED = {
    Kind.PropertyDeclaration: "name",
    Kind.SequenceDeclaration: "name",
    Kind.LetDeclaration: "identifier",
    Kind.ClockingDeclaration: "blockName",
    Kind.TypedefDeclaration: "name",
}


def inside(node: Node, *kinds: Kind) -> Node:
    """The nearest ancestor of one of these kinds, or None."""
    return next((each for each in ancestors(node) if each.kind in kinds), None)


def item_of(node: Node) -> Node:
    """The module item, such as an `always` block, that holds the node."""
    while not (
        node.parent.kind in _HOLDERS
        or (node.parent.kind == Kind.ElseClause and node.parent.parent.kind == Kind.IfGenerate)
        or (node.parent.parent and node.parent.parent.kind == Kind.CaseGenerate)
    ):
        node = node.parent
    return node


def names_in(node: Node) -> set[str]:
    return {each.identifier.valueText for each in find(node, *NAMES)}


def local_names(node: Node) -> set[str]:
    """The names that the block around the node declares. Outside it they mean something else."""
    item = item_of(node)
    declarators = find(item, Kind.Declarator) if item.kind in (*ALWAYS, Kind.InitialBlock) else ()
    return {each.name.valueText for each in declarators}


def assigned_at_once(node: Node) -> set[str]:
    """The names that the block around the node declares, or assigns with `=`."""
    item = item_of(node)
    if item.kind not in (*ALWAYS, Kind.InitialBlock):
        return set()
    targets = (each.left for each in find(item, Kind.AssignmentExpression))
    return local_names(node).union(*map(names_in, targets))


def counters_around(node: Node) -> set[str]:
    """The counters of the procedural loops that hold the node."""
    counters = set()
    for loop in ancestors(node):
        if loop.kind == Kind.ForeachLoopStatement:
            counters |= names_in(loop.loopList) - names_in(loop.loopList.arrayName)
        elif loop.kind == Kind.ForLoopStatement:
            for start in loop.initializers[::2]:
                is_new = start.kind == Kind.ForVariableDeclaration
                counters |= {start.declarator.name.valueText} if is_new else names_in(start.left)
    return counters


def visible_items(node: Node) -> Iterator[Node]:
    """The items of each scope around the node, the innermost first."""
    for scope in ancestors(node):
        if scope.kind in _SCOPES:
            yield from _items(scope)


def _items(scope: Node) -> Iterator[Node]:
    for item in scope.members:
        if item.kind in (Kind.GenerateRegion, Kind.ClockingDeclaration):
            inner = item.members if item.kind == Kind.GenerateRegion else item.items
            yield from inner
        yield item


def _declares(item: Node, name: str) -> bool:
    if item.kind in _NAMED and getattr(item, _NAMED[item.kind]).valueText == name:
        return True
    if item.kind in ROUTINES:
        return name in names_in(item.prototype.name)
    if item.kind == Kind.HierarchyInstantiation:
        return any(each.name.valueText == name for each in find(item, Kind.InstanceName))
    item = item.parameter if item.kind == Kind.ParameterDeclarationStatement else item
    declarators = [*getattr(item, "declarators", [])[::2]]
    for enum in find(item.type, Kind.EnumType) if getattr(item, "type", None) else ():
        declarators += enum.members[::2]
    return any(each.name.valueText == name for each in declarators)


def declaration(name: str, seen_from: Node, package: str | None = None) -> Node:
    """The item, the module's header or the generate loop that declares a name, or None."""
    for scope in () if package else ancestors(seen_from):
        if scope.kind == Kind.LoopGenerate and scope.identifier.valueText == name:
            return scope
        for item in _items(scope) if scope.kind in _SCOPES else ():
            if _declares(item, name):
                return item
        ports = find(scope.header, Kind.Declarator) if scope.kind in MODULES else ()
        if any(each.name.valueText == name for each in ports):
            return scope.header
    root = inside(seen_from, Kind.CompilationUnit)
    imports = [each for each in root.members if each.kind == Kind.PackageImportDeclaration]
    imports += filter(None, [inside(seen_from, *MODULES, Kind.PackageDeclaration)])
    items = (item for each in imports for item in find(each, Kind.PackageImportItem))
    wanted = {package} if package else {item.package.valueText for item in items}
    for each in root.members:
        if each.kind == Kind.PackageDeclaration and each.header.name.valueText in wanted:
            for item in each.members:
                if _declares(item, name):
                    return item
    return None


def clock_of_block(item: Node) -> Node:
    """The one edge of an `always` block whose signal the block does not read, or None."""
    if item.kind not in ALWAYS or item.statement.kind != Kind.TimingControlStatement:
        return None
    events = find(item.statement.timingControl, Kind.SignalEventExpression)
    events = [each for each in events if each.edge]
    if len(events) > 1:
        read = names_in(item.statement.statement)
        events = [each for each in events if read.isdisjoint(names_in(each))]
    return events[0] if len(events) == 1 else None


def default_clock(node: Node) -> Node:
    """The event of the `default clocking` that applies here, or None."""
    for item in visible_items(node):
        if item.kind == Kind.DefaultClockingReference:
            return getattr(declaration(item.name.valueText, node), "event", None)
        is_clocking = item.kind == Kind.ClockingDeclaration
        if is_clocking and item.globalOrDefault.kind == TokenKind.DefaultKeyword:
            return item.event
    return None


def nearest_clock(node: Node) -> Node:
    """That of its block, else the default one, else the only one in its module."""
    if clock := clock_of_block(item_of(node)) or default_clock(node):
        return clock
    module = inside(node, *MODULES)
    clocks = [clock_of_block(each) for each in find(module, *ALWAYS)] if module else []
    for spec in find(module, Kind.PropertySpec) if module else ():
        clocks += find(spec.clocking, Kind.SignalEventExpression) if spec.clocking else []
    distinct = {"".join(str(each).split()): each for each in clocks if each}
    if len(distinct) != 1:
        raise Unsupported("it is not clear which clock it uses")
    return next(iter(distinct.values()))
