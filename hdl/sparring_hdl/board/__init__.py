"""The board shell: `game_top` behind a serial port, a button and three LEDs."""
