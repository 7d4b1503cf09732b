import pytest

from sparring_hdl.board.uart import Receiver, Transmitter
from sparring_sim import Bench, Reset, Stream, Uart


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


@pytest.mark.slow
@pytest.mark.usefixtures("in_an_empty_folder")
def test_both_directions_are_proved_against_the_frame_format():
    def same(i):
        return dict(data=i.data)

    sending = Stream(same, dict(valid="valid", ready="ready", data="byte"), Uart("tx", 4))
    assert Bench(Transmitter(4), sending).prove().verdict == "proved"
    receiving = Stream(same, Uart("rx", 4), dict(valid="valid", data="byte"))
    # Reset leaves the synchroniser alone, so it must last until the idle line has passed through.
    assert Bench(Receiver(4), receiving, reset=Reset("rst", hold=2)).prove().verdict == "proved"
