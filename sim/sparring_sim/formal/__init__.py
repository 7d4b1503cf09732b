"""Proofs without bound that a design equals its model."""
