"""A plain Python model as gates.

The model's source is interpreted on symbols: both sides of each test are followed, and joined by
multiplexers where they meet. Anything that the interpreter has no exact model of is refused.
"""

from sparring_sim.tracer.program import Function, Monitor, Program, Untraceable
from sparring_sim.tracer.store import trace

__all__ = ["Function", "Monitor", "Program", "Untraceable", "trace"]
