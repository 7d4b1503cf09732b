"""Scenario files: directed tests in TOML, and the form in which every failure is saved.

`file` reads and writes them, `vocabulary` gives the words of a cycle, and `checker` plays a
scenario against its own expectations. Start with `file`.
"""
