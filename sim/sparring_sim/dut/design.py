"""The module under test: its Verilog, which module of it, and with which parameters."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sparring_sim.dut.interface import is_reset_name
from sparring_sim.dut.sources import Sources, Unit
from sparring_sim.support.errors import InputError, quoted, shown, unknown

Parameters = Mapping[str, int | str]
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
        self._parameters = {name: _parameter(name, v) for name, v in (parameters or {}).items()}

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


def _parameter(name: str, value: object) -> int | str:
    if not re.fullmatch(r"[A-Za-z_][\w$]*", name) or not isinstance(value, int | str):
        raise InputError(f"parameter {quoted(name)}: {quoted(value)} is not an int or a str")
    return int(value) if isinstance(value, int) else value


def literal(value: int | str) -> str:
    """A parameter's value in Verilog. A str is a string, unless it reads like 8'hff."""
    if isinstance(value, str):
        is_number = re.fullmatch(r"\d*'[sS]?[bodhBODH][\da-fA-F_]+", value)
        return value if is_number else '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
    return str(int(value)) if value < 1 << 31 else f"{value.bit_length()}'d{value}"


@dataclass(frozen=True)
class Design:
    name: str
    """For messages."""
    sources: Sources
    top: str
    parameters: Parameters = field(default_factory=dict)
    amaranth: Callable[[], object] | None = None
    """Gives the Amaranth design that the Verilog was made from."""
    wrapper: str = ""
    """Generated Verilog that holds the top module."""
    unwrapped: "Design | None" = None
    """The user's module alone, if there is a wrapper."""

    def __str__(self) -> str:
        return self.name

    @property
    def own(self) -> "Design":
        """The user's module, wrapped or not."""
        return self.unwrapped or self

    @cached_property
    def unit(self) -> Unit:
        """As a simulator reads it."""
        return self._wrapped(self.sources.unit())

    @cached_property
    def synthesis_unit(self) -> Unit:
        return self._wrapped(self.sources.unit("synthesis"))

    @property
    def fingerprint(self) -> str:
        facts = (self.unit.fingerprint, self.synthesis_unit.fingerprint, self.top, self.parameters)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    @cached_property
    def top_code(self) -> str:
        pattern = rf"\bmodule\s+(?:automatic\s+)?\\?{re.escape(self.top)}(?![\w$]).*?\bendmodule\b"
        found = re.search(pattern, self.unit.text, re.S)
        return found[0] if found else ""

    def heeds_low_clock(self, clock: str | None) -> bool:
        """Whether inputs that change as the clock falls could race it."""
        text, name = self.unit.text, re.escape(clock or "")
        falling = re.findall(r"negedge\s*\(?\s*(\w+)", text)
        as_level = re.search(
            rf"if\s*\(\s*[!~]?\s*{name}\b|\b{name}\s*[?&|^]|[&|^~!]\s*{name}\b", text
        )
        return bool(clock and (as_level or not all(map(is_reset_name, falling))))

    def _wrapped(self, unit: Unit) -> Unit:
        return unit.appending(self.wrapper, "the stream driver") if self.wrapper else unit


def name_of(sources: Sources) -> str:
    return ", ".join(str(shown(path)) for path in sources.paths)


def choose_top(sources: Sources, stated: str | None, preferred: str | None = None) -> str:
    """`stated` must be there. `preferred` is taken if it is."""
    unit, name = sources.unit(), name_of(sources)
    if stated and stated not in unit.modules:
        raise InputError(f"{name}: {unknown('module', stated, unit.modules)}")
    if top := stated or (preferred in unit.modules and preferred):
        return top
    if not unit.modules:
        raise InputError(f"{name}: holds no module")
    # A module with no ports is somebody's testbench, and what it instantiates is then a top.
    codes = {module: Design(name, sources, module) for module in unit.modules}
    texts = {m: d.top_code for m, d in codes.items()} if len(unit.modules) < 50 else {}
    real = {m: text for m, text in texts.items() if re.search(r"\b(input|output)\b", text)}
    tops = list(unit.tops)
    if real and not set(tops) <= real.keys():
        tops = [
            module
            for module in real
            if not any(
                re.search(rf"\b{re.escape(module)}\s*(#|\w+\s*[(\[])", text)
                for other, text in real.items()
                if other != module
            )
        ]
    if len(tops) != 1:
        choices = ", ".join(tops or unit.modules)
        raise InputError(f"{name}: which of {choices} is the top module? Say top= or --top")
    return tops[0]
