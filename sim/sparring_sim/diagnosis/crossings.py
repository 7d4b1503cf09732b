"""Finds out whether a failure is a crossing's fault, by trying it with no bit out of step."""

from collections.abc import Collection

from sparring_sim.diagnosis.kinds import Kind
from sparring_sim.ir.ports import Words, rows_of
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Lockstep


def crossing_kind(lockstep: Lockstep, sequence: Words, ignoring: Collection[str]) -> Kind | None:
    """A crossing is to blame if the sequence passes with its bits on time, and with all bits late.

    The second test is needed because bits that are late together only shift a clock's phase, and
    that may expose any other fault.
    """
    interface = lockstep.bench.interface
    rows, late = rows_of(sequence) if interface.crossings else [], interface.late_bits
    masks = zip(interface.crossings, (mask for mask, _ in interface.late_masks), strict=True)
    used = {crossing: mask for crossing, mask in masks if any(row & mask for row in rows)}
    if not used:
        return None
    variants = [[row | late if row & late else row for row in rows]]
    variants += [[row & ~mask for row in rows] for mask in used.values()]
    played = lockstep.compare(Sequences.of([*map(interface.inputs.array, variants)]))
    failing = played.mismatches(ignoring)
    blamed = [crossing for number, crossing in enumerate(used, start=1) if number not in failing]
    if 0 in failing or not blamed:
        return None
    crossings = " and ".join(
        f"{each.register} crosses from {' or '.join(each.source)} to "
        f"{each.readers[0]} on {' or '.join(each.destination)}"
        for each in blamed
    )
    return Kind("crossing", f"{crossings}; bits that change together can arrive apart")
