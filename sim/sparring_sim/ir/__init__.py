"""The data that the other packages share.

`aig` is the and-inverter graph in which both the design and the model end up, and `miter` joins the
two. `interface` describes a module's ports. `ports` packs a cycle of them into a row of 64-bit
words, and `sequences` holds many test sequences of such rows. Start with `aig`.
"""
