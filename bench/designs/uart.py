"""The benches of uart.v."""

from typing import Any

from sparring_sim import Bench, Stream, Uart, Verilog


def same(i: Any) -> dict[str, int]:
    return {"data": i.data}


transmitter = Bench(Verilog("uart.v", top="uart_transmitter"), Stream(same, "in", Uart("tx", 12)))
receiver = Bench(Verilog("uart.v", top="uart_receiver"), Stream(same, Uart("rx", 12), "out"))
