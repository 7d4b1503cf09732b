"""What a design's outputs showed."""

from dataclasses import dataclass, field

from sparring_sim.ir.ports import Words


@dataclass(frozen=True)
class Stop:
    """A simulation that ended before its sequence did."""

    cycle: int
    """From 1; 0 is the opening reset."""
    reason: str
    hung: bool = False
    skipped: bool = False
    """The sequence was never begun, because earlier ones stopped."""


def stop_message(reason: str) -> str:
    """The `reason` of a Stop, for what a design printed as it failed."""
    is_assertion = reason.startswith("its own assertion")
    return reason if is_assertion else f"the simulation ended early: {reason}"


SKIPPED = Stop(0, "not run, because the simulation keeps stopping", skipped=True)


@dataclass(frozen=True)
class Signals:
    """The outputs at one moment of every cycle, a row for each row of the inputs."""

    values: Words
    unknown: Words | None = None
    """Bits that are X (their value is 0) or Z (1). None from a two-state simulator."""
    sees_z: bool = False
    """Whether None in `unknown` means that every bit is driven."""


@dataclass(frozen=True)
class Samples:
    before: Signals
    """The outputs just before the edge."""
    after: Signals | None = None
    """The outputs after the edge, for those that are sampled then."""
    stops: dict[int, Stop] = field(default_factory=dict)
    """The early end of each sequence that has one. Its later samples mean nothing."""
