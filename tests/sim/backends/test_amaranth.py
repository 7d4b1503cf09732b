import json
from pathlib import Path

import numpy as np
import pytest

from sparring_sim.backends.amaranth import AmaranthBackend
from sparring_sim.backends.base import Job
from sparring_sim.backends.icarus import IcarusBackend
from sparring_sim.dut.design import Design
from sparring_sim.dut.episodes import Episodes
from sparring_sim.dut.interface import Interface, Reset
from sparring_sim.dut.ports import Layout, Port, rows_of
from sparring_sim.dut.sources import Sources
from sparring_sim.games.exports import exported
from sparring_sim.games.hardware import bundled_subjects
from sparring_sim.support.errors import InputError
from sparring_sim.testbench.description import Changes

GAME_V = Path(__file__).parents[1] / "designs" / "game.v"
HEADER = "module toy (input clk, rst, input [7:0] a, b, output reg [7:0] y);\n"


def toy(outputs):
    inputs = (Port("a", 8), Port("b", 8))
    layout = Layout(tuple(Port(name, 8) for name in outputs))
    return Interface("clk", Reset("rst", asynchronous=True), inputs, layout, tuple(outputs))


@pytest.fixture
def build(tmp_path):
    def build(text, outputs="y", backend=AmaranthBackend, **options):
        source = tmp_path / "my toy.v"
        source.write_text(text)
        return backend(
            Job(
                Design(str(source), Sources((source,)), "toy"),
                toy(outputs),
                tmp_path / "log",
                **options,
            )
        )

    return build


def play(backend, **columns):
    """The outputs by name, before and after each edge."""
    interface = backend.job.interface
    clocks = [
        dict(zip(columns, map(int, row), strict=True))
        for row in zip(*columns.values(), strict=True)
    ]
    samples = backend.run(Episodes.of([interface.inputs.array(map(interface.inputs.pack, clocks))]))
    return [
        list(map(interface.outputs.unpack, rows_of(s.values)))
        for s in (samples.before, samples.after)
    ]


EXPRESSIONS = [
    *(f"a {operator} b" for operator in ("+", "-", "*", "&", "|", "^", "~^", "&&", "||")),
    *(f"s {operator} t" for operator in ("+", "*", "&", "<", "<=", ">", ">=", "==", "!==")),
    *(f"{x} {op} {n}" for x in "as" for op in ("<<", ">>", "<<<", ">>>") for n in ("b", "b[2:0]")),
    *(f"{operator}{x}" for operator in ("-", "~", "!", "&", "|", "^", "~^") for x in "as"),
    *("a / (b | 1)", "a % (b | 1)", "s / (t | 1)", "s % (t | 1)", "a < t", "2 ** b[2:0]"),
    *("a[b[1:0] +: 3]", "a[7 - b[1:0] -: 3]", "a << {b, 24'd0}", "b[0] ? s : t"),
    *("table_of[b[1:0]]", "chosen", "carries", "patched"),
]


def test_every_operator_agrees_with_icarus(build):
    names = [f"y{n}" for n in range(len(EXPRESSIONS))]
    text = f"""
        module toy (input clk, rst, input [7:0] a, b, output [7:0] {", ".join(names)});
        wire signed [4:0] s = a, t = b;
        wire [7:0] carries = {{carries[6:0] & a[6:0] | b[6:0], a[7]}};
        reg [7:0] chosen, patched, table_of [0:3];
        initial begin table_of[0] = 3; table_of[1] = 1; table_of[2] = 4; table_of[3] = 9; end
        always @(posedge clk) if (a[0]) table_of[a[2:1]] <= b;
        always @* casez (a[2:0]) 3'b1?1: chosen = b; 5, 2: chosen = 7; default: chosen = a; endcase
        always @* begin patched = a; patched[3 * b[1:0] +: 3] = b[7:5]; end
        {"".join(f"assign y{n} = {text};" for n, text in enumerate(EXPRESSIONS))}
        endmodule
    """
    a, b = np.random.default_rng(1).integers(256, size=(2, 300))
    ours, theirs = (
        play(build(text, names, backend), a=a, b=b)[1]
        for backend in (AmaranthBackend, IcarusBackend)
    )
    pairs = zip(names, EXPRESSIONS, strict=True)
    assert [
        text for name, text in pairs if [o[name] for o in ours] != [t[name] for t in theirs]
    ] == []


def test_resets_and_initial_values(build):
    text = """
        module toy (input clk, rst, input [7:0] a, b, output reg [7:0] p, q, r, s, t, u);
        initial {p, q, r, s, t} = {8'd1, 8'd2, 8'd3, 8'd4, 8'd5};
        wire rst_n = !rst, clear = rst | b[0];
        always @(posedge clk or posedge rst) if (rst) p <= 50; else {p, q} <= {a, a};
        always @(posedge clk) r <= rst ? 60 : a;
        always @(posedge clk or negedge rst_n) if (!rst_n) s <= 70; else s <= a;
        always @(posedge clk or posedge clear) if (clear) t <= 80; else t <= a;
        always @(posedge clk) u <= a;
        endmodule
    """
    inputs = {"rst_pulse": [0, 1, 0, 0], "rst": [0, 0, 1, 0], "b": [0, 0, 0, 1]}
    before, after = play(build(text, "pqrstu"), a=[10, 11, 12, 13], **inputs)
    assert [tuple(outputs.values()) for outputs in before] == [
        (50, 2, 60, 70, 80, 0),
        (50, 10, 10, 70, 80, 10),
        (50, 11, 11, 70, 80, 11),
        (50, 11, 60, 70, 80, 12),
    ]
    assert tuple(after[3].values()) == (13, 13, 13, 13, 80, 13)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("always @* if (a[0]) y = b;", r"toy.v:2: .* a latch \('y'\)"),
        ("always @(posedge a[0]) y <= b;", r"toy.v:2: .* a clock other than"),
        ("always @(negedge clk) y <= b;", r"toy.v:2: .* a clock other than"),
        ("always @* y = a & clk;", "logic that reads 'clk'"),
        ("wire [7:0] w = w + a; always @* y = w;", r"toy.v:2: .* a combinational loop"),
        ("always @(posedge clk) y <= a; always @(posedge clk) y <= b;", "two drivers"),
        ("always @(posedge clk) if (a) $finish;", r"toy.v:2: .*\$finish"),
        ("", r"toy.v:1: .* nothing drives \('y'\)"),
        ("always @* y = a[0] ? b : 8'bz;", "a Z value"),
        ("always @* y = a === 8'bx;", "a comparison with X"),
        ("always @(posedge clk or posedge rst) if (rst) y <= a; else y <= b;", "value that varies"),
        (
            "wire r = rst | a > b; always @(posedge clk, posedge r) if (r) y <= 0; else y <= b;",
            "reset through several gates",
        ),
        ("logic w;\nalways @* y = = a;", r"does not compile:\n.*my toy.v:3: .*syntax error"),
    ],
)
def test_refusals_name_the_place_and_the_cure(build, body, message):
    with pytest.raises(InputError, match=f"(?s){message}.*--backend icarus"):
        build(f"{HEADER}{body}\nendmodule")


def test_a_loop_that_never_ends_is_refused(build):
    body = "integer i; always @* for (i = 0; i >= 0; i = (i + 1) % 2) y = a;"
    with pytest.raises(InputError, match="loop that never ends"):
        build(f"{HEADER}{body}\nendmodule", timeout=0.2)


def test_ports_are_checked(build):
    with pytest.raises(InputError, match="missing port 'z'"):
        build(f"{HEADER}endmodule", "z")


def test_an_edit_to_an_included_file_is_seen(build, tmp_path):
    (tmp_path / "outer.vh").write_text('`include "step.vh"\n')
    text = f'`include "outer.vh"\n{HEADER}always @* y = a + `STEP;\nendmodule'
    for step in (1, 2):
        (tmp_path / "step.vh").write_text(f"`define STEP {step}\r\n", "utf-16")
        assert play(build(text), a=[5])[1] == [{"y": 5 + step}]


def test_what_does_no_harm_is_accepted(build, tmp_path, capfd):
    text = """
        module toy (input clk, rst, input [7:0] a, b, output [7:0] y, output unused);
        wire [7:0] byte = a;
        assign y = byte;
        always @(posedge clk) $display("hello");
        endmodule
        module bench; initial #10 $finish; endmodule
    """
    backend = build(text)
    assert play(backend, a=[7])[1] == [{"y": 7}]
    assert "does not run system tasks" in (tmp_path / "log").read_text()
    assert "hello" not in capfd.readouterr().out


@pytest.mark.parametrize("tuned", [False, True])
def test_only_the_tuned_build_has_a_till(tmp_path, tuned):
    (bench,) = bundled_subjects(["fighter"], Changes(), tuned=tuned).benches
    backend = AmaranthBackend(Job(bench.design, bench.interface, tmp_path / "log"))
    backend.record(bench.interface.inputs.zeros(1), tmp_path / "wave.vcd")
    assert ("$scope module till " in (tmp_path / "wave.vcd").read_text()) == tuned


def test_our_export_passes_every_scenario(sparring):
    games = ("--game", "fighter", "--game", "shop")
    done = sparring("run", "--backend", "amaranth", *games, "--rtl", *exported())
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("define", "status"), [("SOUND", 0), ("SYNCHRONOUS_RESET", 1)])
@pytest.mark.slow
def test_regress_in_several_processes(sparring, tmp_path, define, status):
    (tmp_path / "game.v").write_text(f"`define {define}\n{GAME_V.read_text()}")
    options = ("--game", "shop", "--cycles", 1000, "--jobs", 2, "--json")
    done = sparring("regress", "--backend", "amaranth", *options, "--rtl", "game.v")
    assert done.returncode == status, done.stderr
    assert bool(json.loads(done.stdout)["failures"]) == bool(status)
