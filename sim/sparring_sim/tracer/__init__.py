"""Turns a plain Python model into gates, by symbolic execution.

A `Program` goes in, and a `Circuit` or an `Untraceable` error comes out. The model's source is
interpreted on symbols: both sides of each test are followed, and joined by multiplexers where they
meet. Anything that the interpreter has no exact model of is refused. Start with `tracer`, and then
`machine`.
"""

from sparring_sim.tracer.program import Function, Monitor, Program, Untraceable
from sparring_sim.tracer.store import trace

__all__ = ["Function", "Monitor", "Program", "Untraceable", "trace"]
