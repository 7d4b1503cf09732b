"""The adapter between scenario files and a golden model.

A `Notation` reads and writes the setup and the actions of a scenario, and names the fields that a
step may expect. A bench has a `BenchNotation`, whose actions are cycles. A `ReferenceGame` is a
model with no ports, such as a card game, which is checked against its own invariants.
"""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from sparring_sim.scenarios.fields import Field
from sparring_sim.support.errors import InputError

Setup = TypeVar("Setup")
Action = TypeVar("Action")
Observation = TypeVar("Observation")
Given = TypeVar("Given", contravariant=True)
Seen = TypeVar("Seen", covariant=True)


class Model(Protocol[Given, Seen]):
    def step(self, action: Given, /) -> Seen:
        """Apply one action. An illegal one is a refusal in the observation, not an error."""


@dataclass(frozen=True)
class Step:
    """Actions, and what is expected after the last of them."""

    actions: tuple[Any, ...]
    expect: Mapping[str, object] = field(default_factory=dict)


class DirectedRun(NamedTuple):
    """One of a bench's sequences under one seed, which is all that it takes to repeat it."""

    sequence: str
    seed: int
    longest: int


@dataclass(frozen=True)
class Scenario:
    notation: "Notation[Any, Any, Any]"
    name: str
    setup: Any
    steps: tuple[Step, ...]
    title: str = ""
    covers: tuple[str, ...] = ()
    path: Path | None = None
    consecutive: bool = False
    """It is about cycles that follow each other, so idle ones between them make it empty."""
    directed: DirectedRun | None = None
    """If this is set, it is played again in place of the steps, which only show how it went."""

    @property
    def actions(self) -> list[Any]:
        return [action for step in self.steps for action in step.actions]


class PartlyReadError(InputError):
    """Some scenarios of a file are malformed. The others can still be run."""

    def __init__(self, scenarios: list[Scenario], errors: list[str]) -> None:
        super().__init__("\n".join(errors))
        self.scenarios = scenarios
        self.errors = errors


@dataclass(frozen=True)
class Play(Generic[Setup, Action, Observation]):
    """A scenario as the golden model played it: one observation for each action."""

    setup: Setup
    actions: Sequence[Action]
    observations: Sequence[Observation]


@dataclass(frozen=True)
class Violation:
    """An invariant that failed."""

    index: int
    """The index of the action after which it failed, from 0."""
    invariant: str
    """The same words for every violation of it, so that failures can be grouped."""
    detail: str = ""


@dataclass(frozen=True)
class Task:
    """One cycle of a module, or one transaction if it is a stream."""

    count: int
    """The number of actions played, including the one that asks for it."""
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]
    """What the play says that the module must answer."""


class Handshake(NamedTuple):
    """The ports that offer a task to a stream, accept its answer, and say that there is one."""

    offered: str
    accepting: str
    answered: str


@dataclass
class Workload:
    """The part of one play that a module can do too, from its reset."""

    UNFIT: ClassVar[str] = "did not fit"

    tasks: list[Task] = field(default_factory=list)
    amount: int = 0
    """What they come to, in the game's `work_unit`."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many more there were, by the reason, which reads on from a number."""
    show: Callable[[str, int], str] = lambda port, value: str(value)
    handshake: Handshake | None = None


class Notation(ABC, Generic[Setup, Action, Observation]):
    """The adapter between one golden model and the checker. Readers raise InputError."""

    name: str
    key = "game"
    """The key under which a scenario file gives that name."""
    unit: str
    """What one action is called in reports: "cycle", "action", ..."""
    rules: Mapping[str, str]
    """Rule ID to a one-line summary. The docs hold the same IDs."""
    fields: Mapping[str, Field]
    """What a step may expect; `view` gives a value for each."""
    coverage_points: Mapping[str, str]
    """Situation that random play must reach, to the ID of the rule that it exercises."""
    suffixes: tuple[str, ...] = ()
    """The suffixes of its own file formats, which `read_file` opens."""

    @abstractmethod
    def read_setup(self, table: Mapping[str, object]) -> Setup: ...

    @abstractmethod
    def write_setup(self, setup: Setup) -> dict[str, object]: ...

    @abstractmethod
    def read_action(self, text: str) -> Action: ...

    @abstractmethod
    def write_action(self, action: Action) -> str: ...

    @abstractmethod
    def model(self, setup: Setup) -> Model[Action, Observation]: ...

    @abstractmethod
    def view(self, observation: Observation) -> Mapping[str, object]:
        """The value of each of `fields`, comparable with what its reader gives."""

    @abstractmethod
    def trace_row(self, observation: Observation) -> Mapping[str, str]:
        """Column heading to text, for `--trace` and the lead-up to a failure."""

    @abstractmethod
    def violations(self, play: Play[Setup, Action, Observation]) -> Iterable[Violation]: ...

    def play(self, setup: Setup, actions: Sequence[Action]) -> Play[Setup, Action, Observation]:
        model = self.model(setup)
        return Play(setup, actions, [model.step(action) for action in actions])

    def read_file(self, path: Path) -> list[Scenario]:
        """The scenarios in a file that has one of `suffixes`; may raise PartlyReadError."""
        raise NotImplementedError(f"{self.name} names suffixes but cannot read them")

    def explain(self, observation: Observation) -> str:
        """Words to add when an expectation fails here, such as why an action was refused."""
        return ""

    def excuse(self, key: str, expected: object, observation: Observation) -> str | None:
        """Why `key` differing from `expected` is a note and no failure, if it is."""
        return None


class ReferenceGame(Notation[Setup, Action, Observation]):
    """A game that is no module: it is checked against expectations and invariants."""

    module: str | None = None
    """The bench that does a part of its work in hardware, if there is one."""
    work_unit = "task"
    """What reports call one piece of that work."""

    games_per_regression: int
    """How many generated games a default regression plays; they reach every coverage point."""

    @abstractmethod
    def generate(self, rng: random.Random) -> Play[Setup, Action, Observation]:
        """One whole game, steered toward the rare rules. The same `rng` gives the same game."""

    @abstractmethod
    def covered(self, play: Play[Setup, Action, Observation]) -> Iterable[str]:
        """The coverage points that `play` reached, once for each time."""

    def workload(self, play: Play[Setup, Action, Observation]) -> Workload:
        """What `play` asks of `module`."""
        return Workload()
