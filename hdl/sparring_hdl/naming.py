"""Names for intermediate values."""

from amaranth import Module, Signal, Value


def named(m: Module, name: str, value: Value, width: int | None = None) -> Signal:
    """`value`, cut to `width`, as a wire that waveforms and the Verilog show by this name.

    Amaranth builds an expression again wherever it is used; a wire is built once.
    """
    signal = Signal(width or len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal
