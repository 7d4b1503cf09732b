"""Amaranth's own CRC processor, against the CRC as its definition states it."""

from amaranth.lib.crc.catalog import CRC16_XMODEM

from sparring_sim import Bench

POLYNOMIAL = 0x1021


class Crc:
    def __init__(self):
        self.remainder = 0

    def outputs(self, i):
        # A message followed by its own CRC leaves no remainder.
        return dict(crc=self.remainder, match_detected=self.remainder == 0)

    def tick(self, i):
        if i.start:
            self.remainder = 0
        if i.valid:
            self.remainder ^= i.data << 8
            for _ in range(8):
                self.remainder <<= 1
                if self.remainder >> 16:
                    self.remainder ^= 1 << 16 | POLYNOMIAL


bench = Bench(CRC16_XMODEM(data_width=8).create(), Crc)


def test_crc():
    bench.prove()
