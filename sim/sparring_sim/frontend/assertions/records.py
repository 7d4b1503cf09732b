"""What is known of each assertion once it has been rewritten, and which ones are in force."""

from dataclasses import dataclass

from sparring_sim.ir.assertions import ASSUMES, COVERS

FREE = "sparring_free_"
"""Begins the name of a wire that the bench drives, for an `anyconst` or an `anyseq`."""
SAMPLED, ALIVE = "sparring_sampled_", "sparring_alive_"
"""These begin the names of a monitor's inputs, and of the flip-flop that sees a reset pulse."""
PROBED, UNKNOWN = "sparring_probed_", "sparring_unknown_"
"""These begin the names of the argument and the result of an `$isunknown`."""


class Unsupported(Exception):
    """An assertion cannot be checked. The message says why."""


@dataclass(frozen=True)
class Policy:
    waived: frozenset[str] = frozenset()
    assumed: frozenset[str] = frozenset()
    """These two hold `names` of assertions. One may also be waived by its `words`."""
    trusted: frozenset[str] | None = None
    """The `words` of the assumptions that are in force unasked. None stands for all of them."""
    is_bystander: bool = False
    """For a reference or a student's work: nothing is assumed, and no monitor runs."""


@dataclass(frozen=True)
class Assertion:
    """One statement of the source. It stands for all its instances."""

    kind: str
    """As written: "assert", "assume" or "cover". A call of $error or $fatal is an "assert"."""
    label: str
    """Its FILE:LINE if it has none."""
    file: str
    line: int
    names: frozenset[str]
    """All that a user may call it."""
    words: str
    """Its condition, without white space."""
    key: str
    """Names it in the messages that the rewritten design prints."""
    role: str = ""
    """What it acts as, in the words of `kind`. It is empty if the statement does nothing."""
    unchecked: str = ""
    """Why it does nothing, unless it was waived."""
    has_trigger: bool = False
    """Whether `reached` is printed, which for an assert means that its antecedent matched."""
    is_trivial: bool = False
    """Whether no finite trace could break it."""
    task: str = ""
    """$error or $fatal, if it is a call of one."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def failed(self) -> str:
        """What it prints when its condition is false."""
        if self.role == "assume":
            return ASSUMES + self.key
        if self.task:
            return f"the design called {self.task} at {self.key}"
        return f"its own assertion {self.key} failed"

    @property
    def reached(self) -> str:
        return COVERS + self.key
