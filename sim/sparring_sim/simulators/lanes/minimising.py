"""Fewer gates for the same logic, for a search that is long enough to repay ABC's time."""

from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.aiger import from_aiger, to_aiger
from sparring_sim.support import tools
from sparring_sim.support.scratch import scratch_folder

_SCRIPT = "&get; &fraig -x -C 50; &put; dc2; if -K 3 -a; mfs2; strash"
"""A design and its model compute much the same, so `&fraig` finds many gates to merge. The last
three commands shape the logic for the engine's three-input gates."""


def minimised(circuit: Circuit) -> Circuit:
    """Its inputs, registers and outputs keep their order. If ABC fails, it is left as it is."""
    with scratch_folder() as folder:
        (folder / "given.aig").write_bytes(to_aiger(circuit))
        script = f"read_aiger given.aig; {_SCRIPT}; write_aiger minimised.aig"
        tools.run_tool([tools.abc(), "-s", "-q", script], cwd=folder)
        try:
            smaller = from_aiger((folder / "minimised.aig").read_bytes())
        except (OSError, ValueError):
            return circuit
    return smaller if _ports(smaller) == _ports(circuit) else circuit


def _ports(circuit: Circuit) -> tuple[int, int, int]:
    return circuit.input_layout.width, len(circuit.registers), circuit.output_layout.width
