"""The steps from Verilog text to gates. Yosys elaborates; what X means is decided here."""
