"""The rules of `game_top` and `shop` as SystemVerilog properties, and their proofs."""
