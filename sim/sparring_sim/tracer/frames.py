"""Variables: where a name lives, and what one call of a function keeps."""

import ast
import builtins
import types
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sparring_sim.tracer.machine import Exits, Machine
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import or_else
from sparring_sim.tracer.values import ABSENT, Ref, Table, Value, Visit


class Variables:
    """The class of a `Ref` that holds the variables of a call or of a comprehension."""


@dataclass(slots=True)
class Frame:
    function: types.FunctionType
    """The innermost one that existed before the trace: it has the globals and the closure."""
    variables: Ref
    names: frozenset[str]
    parent: "Frame | None" = None
    global_names: frozenset[str] = frozenset()
    is_comprehension: bool = False
    first_argument: Value = ABSENT
    returns: Exits = field(default_factory=list)
    loops: list[tuple[Exits, Exits]] = field(default_factory=list)
    """For each open loop: the paths that wait after `break`, and after `continue`."""
    handling: list[Value] = field(default_factory=list)
    consumer: Visit | None = None
    """Takes what a generator yields."""
    open_tries: int = 0

    def reach(self, m: Machine, node: ast.stmt | ast.expr | ast.pattern) -> None:
        m.reach(self.function.__code__.co_filename, node.lineno)

    def home(self, name: str) -> "Frame | None":
        frame: Frame | None = self
        while frame and name not in frame.names:
            frame = None if name in frame.global_names else frame.parent
        return frame

    def load(self, m: Machine, name: str) -> Value:
        if home := self.home(name):
            value = m.path.heap[home.variables].entries.get(name, ABSENT)
            return or_else(
                m, value, lambda: m.fail(UnboundLocalError if home is self else NameError)
            )
        function, found = self.function, ABSENT
        if name in (free := function.__code__.co_freevars) and name not in self.global_names:
            cell: Any = (function.__closure__ or ())[free.index(name)]
            if cell != types.CellType():
                found = cell.cell_contents
        else:
            found = function.__globals__.get(name, vars(builtins).get(name, ABSENT))
        return m.fail(NameError) if found is ABSENT else m.outside.value(found)

    def store(self, m: Machine, name: str, value: Value) -> None:
        home = self.home(name)
        if home is None:
            m.refuse(f"changes '{name}', which is outside the model; make it an attribute", Suspect)
        entries = m.path.heap[home.variables].entries
        m.path.heap[home.variables] = Table({**entries, name: value})
        if not home.is_comprehension:
            m.changes.append(home.variables)


def bind_arguments(
    m: Machine,
    parameters: ast.arguments,
    defaults: tuple[Sequence[Value], dict[str, Value]],
    args: Sequence[Value],
    kwargs: dict[str, Value],
) -> dict[str, Value]:
    names = [parameter.arg for parameter in parameters.posonlyargs + parameters.args]
    bound = dict(zip(names, args, strict=False))
    keyword_only = [parameter.arg for parameter in parameters.kwonlyargs]
    by_keyword, extra = names[len(parameters.posonlyargs) :] + keyword_only, {}
    for name, value in kwargs.items():
        if name not in by_keyword:
            extra[name] = value
        elif name in bound:
            m.fail(TypeError)
        else:
            bound[name] = value
    positional, named = defaults
    bound = dict(zip(names[::-1], positional[::-1], strict=False)) | named | bound
    if len(bound) < len(names) + len(keyword_only):
        m.fail(TypeError)
    if parameters.vararg:
        bound[parameters.vararg.arg] = tuple(args[len(names) :])
    elif len(args) > len(names):
        m.fail(TypeError)
    if parameters.kwarg:
        bound[parameters.kwarg.arg] = m.new(dict, Table(extra))
    elif extra:
        m.fail(TypeError)
    return bound
