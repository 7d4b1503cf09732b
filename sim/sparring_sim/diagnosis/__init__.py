"""From counterexamples to their causes.

The counterexamples of a search go in. Out comes one finding for each cause, shrunk, confirmed on
the reference simulator, and named by its kind or by the rule that it breaks. Start with
`investigation`.
"""
