"""One cause is one finding, named by its kind, in one screen."""

import pytest

QUICK = ["--cycles", 300_000]
FULL = "assign full = count == DEPTH;"
# The FIFO goes on using the right flag, so that only the port is wrong.
AT_THE_PORT = ("push && !full", "push && count != DEPTH")
EMPTY_AT_THE_PORT = ("pop && !empty", "pop && count != 0")


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ((FULL, "assign full = 0;", *AT_THE_PORT), "stuck", "full is stuck at 0"),
        ((FULL, "assign full = count != DEPTH;", *AT_THE_PORT), "inverted", "full is inverted"),
        (
            (
                FULL,
                "reg f; always @(posedge clk) f <= rst_n && count == DEPTH; assign full = f;",
                *AT_THE_PORT,
            ),
            "late",
            "1 cycle late",
        ),
        (
            (
                FULL,
                "wire pushing, popping; assign full = count + pushing - popping == DEPTH;",
                "wire pushing = push && !full",
                "assign pushing = push && count != DEPTH",
                "wire popping",
                "assign popping",
            ),
            "early",
            "1 cycle early",
        ),
        (
            (
                FULL,
                "reg f; always @(posedge clk) f <= rst_n && !f && count == DEPTH;"
                "assign full = count == DEPTH && !f;",
                *AT_THE_PORT,
            ),
            "oscillating",
            "oscillating",
        ),
        (("slots[first];", "slots[first] | 8;"), "stuck", "bit 3 of head is stuck at 1"),
        (
            ("{first, free, count} <= 0;", "{first, free} <= 0; count <= 1;"),
            "reset value",
            "empty is 0 after reset, not 1",
        ),
        (
            ("{first, free, count} <= 0;", "{first, free} <= 0;", ":0] count;", ":0] count = 0;"),
            "never reset",
            "never reset",
        ),
        ((FULL, ""), "floating", "full is always Z"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.slow
def test_one_fault_is_one_finding_of_its_kind(verdict, example, changes, kind, words):
    result = verdict("regress", "--bench", example("fifo", *changes), *QUICK, status=1)
    (failure,) = result["failures"]
    assert (failure["kind"], words in failure["summary"]) == (kind, True), failure["summary"]
    assert len(result["text"].splitlines()) <= 60


@pytest.mark.slow
def test_one_wrong_value_is_not_called_early(verdict, tmp_path):
    text = """module delay(input clk, input rst, input [31:0] a, output reg [31:0] y);
        always @(posedge clk) y <= rst || a == KEY ? 0 : a;
    endmodule"""
    (tmp_path / "right.v").write_text(text.replace("KEY", "0"))
    (tmp_path / "wrong.v").write_text(text.replace("KEY", "32'hcafef00d"))
    (failure,) = verdict("check", "wrong.v", "--reference", "right.v", status=1)["failures"]
    assert (failure["kind"], failure["cycles"]) == (None, 2)


@pytest.mark.slow
def test_an_output_that_is_always_wrong_hides_no_other(verdict, example):
    changes = (
        "count == 0;",
        "count != 0;",
        *EMPTY_AT_THE_PORT,
        "slots[free] <= data;",
        "slots[free] <= data == 7 ? 0 : data;",
    )
    result = verdict("regress", "--bench", example("fifo", *changes), *QUICK, status=1)
    assert [failure["outputs"] for failure in result["failures"]] == [["empty"], ["head"]]
    assert result["benches"]["fifo"]["outputs"] == {
        "head": "wrong",
        "full": "right",
        "empty": "wrong",
    }


@pytest.mark.slow
def test_a_wrong_reset_value_hides_no_other_fault_of_a_design_with_no_circuit(verdict, design):
    path = design("COST_WRAPS")
    path.write_text(path.read_text().replace("credit_out <= 500;", "credit_out <= credit_in;"))
    result = verdict("regress", "--game", "shop", "--rtl", path, "--cycles", 200_000, status=1)
    assert [failure["rule"] for failure in result["failures"]] == ["SHOP-RESET", "SHOP-COST"]


@pytest.mark.parametrize(
    ("fault", "kind", "rule"),
    [("CREDIT_LOOP", "oscillating", "GAME-BUY"), ("LATE_CREDIT", "late", "GAME-BUY")],
)
@pytest.mark.slow
def test_fifty_failing_scenarios_are_one_finding(verdict, design, fault, kind, rule):
    chosen = ["-k", "GAME-BUY", "-k", "discount-6"]
    result = verdict("run", "--game", "fighter", *chosen, "--rtl", design(fault), status=1)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["rule"]) == (kind, rule)
    assert len(finding["scenarios"]) == result["failed"] > 5
    assert len(result["text"].splitlines()) <= 60


def test_the_rtls_values_stand_beside_the_models_before_and_after(sparring, design):
    lines = sparring(
        "run", "credit-holds-still", "--rtl", design("CREDIT_LOOP")
    ).stdout.splitlines()
    start = next(number for number, line in enumerate(lines) if line.strip().startswith("> 1"))
    column = lines[start - 2].index("RTL")
    assert [line[column : column + 3] for line in lines[start : start + 4]] == [
        "500",
        "400",
        "500",
        "400",
    ]


@pytest.mark.slow
def test_a_wrong_reset_value_is_not_blamed_on_the_kind_of_reset(sparring, design):
    path = design()
    path.write_text(path.read_text().replace("credit_out <= 500;", "credit_out <= 0;"))
    done = sparring("run", "--game", "shop", "--rtl", path)
    assert "a wrong reset value: credit_out is 0 after reset, not 500" in done.stdout
    assert "reset is asynchronous" not in done.stdout
    waived = sparring("run", "--game", "shop", "--rtl", path, "--waive", "shop-reset")
    assert (waived.returncode, "waived: SHOP-RESET" in waived.stdout) == (0, True)


@pytest.mark.slow
def test_a_waived_ruling_is_not_checked_by_scenarios_or_search(verdict, design):
    options = ["check", "--game", "fighter", "--waive", "GAME-COUNT", "--cycles", 5_000_000]
    result = verdict(*options, design("COUNTER_WRAPS"), "--budget", 0, status=0)
    assert list(result["benches"]["fighter"]["waived"]) == ["GAME-COUNT"]
    verdict(*options, design("COUNTER_WRAPS", "P2_DISCOUNT_EDGE"), status=1)


@pytest.mark.slow
def test_under_settle_a_scenario_about_consecutive_cycles_is_not_checked(verdict, design):
    options = ["--rtl", design("LATE_CREDIT"), "--settle", 2]
    result = verdict("run", "consecutive-purchases", "credit-holds-still", *options, status=0)
    assert (result["passed"], list(result["not_checked"])) == (1, ["fighter/consecutive-purchases"])
    verdict("run", "consecutive-purchases", *options, status=2)
