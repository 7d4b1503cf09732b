"""The parts of a bench's verdict that scenarios and searches share."""

from collections.abc import Collection

from sparring_sim.report.outcome import (
    NEVER_COMPARED,
    RIGHT,
    WAIVED,
    WRONG,
    WRONG_LATER,
    BenchOutcome,
)
from sparring_sim.testbench.testbench import Testbench


def bench_outcome(
    bench: Testbench, compared: Collection[str], wrong: Collection[str], later: Collection[str]
) -> BenchOutcome:
    def verdict(name: str) -> str:
        kinds = {WAIVED: bench.unchecked, WRONG: wrong, WRONG_LATER: later, RIGHT: compared}
        return next((kind for kind, names in kinds.items() if name in names), NEVER_COMPARED)

    outputs = {name: verdict(name) for name in bench.interface.outputs.offsets}
    return BenchOutcome(str(bench.interface), outputs=outputs, waived=dict(bench.waived))
