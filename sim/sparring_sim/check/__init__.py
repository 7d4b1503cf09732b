"""`Bench`, and the pipeline that takes it to a verdict.

A bench and the options of a run go in, and an `Outcome` comes out. Start with `pipeline`, which
reads from top to bottom and names the module of each stage. `suite` only plays scenario files, for
`sparring run`.
"""
