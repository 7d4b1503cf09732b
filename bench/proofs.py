"""Three checks, timed from the command to its verdict with nothing of the design cached."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import ROOT, Proof, show_proofs
from sparring_games.exports import exported

RARE_PRICES = "{Price0, Price1, Price2, Price3, Price4} == 50'h2d6f1c94a3b57"


def replaced(file: Path, old: str, new: str) -> str:
    if old not in (text := file.read_text()):
        raise SystemExit(f"{file} no longer has '{old}'")
    return text.replace(old, new)


def proofs(scratch: Path) -> Iterator[Proof]:
    yield Proof("our export against the Python model", [], 240, 60)

    examples = ROOT / "docs/examples"
    (scratch / "fifo.v").write_text((examples / "fifo.v").read_text())
    (scratch / "fifo.py").write_text(replaced(examples / "fifo.py", "4", "8"))
    yield Proof("a ring FIFO, 8 x 8, against a deque", ["--bench", scratch / "fifo.py"], 60, 10)

    game_top, shop = exported()
    fault = replaced(
        game_top, "= p1_lacked | p2_lacked", f"= p1_lacked | p2_lacked | {RARE_PRICES}"
    )
    (scratch / "rare.v").write_text(fault)
    yield Proof(
        "a fault at one value of 50 input bits", [scratch / "rare.v", shop], 30, None, "failed"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        show_proofs(list(proofs(Path(name))))


if __name__ == "__main__":
    main()
