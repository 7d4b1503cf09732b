from itertools import count
from pathlib import Path

import pytest

from sparring_hdl import export_verilog
from sparring_sim.circuit.elaboration.syntax import Tokens
from sparring_sim.circuit.hazards import hazards
from sparring_sim.dut.sources import Sources

HEAD = "module t #(N = 2) (input clk, input [3:0] a, b, output reg [3:0] y); reg [3:0] r;\n"
FUNCTION = "function [3:0] f (input [3:0] v); f = v + b; endfunction "
FLOP = "endmodule module flop (input clk, input [3:0] d, output reg [3:0] q); "


def found(body, folder, top=None):
    (folder / "t.v").write_text(f"{HEAD}{body}\nendmodule")
    return hazards(Sources((folder / "t.v",)), top)


@pytest.mark.parametrize(
    ("body", "kind", "unsound"),
    [
        ("always @(a) y = a & b;", "sensitivity list", True),
        ("always @(a or r) if (b > N) y = a; else y = r;", "sensitivity list", True),
        ("always @(a[0]) y = a[0] + a[1];", "sensitivity list", True),
        ("always @(a) begin r <= a; y <= r; end", "sensitivity list", True),
        ("always @(a) begin y = 0; y[b] = a[0]; end", "sensitivity list", True),
        (FUNCTION + "always @* y = f(a);", "sensitivity list", True),
        (FUNCTION + "wire [3:0] w = f(a);", "sensitivity list", True),
        ("always @* begin y = r; r = a; end", "stale read", True),
        ("// synopsys translate_off\n// synopsys translate_on", "translate_off", False),
        ("`ifndef SYNTHESIS\n`endif", "ifdef SYNTHESIS", False),
        ("always @* (* full_case *) case (a) default: y = b; endcase", "case pragma", False),
        ("always @(posedge clk) y <= #1 a;", "delay", False),
        ("always @(posedge clk) y <= #500 a;", "delay", True),
        ("initial #1 r = 0;", "delay", True),
        ("always @(posedge clk) begin @(a) y <= b; end", "timing", True),
        ("always @* if (a) y = b;", "latch", False),
        ("always @* case (a[1:0]) 2'd0, 2'd1: y = b; 2'd2: y = 0; endcase", "latch", False),
        ("always @* y = r === 4'bx;", "x comparison", True),
        ("always @* y = {4{1'bz}} !== r;", "x comparison", True),
        ("always @* case (r) 4'b1x00: y = 1; default: y = 0; endcase", "x comparison", True),
        ("wire w = 1'bx; always @* casex (w) 0: y = 1; default: y = 0; endcase", "casex", False),
        ("always @(posedge clk) r = a; always @(posedge clk) y <= r;", "race", True),
        ("wire w = r; always @(posedge clk) r = a; always @(posedge clk) y <= w;", "race", True),
        (
            f"always @(posedge clk) r = a; flop f (clk, r, ); {FLOP} always @(posedge clk) q <= d;",
            "race",
            True,
        ),
        (f"flop f (clk, a, r), g (clk, r, y); {FLOP} always @(posedge clk) q = d;", "race", True),
        ("always @(posedge clk) if (a) force y = 1;", "force", True),
        ("reg m [0:7]; wire signed [2:0] n = a; wire w = m[n];", "signed index", True),
        ("always @(posedge clk) y <= $random;", "system function", True),
    ],
)
def test_each_hazard_is_found(body, kind, unsound, tmp_path):
    assert [(h.kind, h.place, h.unsound) for h in found(body, tmp_path)] == [
        (kind, f"{tmp_path / 't.v'}:2", unsound)
    ]


@pytest.mark.parametrize(
    "body",
    [
        "localparam K = 1, L = 2; always @(a, b) begin r = a + K; y = r + b + L + N; end",
        "integer i; always @(a) for (i = 0; i < N; i = i + 1) y[i] = a[i];",
        "always @(a) begin : named reg t; t = a[0]; for (int i = 0; i < 4; i++) y[i] = t; end",
        'always @(a) begin y = a; $display("%d at %t", b, $time); end',
        "reg [3:0] m [0:3]; initial m[0] = 1; always @(a) y = m[a];",
        "typedef enum {ON, OFF} mode; always @(a) y = a == ON;",
        "always @(a[0] or b) y = a[0] + b[1];",
        FUNCTION + "always_comb y = f(a);",
        "always @* casez (a) 4'b1???: y = 1; default: y = 4'bx; endcase",
        "always @* case (a[0]) 1'b0: y = 1; 1'b1: y = 2; endcase",
        "always @(posedge clk) begin r = a + b; y = r; end",
        "integer i; always @(posedge clk) for (i = 0; i < 4; i = i + 1) r[i] <= a[i];"
        "always @(posedge clk) for (i = 0; i < 4; i = i + 1) y[i] <= r[i];",
        f"flop #(1) f (clk, a, r); {FLOP} parameter P = 0; always @(posedge clk) q <= d === 1;",
    ],
)
def test_no_false_alarm(body, tmp_path):
    assert found(body, tmp_path) == []


def test_a_testbench_beside_the_design_is_passed_over(tmp_path):
    body = "endmodule module bench; reg c; t dut (c); initial #5 c = 1;"
    assert [hazard.kind for hazard in found(body, tmp_path)] == ["delay"]
    assert found(body, tmp_path, "t") == []


def test_right_designs_have_none(tmp_path):
    for name, text in export_verilog().items():
        (tmp_path / name).write_text(text)
    assert hazards(Sources((tmp_path,))) == []
    assert hazards(Sources((Path(__file__).parents[1] / "designs" / "game.v",))) == []


def test_a_flat_netlist_is_read_in_steps_that_grow_with_its_length(tmp_path, monkeypatch):
    steps, after = count(), Tokens.after
    monkeypatch.setattr(Tokens, "after", lambda self, at: (next(steps), after(self, at))[1])
    gates = "".join(f"wire n{n}; assign n{n} = a[0] ^ b[1];\n" for n in range(500))
    assert not found(gates, tmp_path)
    assert next(steps) < 100 * 500
