from sparring_sim import ANY, Bench, Masked, Verilog


def mask_of(lanes):
    return sum(255 << 8 * lane for lane in range(4) if lanes >> lane & 1)


class Sparse:
    """A dict, and the bytes of each word that are known. A reset forgets them."""

    def __init__(self):
        self.words, self.q = {}, Masked(0, 0xFFFFFFFF)

    def outputs(self, i):
        return dict(q=self.q)

    def tick(self, i):
        if i.re:
            self.q = self.words.get(i.raddr, Masked(0, 0))
        (value, known), mask = self.words.get(i.waddr, Masked(0, 0)), mask_of(i.we)
        self.words[i.waddr] = Masked(value & ~mask | i.d & mask, known | mask)


class Zeroed:
    survives_reset = ("words",)

    def __init__(self):
        self.words, self.q = [0] * 1024, 0

    def outputs(self, i):
        return dict(q=self.q)

    def tick(self, i):
        if i.re:
            self.q = self.words[i.raddr]
        mask = mask_of(i.we)
        self.words[i.waddr] = self.words[i.waddr] & ~mask | i.d & mask


class Ring:
    def __init__(self):
        self.items, self.head, self.count = bytearray(8192), 0, 0

    def outputs(self, i):
        q = self.items[self.head] if self.count else ANY
        return dict(q=q, full=self.count == len(self.items), empty=not self.count)

    def tick(self, i):
        takes, gives = i.push and self.count < 8192, i.pop and self.count > 0
        if takes:
            self.items[(self.head + self.count) % 8192] = i.d
        self.head, self.count = (self.head + gives) % 8192, (self.count + takes - gives) % 16384


sparse = Bench(Verilog("memories.v", top="ram"), Sparse)
zeroed = Bench(Verilog("memories.v", top="ram", parameters=dict(A=10, ZEROED=1)), Zeroed)
ring = Bench(Verilog("memories.v", top="fifo"), Ring)
