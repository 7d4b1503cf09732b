"""Unbounded proofs that a design does what its bench says.

A miter goes in, and a proof, a counterexample or a depth comes out. Start with `ports`. `engine`
proves any circuit and knows nothing of benches. `witnesses` finds the traces that must replay on
the reference simulator before a proof of the gates counts for the source.
"""
