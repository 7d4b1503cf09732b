"""Icarus says what each design means; the circuit must agree wherever Icarus has no X."""

import random
from pathlib import Path

import pytest

from sparring_sim.frontend.design import Design
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.synthesis import Unsynthesizable, synthesize
from sparring_sim.support.errors import InputError
from sparring_sim.support.tools import icarus, run_tool

LANES = 64
ALL = (1 << LANES) - 1
HEAD = "module t (input clk, rst, input [3:0] a, b, output reg [3:0] y);\n"


@pytest.fixture
def unit(tmp_path):
    def of(text):
        whole = HEAD + text + "\nendmodule" * (not text.endswith("endmodule"))
        (tmp_path / "t.sv").write_text(text if text.startswith("module") else whole)
        (tmp_path / "words.hex").write_text("3//three\n/* next */ @2 a_ x")
        return Design("t", Sources((tmp_path / "t.sv",)), "t").unit

    return of


def on_circuit(circuit, cycles):
    """Each clock's outputs in binary, with x for a bit that the free values can change."""
    dice, shown = random.Random(0), []
    state = {
        r.current: dice.getrandbits(LANES) if r.initial is None else ALL * r.initial
        for r in circuit.registers
    }
    for inputs in cycles:
        values = {0: 0, **state, **{bit: dice.getrandbits(LANES) for bit in circuit.free}}
        for name, word in circuit.inputs.items():
            values |= {bit: ALL * (inputs.get(name, 0) >> n & 1) for n, bit in enumerate(word)}
        values |= {literal ^ 1: value ^ ALL for literal, value in values.items()}
        for node, gate in enumerate(circuit.aig.gates):
            if gate:
                values[2 * node] = values[gate[0]] & values[gate[1]]
                values[2 * node + 1] = values[2 * node] ^ ALL
        shown.append(
            {
                name: "".join({0: "0", ALL: "1"}.get(values[bit], "x") for bit in word[::-1])
                for name, word in circuit.outputs.items()
            }
        )
        state = {r.current: values[r.next] for r in circuit.registers}
    return shown


def on_icarus(text, circuit, cycles, folder, generation="-g2012"):
    outputs = [name for name in circuit.outputs if name[0] != "@"]
    lines = [f"reg [{len(word) - 1}:0] {name};" for name, word in circuit.inputs.items()]
    lines += [f"wire [{len(circuit.outputs[name]) - 1}:0] {name};" for name in outputs]
    ports = ", ".join(f".{name}({name})" for name in ["clk", *circuit.inputs, *outputs])
    lines += ["reg clk = 0;", f"t dut ({ports});", "initial begin"]
    for inputs in cycles:
        lines += ["#1", *(f"{name} = 'd{inputs.get(name, 0)};" for name in circuit.inputs)]
        lines += [f'#5 $display("{"%b " * len(outputs)}", {", ".join(outputs)});']
        lines += ["clk = 1; #5 clk = 0;"]
    (folder / "all.sv").write_text("\n".join([text, "module bench;", *lines, "end endmodule"]))
    built = run_tool(
        [icarus().iverilog, generation, "-gstrict-expr-width", "-o", "sim", "all.sv"], cwd=folder
    )
    assert built.returncode == 0, built.stdout
    printed = run_tool([icarus().vvp, "sim"], cwd=folder).stdout.replace("z", "x").splitlines()
    return [dict(zip(outputs, line.split(), strict=True)) for line in printed]


def random_cycles(circuit, count, seed=0):
    dice = random.Random(seed)
    cycles = [
        {name: dice.getrandbits(len(word)) for name, word in circuit.inputs.items()}
        for _ in range(count)
    ]
    return [{**inputs, "rst": int(n % 23 == 0)} for n, inputs in enumerate(cycles)]


def expression(dice, depth):
    if depth == 0:
        return dice.choice(
            ["a", "b", "s", "u", "a[1:0]", "s[2]", "3", "(-2)", "4'd9", "3'sd2", "0"]
        )
    x, y, z = (expression(dice, dice.randrange(depth)) for _ in range(3))
    binary = "+ - * / % & | ^ ~^ << >> >>> <<< < <= > >= == != && ||"
    return dice.choice(
        [
            *(f"({x} {operator} {y})" for operator in binary.split()),
            *(f"({operator}{x})" for operator in ["-", "~", "!", "&", "|", "^", "~^", "~&"]),
            *(f"({x} ? {y} : {z})", f"$signed({x})", f"$unsigned({x})", f"({x} ** a[1:0])"),
            *("w[a]", "w[s]", "w[3 * a[1:0] +: 3]", "w[s -: 4]", "w[b +: 5]", "{s, a[2:0]}"),
        ]
    )


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 30))]
)
def test_generated_expressions(seed, unit, tmp_path):
    dice = random.Random(seed)
    sources = [expression(dice, dice.randint(1, 3)) for _ in range(60)]
    text = "module t (input clk, input [3:0] a, input [5:0] b, input signed [3:0] s, "
    text += "input signed [6:0] u, input [9:0] w"
    text += "".join(f", output [{dice.choice([0, 3, 8])}:0] y{n}" for n in range(60)) + ");\n"
    text += "".join(f"assign y{n} = {source};\n" for n, source in enumerate(sources)) + "endmodule"
    circuit = synthesize(unit(text), "t", clocks=["clk"])
    cycles, known = random_cycles(circuit, 40, seed), 0
    checked = zip(
        on_icarus(text, circuit, cycles, tmp_path), on_circuit(circuit, cycles), cycles, strict=True
    )
    for expected, got, inputs in checked:
        for n, source in enumerate(sources):
            for wanted, bit in zip(expected[f"y{n}"], got[f"y{n}"], strict=True):
                assert wanted in ("x", bit), (source, inputs, expected[f"y{n}"], got[f"y{n}"])
                known += wanted != "x"
    assert known > 3000


EXACT = {
    "unreset": "always @(posedge clk) if (a == 3) y <= b;",
    "undriven": "wire [1:0] none; always @* y = {a[0] ? 1'bz : b[0], none, a[1] ? 1'bx : 1'b0};",
    "past the end": "always @* y = {a[b], a[b[2:0] +: 3]};",
    "division by zero": "always @* y = a / b[1:0];",
    "written past the end": "always @(posedge clk) if (rst) y <= 0; else y[a[2:0]] <= b[0];",
    "memory": "reg [3:0] m [2:6]; always @(posedge clk) begin m[a] <= b; if (b[0]) m[3] <= a; end\n"
    "wire [3:0] r = m[b[2:0]]; always @* y = r;",
    "array with a reset": "reg [3:0] m [0:3]; integer i; wire [3:0] r = m[b[2:0]];\n"
    "always @(posedge clk or posedge rst) if (rst) for (i = 0; i < 4; i++) m[i] <= i;\n"
    "else m[a[2:0]] <= b; always @* y = r;",
    "printing beside a reset": "reg [3:0] m [0:3]; integer i; wire [3:0] r = m[b[2:0]];\n"
    "always @(posedge clk or posedge rst) begin if (rst) for (i = 0; i < 4; i++) m[i] <= i;\n"
    'else m[a[2:0]] <= b; $write(""); if (a == 1) begin $write(""); end else $write(""); end\n'
    "always @* y = r;",
    "printing beside work": 'always @* begin y = 1; if (a[0]) begin $write(""); y = b; end\n'
    'if (a[1]) $write(""); else y = ~y; if (a[2]) $write(""); y = y + 1; end',
    "table": "reg [3:0] m [0:3]; initial begin m[0] = 5; m[1] = 9; m[3] = 1; m[0] = 6; end\n"
    "wire [3:0] r = m[a[1:0]]; always @* y = r;",
    "parallel_case": "always @* begin y = b; (* parallel_case, full_case *) casez (a) // synopsys "
    "parallel_case\n4'b1???: y = 1; 4'b?1??: y = 2; endcase end",
    "x in a case item": "always @* case (a) 4'b1x: y = 1; 4'b10: y = 2; default: y = b; endcase",
    "full case": "always @* case (a[1:0]) 0: y = 1; 1, 2: y = b; 3: y = ~b; endcase",
    "variable items": "always @* case (1'b1) a[0]: y = 1; a[1]: y = 2; default: y = b; endcase",
    "case equality": "always @* y = {a === b, a !== 4'b1x00, a[0] === 1'bz, a === 3};",
    "bits feed bits": "wire [3:0] g = a ^ (g >> 1); wire [4:0] c = {b | a & c[3:0], 1'b0};\n"
    "always @* y = g ^ c[4:1];",
    "held by reset": "reg [3:0] r = 2; always @(posedge clk, posedge rst)\n"
    "if (rst) y <= 9; else begin y <= r; r <= #1 a; end",
    "synchroniser": "reg [1:0] ok; wire n = !rst;\n"
    "always @(posedge clk, negedge n) if (!n) ok <= 0; else ok <= {ok[0], 1'b1};\n"
    "always @(posedge clk, negedge ok[1]) if (!ok[1]) y <= 5; else y <= y + a;",
    "registered clear": "reg clear; wire c = rst | clear;\n"
    "always @(posedge clk, posedge rst) if (rst) clear <= 0; else clear <= a[0];\n"
    "always @(posedge clk, posedge c) if (c) y <= 0; else y <= y + b;",
    "functions and plusargs": "function [3:0] f (input [3:0] v); integer i; begin f = 0;\n"
    "for (i = 0; i < 4; i = i + 1) if (v[i]) f = f + i; end endfunction integer n;\n"
    'always @* if ($test$plusargs("a") || $value$plusargs("n=%d", n)) y = 0; else y = f(a);',
    "signed casts": "always @* y = {int'({a, 28'd0}) < 0, signed'(a) < 0, 2'(a) == 1, 1'b0};",
    "two-state variables": "bit [3:0] n; int k;\n"
    "always @(posedge clk) begin n <= n + a; k <= k + 1; end always_comb y = n ^ k[3:0];",
    "ascending words": "reg [0:3] m [0:1]; initial begin m[0] = 0; m[1] = 0; end\n"
    "always @(posedge clk) m[a[0]][b[1:0]] <= a[1]; wire [3:0] r = m[b[2]]; always @* y = r;",
    "downward part": "always @(posedge clk) if (rst) y <= 0; else y[a[0] + 2 -: 2] <= b[1:0];",
    "hierarchical name": "if (1) begin : g wire [3:0] s = a + b; end always @* y = g.s;",
    "width of a parameter": "parameter [3:0] A = 12, B = 7; localparam S = A + B;\n"
    "always @* y = a == S;",
    "real parameter": "parameter real T = 12.5e-6, F = 0.4e6; localparam integer N = T * F;\n"
    "always @* y = a == N;",
    "<= in initial": "reg [3:0] m [0:1]; initial begin m[0] <= 3; m[1] <= 5; y <= 1; end\n"
    "always @(posedge clk) y <= y + m[a[0]];",
    "= and <= in one block": "always @(posedge clk) if (rst) y = 0; else y <= y + a;",
    "<= and = in logic": "always @* if (a[0]) y = b; else y <= ~b;",
    "data file after a fill": "reg [3:0] m [0:4]; integer k; initial begin\n"
    'for (k = 0; k < 5; k = k + 1) m[k] = 7; $readmemh("words.hex", m); m[4] = 1; end\n'
    "wire [3:0] r = m[a[2:0]]; always @* y = r;",
    "loop left by its counter": "integer k; always @* begin y = 8;\n"
    "for (k = 0; k < 4; k = k + 1) if (a[k]) begin y = k; k = 4; end y = y + k; end",
    "loop left by disable": "integer k; always @* begin : search y = 8;\n"
    "for (k = 0; k < 4; k = k + 1) begin : one if (b[k]) disable one;\n"
    "if (a[k]) begin y = k; disable search; end end end",
    "repeat": "always @* begin y = b; repeat (3) y = y + a; end",
    "repeat of a sum": "localparam [1:0] P = 3, Q = 2;\n"
    "always @* begin y = b; repeat (P + Q) y = y + a; end",
    "side effect in a print": "reg [3:0] s; function f (input x); begin s = s + x; f = 0; end\n"
    'endfunction always @* begin s = a; $write("%c", 32 + f(1)); y = s; end',
    "supplies": "supply1 [1:0] on; supply0 off; always @* y = a & {on, off, 1'b1};",
    "reset with no else": "always @(posedge clk, posedge rst) if (rst) y <= 3;",
    "reset at the end": "always @(posedge clk, posedge rst) begin y <= y + a; if (rst) y <= 3; end",
    "two resets": "wire n = !b[0]; always @(posedge clk, posedge rst, negedge n)\n"
    "if (rst || !n) y <= 3; else y <= y + a;",
    "shared bus": "wire [3:0] w; assign w = a[1:0] == 1 ? b : 4'bz; assign w = a[0] ? 4'bz : ~b;\n"
    "always @* y = w;",
    "tristate gates": "wire w, v; bufif0 (w, a[0], a[1]); notif1 (v, a[2], a[3]);\n"
    "always @* y = {w, v};",
    "latch": "always @* if (rst) y = a;",
    "latch in always_comb": "reg e; always @(posedge clk) e <= b[0]; always_comb if (e) y = a;",
    "latches on both levels": "reg [3:0] m; always @* if (!clk) m <= rst ? 0 : y + a;\n"
    "always @* if (clk) y <= m;",
    "falling edge": "reg [3:0] r; always @(posedge clk) r <= a; always @(negedge clk) y <= r + b;",
    "gated clock": "reg on; always @* if (!clk) on = a[0]; wire gated = clk & on;\n"
    "always @(posedge gated) y <= b;",
    "divided clock": "reg half = 0; reg [3:0] r; always @(posedge clk) {half, r} <= {!half, a};\n"
    "always @(posedge half) y <= r;",
    "ripple counter": "always @(posedge clk, posedge rst) y[0] <= rst ? 0 : !y[0];\n"
    "for (genvar i = 1; i < 4; i++)\n"
    "always @(negedge y[i-1], posedge rst) if (rst) y[i] <= 0; else y[i] <= !y[i];",
    "edge of an input": "always @(posedge rst) y <= 5;",
    "asynchronous load": "reg [3:0] r; always @(posedge clk) r <= a;\n"
    "always @(posedge clk, posedge rst) if (rst) y <= r; else y <= y + b;",
    "set and clear": "reg s; always @(posedge clk) s <= a == 1;\n"
    "always @(posedge clk, posedge rst, posedge s) "
    "if (rst) y <= 0; else if (s) y <= 15; else y <= b;",
    "reset of a register and an input": "reg r; wire c = r & b[0];\n"
    "always @(posedge clk) r <= a[0];\n"
    "always @(posedge clk, posedge c) if (c) y <= 0; else y <= y + 1;",
    "inout of a submodule": "wire [3:0] w; pad p (a[0], a, w), q (!a[0] && b[0], b, w);\n"
    "always @* y = w; endmodule\n"
    "module pad (input on, input [3:0] d, inout [3:0] w); assign w = on ? d : 4'bz; endmodule",
    "two drivers": "wire [3:0] w; assign w = a; assign w = b; always @* y = w;",
    "static function, twice": "function [3:0] f (input [3:0] v); reg [3:0] s;\n"
    "begin s = v + 1; f = s + s[3]; end endfunction reg [3:0] r;\n"
    "always @(posedge clk) r <= f(a); always @(posedge clk) y <= f(r) + f(b);",
    "task": "task add (input [3:0] v, output [3:0] s); s = y + v; endtask\n"
    "always @* begin y = 1; add(a, y); add(b, y); end",
}


@pytest.mark.parametrize("name", EXACT)
def test_the_circuit_is_free_exactly_where_icarus_has_x(name, unit, tmp_path):
    design = unit(EXACT[name])
    circuit = synthesize(design, "t", clocks=["clk"])
    cycles = random_cycles(circuit, 120)
    design.stage(tmp_path)
    expected = on_icarus(design.text, circuit, cycles, tmp_path)
    assert [row["y"] for row in on_circuit(circuit, cycles)] == [row["y"] for row in expected]


def outputs(design, values, name="y", **options):
    circuit = synthesize(design, "t", clocks=["clk"], **options)
    return [row[name] for row in on_circuit(circuit, [{"a": value} for value in values])]


def test_unique_promises_nothing(unit):
    design = unit("always_comb unique casez (a) 4'b???1: y = 1; 4'b??1?: y = 2; endcase")
    assert outputs(design, [3, 2, 0]) == ["0001", "0010", "0010"]


@pytest.mark.parametrize(
    "check",
    [
        "always @(posedge clk) assert (a != 5);",
        'always_comb begin named: assert (a != 5) else $fatal(1, "at %0t", $time); end',
        'always @(posedge clk) if (a > 3) assert (a != 5) $display("ok"); else begin end',
        "always @(posedge clk) if (a != 5) assert (a != 5); else $finish;",
        'always @(posedge clk) begin assume (a != 5); if (a == 5) $error("no"); end',
        "p: assert property (@(posedge clk) a[2] |-> a != 5);",
        "p: cover property (@(posedge clk) a ##1 a); always @(posedge clk) if (a == 5) $stop;",
    ],
)
def test_assertions(check, unit):
    assert outputs(unit(check), [4, 5, 6, 1], "@assertion") == ["0", "1", "0", "0"]


def test_parameters_keep_their_signs_and_strings(unit):
    design = unit(
        'module t #(parameter N = 1, S = "no", H = 0) (input clk, input a, output [2:0] y);\n'
        'assign y = {N < 0, S == "a b", H == 255}; endmodule'
    )
    assert outputs(design, [0]) == ["000"]
    assert outputs(design, [0], parameters={"N": -3, "S": "a b", "H": "8'hff"}) == ["111"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("always @* if (rst) y = y + a;", "t.sv:2: y feeds back into its own latch"),
        ("wire [3:0] n = n + a; always @* y = n;", "t.sv:2: n is in a combinational loop"),
        ("always @(posedge clk) y <= a; always @(posedge clk) y <= b;", "y has more than one"),
        (
            "reg r; function f (v); begin r = v; f = v; end endfunction\n"
            "always @* begin r = 0; y = a[0] && f(a[1]); y = y + r; end",
            "t.sv:3: this operand assigns r",
        ),
        ("always @* y = a > 2.5;", "t.sv:2: only a simulator computes with reals"),
        ("tri1 n; always @* y = n;", "t.sv:2: n is a tri1 net"),
        ("wire n; assign (weak0, weak1) n = rst; always @* y = n;", "t.sv:2: .* drive strength"),
        ("always @(posedge clk) begin y <= a; y = b; end", "t.sv:2: Yosys cannot"),
        ("integer k; always @* for (k = 0; k < 4; k++) if (a[k]) k = b;", "t.sv:2: this loop sets"),
        (
            "wire c = y == 9; always @(posedge clk, posedge c) if (c) y <= 0; else y <= y + 1;",
            "t.sv:2: y feeds back into its own latch, clock or asynchronous reset",
        ),
        (
            "reg [3:0] m [0:1 << 22]; always @(posedge clk) begin m[a] <= b; y <= m[b]; end",
            "t.sv:2: the memory m has 16,777,220 bits",
        ),
        ("wire [999:0] p = {250{a}} * {250{b}}; always @* y = p[999:996];", "200,000 gates"),
        ("\nalways @(posedge clk) y <= $random;", r"t.sv:3: .*\$random"),
        ("absent u (a);", "absent"),
    ],
)
def test_refusals_are_one_line(body, message, unit):
    with pytest.raises(Unsynthesizable, match=message) as refusal:
        synthesize(unit(body), "t", clocks=["clk"])
    assert "\n" not in str(refusal.value)


def test_registers_have_the_designers_names():
    game = Sources((Path(__file__).parents[1] / "designs" / "game.v",)).unit()
    circuit = synthesize(game, "game_top", clocks=["clk"])
    assert {"hand1", "phase", "shop_p2.stock"} <= {register.name for register in circuit.registers}
    assert "rst" in circuit.inputs
    assert "clk" not in circuit.inputs


def test_data_files_are_loaded():
    layout = Path(__file__).parents[1] / "frontend" / "layouts" / "readmemh-relative"
    circuit = synthesize(Sources((layout,)).unit_of("shop", {}), "shop", clocks=["clk"])
    sales = on_circuit(circuit, [{"rst": 1}] + [{"buy_valid": 1}] * 7)[1:]
    assert "".join(row["purchase_success"] for row in sales) == "1111100"


def test_names_that_systemverilog_took_are_names_in_a_verilog_file(tmp_path):
    body = "wire [3:0] final = a, byte = 2; always @* y = final + byte; endmodule"
    (tmp_path / "t.v").write_text(HEAD + body)
    assert outputs(Sources((tmp_path / "t.v",)).unit(), [1]) == ["0011"]


@pytest.mark.parametrize(
    ("body", "floats"),
    [
        ("always @* y = a == 5 ? 4'bzz00 : a;", ["0000", "1100", "0000"]),
        ("always @* case (a) 5: y = 4'bz; default: y = a; endcase", ["0000", "1111", "0000"]),
        ("localparam Z = 1'bz; always @* y = {a[0] ? Z : a[1], 3'd0};", ["0000", "1000", "0000"]),
        ("assign y = a[1] ? 'z : a[0] ? 'hz : a;", ["0000", "1111", "1111"]),
        ("always @(posedge clk) y <= a == 5 ? 4'bz : a;", ["0000", "0000", "1111"]),
        ("wire [1:0] none; always @* y = {none, a[1:0]} >> a[0];", ["1100", "0110", "1100"]),
    ],
)
def test_the_circuit_says_which_bits_float(body, floats, unit):
    assert outputs(unit(body), [4, 5, 6], "@floats:y") == floats


def test_the_outside_drives_an_inout_where_the_design_lets_go(unit):
    text = "module t (input clk, input [1:0] a, inout [1:0] pin, output [1:0] y);\n"
    text += "assign pin[0] = a[0] ? a[1] : 1'bz; assign y = ~pin; endmodule"
    circuit = synthesize(unit(text), "t", clocks=["clk"])
    rows = on_circuit(circuit, [{"a": 0, "pin": 3}, {"a": 1, "pin": 3}, {"a": 3, "pin": 0}])
    assert [(row["pin"], row["y"]) for row in rows] == [("11", "00"), ("10", "01"), ("01", "10")]


@pytest.mark.parametrize(
    "cell",
    [
        "SB_LUT4 #(.LUT_INIT(16'h0080)) u (.O(w), .I0(a[0]), .I1(a[1]), .I2(a[2]), .I3(a[3]));",
        "LUT4 #(16'h0080) u (.Z(w), .A(a[0]), .B(a[1]), .C(a[2]), .D(a[3]));",
        "LUT3 #(.INIT(8'h80)) u (.O(w), .I0(a[0]), .I1(a[1]), .I2(a[2]));",
    ],
)
def test_a_vendors_primitive_needs_no_listing(cell, unit):
    assert outputs(unit(f"wire w; {cell} always @* y = w;"), [7, 6]) == ["0001", "0000"]


@pytest.mark.parametrize("cell", ["SB_PLL40_CORE", "EHXPLLL", "MMCME2_ADV", "RAMB18E1"])
def test_a_primitive_with_no_behaviour_is_refused_by_name(cell, unit):
    with pytest.raises(InputError, match=f"t.sv:2: Yosys has no model of .* {cell} "):
        unit(f"{cell} u ();")


def test_drivers_fail_only_while_they_fight(unit):
    design = unit("wire w = 0; assign w = a[0] ? a[1] : 1'bz; always @* y = w;")
    assert outputs(design, [0, 1, 2, 3], "@assertion") == ["0", "0", "0", "1"]


def test_each_branch_has_a_bit_that_only_it_raises(unit):
    design = unit("always @* case (a) 3: y = b == 0 ? 1 : 2; 9: y = 4; default: y = 0; endcase")
    taken = outputs(design, [3, 9, 0], "@branches")
    for own in range(3):
        assert any(bits[own] == "1" and bits.count("1") == 1 for bits in zip(*taken, strict=True))
