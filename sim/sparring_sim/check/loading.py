"""The benches that a command line names: one in a Python file, or one made of reference RTL."""

import importlib.util
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib.machinery import SourceFileLoader
from pathlib import Path

from sparring_sim.check.bench import Bench
from sparring_sim.frontend.design import Verilog
from sparring_sim.support.errors import InputError, blamed_on_the_user, unknown
from sparring_sim.support.files import MEGABYTE, read_text
from sparring_sim.testbench.description import Description


def load_bench(label: str) -> Description:
    """Loads the bench that FILE or FILE:NAME names."""
    file, _, name = label.rpartition(":") if re.search(r":\w+$", label) else (label, "", "bench")
    if Path(label).is_file():
        file, name = label, "bench"
    path = Path(file).absolute()
    text = read_text(Path(file), 5 * MEGABYTE)
    module_name = "sparring_bench_" + re.sub(r"\W", "_", path.stem)
    specification = importlib.util.spec_from_loader(
        module_name, SourceFileLoader(module_name, str(path))
    )
    assert specification is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(specification)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # last, or a queue.py there would break the simulator
    # Amaranth warns, as Python exits, of each design that was made and not elaborated.
    warnings.filterwarnings("ignore", ".*created but never used")
    with blamed_on_the_user("the bench does not load"):
        exec(compile(text, str(path), "exec", dont_inherit=True), vars(module))
    benches = {key: value for key, value in vars(module).items() if isinstance(value, Bench)}
    if not benches:
        raise InputError(
            f"{file}: holds no Bench; write `bench = Bench(design, model)` at its top level"
        )
    if name not in benches:
        raise InputError(f"{file}: {unknown('bench', name, benches)} (name one as {file}:NAME)")
    return replace(benches[name]._description, file=path)


def reference_bench(files: Sequence[Path]) -> Description:
    """Its design is the reference itself, until other files replace it."""
    reference = Verilog(*(file.absolute() for file in files))
    return Description(reference, reference)


def bench_with_no_model(files: Sequence[Path]) -> Description:
    return replace(reference_bench(files), model=None)
