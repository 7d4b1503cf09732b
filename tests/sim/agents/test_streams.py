from pathlib import Path

import pytest

from sparring_sim import Bench, SparringError, Stream, Verilog
from sparring_sim.agents.joins import JoinWait

from .benches import MERGE, ROUTER, SLICE, beat, design

CYCLES = 30_000
RESULT_TAKEN = "end else if (done_ready) begin"
BENCHMARKS = Path(__file__).parents[3] / "bench/designs/streams.py"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("partial >= divisor", "partial > divisor", "a wrong result"),
        ("done_valid <= bits_left == 1;", "done_valid <= bits_left == 1 && divisor != 3;", "lost"),
        (RESULT_TAKEN, "end else if (done_ready && !(job_valid && done_q == 1)) begin", "doubled"),
        (RESULT_TAKEN, "end else begin", "changed under a stall"),
        (
            RESULT_TAKEN,
            "end else if (!done_ready) done_r <= 0; else begin",
            "changed under a stall",
        ),
        ("bits_left == 0 && !done_valid", "1'b0", "not taken after 1,000 cycles"),
    ],
)
@pytest.mark.slow
def test_a_fault_of_the_handshake_is_named_and_replays(
    verdict, sparring, example, old, new, message
):
    bench = example("divider", old, new)
    failure = verdict("regress", "--bench", bench, "--cycles", CYCLES, status=1)["failures"][0]
    assert message in failure["summary"]
    assert failure["scenario_text"].count("[[step]]") <= 6
    assert sparring("run", failure["scenario"], "--bench", bench).returncode == 1
    assert sparring("run", failure["scenario"], "--bench", example("divider")).returncode == 0


# It holds its input until the last beat, and sends no beat at all for a length of 0.
REPEATER = """module repeater(input aclk, aresetn, input s_axis_tvalid, output s_axis_tready,
    input [1:0] s_axis_tdata, output m_axis_tvalid, input m_axis_tready, output [7:0] m_axis_tdata);
    reg [1:0] sent; reg [7:0] total;
    assign m_axis_tvalid = s_axis_tvalid && sent < s_axis_tdata;
    assign s_axis_tready = sent == s_axis_tdata;
    assign m_axis_tdata = total;
    always @(posedge aclk)
        if (!aresetn) {sent, total} <= 0;
        else if (m_axis_tvalid && m_axis_tready) {sent, total} <= {sent + 2'd1, total + 8'd1};
        else if (s_axis_tvalid && s_axis_tready) sent <= 0;
endmodule"""


class Repeater:
    def __init__(self):
        self.total = 0

    def __call__(self, i):
        first, self.total = self.total, (self.total + i.tdata) % 256
        return [dict(tdata=(first + number) % 256) for number in range(i.tdata)]


@pytest.mark.slow
def test_axi_stream_with_a_model_that_has_state_and_gives_any_number_of_results(tmp_path):
    (tmp_path / "repeater.v").write_text(REPEATER)
    bench = Bench(Verilog(tmp_path / "repeater.v"), Stream(Repeater, "s_axis", "m_axis"))
    assert bench.prove().verdict == "proved"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["merge", "median"])
def test_a_stream_is_proved_and_one_rare_value_refutes_it(verdict, name):
    assert verdict("prove", "--bench", f"{BENCHMARKS}:{name}", status=0)["verdict"] == "proved"
    verdict("prove", "--bench", f"{BENCHMARKS}:{name}", "-DRARE", status=1)


@pytest.mark.slow
def test_the_divider_is_proved_and_one_rare_pair_refutes_it(verdict, example):
    assert verdict("prove", "--bench", example("divider"), status=0)["verdict"] == "proved"
    rare = example(
        "divider",
        "job_a, job_b, 5'd16",
        "job_a ^ 16'd1 * ({job_a, job_b} == 32'h5a17_03e9), job_b, 5'd16",
    )
    (failure,) = verdict("prove", "--bench", rare, status=1)["failures"]
    assert "a wrong result" in failure["summary"]


@pytest.mark.slow
@pytest.mark.parametrize(("top", "stream"), [("slice", SLICE), ("router", ROUTER)])
def test_maps_of_ports_and_packed_outlets_are_proved(top, stream):
    report = Bench(design(top), stream).prove()
    assert report.data["benches"][top]["outputs"].get("spare") in (None, "never compared")
    with pytest.raises(AssertionError, match=r"(?i)5a17_?c3e9|1511506921"):
        Bench(design(top, FAULT=1), stream).prove()


def test_valid_may_not_wait_for_ready():
    bench = Bench(design("shy"), Stream(lambda i: dict(x=i.x), "i", "o", patience=5))
    with pytest.raises(AssertionError, match="valid waits for ready"):
        bench.regress(2000)


@pytest.mark.slow
def test_inlets_may_overtake_each_other_but_not_inside_a_packet():
    report = Bench(design("priority_merge"), MERGE).regress(CYCLES)
    assert "in another order" in " ".join(report.text.split())
    with pytest.raises(AssertionError, match="interleave inside a packet"):
        Bench(design("priority_merge", FAULT=1), MERGE).regress(CYCLES)


@pytest.mark.parametrize(
    ("fault", "message"), [(0, None), (1, "a wrong packet|with no end"), (2, "with no end|is lost")]
)
def test_packets_are_bytes_whatever_the_beats(fault, message):
    stream = Stream(lambda packet: packet, "s", "m", patience=20, packets=True)
    bench = Bench(design("narrower", FAULT=fault), stream, covers={"odd": lambda m, p: len(p) == 3})
    if not message:
        assert bench.regress(3000).verdict == "tested"
        return
    with pytest.raises(AssertionError, match=message):
        bench.regress(3000)


@pytest.mark.slow
def test_an_outlet_is_stalled_until_the_design_is_full_however_long_that_takes(verdict, tmp_path):
    (tmp_path / "deep.py").write_text(
        "from sparring_sim import Bench, Stream, Verilog\n"
        f"design = Verilog({str(Path(__file__).with_name('designs.v'))!r}, top='bottomless',"
        " parameters=dict(A=8))\n"
        "bench = Bench(design, Stream(lambda i: dict(data=i.data), 's', 'm', patience=5))"
    )
    done = verdict("regress", "--bench", "deep.py", "--cycles", 1000, "--longest", 50, status=1)
    assert done["failures"][0]["cycles"] > 256


def asserts(i):
    assert i.data != 0
    return dict(data=i.data)


@pytest.mark.parametrize(
    ("top", "stream", "message"),
    [
        (
            "router",
            Stream(lambda i: dict(data=i.data), "s", "m"),
            r"needs outlet=, one of \[0, 1\]",
        ),
        ("router", Stream(beat, "s", "m", packets=True), "needs a `last`"),
        ("router", Stream(beat, ["s", "s"], "m"), "no input s_valid"),
        ("bottomless", Stream(asserts, "s", "m"), r"test_streams.py:\d+: .* raised AssertionError"),
    ],
)
def test_a_fault_of_a_stream_is_the_benchs(top, stream, message):
    with pytest.raises(SparringError, match=message):
        Bench(design(top), stream).regress(2000)


KEYED = """module keyed (input clk, rst, key_valid, a_valid, m_ready, output key_ready, a_ready,
    input [3:0] key_data, a_data, output reg m_valid, output reg [3:0] m_data);
    reg [3:0] key;
    assign key_ready = %s, a_ready = !m_valid && %s;
    always @(posedge clk)
        if (rst) {key, m_valid} <= 0;
        else if (key_valid && key_ready) {key, m_valid} <= {key_data, m_valid && !m_ready};
        else if (a_valid && a_ready) {m_valid, m_data} <= {1'b1, a_data ^ key};
        else if (m_ready) m_valid <= 0;
endmodule"""


class Keyed:
    def __init__(self):
        self.key = 0

    def __call__(self, i):
        if i.inlet == "a":
            return dict(data=i.data ^ self.key)
        self.key = i.data
        return []


@pytest.mark.slow
def test_an_inlet_may_be_passed_over_but_not_be_dead(tmp_path):
    def bench(*readies):
        (tmp_path / "keyed.v").write_text(KEYED % readies)
        return Bench(Verilog(tmp_path / "keyed.v"), Stream(Keyed, ["key", "a"], "m", patience=5))

    assert bench("1", "!key_valid").prove().verdict == "proved"
    assert bench("!a_valid", "1").prove().verdict == "proved"
    with pytest.raises(AssertionError, match="an offer is still not taken"):
        bench("!a_valid && key != 9", "1").prove()


def test_a_streams_model_cannot_survive_a_reset():
    class Surviving(Repeater):
        survives_reset = ("total",)

    with pytest.raises(SparringError, match="cannot have survives_reset"):
        Bench(design("bottomless"), Stream(Surviving, "s", "m")).regress(100)


def test_two_dead_inlets_do_not_excuse_each_other():
    wait, nothing = JoinWait(3), [False] * 3
    for _ in range(5):
        wait.count([False, True, True], nothing, is_idle=True, ends_round=True, most=3)
    for _ in range(4):
        wait.count([False, True, True], [True, False, False], False, True, most=3)
    assert (wait.passed_over, wait.waiting) == (4, [False, True, True])
