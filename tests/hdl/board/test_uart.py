import pytest

from sparring_hdl.board.uart import Receiver


@pytest.mark.parametrize("clock_hz", [12e6, 25e6])
@pytest.mark.parametrize("baud", [115_200 * 0.97, 115_200 * 1.03])
def test_back_to_back_bytes_survive_three_percent_of_baud_error(simulate, clock_hz, baud):
    receiver, sent, received = Receiver(round(clock_hz / 115_200)), b"\x00\xff\x55\x80", []
    bits = [bit for byte in sent for bit in (0, *(byte >> n & 1 for n in range(8)), 1)]

    async def bench(sim):
        await sim.tick()
        for clock in range(int(len(bits) * clock_hz / baud)):
            sim.set(receiver.rx, bits[int(clock * baud / clock_hz)])
            *_, valid, byte = await sim.tick().sample(receiver.valid, receiver.byte)
            if valid:
                received.append(byte)

    simulate(receiver, bench)
    assert bytes(received) == sent
