"""Charging differences to a bench's rules."""

from collections.abc import Collection, Iterator
from itertools import islice

from sparring_sim.diagnosis.kinds import Kind
from sparring_sim.ir.ports import Words, row_of
from sparring_sim.lockstep.comparison import AFTER_RESET, BETWEEN_EDGES, Comparison, Mismatch
from sparring_sim.lockstep.cpython import PythonModel
from sparring_sim.support.errors import blamed_on_the_user
from sparring_sim.testbench.rules import Rule
from sparring_sim.testbench.testbench import Testbench

HELD, BROKEN, NOT_SEEN = "held", "broken", "not seen"


def rules_in_force(bench: Testbench, sequence: Words, first: int = 0) -> Iterator[dict[str, Rule]]:
    """For each cycle of a sequence as it was driven, from the one with index `first`."""
    if (plan := bench.golden.plan) and plan.tickers.get(plan.subject or ""):
        # The state that `when` would be asked about depends on the design.
        always = {name: rule for name, rule in bench.rules.items() if not rule.when}
        yield from [always] * (len(sequence) - first)
        return
    with blamed_on_the_user("a rule raised"):
        for model, inputs in islice(
            PythonModel(bench.golden, bench.interface).states(sequence), first, None
        ):
            yield {n: r for n, r in bench.rules.items() if not r.when or r.when(model, inputs)}


def rule_broken(
    bench: Testbench, sequence: Words, mismatch: Mismatch, kind: Kind | None = None
) -> str | None:
    """The first rule that governs an output of the mismatch, on the cycle that made it wrong."""
    if not bench.rules or not mismatch.differences:
        return None
    # A fault of reset breaks the rule about reset, whatever is going on when it shows.
    if mismatch.moment == AFTER_RESET or (kind and kind.is_of_reset):
        sequence = bench.interface.inputs.array([bench.interface.reset_bit])
    in_force = next(rules_in_force(bench, sequence, len(sequence) - 1))
    governing = (n for n, rule in in_force.items() if any(map(rule.governs, mismatch.differences)))
    return next(governing, None) if mismatch.moment != BETWEEN_EDGES else None


def rule_verdicts(
    bench: Testbench,
    comparison: Comparison,
    broken: Collection[str | None],
    ignoring: Collection[str] = (),
) -> dict[str, str]:
    """A rule held if it was seen at work before its sequence went wrong, and is not `broken`."""
    verdicts = {name: BROKEN if name in broken else NOT_SEEN for name in bench.rules}
    mismatches, layout = comparison.mismatches(ignoring), bench.interface.outputs
    for number, sequence in enumerate(comparison.driven):
        if NOT_SEEN not in verdicts.values():
            break
        ends = [len(sequence) + 1, comparison.expected.illegal.get(number, len(sequence) + 1)]
        clean = min([*ends, mismatches[number].cycle] if number in mismatches else ends) - 1
        start = comparison.sequences.span(number).start
        for row, in_force in enumerate(rules_in_force(bench, sequence[: max(0, clean)]), start):
            for name, rule in in_force.items():
                if verdicts[name] == NOT_SEEN:
                    checked = layout.named(row_of(comparison.expected.before.care[row]))
                    if any(rule.governs(output) for output in checked if output not in ignoring):
                        verdicts[name] = HELD
    return verdicts
