"""A divider with handshakes. The model knows nothing of how many cycles it takes."""

from sparring_sim import Bench, Stream, Verilog

bench = Bench(
    Verilog("divider.v"),
    Stream(lambda i: dict(q=i.a // i.b, r=i.a % i.b), "job", "done"),
    assume=lambda m, i: i.b != 0,
    covers={"no remainder": lambda m, i: i.a > i.b > 1 and i.a % i.b == 0},
)


def test_divider():
    bench.check()
