import pytest

from sparring_sim import Bench, Bus, SparringError, Stream, Verilog
from sparring_sim.check.bench import testbench_of as prepared
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.scenarios.notation import DirectedRun
from sparring_sim.simulators.lanes_backend import LanesBackend, gates_of

from .benches import design
from .test_bus_rules import DESIGNS

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture
def failures(tmp_path):
    """Runs one sequence under a few seeds, on gates, and gives what went wrong."""

    def run(verilog, agent, sequence, **options):
        bench, settings = (
            prepared(Bench(verilog, agent, sequences=[sequence], **options)),
            Settings(tmp_path),
        )
        gates = gates_of(bench.design, bench.design.unit, bench.interface)
        lockstep = Lockstep(bench, settings, LanesBackend(settings.job(bench), gates))
        played = lockstep.direct([DirectedRun(sequence.__name__, seed, 400) for seed in range(3)])
        return {each.remark or each.moment for each in played.mismatches().values()}

    return run


@pytest.fixture
def on_a_bus(failures):
    def run(sequence, top="apb_target", fault=0):
        bus = Bus(word_addressed=top == "pipelined_target")
        return failures(Verilog(DESIGNS, top=top), bus, sequence, constants=dict(fault=fault))

    return run


async def reads_back(tb):
    value = tb.random.getrandbits(16)
    assert await tb.write(2, value) is None
    await tb.write(2, 0xAB00, mask=0xFF00)
    assert await tb.read(2) == 0xAB00 | value & 0xFF
    assert await tb.read(4) is Bus.ERROR
    assert (await tb.cycle()).pins == 0


@pytest.mark.parametrize(
    ("top", "style"),
    [("axi_target", 0), ("apb_target", 18), ("wishbone_target", 17), ("pipelined_target", 0)],
)
def test_one_sequence_serves_every_bus(on_a_bus, top, style):
    assert on_a_bus(reads_back, top, style) == set()


async def polls_for_ever(tb):
    while not await tb.read(0):
        pass


async def uses_an_error(tb):
    await tb.read(4) & 1


@pytest.mark.parametrize(
    ("sequence", "fault", "message"),
    [
        (reads_back, 2, "the sequence reads_back fails: assert"),
        (polls_for_ever, 0, "does not end within 400 cycles"),
        (uses_an_error, 0, "answered with an error, and has no data"),
    ],
)
def test_a_sequence_fails_the_design(on_a_bus, sequence, fault, message):
    found = on_a_bus(sequence, fault=fault)
    assert found and all(message in each for each in found)


async def forgets_await(tb):
    await tb.cycle()
    assert tb.read(0)


async def is_unaligned(tb):
    await tb.read(1)


async def misspells(tb):
    await tb.cycle(falut=1)


async def sends_nowhere(tb):
    await tb.send(data=1)


async def does_nothing(tb):
    pass


@pytest.mark.parametrize(
    ("sequence", "message"),
    [
        (forgets_await, "without `await`"),
        (is_unaligned, r"test_sequences.py:\d+: .* not a multiple of 2 below 0x8"),
        (misspells, "did you mean 'fault'"),
        (sends_nowhere, "needs a stream"),
        (does_nothing, "plays no cycle"),
    ],
)
def test_a_fault_of_a_sequence_is_the_benchs(on_a_bus, sequence, message):
    with pytest.raises(SparringError, match=message):
        on_a_bus(sequence)


async def passes_packets(tb):
    packets = [tb.random.randbytes(length) for length in (1, 5, 4)]
    for packet in packets:
        await tb.send(packet)
    assert [await tb.receive() for _ in packets] == packets


async def is_routed(tb):
    await tb.send(data=7, dest=1)
    await tb.send(dict(data=9))
    assert await tb.receive(outlet=0) == dict(data=9)
    assert (await tb.receive()).data == 7


def test_a_sequence_sends_and_receives(failures):
    stream = Stream(lambda packet: packet, "s", "m", packets=True)
    assert failures(design("narrower"), stream, passes_packets) == set()
    assert failures(design("router"), Stream(None, "s", "m"), is_routed) == set()


@pytest.mark.slow
def test_a_failed_assert_is_saved_as_a_scenario_that_replays(verdict, sparring, example):
    no_model = ('Bus(Registers, "s_axil")', 'Bus(prefix="s_axil")')
    bench = example("registers", *no_model, "words[0][7:0]", "words[0][7:0] & 8'hf7")
    (failure,) = verdict("regress", "--bench", bench, "--cycles", 1000, status=1)["failures"]
    assert "the sequence lights_a_pattern fails" in failure["summary"]
    assert "the write to 0x0 is accepted" in failure["report"]
    assert sparring("run", failure["scenario"], "--bench", bench).returncode == 1
    assert sparring("run", failure["scenario"], "--bench", example("registers")).returncode == 0
