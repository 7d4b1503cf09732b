import pickle
import shutil
from pathlib import Path

import pytest
import tomli

from sparring_sim.frontend.design import choose_top
from sparring_sim.frontend.sources import Sources
from sparring_sim.support.errors import InputError
from sparring_sim.support.tools import icarus, run_tool

LAYOUTS = Path(__file__).parent / "layouts"
NAMED = tomli.loads((LAYOUTS / "right.toml").read_text())
SELLS_OUT = """
module buyer;
  reg clk = 0, rst = 0; wire success; integer sold = 0;
  shop s (.clk(clk), .rst(rst), .buy_valid(1'b1), .action_number(3'd2), .credit_in(10'd9),
          .discount_mult(7'd100), .Price2(10'd1), .purchase_success(success));
  initial begin
    #1 rst = 1; #1 rst = 0;
    repeat (9) begin #1 sold = sold + success; clk = 1; #1 clk = 0; end
    $display("sold %0d", sold);
  end
endmodule
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def unit_of(folder, files, *names, view="simulation", **options):
    write(folder, files)
    return Sources(tuple(folder / name for name in names or list(files)[:1]), **options).unit(view)


def design_of(folder, files, *names, top="t", **options):
    write(folder, files)
    paths = tuple(folder / name for name in names or list(files)[:1])
    return Sources(paths, **options).unit_of(top, {})


def printed(unit, folder):
    (folder := folder / "build").mkdir()
    built = run_tool([icarus().iverilog, "-g2012", "-o", "sim", unit.stage(folder)], cwd=folder)
    assert built.returncode == 0, built.stdout
    return run_tool([icarus().vvp, "sim"], cwd=folder).stdout.strip()


@pytest.mark.parametrize("layout", NAMED)
@pytest.mark.parametrize("as_folder", [False, True])
def test_each_layout_runs_from_an_awkward_folder(layout, as_folder, tmp_path):
    folder = shutil.copytree(LAYOUTS / layout, tmp_path / 'it\'s $HOME "here"')
    names = ["."] if as_folder else NAMED[layout].split()
    sources = Sources(tuple(folder / name for name in names))
    assert choose_top(sources, None) == "shop"
    unit = sources.unit_of("shop", {})
    assert printed(unit.appending(SELLS_OUT, "buyer"), tmp_path) == "sold 5"
    original = Sources(tuple(LAYOUTS / layout / name for name in names)).unit_of("shop", {})
    assert pickle.loads(pickle.dumps(unit)).fingerprint == original.fingerprint


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`define W 8\n`W'd3", "8'd3"),
        ('`define A(x, y=2) x+y\n`A(1) `A(f(1,2),) `A({a,b}, "c,d")', '1+2 f(1,2)+2 {a,b}+"c,d"'),
        ("`define CAT(a,b) a``b\n`define S $sys\n`CAT($sys,tem) `CAT(`S,tem)", "$system $system"),
        ("`define V_1 one\n`define PICK(n) `V_``n\n`PICK(1)", "one"),
        ('`define N 4\n`define Q(x) `"x is `\\`"x`\\`"`"\n`Q(`N)', '"4 is \\"4\\""'),
        ('`define S(x) "x" x\n`S(1)', '"x" 1'),
        ("`define M(a) a \\\n // why \\\n + a // end\n`M(`M(1))", "1 + 1 + 1 + 1"),
        ("`define MAKE(n) `define n 7\n`MAKE(K)\n`K", "7"),
        ("`define A\n`ifdef B b `elsif A `ifndef A n `else a `endif `else c `endif", "a"),
        ("`ifdef NO\n`UNKNOWN\n`endif\ny", "y"),
        ("`define A\n`undef A\n`ifdef A a `endif z", "z"),
        ('a/* `B */b "// `C" // d', 'a b "// \\140C"'),
        ("`celldefine\n`timescale 1 ns / 1 ps // c\nx `__LINE__", "`timescale 1 ns / 1 ps x 3"),
        ("module m #(A = 1,) (input a,); endmodule", "module m #(A = 1) (input a); endmodule"),
        ("`define ADD(p, q) p+q\n`define OP `ADD\n`OP(1, 2)", "1+2"),
    ],
)
def test_expansion(text, expected, tmp_path):
    assert unit_of(tmp_path, {"a.v": text}).text.replace("\n", "").replace(
        " ", ""
    ) == expected.replace(" ", "")


@pytest.mark.parametrize(
    "pragma", ["// synthesis translate_{}", "/* synopsys translate_{} */", "//pragma synthesis_{}"]
)
def test_the_two_views(pragma, tmp_path):
    off, on = pragma.format("off"), pragma.format("on")
    files = {"a.v": f"a\n{off}\nb\n{on}\n`ifdef SYNTHESIS c `else d `endif"}
    assert unit_of(tmp_path, files).text.split() == ["a", "b", "d"]
    assert unit_of(tmp_path, files, view="synthesis").text.split() == ["a", "c"]


DOUBLING = "".join(f"`define M{n + 1} `M{n} `M{n}\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n`NOPE", "a.v:2: the macro `NOPE is not defined"),
        ('`include "gone.vh"', "a.v:1: the include gone.vh was not found"),
        ('`include "a.v"', "a.v:1: .*include depth"),
        ("`define A `A\n`A", "a.v:2: .* is recursive"),
        (f"`define M0\n{DOUBLING}`M40", "expand past the limit"),
        ("\n\n`ifdef A\n", "a.v:3: missing `endif"),
        ("`endif", "a.v:1: unexpected conditional"),
        ("`define F(a,b) a\n`F(1)", "a.v:2: not enough arguments"),
        ("/* open", "comment unclosed"),
        ('x = "open;', "a.v:1: missing closing quote"),
        ("wire \\a`include ;", "a.v:1: a stray `"),
        ("module m; endmodule\nmodule m; wire w; endmodule", "a.v:2: the module m is also defined"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        unit_of(tmp_path, {"a.v": text})


def test_the_order_of_the_search_for_an_include(tmp_path, monkeypatch):
    homes = ["rtl", "given", "other", "work"]
    write(tmp_path, {f"{home}/h.vh": home for home in homes})
    write(tmp_path, {"rtl/a.v": '`include "h.vh"', "other/b.v": ""})
    monkeypatch.chdir(tmp_path / "work")
    for home in homes:
        sources = Sources((tmp_path / "other/b.v", tmp_path / "rtl/a.v"), (tmp_path / "given",))
        assert sources.unit().text.strip() == home
        (tmp_path / home / "h.vh").unlink()


def test_lists(tmp_path, monkeypatch):
    monkeypatch.setenv("IP", str(tmp_path / "ip"))
    files = {
        "all.f": "# why\n+define+A=1+B // and\n-D C=3 -Wall --top t\n-F sub/more.f\n-y ${IP}\n",
        "sub/more.f": '/* x.v\n*/ +incdir+../inc\n"t t.v"',
        "sub/t t.v": 'module t; leaf l(); `include "h.vh" endmodule',
        "inc/h.vh": 'initial $display("%0d", `A + `B + `C);',
        "ip/leaf.v": "module leaf; endmodule",
        "ip/unused.v": "not Verilog",
    }
    assert printed(unit_of(tmp_path, files), tmp_path) == "5"
    with pytest.raises(InputError, match=r"loop\.f:1: .*in a loop"):
        unit_of(tmp_path, {"loop.f": "-f loop.f"})
    with pytest.raises(InputError, match=r"bad\.f:2: .*gone\.v: cannot be read"):
        unit_of(tmp_path, {"bad.f": "\ngone.v"})


def test_a_folder_needs_no_order(tmp_path):
    files = {
        "rtl/a.sv": 'module a; import p::*;\n`include "own.v"\ninitial $display("%0d", P + L + `Z);'
        "endmodule",
        "rtl/b.sv": "package p; localparam P = q::Q + 1; endpackage package q; localparam Q = 10;"
        "endpackage",
        "rtl/own.v": "`ifndef OWN\n`define OWN\nlocalparam L = 100;\n`endif",
        "rtl/z.vh": "`define Z 1000",
    }
    assert printed(unit_of(tmp_path, files, "rtl"), tmp_path) == "1111"


@pytest.mark.parametrize(
    ("call", "data", "message"),
    [
        ('$readmemh("gone.hex", m)', "", "a.v:2: the data file gone.hex was not found"),
        ("$readmemh(F, m)", "", "a.v:2: the data file gone.hex was not found"),
        ('$readmemh("d.hex", m)', "1\n0g2", r"d.hex:2: \$readmemh cannot read '0g2'"),
        ('$readmemb("d.hex", m)', "1 2", r"d.hex:1: \$readmemb cannot read '2'"),
    ],
)
def test_a_bad_data_file_is_refused(call, data, message, tmp_path):
    text = f'module t; parameter F = "gone.hex"; reg [7:0] m [0:1];\ninitial {call}; endmodule'
    with pytest.raises(InputError, match=message):
        design_of(tmp_path, {"a.v": text, "d.hex": data})


def test_a_data_file_that_is_never_loaded_need_not_exist(tmp_path):
    text = 'module t; parameter ON = 0; reg m [0:1]; initial if (ON) $readmemh("x", m); endmodule'
    assert design_of(tmp_path, {"a.v": text}).data == {}


def test_a_list_with_continued_lines_and_a_library(tmp_path):
    files = {
        "all.f": "+libext+.vlib \\\n  -y lib\\\n  top.v \\ \r\n--Mdir obj main.cpp\n",
        "top.v": "module t; leaf l(); endmodule",
        "lib/leaf.vlib": 'module leaf; initial $display("leaf"); endmodule',
    }
    assert printed(unit_of(tmp_path, files), tmp_path) == "leaf"


def test_an_include_may_be_utf16_and_named_as_on_windows(tmp_path):
    write(tmp_path, {"inc/h.vh": ""})
    (tmp_path / "inc/h.vh").write_text("// \u00e9\ninner", encoding="utf-16")
    for name in ("inc/h.vh", "inc\\h.vh"):
        assert unit_of(tmp_path, {"a.v": f'`include "{name}"'}).text == "inner\n"


def test_data_files_named_through_parameters(tmp_path):
    files = {
        "top.v": 'module top; localparam DIR = "d"; rom #(.FILE("d/one.hex")) a ();\n'
        'rom #("two.hex") b (); rom #(.FILE({DIR, "/three.hex"})) c ();\n'
        'initial #1 $display("%0d %0d %0d", a.m[0], b.m[0], c.m[0]); endmodule',
        "lib/rom.v": 'module rom #(parameter FILE = "default.hex") (); reg [7:0] m [0:0];\n'
        "initial $readmemh(FILE,\n m); endmodule",
        "d/one.hex": "\ufeff01\r\n",
        "two.hex": "02",
        "d/three.hex": "03",
    }
    assert printed(design_of(tmp_path, files, "top.v", "lib/rom.v", top="top"), tmp_path) == "1 2 3"


@pytest.mark.parametrize(
    "text", ['`include "../secret"', '`include "link"', 'initial $readmemh("../secret", m);']
)
def test_nothing_outside_the_confines_is_read(text, tmp_path):
    write(tmp_path, {"secret": "5", "mine/a.v": f"module t; reg m [0:1];\n{text}\nendmodule"})
    (tmp_path / "mine/link").symlink_to(tmp_path / "secret")
    assert tmp_path / "secret" in [file.resolve() for file in design_of(tmp_path, {}, "mine").files]
    with pytest.raises(InputError, match="lies outside"):
        design_of(tmp_path, {}, "mine", confine=tmp_path / "mine")


def test_a_computed_name_opens_nothing(tmp_path):
    text = (
        "module t; reg [7:0] m [0:0]; reg [31:0] n;"
        "initial begin n = 32'h2e2e2f73; $readmemh(n, m);"
        '$display("got %h", m[0]); end endmodule'
    )
    write(tmp_path, {"s": "55"})  # the number spells ../s
    assert printed(design_of(tmp_path, {"a.v": text}), tmp_path).endswith("got xx")


def test_messages_name_the_users_file_and_line(tmp_path):
    files = {"a.v": '/* one\ntwo */\n`include "h.vh"\n\nlast // why', "h.vh": "\n\ninner"}
    unit = unit_of(tmp_path, files)
    assert unit.explain("./design.v:1: bad, see design.v:2.1-2.4") == (
        f"{tmp_path}/h.vh:3: bad, see {tmp_path}/a.v:5"
    )
    assert unit.source_line(2) == "last // why"
