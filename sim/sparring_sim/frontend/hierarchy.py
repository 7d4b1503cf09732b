"""A design elaborated by slang: its instances, with every name, type and parameter resolved."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import pyslang
from pyslang import ast
from pyslang.ast import CompilationFlags as Flags
from pyslang.ast import SymbolKind

from sparring_sim.frontend.accesses import Process, processes_of
from sparring_sim.frontend.parameters import Parameters, literal
from sparring_sim.frontend.syntax import NEVER_FREED, Node, parse

# These make slang accept what the common simulators do. None changes a meaning.
_LENIENT = (
    Flags.AllowUseBeforeDeclare
    | Flags.AllowHierarchicalConst
    | Flags.AllowTopLevelIfacePorts
    | Flags.AllowMergingAnsiPorts
    | Flags.AllowBareValParamAssignment
    | Flags.AllowRecursiveImplicitCall
    | Flags.AllowUnnamedGenerate
    | Flags.RelaxEnumConversions
    | Flags.RelaxStringConversions
)
_SCOPES = (SymbolKind.GenerateBlockArray, SymbolKind.InstanceArray, SymbolKind.GenerateBlock)


class Hierarchy:
    """slang recovers from errors, so there is one even for a design that does not compile."""

    def __init__(self, text: str, top: str, overrides: tuple[str, ...]) -> None:
        self.source = parse(text)
        options = ast.CompilationOptions()
        options.flags, options.paramOverrides = _LENIENT, list(overrides)
        options.defaultTimeScale = pyslang.TimeScale.fromString("1ns/1ps")
        options.topModules = {top}  # This is only a view of the string, so that is kept too.
        self._compilation = ast.Compilation(pyslang.Bag([options]))
        NEVER_FREED.append((self._compilation, options, top))
        self._compilation.addSyntaxTree(self.source.tree)
        self.top: Node = next(iter(self._compilation.getRoot().topInstances), None)
        """The top instance. It is None if a parameter of that module has no value."""

    @cached_property
    def errors(self) -> list[str]:
        return self.source.complaints(self._compilation.getAllDiagnostics())

    @cached_property
    def members(self) -> list[Node]:
        """Every symbol of every instance, less those in generate branches that are not taken."""
        ports = self.top.body.portList if self.top else ()
        interfaces = [port.connection[0] for port in ports if port.kind == SymbolKind.InterfacePort]
        scopes = [each.body for each in (self.top, *interfaces) if hasattr(each, "body")]
        return [symbol for scope in scopes for symbol in _members(scope)]

    @cached_property
    def processes(self) -> list[Process]:
        return processes_of(self.members, unrolling=False)

    def line(self, node: Node) -> int:
        """The line of a symbol, a statement or an expression."""
        location = node.location if isinstance(node, ast.Symbol) else node.sourceRange.start
        return self.source.line(location.offset)


def elaborate(text: str, top: str, parameters: Parameters) -> Hierarchy:
    return _elaborate(text, top, tuple(f"{n}={literal(v)}" for n, v in parameters.items()))


_elaborate = lru_cache(maxsize=8)(Hierarchy)


def _members(scope: Node) -> Iterator[Node]:
    for symbol in scope:
        if symbol.kind == SymbolKind.Instance:
            yield symbol
            yield from _members(symbol.body)
        elif symbol.kind not in _SCOPES:
            yield symbol
        elif not symbol.isUninstantiated:
            yield from _members(symbol)
