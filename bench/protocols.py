"""Designs with handshakes: search speed over cocotb in the same run, and the time to a proof.

    python -m bench.protocols [WORD...]

With words, it measures only the rows whose label holds one of them.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from bench.measuring import DESIGNS, ROOT, Proof, cocotb_rate, show_proofs, sparring
from sparring_sim.report.text import show, table
from sparring_sim.search.plan import DEFAULT_BUDGET
from sparring_sim.support.console import notice, out


class Baseline(NamedTuple):
    label: str
    rate: Callable[[], float]
    """Measures its cycles a second."""
    least: int
    """The ratio over it that the project holds itself to."""
    aim: int


class Speed(NamedTuple):
    """A row for each baseline, with the ratio of `sparring regress` on one core over it."""

    label: str
    bench: str
    """FILE:NAME, in `DESIGNS`."""
    cycles: int
    baselines: Sequence[Baseline]


def regression(bench: str, cycles: int, backend: str) -> tuple[float, float]:
    """Cycles a second, with the four-state sample and without the build; and the peak MB."""
    options = ["--bench", f"{DESIGNS / bench}", "--cycles", str(cycles), "--backend", backend]
    done = sparring("regress", *options, "--jobs", "1", verdicts=["tested"])
    amount = sum(game["amount"] for game in done.document["games"].values())
    return amount / done.document["seconds"], done.megabytes


def icarus_rate(bench: str) -> float:
    return regression(bench, 30_000, "icarus")[0]


def proof(label: str, bench: str) -> Proof:
    """`bench` is FILE:NAME in `DESIGNS`, or a whole path."""
    return Proof(label, ["--bench", DESIGNS / bench], int(DEFAULT_BUDGET), 20)


TWO_CLOCKS = ROOT / "docs/examples/async_fifo"
SPEEDS = [
    Speed(
        "a FIFO between two clocks, 16 x 8",
        f"{TWO_CLOCKS}.py",
        1_000_000_000,
        [
            Baseline("the icarus backend", partial(icarus_rate, f"{TWO_CLOCKS}.py"), 1000, 1000),
            Baseline("cocotb", partial(cocotb_rate, f"{TWO_CLOCKS}.v", "async_fifo"), 1000, 1000),
        ],
    ),
    Speed(
        "a stream FIFO, 16 x 33",
        "streams.py:fifo",
        1_000_000_000,
        [
            Baseline("the icarus backend", partial(icarus_rate, "streams.py:fifo"), 2500, 6000),
            Baseline("cocotbext-axi", partial(cocotb_rate, "streams.v", "stream_fifo"), 2000, 5000),
        ],
    ),
    *(
        Speed(
            f"a RAM, {size} x 32",
            f"rams.py:{name}",
            40_000_000,
            [Baseline("cocotb", partial(cocotb_rate, "rams.v", "ram"), 100, 100)],
        )
        for size, name in (("16K", "large"), ("1,638", "tenth"))
    ),
    Speed(
        "four AXI4-Lite registers",
        "buses.py:axil",
        1_000_000_000,
        [Baseline("cocotbext-axi", partial(cocotb_rate, "buses.v", "axil_registers"), 2000, 5000)],
    ),
]
PROOFS = [
    proof("a RAM, 16K x 32", "rams.py:large"),
    proof("four AXI4-Lite registers", "buses.py:axil"),
    proof("four APB registers", "buses.py:apb"),
    proof("four Wishbone registers", "buses.py:wishbone"),
    proof("a FIFO between two clocks, 16 x 8", f"{TWO_CLOCKS}.py"),
    proof("a stream FIFO, 16 x 33", "streams.py:fifo"),
    proof("the divider example", f"{ROOT}/docs/examples/divider.py"),
    proof("two packet streams merged", "streams.py:merge"),
    proof("a three-stage median of 16-bit words", "streams.py:median"),
    proof("a UART transmitter, 12 cycles a bit", "uart.py:transmitter"),
    proof("a UART receiver, 12 cycles a bit", "uart.py:receiver"),
]


def ratios(speed: Speed) -> Iterator[list[str]]:
    notice(f"Timing {speed.label}...")
    rate, megabytes = regression(speed.bench, speed.cycles, "lanes")
    for label, measure, least, aim in speed.baselines:
        theirs = measure()
        figures = (f"{each:,.0f}" for each in (rate, megabytes, theirs, rate / theirs, least, aim))
        yield [speed.label, label, *figures, "" if rate / theirs >= least else "MISSED"]


def main(words: Sequence[str]) -> None:
    def is_wanted(row: Speed | Proof) -> bool:
        return not words or any(word in row.label for word in words)

    rows = [row for speed in filter(is_wanted, SPEEDS) for row in ratios(speed)]
    headings = ["design", "over", "cycles a second", "MB", "theirs", "ratio", "at least", "aim", ""]
    show(out, table(headings, rows))
    out.print()
    show_proofs(list(filter(is_wanted, PROOFS)))


if __name__ == "__main__":
    main(sys.argv[1:])
