"""The harness. Its public surface is the `sparring` command; these modules are internal."""
