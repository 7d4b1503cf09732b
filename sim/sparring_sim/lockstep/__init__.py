"""Running a bench against a simulator, cycle by cycle.

Test sequences go in, and a `Comparison` of the design's outputs with the expected ones comes out.
A model that only predicts runs ahead of the design. Agents that react to it run in `closed_loop`.
Start with `lockstep`.
"""
