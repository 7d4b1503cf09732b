"""From Amaranth components to Verilog that a person can review."""
