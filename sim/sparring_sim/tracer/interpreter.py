"""Calls. A function that is neither written in Python nor modelled is refused."""

import ast
import types
from collections.abc import Sequence

from sparring_sim.tracer import iteration, library, objects
from sparring_sim.tracer.arithmetic import Number
from sparring_sim.tracer.frames import Frame, Variables, bind_arguments
from sparring_sim.tracer.models import MODELS
from sparring_sim.tracer.outside import CACHED_FUNCTION, FUNCTIONS
from sparring_sim.tracer.program import Suspect
from sparring_sim.tracer.scalars import (
    class_of,
    natively,
    unsupported,
    written_method,
)
from sparring_sim.tracer.source import (
    Definition,
    is_generated,
    is_users_file,
    is_written,
    symbols_of,
)
from sparring_sim.tracer.statements import Statements
from sparring_sim.tracer.values import (
    ABSENT,
    Choice,
    Closure,
    Foreign,
    Partial,
    Table,
    Value,
    Visit,
    is_constant,
)

DEEPEST_CALL = 48
Defaults = tuple[Sequence[Value], dict[str, Value]]


class Interpreter(Statements):
    _depth = 0
    _is_in_users_code = False

    def call(self, function: Value, /, *args: Value, **kwargs: Value) -> Value:
        self.step()
        cls = type(function)
        if cls is Partial:
            return self.call(function.function, *function.args, *args, **function.kwargs | kwargs)
        if cls is Closure:
            return function.call(self, args, kwargs)
        if cls is Choice:
            return self.split(function, lambda option: self.call(option, *args, **kwargs))
        if is_written(function):
            return self._call_written(function, args, kwargs)
        if isinstance(function, (type, *FUNCTIONS)):
            return self._call_built_in(function, args, kwargs)
        if method := written_method(function, "__call__"):
            return self.call(method, function, *args, **kwargs)
        if cls is Foreign or callable(function) or "__call__" in dir(class_of(self, function)):
            unsupported(self, "calls", function)
        return self.fail(TypeError)

    def _call_built_in(
        self, function: Value, args: Sequence[Value], kwargs: dict[str, Value]
    ) -> Value:
        name = getattr(function, "__qualname__", "a function")
        owner = getattr(function, "__objclass__", None)
        if owner and args and type(args[0]) is Choice:
            return self.split(
                args[0], lambda first: self.call(function, first, *args[1:], **kwargs)
            )
        if owner and not (args and issubclass(class_of(self, args[0]), owner)):
            self.fail(TypeError)
        if model := MODELS.get(function):
            try:
                objects.signature_of(model).bind(self, *args, **kwargs)
            except TypeError:
                self.refuse(f"calls {name}() with arguments that have no circuit")
            return model(self, *args, **kwargs)
        if library.is_pure(function):
            given = (*args, *kwargs.values())

            def apply(*values: Value) -> object:
                named = dict(zip(kwargs, values[len(args) :], strict=True))
                return function(*values[: len(args)], **named)

            return natively(self, f"{name}()", apply, *given)
        if isinstance(function, type):
            return objects.construct(self, function, args, kwargs)
        if is_generated(function):
            return objects.call_dataclass_method(self, function, args, kwargs)
        if type(function) is CACHED_FUNCTION:
            return self._call_cached(function, args, kwargs)
        code = getattr(function, "__code__", None)
        if code and code.co_qualname.startswith("namedtuple."):
            return objects.call_named_tuple_method(self, code.co_name, args, kwargs)
        return self.refuse(f"calls {name}(), which has no circuit")

    def _call_cached(
        self, function: Value, args: Sequence[Value], kwargs: dict[str, Value]
    ) -> Value:
        """A cache hides nothing if only immutable values go in and out, and nothing changes."""
        why = f"calls {function.__name__}(), whose cache is state outside the model"
        before, changes = set(self.path.heap), len(self.changes)
        result = self.call(function.__wrapped__, *args, **kwargs)
        plain = all(map(self._is_immutable, (result, *args, *kwargs.values())))
        if not plain or not before.isdisjoint(self.changes[changes:]):
            self.refuse(why, Suspect)
        return result

    def _is_immutable(self, value: Value) -> bool:
        return all(
            all(map(self._is_immutable, option))
            if isinstance(option, tuple)
            else type(option) is Number or is_constant(option)
            for _, option in self.options(value)
        )

    def _call_written(
        self, function: types.FunctionType, args: Sequence[Value], kwargs: dict[str, Value]
    ) -> Value:
        code = function.__code__
        node = self.outside.definition(function)
        if node is None:
            self.reach(code.co_filename, code.co_firstlineno)
            self.refuse(
                f"the source of {code.co_name} is missing, or has changed since it was loaded"
            )
        named = (function.__kwdefaults__ or {}).items()
        defaults = (
            self.outside.value(function.__defaults__ or ()),
            {name: self.outside.value(value) for name, value in named},
        )
        return self._enter(function, None, node, defaults, args, kwargs)

    def closure(self, f: Frame, node: Definition) -> Value:
        named = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        defaults = (
            [self.evaluate(f, default) for default in node.args.defaults],
            {arg.arg: self.evaluate(f, default) for arg, default in named if default},
        )
        names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        own = symbols_of(node).local
        if any(defaults) or any(name not in own and f.home(name) for name in names):
            return Closure(lambda m, *given: m._enter(f.function, f, node, defaults, *given))
        constant = Closure(
            lambda m, *given: m._enter(f.function, None, node, defaults, *given), True
        )
        return self.outside.closures.setdefault((f.function, node), constant)

    def _enter(
        self,
        function: types.FunctionType,
        parent: Frame | None,
        node: Definition,
        defaults: Defaults,
        args: Sequence[Value],
        kwargs: dict[str, Value],
    ) -> Value:
        symbols = symbols_of(node)
        variables = self.new(
            Variables, Table(bind_arguments(self, node.args, defaults, args, kwargs))
        )
        f = Frame(function, variables, symbols.local, parent, symbols.global_)
        f.first_argument = args[0] if args else ABSENT
        if symbols.yields:

            def push(visit: Visit, _: bool) -> None:
                f.consumer, f.returns = visit, []
                iteration.without_stop(self, lambda: self._run(f, node))

            return iteration.stream(self, push)
        return self._run(f, node, forget=not symbols.outlived)

    def _run(self, f: Frame, node: Definition, forget: bool = False) -> Value:
        if self._depth > 8:
            self.end_if_impossible()
        if self._depth > DEEPEST_CALL:
            self.refuse(f"calls may nest more than {DEEPEST_CALL} deep")
        line, caller_is_users = self.line, self._is_in_users_code
        self._is_in_users_code |= is_users_file(f.function.__code__.co_filename)
        self._depth += 1
        try:
            if isinstance(node, ast.Lambda):
                f.reach(self, node.body)
                self.attempt(lambda: self.evaluate(f, node.body), f.returns)
            else:
                self.attempt(lambda: self.block(f, node.body), f.returns)
        finally:
            self._depth -= 1
            self._is_in_users_code = caller_is_users
        if forget:
            for path, _ in f.returns:
                del path.heap[f.variables]
        if caller_is_users:
            self.line = line
        return self.join(f.returns)
