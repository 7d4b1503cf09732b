"""Proofs without bound that a circuit's goals never fire, with ABC."""

from sparring_sim.formal.engine.prover import Proof, Status, prove

__all__ = ["Proof", "Status", "prove"]
