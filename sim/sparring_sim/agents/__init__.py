"""Agents: plain Python classes that drive a design, predict its outputs or assert things of them.

What a user gives to `Bench` goes in, and an `Environment` comes out: one object that holds every
agent and takes them through a cycle. CPython runs it against a simulator, and the tracer turns the
same code into gates. So all code here that runs during a cycle keeps to what the tracer can follow,
and builds a message only in the `raise` or `assert` that needs it, which the tracer skips.

Start with `environment`, which states the interface of an agent. `stream` is built on that
interface alone, and is the example to follow for another protocol.
"""
