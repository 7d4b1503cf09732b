"""Constrained random search for failures, and shrinking of what it finds.

A bench goes in, and search statistics come out, with the shortest counterexample for each failure
signature. Start with `engine`, which picks the fastest simulator that can take the bench.
"""
