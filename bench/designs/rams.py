"""A RAM of 16K words, and one of a tenth of that."""

from functools import partial
from typing import Any

from sparring_sim import ANY, Bench, Verilog


class Ram:
    def __init__(self, size: int) -> None:
        self.words: list[Any] = [ANY] * size
        self.q: Any = ANY

    def outputs(self, i: Any) -> dict[str, Any]:
        return {"q": self.q}

    def tick(self, i: Any) -> None:
        self.q = self.words[i.raddr] if i.raddr < len(self.words) else ANY
        if i.we and i.waddr < len(self.words):
            self.words[i.waddr] = i.d


large = Bench(Verilog("rams.v"), partial(Ram, 16384))
tenth = Bench(Verilog("rams.v", parameters={"WORDS": 1638}), partial(Ram, 1638))
