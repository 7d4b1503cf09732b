"""The benches of streams.v."""

from typing import Any

from sparring_sim import Bench, Stream, Verilog


def same(i: Any) -> dict[str, int]:
    return {"data": i.data, "last": i.last}


fifo = Bench(Verilog("streams.v", top="stream_fifo"), Stream(same, "s_axis", "m_axis"))
merge = Bench(Verilog("streams.v", top="packet_merge"), Stream(same, ["a", "b"], "m"))
median = Bench(
    Verilog("streams.v", top="median"),
    Stream(lambda i: {"median": sorted([i.a, i.b, i.c])[1]}, "in", "out"),
)
