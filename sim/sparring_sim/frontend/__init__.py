"""From Verilog files or an Amaranth object to a circuit.

`sources` preprocesses the files into one unit, and `hierarchy` elaborates that with slang. Ports,
clocks and hazards are read from its symbols. `synthesis` then has Yosys flatten the design, and
`elaboration` turns the cells into gates. Start with `design`, which holds all of these.
"""
