"""Each rule of each protocol, broken alone. One circuit for each design keeps this quick."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from sparring_sim import Bench, Bus, Verilog
from sparring_sim.check.bench import testbench_of as prepared
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.search.stimulus import random_sequences
from sparring_sim.simulators.lanes_backend import LanesBackend, gates_of

DESIGNS = Path(__file__).with_name("buses.v")


class Memory:
    def __init__(self):
        self.words = [0, 0]

    def write(self, address, data, mask):
        if address >= 4:
            return Bus.ERROR
        self.words[address // 2] = self.words[address // 2] & ~mask | data & mask
        return None

    def read(self, address):
        return self.words[address // 2] if address < 4 else Bus.ERROR


class Registers(Memory):
    def outputs(self, i):
        return dict(pins=self.words[0] & 0xFF)


class ReadBack(Memory):
    def outputs(self, i):
        return dict(differs=0)


class Events:
    def __init__(self):
        self.pending = 0

    def write(self, address, data, mask):
        self.pending &= ~data

    def read(self, address):
        pending, self.pending = self.pending, self.pending if address else 0
        return pending

    def outputs(self, i):
        return dict(irq=self.pending != 0)

    def tick(self, i):
        self.pending |= i.raised


def bench_of(top, fault):
    model = Events if top == "events" else ReadBack if "initiator" in top else Registers
    bus = Bus(model, patience=10, word_addressed=top == "pipelined_target")
    return Bench(Verilog(DESIGNS, top=top), bus, constants=dict(fault=fault))


RULES = {
    "axi_target": {
        1: "differs from the model|where the model has",
        2: r"the write to 0x\d is not accepted after 10 cycles",
        3: "while bready is low: valid may not wait for ready",
        4: "not owed|answered early",
        5: "EXOKAY",
        6: "should be answered with an error",
        7: r"the read of 0x\d is answered early",
        8: r"the response to the read of 0x\d, accepted in cycle \d+, changed under a stall",
        9: "wrongly answered with an error",
        10: "differs from the model's while no write is under way",
        11: "a write response comes that is not owed",
        12: r"^the write to 0x\d, accepted in cycle \d+, is never answered$",
        13: "withdrawn under a stall",
        14: r"^the read of .* is never answered$",
        15: "where the model has",
    },
    "apb_target": {
        1: "differs from the model",
        2: "differs from the model|where the model has",
        3: "the read of .* is never answered",
        4: "should be answered with an error",
        5: "wrongly answered with an error",
    },
    "wishbone_target": {
        1: "ack_o comes with no request .* outside CYC",
        2: "differs from the model|where the model has",
        3: "more than one of ACK, ERR and RTY",
        4: "ack_o comes with no request .* doubled",
        5: "the write to .* is never answered",
        6: "err_o comes with no request",
    },
    "pipelined_target": {
        1: "comes with no request",
        2: "where the model has",
        3: "is not accepted after 10 cycles",
        4: "is never answered",
    },
    "axi_initiator": {
        1: "half of a write is still missing",
        2: "the request on m_wvalid changed under a stall",
        3: "the request on m_arvalid is withdrawn",
    },
    "apb_initiator": {
        1: "no setup cycle",
        2: "PENABLE must be high",
        3: "a transfer changed",
        4: "PSTRB must be low during a read",
        5: "a transfer is withdrawn",
    },
    "wishbone_initiator": {
        1: "CYC falls before|STB is high outside CYC",
        2: "STB is high outside CYC",
        3: "a request changed",
        4: "a request is withdrawn",
    },
    "pipelined_initiator": {1: "CYC falls before", 2: "a request (changed|is withdrawn)"},
    "events": {1: "differs from the model|where the model has", 2: "differs from|model has"},
}
LEGAL = {"axi_target": 5, "apb_target": 3, "wishbone_target": 2, "apb_initiator": 1}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    settings = Settings(tmp_path_factory.mktemp("logs"))

    @cache
    def backend(top):
        bench = prepared(bench_of(top, 0))
        gates = gates_of(bench.design, bench.design.unit, bench.interface)
        return LanesBackend(settings.job(bench), gates)

    def found(top, fault, rounds):
        bench = prepared(bench_of(top, fault))
        lockstep, rng = Lockstep(bench, settings, backend(top)), np.random.default_rng(1)
        for _ in range(rounds):
            sequences = random_sequences(bench.interface, rng, 200, 50)
            played = lockstep.compare(sequences, constraining=True, draining=True)
            yield from (each.remark or each.moment for each in played.mismatches().values())

    return found


@pytest.mark.parametrize(
    ("top", "fault"), [(top, fault) for top, faults in RULES.items() for fault in faults]
)
def test_a_broken_rule_is_named(failures, top, fault):

    assert any(re.search(RULES[top][fault], each) for each in failures(top, fault, rounds=30))


@pytest.mark.parametrize(
    ("top", "style"), [(top, n) for top in RULES for n in (0, *range(16, 16 + LEGAL.get(top, 0)))]
)
def test_what_a_protocol_allows_passes(failures, top, style):
    assert list(failures(top, style, rounds=3)) == []
