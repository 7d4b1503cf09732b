"""An arbiter's promises, with no word on how it chooses."""

from sparring_sim import Bench, Verilog


class Arbiter:
    def __init__(self):
        self.pending, self.waited = 0, [0] * 4

    def drive(self, i):  # a request stays up until it is granted
        return dict(req=i.req | self.pending)

    def tick(self, i, o):
        assert o.gnt & ~i.req == 0, "a grant with no request"
        assert o.gnt.bit_count() <= 1, "two grants at once"
        self.pending = i.req & ~o.gnt
        self.waited = [n + 1 if self.pending >> k & 1 else 0 for k, n in enumerate(self.waited)]
        assert max(self.waited) < 4, "a request is starved"


bench = Bench(Verilog("arbiter.v"), Arbiter)


def test_arbiter():
    bench.check()
