"""The module under test: its Verilog, which module of it, and with which parameters."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pyslang.ast import SymbolKind

from sparring_sim.frontend.assertions.lowering import lowered
from sparring_sim.frontend.assertions.records import Assertion, Policy
from sparring_sim.frontend.checks import for_circuit
from sparring_sim.frontend.clocking import is_reset_name
from sparring_sim.frontend.hierarchy import Hierarchy, elaborate
from sparring_sim.frontend.parameters import Parameters, checked
from sparring_sim.frontend.sources import Sources, Unit
from sparring_sim.frontend.syntax import parse
from sparring_sim.frontend.top_level import TopLevel, wrap
from sparring_sim.frontend.unit import spell
from sparring_sim.ir.interface import Pins
from sparring_sim.ir.memories import MOST_MEMORY_BITS, too_many_bits
from sparring_sim.support.errors import InputError, quoted, unknown

PathLike = str | os.PathLike[str]


class Verilog:
    """A design in Verilog or SystemVerilog: files, folders or `.f` lists.

        Verilog("fifo.v", parameters={"DEPTH": 4})
        Verilog("rtl", top="core", defines={"FAST": 1}, includes=["rtl/headers"])

    Paths are relative to the Python file that names them. `top` is needed only where several
    modules could be the top one.
    """

    def __init__(
        self,
        *files: PathLike,
        top: str | None = None,
        parameters: Parameters | None = None,
        defines: Mapping[str, object] | Iterable[str] = (),
        includes: PathLike | Iterable[PathLike] = (),
    ) -> None:
        if not files or not all(isinstance(file, str | os.PathLike) for file in files):
            raise InputError('Verilog(...) takes paths, as in Verilog("top.v", "alu.v")')
        caller = inspect.currentframe()
        named_in = caller and caller.f_back and caller.f_back.f_globals.get("__file__")
        folder = Path(named_in).absolute().parent if named_in else Path.cwd()
        folders = [includes] if isinstance(includes, str | os.PathLike) else includes
        self._sources = Sources(
            tuple(shortest(folder / file) for file in files),
            tuple(shortest(folder / include) for include in folders),
            _defines(defines),
        )
        self._top = top
        self._parameters = {name: checked(name, v) for name, v in (parameters or {}).items()}

    def __repr__(self) -> str:
        return f"Verilog({', '.join(repr(str(path)) for path in self._sources.paths)})"


def shortest(path: Path) -> Path:
    """Absolute, so that it survives a change of folder, and without `..` where that is safe."""
    tidy = Path(os.path.normpath(path))
    return tidy if tidy.resolve() == path.resolve() else path


def _defines(defines: Mapping[str, object] | Iterable[str]) -> tuple[tuple[str, str], ...]:
    if isinstance(defines, Mapping):
        texts = {None: "", True: "1", False: "0"}
        return tuple(
            (name, texts[value] if isinstance(value, bool | None) else str(value))
            for name, value in defines.items()
        )
    return tuple(map(read_define, [defines] if isinstance(defines, str) else defines))


def read_define(text: str) -> tuple[str, str]:
    """NAME or NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_][\w$]*", name.strip()):
        raise InputError(f"{quoted(text)} is not a macro; write NAME or NAME=VALUE")
    return name.strip(), value if equals else "1"


class CompileError(InputError):
    """The Verilog is not valid."""


@dataclass(frozen=True)
class Design:
    name: str
    """What messages call it."""
    sources: Sources
    top: str
    parameters: Parameters = field(default_factory=dict)
    amaranth: Callable[[], object] | None = None
    """Gives the Amaranth design that the Verilog was made from."""
    policy: Policy = field(default_factory=Policy)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def unit(self) -> Unit:
        """The design as a simulator reads it."""
        return self.unit_from(self.written_unit)

    @cached_property
    def synthesis_unit(self) -> Unit:
        if self.sources.unit("synthesis") is self.sources.unit():
            return self.unit
        return self.unit_from(self.sources.unit_of(self.top, self.parameters, "synthesis"))

    @cached_property
    def written_unit(self) -> Unit:
        """Like `unit`, but with its assertions as the user wrote them."""
        return self.sources.unit_of(self.top, self.parameters)

    def unit_from(self, written: Unit) -> Unit:
        """What `unit` would be, had this been written."""
        return lowered(written, self.top, self.parameters, self.policy)

    def patched(self, file: Path, text: str) -> "Design":
        """The design that there would be if one of its files held this text."""
        return replace(self, sources=replace(self.sources, patched=((file, text),)))

    @property
    def fingerprint(self) -> str:
        facts = (self.unit.fingerprint, self.synthesis_unit.fingerprint, self.top, self.parameters)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    @property
    def hierarchy(self) -> Hierarchy:
        return elaborate(for_circuit(self.unit.text), self.top, self.parameters)

    @cached_property
    def top_level(self) -> TopLevel:
        try:
            return wrap(self.hierarchy, self.parameters)
        except InputError as error:
            kind = CompileError if self.hierarchy.errors else InputError
            verdict = "does not compile:\n" if self.hierarchy.errors else ""
            raise kind(f"{self}: {verdict}{self.unit.explain(str(error))}") from None

    @property
    def pins(self) -> Pins:
        free = {port.name for port in self.top_level.free}
        return {name: pin for name, pin in self.top_level.pins.items() if name not in free}

    @property
    def assumptions(self) -> list[Assertion]:
        """Those of its own that are in force."""
        return [each for each in self.unit.assertions if each.role == "assume"]

    @property
    def has_assertions(self) -> bool:
        return any(each.role in ("assert", "cover") for each in self.unit.assertions)

    def heeds_low_clock(self, clocks: Sequence[str]) -> bool:
        """Whether inputs that change as a clock falls could race it."""
        top = self.top_level
        falling = [name for edges in top.edges for edge, name in edges if edge == "neg"]
        is_read = not top.levels.isdisjoint(clocks) or top.has_inner_edges
        return bool(clocks and (is_read or not all(map(is_reset_name, falling))))

    def check_memories(self) -> None:
        """Refuses one past the limit, before any tool has tried to hold it."""
        for symbol in self.hierarchy.members:
            is_array = symbol.kind == SymbolKind.Variable and symbol.type.isUnpackedArray
            if is_array and (bits := symbol.type.bitstreamWidth) > MOST_MEMORY_BITS:
                raise InputError(
                    f"{spell(self.unit.place(self.hierarchy.line(symbol)))}: "
                    f"{too_many_bits(symbol.name, bits)}. Make it smaller with a parameter, or "
                    "simulate it with --backend icarus"
                )


def choose_top(sources: Sources, stated: str | None, preferred: str | None = None) -> str:
    """`stated` must be there. `preferred` is taken if it is."""
    unit = sources.unit()
    source = parse(unit.text)
    modules, tops = source.modules, source.tops
    if (top := stated or preferred) and top in modules:
        return top
    if len(tops) == 1 and not stated:
        return tops[0]
    if errors := source.complaints(source.tree.diagnostics):
        raise CompileError(f"{sources}: does not compile:\n{unit.explain(errors[0])}")
    if stated:
        raise InputError(f"{sources}: {unknown('module', stated, modules)}")
    if not modules:
        raise InputError(f"{sources}: holds no module")
    choices = ", ".join(tops or modules)
    raise InputError(f"{sources}: which of {choices} is the top module? Say top= or --top")
