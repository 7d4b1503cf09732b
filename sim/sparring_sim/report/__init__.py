"""Results as data, and as text, JSON, JUnit XML and HTML.

Start with `outcome`, which is what `results.json` stores. The other modules render or merge it.
"""
