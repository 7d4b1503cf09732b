"""Results as data, and as text, JSON, JUnit XML and HTML.

A result goes in, and its renderings come out: an `Outcome` for `check`, `prove` and `regress`, a
`Suite` for `run`, or a `Score` for `mutate`. Start with `outcome`, which is what `results.json`
stores. Its field names are the keys of format 1, so a bench is listed there under "games".
"""
