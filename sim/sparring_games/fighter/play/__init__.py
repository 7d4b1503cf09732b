"""`sparring play`: the fighting game in a terminal, on the simulated RTL."""
