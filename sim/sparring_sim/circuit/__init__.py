"""Verilog and Python as gates: what fast search, mutants and proofs work on."""
