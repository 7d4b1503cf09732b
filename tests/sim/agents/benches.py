"""Benches of designs.v. The tests import them, and also name them with --bench."""

from sparring_sim import Bench, Masked, Stream, Verilog


def design(top, **parameters):
    return Verilog("designs.v", top=top, parameters=parameters)


class Arbiter:
    def __init__(self):
        self.pending, self.waited = 0, [0] * 4

    def drive(self, i):
        return dict(req=i.req | self.pending)

    def tick(self, i, o):
        assert o.gnt & ~i.req == 0, "a grant with no request"
        self.pending = i.req & ~o.gnt
        self.waited = [n + 1 if self.pending >> k & 1 else 0 for k, n in enumerate(self.waited)]
        assert max(self.waited) < 4, "a request is starved"


class Producer:
    random = dict(eager=1)  # noqa: RUF012

    def drive(self, i, o):
        return dict(push=i.eager and not o.full)


class Level:
    def __init__(self):
        self.steps = 0

    def outputs(self, i):
        return dict(count=self.steps * i.step % 32)

    def tick(self, i):
        self.steps = self.steps + 1 if i.push else max(0, self.steps - i.pop)


class Store:
    survives_reset = ("words",)

    def __init__(self):
        self.words = [0] * 4

    def outputs(self, i):
        return dict(word=Masked(self.words[i.at], 0xF))

    def tick(self, i):
        if i.write:
            self.words[i.at] = i.data


def beat(i):
    return dict(data=i.data, last=i.last)


SLICE = Stream(
    lambda i: dict(data=i.data),
    dict(valid="go", ready="room", data="word"),
    dict(valid="full", ready="take", data="held"),
    patience=20,
)
ROUTER = Stream(lambda i: dict(outlet=i.dest, data=i.data), "s", "m", patience=20)
MERGE = Stream(beat, "s", "m", patience=20)

starving = Bench(design("arbiter", FAULT=1), Arbiter)
fair = Bench(design("arbiter"), Arbiter)
level = Bench(
    design("level"),
    [Level, Producer],
    constants=dict(step=range(1, 5)),
    covers={"full in steps of three": lambda m, i, o: o.full and i.step == 3 and m.steps == 4},
)
mapped = Bench(design("slice"), SLICE)
unknown_prefix = Bench(design("slice"), Stream(beat, "job", "done"))
two_drivers = Bench(design("arbiter"), [Arbiter, Arbiter])
