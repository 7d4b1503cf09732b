"""The iCE40, ECP5 and Xilinx primitives that Yosys ships simulation models of."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from sparring_sim.frontend.finder import Finder
from sparring_sim.frontend.preprocessor import Preprocessor
from sparring_sim.frontend.syntax import parse
from sparring_sim.frontend.unit import Line, joined, spell
from sparring_sim.support.errors import InputError

_LIBRARIES = {
    "ice40": ("cells_sim.v",),
    "ecp5": (
        "cells_sim.v",
        "common_sim.vh",
        "ccu2c_sim.vh",
        "cells_ff.vh",
        "cells_io.vh",
        "cells_bb.v",
    ),
    "xilinx": ("cells_sim.v", "cells_xtra.v"),
}
_BEHAVIOUR = re.compile(r"\b(?:assign|always|initial|buf|not|and|or|xor)\b")


def primitives_for(lines: Sequence[Line]) -> list[Line]:
    """The models of the primitives that these lines instantiate and do not define."""
    source = parse(joined(lines))
    defined = {each.name for each in source.definitions}
    wanted = {name for each in source.definitions for name in each.instantiates} - defined
    family = max(_LIBRARIES, key=partial(_fit, wanted, joined(lines))) if wanted else None
    if not family or not (files := {_names(family)[n] for n in wanted & _names(family).keys()}):
        return []
    # A model may instantiate others, which are in its family's first file or included from there.
    first = next(iter(files)).with_name(_LIBRARIES[family][0])
    listed = [first, *sorted(file for file in files - {first} if "_sim" not in file.name)]
    read = Preprocessor(Finder(None), (), obey_translate_off=False).read(listed)
    library = [line for each in read.lines.values() for line in each]
    return list(_models(library, wanted, defined, lines))


def _fit(wanted: set[str], text: str, family: str) -> tuple[int, int]:
    """Two families may share a name, such as LUT4. Then the ports that are connected decide."""
    known, ports = wanted & _names(family).keys(), set(re.findall(r"\.\s*(\w+)\s*\(", text))
    headers = (
        re.findall(rf"\bmodule\s+{name}\b[^;]*", _names(family)[name].read_text("utf-8"))[0]
        for name in known
    )
    return len(known), len(ports.intersection(re.findall(r"\w+", " ".join(headers))))


def _models(
    library: Sequence[Line], wanted: set[str], defined: set[str], users: Sequence[Line]
) -> Iterator[Line]:
    source = parse(joined(library))
    for name in sorted({used for each in wanted for used in source.used_by(each)} - defined):
        if model := source.modules.get(name):
            lines = library[source.line(model.start) - 1 : source.line(model.end)]
            if not model.instantiates and not _BEHAVIOUR.search(joined(lines)):
                place = next((place for text, place in users if name in text.split()), lines[0][1])
                raise InputError(
                    f"{spell(place)}: Yosys has no model of what the primitive {name} does; "
                    "define a module of that name, or check the design beneath it"
                )
            yield "`default_nettype wire", lines[0][1]
            yield from lines


@cache
def _names(family: str) -> dict[str, Path]:
    """For each primitive of a family, the file that defines it."""
    package = find_spec("pyosys")
    assert package and package.origin
    files = [Path(package.origin).parent / "share" / family / name for name in _LIBRARIES[family]]
    return {
        name: file
        for file in reversed(files)
        for name in re.findall(r"\bmodule\s+(\w+)", file.read_text("utf-8"))
    }
