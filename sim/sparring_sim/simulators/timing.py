"""When things happen within a cycle, in nanoseconds from its falling edge."""

STAGGER_NS = 2
"""Inputs wait this long in a design that would otherwise race the falling edge."""
PULSE_NS = 20
HALF_CLOCK_NS = 50
SKEW_NS = 5
"""A bit that arrives late shows its old value for this long before the rising edge."""

CYCLE, SETTLE, POWER_ON = range(3)
"""The commands of a session: a whole cycle, one with no edge, and a new test sequence."""
