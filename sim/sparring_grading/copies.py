"""What the path of a file says about whether it is an old copy, a tool's output or a handout.

A name is only ever evidence between two files that define the same module. A file that alone
holds the design is graded whatever it is called.
"""

import re
from collections import Counter
from pathlib import PurePath

TOOL_FOLDER = re.compile(
    r"(?:incremental_)?db|output_files|obj_dir|sim_build|xsim\.dir"
    r"|.+\.(?:cache|runs|sim|hw|ip_user_files)"
)
"""Vivado, Quartus and the simulators fill folders of these names."""

_COPY = re.compile(
    r"old(?:er)?|backups?|bak|bkp|copy|orig(?:inal)?|prev(?:ious)?|draft|unused|archived?|broken"
    r"|attic|netlist|funcsim|timesim|stub|bb|starter|skeleton|template|handout"
)
_SCRATCH = re.compile(r"te?mp|synth|simulation|tb|test(?:bench)?s?")


def copy_words(path: PurePath, module: str = "") -> Counter[str]:
    """The words in `path` that mark a copy. Those that only spell the module's name do not."""
    words = [word for word in _words(path, module) if _COPY.fullmatch(word)]
    return Counter([*words, *filter(TOOL_FOLDER.fullmatch, path.parent.parts)])


def is_scratch(path: PurePath, module: str = "") -> bool:
    """Weaker evidence, since `temp` may be a temperature and `test` the name of an exam."""
    return any(map(_SCRATCH.fullmatch, _words(path, module)))


def _words(path: PurePath, module: str) -> list[str]:
    def spaced(name: str) -> str:
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
        return " ".join(re.findall(r"[a-z]+", parted))

    return re.sub(rf"\b{spaced(module)}\b", "", spaced(str(path))).split()
