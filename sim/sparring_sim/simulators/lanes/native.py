"""Builds and loads C. The engine interprets any circuit, so it is compiled once a machine."""

import ctypes
import os
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sparring_sim.support.cache import cached
from sparring_sim.support.errors import ToolError
from sparring_sim.support.tools import cxx, run_tool

SOURCES = Path(__file__).with_name("engine")
TARGET_VARIABLE = "SPARRING_LANES_FLAGS"
"""Compiler flags to use instead of those that select this machine's own vectors."""

_FLAGS = ("-x", "c", "-std=gnu11", "-fPIC", "-fvisibility=hidden", "-Wno-psabi")
_NATIVE = (("-march=native",), ("-mcpu=native",), ())

_POINTER, _NUMBER = ctypes.c_void_p, ctypes.c_int64
_FUNCTIONS = {
    "map_circuit": (_NUMBER, [_POINTER, _POINTER, _NUMBER, _POINTER]),
    "open_player": (_POINTER, [_POINTER, _POINTER]),
    "run_player": (_NUMBER, [_POINTER, _NUMBER]),
    "step_player": (None, [_POINTER, _NUMBER, _NUMBER]),
    "close_player": (None, [_POINTER]),
    "open_search": (_POINTER, [_POINTER, _POINTER]),
    "run_search": (_NUMBER, [_POINTER, _NUMBER]),
    "kept_sequence": (_NUMBER, [_POINTER, _NUMBER, _POINTER]),
    "close_search": (None, [_POINTER]),
}


def engine() -> ctypes.CDLL:
    return _load(os.environ.get(TARGET_VARIABLE))


def address(array: NDArray[np.generic]) -> int:
    """The caller keeps `array` alive for as long as the engine uses it."""
    return array.ctypes.data


def members(numbers: str, pointers: str) -> list[tuple[str, type]]:
    """The fields of a C structure: so many int64_t, then so many pointers."""
    fields: list[tuple[str, type]] = [(name, _NUMBER) for name in numbers.split()]
    return fields + [(name, _POINTER) for name in pointers.split()]


def compiled(text: str) -> ctypes.CDLL:
    """Straight-line code, which needs registers allocated and no other optimising."""
    return _library("gates", os.environ.get(TARGET_VARIABLE), "-Og", {"circuit.c": text.encode()})


@cache
def _load(target: str | None) -> ctypes.CDLL:
    sources = {path.name: path.read_bytes() for path in sorted(SOURCES.glob("*.[ch]"))}
    library = _library("lanes", target, "-O2", sources)
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _library(
    kind: str, target: str | None, level: str, sources: Mapping[str, bytes]
) -> ctypes.CDLL:
    command, macros = _compiler(target)

    def build(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_bytes(text)
        units = [folder / name for name in sources if name.endswith(".c")]
        done = run_tool([*command, level, "-shared", *units, "-o", folder / "lanes.so"])
        if done.returncode:
            raise ToolError(f"{command[0]} could not compile {units[0]}:\n{done.stdout[-2000:]}")

    folder = cached(kind, [*command, level, macros, *sources.values()], build)
    return ctypes.CDLL(str(folder / "lanes.so"))


@cache
def _compiler(target: str | None) -> tuple[list[str], str]:
    """The command, and its predefined macros, which name its version and the CPU's features."""
    for flags in _NATIVE if target is None else [shlex.split(target)]:
        command = [cxx(), *_FLAGS, *flags]
        probe = run_tool([*command, "-E", "-dM", os.devnull])
        if not probe.returncode:
            return command, "\n".join(sorted(probe.stdout.splitlines()))
    raise ToolError(
        f"{shlex.join(command)} does not compile C:\n{probe.stdout.strip()}\n"
        f"Set CXX to GCC or Clang, and check {TARGET_VARIABLE} if it is set."
    )
