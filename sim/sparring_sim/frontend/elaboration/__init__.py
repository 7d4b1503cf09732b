"""From the cells that Yosys leaves to gates. What X and Z mean is decided here.

RTLIL text goes in, and a `Circuit` comes out. `rtlil` parses it, `drivers` finds what drives each
net, `logic` makes the gates, and `netlist` folds the flip-flops and latches into one step for each
cycle. Start with `state`, which calls them in turn.
"""
