"""Scenario files: reading, saving and selecting them."""
