"""What a regression of hand-written `game_top` finds with its default options."""

import pytest

pytestmark = pytest.mark.slow

IDLE = "!(play_valid || buy_valid_p1 || buy_valid_p2 || start_round)"
CREDIT = "assign p1_credit = out1;"


def planted(design, *changes):
    path = design()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return path


def timer(counting, limit):
    return f"""reg [15:0] timer;
    always @(posedge clk or posedge rst) if (rst) timer <= 0;
    else timer <= {counting} ? timer + 1 : 0;
    assign p1_credit = timer == {limit} ? 0 : out1;"""


@pytest.mark.parametrize(
    ("counting", "limit", "cycles"), [(f"phase == PLAY && {IDLE}", 500, 501), ("1", 5000, 5000)]
)
def test_a_deep_fault_is_saved_with_repeat(verdict, sparring, design, counting, limit, cycles):
    rtl = planted(design, CREDIT, timer(counting, limit))
    (failure,) = verdict("regress", "--game", "fighter", "--rtl", rtl, status=1)["failures"]
    assert failure["cycles"] == cycles
    assert failure["scenario_text"].count("[[step]]") <= 4
    assert sparring("run", failure["scenario"], "--rtl", rtl).returncode == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "err_invalid_action = buy_valid && !valid",
            "err_invalid_action = buy_valid ? !valid : 1'bz",
            " is Z",
        ),
        (
            "assign err_invalid_action = buy_valid && !valid;",
            "reg bad; always @(action_number) bad = buy_valid && action_number > 4;\n"
            "assign err_invalid_action = bad;",
            "sensitivity list",
        ),
        (
            "if (won) begin",
            "// synthesis translate_off\nif (spent && play_action == 4) p1_pos <= 0;\n"
            "// synthesis translate_on\nif (won) begin",
            "translate_off",
        ),
        (
            "if (won) begin",
            "`ifdef SYNTHESIS\nif (spent && play_action == 4) p1_pos <= 0;\n`endif\nif (won) begin",
            "between synthesis and simulation",
        ),
    ],
    ids=["floats", "sensitivity", "translate_off", "ifdef"],
)
def test_what_only_a_simulator_or_only_synthesis_shows(verdict, design, old, new, message):
    assert (
        message
        in verdict("regress", "--game", "fighter", "--rtl", planted(design, old, new), status=1)[
            "text"
        ]
    )


def test_the_default_run_reaches_all_605_points_with_long_sequences(verdict):
    result = verdict("regress", "--game", "fighter", "--game", "shop", status=0)
    assert (
        sum(bool(hits) for game in result["games"].values() for hits in game["coverage"].values())
        == 605
    )
    assert all(
        bench["longest"] >= 10_000 and bench["sampled"] for bench in result["benches"].values()
    )
