"""`bind`, carried out in the text, because Icarus does not know it."""

from collections.abc import Iterator, Sequence

from pyslang.syntax import SyntaxKind as Kind

from sparring_sim.frontend.syntax import Node, Source, ancestors, find, parse, span
from sparring_sim.frontend.unit import Line, joined

_HOSTS = (Kind.ModuleDeclaration, Kind.InterfaceDeclaration)


def with_binds_in_place(lines: list[Line]) -> list[Line]:
    """Move each bound instance to the end of its target. A bind with no known target stays."""
    if not any("bind" in line for line, _ in lines):
        return lines
    source = parse(joined(lines))

    def between(start: int, end: int) -> list[Line]:
        parts = enumerate(source.data[start:end].decode().split("\n"), source.line(start) - 1)
        return [(part, lines[number][1]) for number, part in parts if part.strip()]

    changes: list[tuple[int, int, list[Line]]] = []
    for bind in find(source.tree.root, Kind.BindDirective):
        is_unconditional = bind.parent.kind in (Kind.CompilationUnit, *_HOSTS)
        hosts = list(_hosts(bind, source)) if is_unconditional else []
        if hosts and all(host for host, _ in hosts):
            changes.append((*span(bind), []))
            (first, place), *rest = between(*span(bind.instantiation))
            for host, opening in hosts:
                end = span(host.endmodule)[0]
                changes.append((end, end, [(opening + first, place), *rest]))
    moved, at = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        moved += [*between(at, start), *new]
        at = end
    return [*moved, *between(at, len(source.data))]


def _hosts(bind: Node, source: Source) -> Iterator[tuple[Node, str]]:
    """For each target, the module that gets the instance, and the words to put before that."""
    modules = {each.header.name.valueText: each for each in find(source.tree.root, *_HOSTS)}
    instances = [each for each in find(source.tree.root, Kind.HierarchicalInstance) if each.decl]

    def children(name: str, parents: Sequence[Node]) -> list[Node]:
        named = [each for each in instances if each.decl.name.valueText == name]
        return [each for each in named if not parents or _host_of(each) in parents]

    listed = bind.targetInstances.targets[::2] if bind.targetInstances else [bind.target]
    for target in listed:
        path = [name.strip("\\ ") for name in source.text(target).split(".")]
        module, instance = modules.get(path[0]), None
        module = None if bind.targetInstances and len(path) == 1 else module
        parents = [module] if module else list(filter(None, [_host_of(bind)]))
        for name in path[bool(module) :]:
            found = children(name, parents)
            instance = found[0] if len(found) == 1 else None
            if not (module := instance and modules.get(instance.parent.type.valueText)):
                break
            parents = [module]
        kind = instance and instance.parent.type.valueText
        if module and instance and sum(e.parent.type.valueText == kind for e in instances) > 1:
            # Only one instance is meant. Yosys can bind that, by its name in its parent.
            yield _host_of(instance), f"bind {path[-1]} "
        else:
            yield module, ""


def _host_of(node: Node) -> Node:
    return next((each for each in ancestors(node) if each.kind in _HOSTS), None)
