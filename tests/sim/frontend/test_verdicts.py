"""Ordinary Verilog that a front end can misread, and the verdict that the standard calls for.

Each fault lies behind a 32-bit key where it can, so that no random sample reaches it.
"""

import pytest

from sparring_sim import Bench, SparringError, Verilog

KEY = 0x1ACCE551
HEAD = "module d (input clk, rst, input [31:0] key, output reg open);\n"
LOCK = "always @(posedge clk) if (rst) open <= 0; else if (key == 32'h1ACCE551) open <= 1;\n"


class Lock:
    def __init__(self):
        self.open = False

    def outputs(self, i):
        return dict(open=self.open)

    def tick(self, i):
        self.open |= i.key == KEY


@pytest.fixture
def bench(tmp_path):
    def verilog(name, text, **options):
        (tmp_path / name).write_text(text if "endmodule" in text else f"{HEAD}{text}\nendmodule")
        return Verilog(tmp_path / name, **options)

    def make(text, model=Lock, **options):
        model = verilog("reference.sv", model) if isinstance(model, str) else model
        return Bench(verilog("d.sv", text, **options), model)

    return make


def outcome(bench, tmp_path):
    """The verdict, and the text that explains it."""
    try:
        report = bench.prove(out=tmp_path / "out")
    except AssertionError as failure:
        return "tested" if "tested" in str(failure) else "failed", " ".join(str(failure).split())
    return report.verdict, report.text


@pytest.mark.parametrize(
    ("more", "verdict", "said"),
    [
        ('always @(posedge clk) if (open && key == 7) $error("no");', "failed", "$error at"),
        ('always @* case (open) 0, 1: ; default: $error("X"); endcase', "proved", ""),
        ("always_comb held: assert (!open || key != 7);", "failed", "assertion held at"),
        ("assert final (!open || key != 7);", "failed", "d.sv:3"),
        ("wire same = open; always @* assert (same == open);", "proved", ""),
        ("late: assert property (@(posedge clk) open |=> s_eventually open);", "tested", "late"),
        ("reg r = key[0]; wire unused = r;", "failed", "no output ever changed and there is no"),
    ],
)
@pytest.mark.slow
def test_a_designs_own_checks(more, verdict, said, bench, tmp_path):
    found, text = outcome(bench(LOCK + more), tmp_path)
    assert found == verdict, text
    assert said in text


@pytest.mark.slow
def test_two_drivers_that_can_fight_fail_even_where_no_output_shows_it(bench, tmp_path):
    fight = "wire w = 0; assign w = key == 32'h6B0014F0; reg r; always @(posedge clk) r <= w;\n"
    text = fight + LOCK.replace("if (rst)", "if (rst && (r || !r || rst))")
    verdict, said = outcome(bench(text), tmp_path)
    assert verdict == "failed"
    assert "two drivers fight over w" in said


@pytest.mark.parametrize(
    ("text", "model"),
    [
        (
            "module parity (input [7:0] \\a.b , output parity); assign parity = ^\\a.b ; endmodule",
            lambda i: dict(parity=i["a.b"].bit_count() & 1),
        ),
        (
            "module d (input integer a, output integer y); always @* y = a >>> 1; endmodule",
            lambda i: dict(y=i.a >> 1),
        ),
        pytest.param(
            "interface bus (input logic on); logic [3:0] data; logic ready;\n"
            "modport sink (input data, on, output ready); endinterface\n"
            "module d (bus.sink b, output y); assign b.ready = b.on; assign y = &b.data; endmodule",
            lambda i: dict(b_ready=i.b_on, y=i.b_data == 15),
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "module d (input [3:0] g [2][2], output [3:0] y); assign y = g[1][0]; endmodule",
            "module d (input [3:0] g [2][2], output [3:0] y); assign y = +g[1][0]; endmodule",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["names", "integer", "interface", "array"],
)
def test_any_kind_of_port_is_proved(text, model, bench, tmp_path):
    verdict, said = outcome(bench(text, model), tmp_path)
    assert verdict == "proved", said


@pytest.mark.parametrize("limit", [3_000_000_000, -3_000_000_000, 2.5e9])
@pytest.mark.slow
def test_a_parameter_is_signed_at_any_size(limit, bench, tmp_path):
    text = "module d #(parameter K = 1) (input signed [39:0] a, output y);\n"
    text += "localparam longint L = K; assign y = a < L; endmodule"
    whole = int(limit)
    made = bench(text, lambda i: dict(y=i.a < whole), parameters=dict(K=limit))
    assert outcome(made, tmp_path)[0] == "proved"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"`timescale 1us/1ns\n{HEAD}assign #1 open = 0; endmodule", "d.sv:3: the delay #1 lasts"),
        ("module d (input real a, output y); endmodule", "d.sv:1: the port a is of the type real"),
        ("\nassign open = missing + ;", "d.sv:3: expected expression"),
    ],
)
def test_what_cannot_be_checked_is_named(text, message, bench):
    with pytest.raises(SparringError, match=message):
        bench(text).check()


@pytest.mark.parametrize(
    ("addresses", "words"),
    [("1, 2", [7, 1, 2, 7]), ("2, 0", [3, 2, 1, 7]), ("1, 3", [7, 1, 2, 3])],
)
def test_a_data_file_is_loaded_from_its_start_to_its_finish(tmp_path, addresses, words):
    (tmp_path / "words.hex").write_text("1 2 3 4")
    (tmp_path / "rom.v").write_text(
        f"""module rom (input [1:0] a, output [3:0] y); reg [3:0] m [0:3]; assign y = m[a];
        initial begin m[0] = 7; m[3] = 7; $readmemh("words.hex", m, {addresses}); end endmodule"""
    )
    rom = Bench(Verilog(tmp_path / "rom.v"), lambda i: dict(y=words[i.a]))
    assert outcome(rom, tmp_path)[0] == "proved"


def test_a_fill_gives_its_value_to_each_word_and_not_to_each_part(tmp_path):
    (tmp_path / "ram.sv").write_text(
        """module ram (input [11:0] a, output [15:0] y); reg [1:0][7:0] m [0:4095];
        assign y = m[a]; initial for (int k = 0; k < 4096; k++) m[k] = 8'h01; endmodule"""
    )
    ram = Bench(Verilog(tmp_path / "ram.sv"), lambda i: dict(y=1))
    assert outcome(ram, tmp_path)[0] == "proved"


@pytest.mark.slow
def test_a_choice_by_x_between_equal_values_is_compared(bench, tmp_path):
    opens = "reg bank, p, q; always @(posedge clk) {bank, p, q} <= {!bank, key[0], key[0]};"
    opens += "always @(posedge clk) open <= !rst && key == 32'h1ACCE551 && (bank ? p : q);"
    never = "always @(posedge clk) open <= 0;"
    with pytest.raises(AssertionError, match="differs from golden in open") as failure:
        bench(never, opens).prove(out=tmp_path / "out")
    assert "the gates are proved right" not in " ".join(str(failure.value).split())
