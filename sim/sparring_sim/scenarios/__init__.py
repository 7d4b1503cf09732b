"""Scenario files: directed tests in TOML, and the form in which every failure is saved.

A file goes in, and a `Scenario` comes out. A `Notation` gives its words, and is the adapter that a
client implements to have words of its own. `checker` plays a scenario against its expectations.
Start with `file`, and then `notation`.
"""
