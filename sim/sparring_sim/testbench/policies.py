"""Which of the assertions in a design and in its reference are in force."""

from collections.abc import Sequence
from dataclasses import replace

from sparring_sim.frontend.assertions.records import Assertion, Policy
from sparring_sim.frontend.design import Design
from sparring_sim.ir.interface import Interface
from sparring_sim.support.errors import InputError, unknown


def named(design: Design) -> dict[str, Assertion]:
    """The design's assertions, by every name that a user may give them. Labels come last."""
    found = design.unit.assertions
    return {n: each for each in found for n in sorted(each.names)} | {e.label: e for e in found}


def with_policies(
    design: Design, reference: Design | None, waive: Sequence[str], assume: Sequence[str]
) -> tuple[Design, Design | None]:
    """Against a reference, a design may assume only what the reference does too."""
    known = named(design)
    folded = {name.casefold(): name for name in known}
    waived, assumed = (
        frozenset(name if name in known else folded.get(name.casefold(), name) for name in names)
        for names in (waive, assume)
    )
    for name in sorted(assumed):
        if name not in known or known[name].kind == "cover":
            labels = [each.label for each in design.unit.assertions if each.kind != "cover"]
            raise unknown("assertion, given to --assume:", name, labels)
        if name in waived:
            raise InputError(f"{name} cannot be both waived and assumed")
        if known[name].unchecked:
            raise InputError(
                f"{known[name].place}: {name} cannot be assumed: {known[name].unchecked}"
            )
    policy = Policy(waived.intersection(known), assumed)
    if reference:
        if any(each.kind == "assume" for each in known.values()):
            trusted = frozenset(each.words for each in reference.assumptions)
            policy = replace(policy, trusted=trusted)
        # What both sides assert is checked in the design, where a failure has a proper report.
        shared = frozenset(each.words for each in known.values() if each.kind == "assert")
        reference = replace(reference, policy=Policy(shared, is_bystander=True))
    return design if policy == design.policy else replace(design, policy=policy), reference


def serving_assertions(interface: Interface, design: Design) -> Interface:
    """With an input for each `anyconst` and `anyseq`, and the opening that assumptions need."""
    if not design.unit.assertions:
        return interface
    free = design.top_level.free
    return replace(
        interface,
        data=(*interface.data, *free),
        random=(*interface.random, *(port.name for port in free)),
        opens_with_inputs=bool(interface.reset and (free or design.assumptions)),
    )
