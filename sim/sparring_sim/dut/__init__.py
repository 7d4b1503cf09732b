"""The design under test: its sources, its ports, and the values that cross them."""
