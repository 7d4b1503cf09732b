"""`Bench`, and the pipeline that takes it to a verdict.

A bench and the options of a run go in, and an `Outcome` comes out. Start with `pipeline`, which
reads from top to bottom. `regression` is the search alone, and `suite` plays scenario files.
"""
