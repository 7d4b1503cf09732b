"""Mutation testing: how many one-bit faults in the design does a bench catch?

A bench goes in, and a score comes out. Each mutant is killed by a test sequence, is proved
equivalent, or survives. Start with `campaign`.
"""
