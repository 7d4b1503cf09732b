"""What a user described, made ready to run.

The arguments of a `Bench` go in, and a `Testbench` comes out: the design with its ports found, and
the agents connected to them. `circuits` turns that into a miter. Start with `description`.
"""
