"""Everything that decides a grade, so that a stored one is reused only if none of it changed."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

from sparring_grading.assignment import Assignment
from sparring_grading.results import FORMAT
from sparring_sim.support.errors import is_users_file, shown
from sparring_sim.support.files import MEGABYTE, read_text
from sparring_sim.support.tools import icarus, run_tool

_BENCH_MODULE = "sparring_bench_"
_OURS = ("sparring_sim", "sparring_grading", "sparring_games", "sparring_cli")
_ONLY_COMPUTE = frozenset(
    {
        *(*_OURS, "sparring_golden", "sparring_hdl", "amaranth", "__future__", "abc"),
        *("array", "binascii", "bisect", "cmath", "collections", "copy", "dataclasses", "decimal"),
        *("enum", "fractions", "functools", "hashlib", "heapq", "itertools", "math", "operator"),
        *("re", "statistics", "string", "struct", "types", "typing", "zlib"),
    }
)
_READ_ANYTHING = frozenset({"open", "input", "eval", "exec", "__import__", "__builtins__"})
_LIBRARIES = ("amaranth", "cocotb", "numpy", "pyosys", "pyslang")


def own_packages() -> list[Path]:
    """The folders of the library and of its clients."""
    return [Path(__file__).parents[1] / name for name in _OURS]


def assignment_digest(assignment: Assignment, packages: Sequence[Path]) -> str:
    """Of the bench, the options and our `packages`. It is the same on every machine."""
    facts: list[object] = [FORMAT, version("sparring"), assignment.seed, assignment.budget]
    facts += [assignment.top, assignment.may_inline, assignment.headers]
    files = [path for package in packages for path in sorted(package.rglob("*"))]
    files = [path for path in files if "__pycache__" not in path.parts]
    for exam in assignment.exams:
        bench, own = exam.bench, exam.bench.design
        facts += [bench.module, bench.model_hash, bench.interface, bench.waived, exam.digest]
        facts += [own.parameters, own.sources.defines]
        files += sorted(bench.scenarios.rglob("*.toml")) if bench.scenarios else []
    files += _users_modules().values()
    facts += [hashlib.sha256(path.read_bytes()).hexdigest() for path in files if path.is_file()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def tool_versions() -> list[str]:
    """What else a grade depends on. Shards need not agree on it."""
    simulator = run_tool([icarus().vvp, "-V"]).stdout.partition("\n")[0]
    return [sys.version, simulator, *map(version, _LIBRARIES)]


def unseen_input() -> str | None:
    """Where the teacher's Python may read something that the digest leaves out, if it does.

    A model can read files, the environment or another program, at any time and in any process.
    Rather than track all that, this accepts only code that has no means to: code that imports
    nothing but the teacher's own loaded modules and libraries that only compute.
    """
    own = _users_modules()
    waiting = [name for name in own if name.startswith(_BENCH_MODULE)]
    seen = set(waiting)
    while waiting:
        file = own[name := waiting.pop()]
        if file.suffix != ".py":
            return f"{shown(file)} is not Python source"
        for node in ast.walk(ast.parse(read_text(file, 100 * MEGABYTE))):
            if isinstance(node, ast.Name) and node.id in _READ_ANYTHING:
                return f"{shown(file)}:{node.lineno} uses {node.id}"
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            for imported in _imported(node, sys.modules[name]):
                if imported in own:
                    waiting += {imported} - seen
                    seen.add(imported)
                elif imported.partition(".")[0] not in _ONLY_COMPUTE:
                    return f"{shown(file)}:{node.lineno} imports {imported}"
    return None


def _imported(node: ast.Import | ast.ImportFrom, importer: ModuleType) -> Iterator[str]:
    """The modules that this statement may run, with the packages that hold them."""
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = node.module or ""
        if node.level:
            base = resolve_name("." * node.level + base, importer.__package__ or importer.__name__)
        # A name that the module lacks is a submodule that has not been loaded yet.
        members = {name: getattr(sys.modules.get(base), name, sys) for name in names if name != "*"}
        names = [base, *(f"{base}.{n}" for n, it in members.items() if isinstance(it, ModuleType))]
    for name in names:
        parts = name.split(".")
        yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def _users_modules() -> dict[str, Path]:
    found = {}
    for name, module in sorted(sys.modules.items()):
        is_ours = name.startswith(("sparring_", "__")) and not name.startswith(_BENCH_MODULE)
        file = None if is_ours else getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (is_users_file(file) or name.startswith(_BENCH_MODULE)):
            found[name] = Path(file)
    return found
