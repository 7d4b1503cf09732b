"""A design's own `assert`, `assume` and `cover`, rewritten as plain Verilog.

Neither Yosys nor Icarus reads concurrent assertions, so each one becomes a small monitor in the
text that both of them read. `binding` puts bound checkers into their targets. `flattening` expands
named properties, `automata` compiles the result, and `sampling` builds the registers behind
`$past`. Start with `lowering`, which runs those last three and says what became of each assertion.
"""
