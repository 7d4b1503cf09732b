"""A FIFO between two clocks. Run it with `sparring check --bench async_fifo.py`, or with pytest."""

from sparring_sim import Bench, Stream, Verilog

bench = Bench(Verilog("async_fifo.v"), Stream(lambda i: dict(data=i.data), "in", "out"))


def test_async_fifo():
    bench.check()
