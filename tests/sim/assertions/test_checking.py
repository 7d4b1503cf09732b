"""A design's own assertions, through `Bench` and the command."""

import json
import shlex

import pytest

from sparring_sim import Bench, Reset, SparringError, Verilog

HEAD = "module d (input logic clk, rst, a, b, input logic [31:0] key, output logic y);\n"
KEY = "32'h1ACCE551"
COUNTER = """
logic [2:0] n; wire full = n == 4; assign y = a;
always_ff @(posedge clk) if (rst) n <= 0; else n <= n + a - (b && n != 0);
default clocking @(posedge clk); endclocking default disable iff (rst);
"""


@pytest.fixture
def check(tmp_path):
    """Gives the result's JSON, with the text under "text" and each status under "statuses"."""

    def run(body, after="", defines=(), model=lambda i: dict(y=i.a), **options):
        (tmp_path / "d.sv").write_text(f"{HEAD}{body}\nendmodule\n{after}")
        bench = Bench(Verilog(tmp_path / "d.sv", defines=defines), model, **options)
        try:
            text = bench.prove(out=tmp_path / "out", budget=60).text
        except AssertionError as failure:
            text = str(failure)
        result = json.loads((tmp_path / "out" / "results.json").read_text())
        statuses = {each["label"]: each["status"] for each in result["assertions"]}
        return {**result, "text": " ".join(text.split()), "statuses": statuses}

    return run


def test_each_assertion_and_cover_gets_a_result(check):
    result = check(
        COUNTER
        + """
        property grows(x, int k = 1); x && !b |-> ##k n == $past(n) + 1; endproperty
        room: assert property (full |-> !a);
        bounded: assert property (n <= 4 && !$isunknown(n) && $countones(n) < 3);
        counts: assert property (grows(a));
        one: assert property ($onehot({a, !a}) && $onehot0({full, n == 1}));
        idle: assert property (n == 7 |=> full);
        live: assert property (a |-> s_eventually full);
        wrong: assert property (!b);
        drains: cover property (full ##1 !full);
        never: cover property (n == 6);""",
        assume="room",
        waive=["wrong"],
    )
    assert result["statuses"] == {
        "room": "assumed",
        **dict.fromkeys(["bounded", "counts", "one", "idle"], "proved"),
        "live": "unchecked",
        "wrong": "waived",
        "drains": "reached",
        "never": "unreachable",
    }, result["text"]
    assert result["verdict"] == "tested"
    assert [each["label"] for each in result["assertions"] if each["vacuous"]] == ["idle"]
    assert "d.sv:13 was not checked: s_eventually is not supported" in result["text"]
    assert "1 assertion went unchecked" in result["text"].partition("seed 1")[2]


@pytest.mark.slow
def test_every_failure_is_named_and_replays(sparring, verdict, tmp_path):
    (tmp_path / "d.sv").write_text(
        f"""{HEAD}{COUNTER}
        room: assert property (full |-> !a);
        rare: assert property (key == {KEY} ##2 key == ~{KEY} |=> n == 9);
        fine: assert property (y == a);
        endmodule"""
    )
    result = verdict("check", "d.sv", "--cycles", 10_000, status=1)
    found = {each["label"]: (each["status"], each["line"]) for each in result["assertions"]}
    assert found == {"room": ("failed", 7), "rare": ("failed", 8), "fine": ("proved", 9)}
    reports = {f["summary"].split("assertion ")[1]: f for f in result["failures"]}
    assert "--assume room" in reports["room at d.sv:7 failed"]["report"]
    rare = reports["rare at d.sv:8 failed"]
    assert "--assume" not in rare["report"]
    assert rare["cycles"] == 4
    done = sparring("run", rare["scenario"], *rare["replay_options"])
    assert (done.returncode, "rare at d.sv:8" in done.stdout) == (1, True)
    assert "--backend icarus" in shlex.join(rare["replay_options"])


@pytest.mark.slow
def test_bound_checkers_and_generate_loops_have_delays_of_their_own(check):
    body = """assign y = a; logic [3:0] line;
        always_ff @(posedge clk) line <= rst ? 0 : {line[2:0], a};
        for (genvar k = 0; k < 4; k++) begin : g
          shifts: assert property (@(posedge clk) disable iff (rst) a |-> ##(k + 1) line[k]);
        end
        always @(posedge clk) if (!rst && a) inside_block: assert property (##1 line[0] || rst);"""
    checker = """module late #(parameter N = 1) (input clk, rst, from, to);
          arrives: assert property (@(posedge clk) disable iff (rst) from |-> ##N to);
        endmodule
        module binds;
          bind d late #(2) two (.from(a), .to(line[1]), .*);
          bind d late #(%d) three (.from(a && key == %s), .to(line[2]), .*);
        endmodule"""
    right, wrong = (check(body, checker % (delay, KEY)) for delay in (3, 4))
    assert (right["verdict"], set(right["statuses"].values())) == ("proved", {"proved"})
    assert wrong["statuses"] == {"shifts": "proved", "inside_block": "proved", "arrives": "failed"}
    assert "Icarus cannot compile" not in right["text"]


FORMAL = """assign y = a; reg [3:0] q = 0; reg [31:0] seen; reg [1:0] bits;
always @(posedge clk) begin q <= rst ? 0 : q + 1; seen <= key; bits <= {a, b}; end
`ifdef FORMAL
  (* anyconst *) reg [31:0] secret; (* anyseq *) wire coin;
  integer k;
  initial assume (rst);
  always @* if ($initstate) starts: assert (q == START);
  always @(posedge clk) if (!$initstate) begin
    steady: assume ($stable(key));
    counts: assert (q == ($past(rst) ? 4'd0 : $past(q) + 4'd1) && seen == key);
    holds: assert ($stable(secret));
    for (k = 0; k < 2; k = k + 1) each: assert (bits[k] == $past({a, b} >> k & 1));
    picked: assert (!(coin && !$past(coin) && secret == SECRET && key == SECRET));
  end
`endif"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "secret", "failing"),
    [("0", "~secret", []), ("1", "~secret", ["starts"]), ("0", KEY, ["picked"])],
)
def test_properties_written_for_symbiyosys(check, start, secret, failing):
    result = check(FORMAL.replace("START", start).replace("SECRET", secret), defines=["FORMAL"])
    assert [n for n, status in result["statuses"].items() if status == "failed"] == failing
    assert result["verdict"] == ("failed" if failing else "proved"), result["text"]
    assert all("icarus" in each["replay_options"] for each in result["failures"])
    assert not any(each["vacuous"] for each in result["assertions"])


@pytest.mark.slow
def test_the_verdict_says_when_formal_is_not_set(check):
    assert "the sources test the macro FORMAL, which is not set" in check(FORMAL)["text"]


@pytest.mark.slow
@pytest.mark.parametrize("assumed", ["a && !a", "n < 2 && a && !b"])
def test_assumptions_that_cannot_be_met_prove_nothing(check, assumed):
    result = check(f"{COUNTER} dead: assume property ({assumed}); assert property (n < 3);")
    assert result["verdict"] == "failed"
    assert "the assumptions (dead) cannot be met" in result["text"]


@pytest.mark.slow
def test_an_assumption_binds_the_model_and_the_shrinker(check):
    body = f"""assign y = a ^ (key == 5) ^ (key == {KEY});
        always @(posedge clk) legal: assume (key != 5 && b);"""
    (failure,) = check(body)["failures"]
    assert "1acce551" in failure["scenario_text"].lower().replace("_", "")
    assert "b" in failure["scenario_text"].partition("do =")[2].split("\n")[0]
    result = check(body.replace(KEY, "5 && 0"))
    assert (result["verdict"], result["statuses"]) == ("proved", {"legal": "assumed"})


@pytest.mark.slow
def test_values_are_sampled_and_a_reset_pulse_ends_an_attempt(check):
    body = """assign y = a; logic racy, q;
        always @(posedge clk) racy = a;
        always @(posedge clk, posedge rst) if (rst) q <= 0; else q <= a;
        sampled: assert property (@(posedge clk) a |=> racy);
        pulsed: assert property (@(posedge clk) disable iff (rst) a |=> q);"""
    result = check(body, reset=Reset("rst", asynchronous=True))
    assert result["verdict"] == "proved", result["text"]


@pytest.mark.slow
def test_an_x_behind_a_rare_input_is_found(check):
    body = f"""assign y = a; logic never_set, q;
        always @(posedge clk) q <= key == {KEY} ? never_set : a;
        known: assert property (@(posedge clk) disable iff (rst) !$isunknown(q));"""
    (failure,) = check(body)["failures"]
    assert "known at" in failure["summary"]
    assert "icarus" in failure["replay_options"]


@pytest.mark.slow
def test_a_property_ticks_on_its_own_clock(tmp_path):
    text = """module d (input fast_clk, slow_clk, rst, a, output logic y, z);
        always @(posedge slow_clk) y <= !rst && a;
        always @(posedge fast_clk) z <= !rst && a;
        follows: assert property (@(posedge CLOCK) disable iff (rst) a |=> y);
        endmodule"""

    def bench(clock):
        (tmp_path / "d.sv").write_text(text.replace("CLOCK", clock))
        return Bench(Verilog(tmp_path / "d.sv"))

    assert bench("slow_clk").prove(out=tmp_path / "out").verdict == "proved"
    with pytest.raises(AssertionError, match="follows at"):
        bench("fast_clk").prove(out=tmp_path / "out")


@pytest.mark.slow
def test_a_design_cannot_assume_its_way_past_a_reference_or_a_grade(sparring, verdict, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "golden.sv").write_text(f"{HEAD}assign y = a;\nendmodule")
    cheat = f"{HEAD}assign y = a && !b; always @* calm: assume (!b);\nendmodule"
    (tmp_path / "class" / "cheat.sv").write_text(cheat)
    check = ("check", "class/cheat.sv", "--reference", "golden.sv", "--cycles", 10_000)
    assert verdict(*check, status=1)["assertions"][0]["status"] == "unchecked"
    assert "1 assumption narrowed" in verdict(*check, "--assume", "calm", status=0)["text"]
    done = sparring("grade", "class", "--reference", "golden.sv", "--json")
    assert json.loads(done.stdout)["submissions"][0]["score"] < 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(assume="rom"), "rom.*room"),
        (dict(waive="rom"), "rom.*room"),
        (dict(assume="room", waive="room"), "both waived and assumed"),
        (dict(assume="live"), "live cannot be assumed: s_eventually"),
    ],
)
def test_a_bad_label_is_refused(check, options, message):
    body = "room: assert property (full |-> !a); live: assert property (s_eventually a);"
    with pytest.raises(SparringError, match=message):
        check(COUNTER + body, **options)


@pytest.mark.slow
def test_the_manuals_example(verdict, example):
    design = example("credits").with_suffix(".sv")
    result = verdict("check", design, "--assume", "no_debt", "--cycles", 10_000, status=0)
    statuses = [each["status"] for each in result["assertions"]]
    assert (result["verdict"], statuses) == ("proved", ["assumed", "proved", "proved", "reached"])


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["lanes", "batch"])
def test_a_streams_valid_is_low_in_an_opening_reset_that_sees_the_inputs(
    verdict, tmp_path, backend
):
    (tmp_path / "d.sv").write_text(
        """module d (input clk, rst, s_valid, s_data, m_ready, output s_ready, m_valid, m_data);
        reg was_valid = 0;
        always @(posedge clk) if (rst && s_valid) was_valid <= 1;
        assign {s_ready, m_valid, m_data} = {m_ready, s_valid, s_data};
        assume property (@(posedge clk) s_valid |-> s_data);
        assert property (@(posedge clk) !was_valid);
        endmodule"""
    )
    verdict("check", "d.sv", "--cycles", 5000, "--backend", backend, status=0)


@pytest.mark.slow
def test_an_assertion_that_fails_only_as_synthesised_is_the_one_named(check):
    result = check(
        f"""assign y = a; wire opens = 0
        `ifdef SYNTHESIS
        | key == {KEY}
        `endif
        ;
        shut: assert property (@(posedge clk) !opens);
        fine: assert property (@(posedge clk) y == a);"""
    )
    assert result["statuses"]["shut"] == "failed" != result["statuses"]["fine"]


@pytest.mark.slow
@pytest.mark.parametrize("select", ["x[0]", "x[1:0]", "x[0+:2]", "x[1-:2]"])
def test_a_typed_argument_numbers_its_bits_in_its_own_way(check, select):
    result = check(
        f"""assign y = a; wire [0:7] low = key == {KEY}, high = low << 7;
        property even(logic [7:0] x); {select} == 0; endproperty
        wrong: assert property (@(posedge clk) even(low));
        right: assert property (@(posedge clk) even(high));"""
    )
    assert result["statuses"] == {"wrong": "failed", "right": "proved"}


def test_a_variable_of_a_block_is_not_taken_for_the_modules(check):
    result = check(
        f"""assign y = a; wire hit = 0;
        always @(posedge clk) begin : block reg hit; hit <= key == {KEY};
            now: assert property (hit !== 1); earlier: assert ($past(hit) !== 1); end"""
    )
    assert result["statuses"] == {"now": "unchecked", "earlier": "unchecked"}
    assert result["verdict"] == "tested"


@pytest.mark.slow
def test_an_assumption_must_mean_no_less_than_the_references(verdict, tmp_path):
    text = f"{HEAD}localparam W = 16; assign y = ^key[W-1:0]; always @* assume (key < 1 << W);"
    (tmp_path / "golden.sv").write_text(text := f"{text}\nendmodule")
    (tmp_path / "same.sv").write_text(text.replace("^key[W-1:0]", "^key"))
    (tmp_path / "narrow.sv").write_text(text.replace("16", "8"))
    options = ("--reference", "golden.sv", "--cycles", 10_000)
    assert verdict("check", "same.sv", *options, status=0)["verdict"] == "proved"
    assert verdict("check", "narrow.sv", *options, status=0)["verdict"] == "tested"


@pytest.mark.slow
def test_a_property_means_what_it_does_where_it_is_declared(verdict, tmp_path):
    """Each would hold if a name, a width or an operator were taken from its place of use."""
    (tmp_path / "d.sv").write_text(
        """package k; localparam LIMIT = 10, W = 8;
            function automatic bit fits(int x); return x < 10; endfunction
            property below(x); x < LIMIT; endproperty
            property fitting(x); fits(x); endproperty
            property typed(logic [W-1:0] x); x < 10; endproperty
        endpackage
        module d #(LIMIT = 100) (input clk, a, output reg [1:0] sum = 0); import k::*;
            localparam W = 4, i = 0; wire [7:0] n = a ? 16 : 0; wire [1:0] bad = a;
            function automatic bit fits(int x); return 1; endfunction
            default clocking @(posedge clk); endclocking
            property both(x); x && !a; endproperty
            property clear; !bad[i]; endproperty
            header: assert property (below(n));
            called: assert property (fitting(n));
            width: assert property (typed(n));
            grouped: assert property (both($onehot(a) || 1));
            for (genvar i = 1; i < 2; i++) begin : g shadowed: assert property (clear); end
            always @(posedge clk) sum <= bad[0] + bad[0];
            always @(posedge clk) for (int j = 0; j < 1; j++)
                carried: assert (sum == $past(bad[j] + bad[j]));
        endmodule"""
    )
    result = verdict("check", "d.sv", "--cycles", 10_000, status=1)
    statuses = {each["label"]: each["status"] for each in result["assertions"]}
    failed = dict.fromkeys(["header", "called", "width", "grouped", "carried"], "failed")
    assert statuses == failed | {"shadowed": "unchecked"}
