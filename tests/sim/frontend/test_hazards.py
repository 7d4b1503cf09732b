from pathlib import Path

import pytest

from sparring_hdl import export_verilog
from sparring_sim.frontend.design import Design
from sparring_sim.frontend.hazards import hazards
from sparring_sim.frontend.sources import Sources

HEAD = "module t #(N = 2) (input clk, input [3:0] a, b, output reg [3:0] y); reg [3:0] r;\n"
FUNCTION = "function [3:0] f (input [3:0] v); f = v + b; endfunction "
SAMPLE = "always @(posedge clk) y <= r;"
FLOP = "endmodule module flop (input clk, input [3:0] d, output reg [3:0] q); "


def found(body, folder, top="t"):
    (folder / "t.v").write_text(f"{HEAD}{body}\nendmodule")
    return hazards(Design("t", Sources((folder / "t.v",)), top))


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
        ("always @* casex ({a, 1'bx}) 1: y = 1; default: y = 0; endcase", "x comparison", True),
        ("always @* y = $isunknown(a);", "x comparison", True),
        ("localparam U = 4'bx; always @* y = {r[0], U} === a;", "x comparison", True),
        ("task load; r = a; endtask always @(posedge clk) load; " + SAMPLE, "race", True),
        ("wire [3:0] w = r; always @(posedge clk) begin r = a; y <= w; end", "race", True),
        ("wire [3:0] w = clk ? a : b; always @(posedge clk) y <= w;", "race", True),
        ("always @(posedge clk) r = ~r; always @(posedge r[0]) y <= a;", "race", True),
        ("always @* r = a; always @* r = b; " + SAMPLE, "race", True),
        ("initial r = 1; initial r = 2; always @* y = r;", "race", True),
        ("reg late; always @* late <= clk; always @(posedge late) y <= a;", "race", True),
        ("always @* begin r[1] = r[0]; r[0] = a[0]; y = r; end", "stale read", True),
        ("always @* begin if (a) r = 1; y = r; r = b; end", "stale read", True),
        (
            "always @* for (int i = 0; i < 3; i++) begin r[i] = a[i]; y[i] = r[i+1]; end",
            "stale read",
            True,
        ),
        (
            "function f (v); reg s; begin f = s; s = v; end endfunction always_comb y = f(a);",
            "stale read",
            True,
        ),
        ("reg [3:0] s = a; always @* y = s;", "initial value", True),
        ("always @* r = a; initial y = r;", "initial value", True),
        ("always @(posedge clk iff a[0]) y <= b;", "timing", True),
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
        "always @* begin r[0] = a[0]; for (int i = 1; i < 4; i++) r[i] = r[i-1] ^ a[i]; y = r; end",
        "always @* begin case (a[0]) 0: r = 1; 1: r = 2; endcase r = r + b; y = r; end",
        "wire [3:0] w = r + 1; always @(posedge clk) r = w;",
        "if (N > 2) begin assert property (@(posedge clk) a |=> b); end",
        "always @(posedge clk) if (N > 2) y <= $random;",
        "initial r = 1; initial r = 1; always @* y = r;",
        "reg u [2:0]; always @* foreach (u[i]) begin u[i] = a[i]; y[i] = u[i]; end",
        "wire [3:0] w = r; always @(posedge clk) if (a) r = 0; else y <= w;",
        "cover property (@(posedge clk) a ##1 b);",
        "always @* casez (a) 4'b1???: y = 1; default: y = 4'bx; endcase",
        "always @* case (a[0]) 1'b0: y = 1; 1'b1: y = 2; endcase",
        "always @(posedge clk) begin r = a + b; y = r; end",
        "integer i; always @(posedge clk) for (i = 0; i < 4; i = i + 1) r[i] <= a[i];"
        "always @(posedge clk) for (i = 0; i < 4; i = i + 1) y[i] <= r[i];",
        f"flop #(1) f (clk, a, r); {FLOP} parameter P = 0; always @(posedge clk) q <= d === 1;",
    ],
)
def test_no_false_warning(body, tmp_path):
    assert found(body, tmp_path) == []


def test_a_testbench_beside_the_design_is_passed_over(tmp_path):
    body = "endmodule module bench; reg c; t dut (c); initial #5 c = 1;"
    assert [hazard.kind for hazard in found(body, tmp_path, "bench")] == ["delay"]
    assert found(body, tmp_path, "t") == []


def test_right_designs_have_none(tmp_path):
    for name, text in export_verilog().items():
        (tmp_path / name).write_text(text)
    assert hazards(Design("ours", Sources((tmp_path,)), "game_top")) == []
    theirs = Sources((Path(__file__).parents[1] / "designs" / "game.v",))
    assert hazards(Design("theirs", theirs, "game_top")) == []


def test_a_macro_that_tools_expand_differently_is_named(tmp_path):
    body = "`define MASK(a) (a & 4'ha)\nalways @* y = `MASK(b);"
    assert [(h.kind, h.place[-2:], h.unsound) for h in found(body, tmp_path)] == [
        ("macro", ":3", True)
    ]
    assert found(body.replace("4'ha", "4'h9"), tmp_path) == []


def test_a_delay_is_checked_in_its_own_time_unit(tmp_path):
    (tmp_path / "t.v").write_text(f"`timescale 10ns/1ns\n{HEAD}assign #1 y = a;\nendmodule")
    (hazard,) = hazards(Design("t", Sources((tmp_path / "t.v",)), "t"))
    assert hazard.unsound
