import pytest

from sparring_sim import Bench, Stream, Verilog

CLOCKS = 30_000
RESULT_TAKEN = "end else if (done_ready) begin"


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
        ("bits_left == 0 && !done_valid", "1'b0", "not taken after 1,000 clocks"),
    ],
)
@pytest.mark.slow
def test_a_fault_of_the_handshake_is_named_and_replays(
    verdict, sparring, example, old, new, message
):
    bench = example("divider", old, new)
    failure = verdict("regress", "--bench", bench, "--cycles", CLOCKS, status=1)["failures"][0]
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
        first, self.total = self.total, self.total + i.tdata
        return [dict(tdata=number % 256) for number in range(first, self.total)]


def test_axi_stream_with_a_model_that_has_state_and_gives_any_number_of_results(tmp_path):
    (tmp_path / "repeater.v").write_text(REPEATER)
    bench = Bench(Verilog(tmp_path / "repeater.v"), Stream(Repeater, "s_axis", "m_axis"))
    assert bench.regress(CLOCKS, out=tmp_path).verdict == "tested"
