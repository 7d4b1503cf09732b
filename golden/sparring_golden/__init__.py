"""Golden models: the rules of each game in plain Python, written without sight of the RTL."""
