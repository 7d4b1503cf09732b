"""Synthesis: bitstreams for boards, and the area and speed of `game_top`."""
