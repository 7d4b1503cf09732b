"""An unbounded model checker, built on ABC. It knows nothing of benches.

A circuit and its goals, the outputs that must never be high, go in. A proof, a trace or the depth
that was searched comes out. Start with `prover`, and then `strategies`.
"""

from sparring_sim.formal.engine.prover import Proof, Status, failure_after, prove

__all__ = ["Proof", "Status", "failure_after", "prove"]
