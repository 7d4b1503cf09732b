"""Unbounded proofs about the exported Verilog, with Yosys, SymbiYosys and z3."""
