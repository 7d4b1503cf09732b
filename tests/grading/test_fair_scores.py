"""One slip costs little, and a design that does none of the job earns nothing."""

import pytest

from sparring_grading.results import Checked, Mark, Rubric

TRAFFIC = """\
module traffic (input clk, rst, car, button, output red, yellow, green, walk);
  localparam GO = 0, SLOW = 1, STOP = 2;
  reg [1:0] state; reg [3:0] t; reg asked;
  assign {green, yellow, red} = {state == GO, state == SLOW, state == STOP};
  assign walk = red && asked;
  always @(posedge clk)
    if (rst) begin state <= GO; t <= 0; asked <= 0; end
    else case (state)
      GO: begin
        if (button) asked <= 1;
        if (t < 7) t <= t + 1; else if (car || asked) begin state <= SLOW; t <= 0; end
      end
      SLOW: if (t == 1) begin state <= STOP; t <= 0; end else t <= t + 1;
      default: if (t == 4) begin state <= GO; t <= 0; asked <= 0; end else t <= t + 1;
    endcase
endmodule
"""
HEAD = TRAFFIC.partition("\n")[0]
CLASS = {
    "long_yellow.v": TRAFFIC.replace("t == 1", "t == 2"),
    "inverted_reset.v": TRAFFIC.replace("if (rst)", "if (!rst)"),
    "two_slips.v": TRAFFIC.replace("t == 1", "t == 2").replace("t == 4", "t == 9"),
    "deaf.v": f"{HEAD} reg [3:0] t; always @(posedge clk) t <= rst ? 0 : t + 1;\n"
    "assign {green, yellow, red, walk} = {t < 8, t == 8 || t == 9, t > 9, t > 9}; endmodule",
    "copies.v": f"{HEAD} assign {{green, yellow, red, walk}} = {{2'b10, car, button}}; endmodule",
}


@pytest.mark.parametrize(("share", "score"), [(0.1, 85), (0.9, 90), (1, 99)])
def test_a_design_that_one_edit_mends_scores_85_or_what_it_earned(share, score):
    checked = Checked("failed", marks=[Mark("y", "partly seen", {"y": share})], mended_at="a.v:1")
    assert Rubric({"y": ""}, {}).score(checked) == score


@pytest.mark.slow
def test_slips_score_high_and_feedback_has_the_fix_only_if_asked(tmp_path, write, verdict):
    write(tmp_path, {"answer.v": TRAFFIC.replace("asked", "secret")})
    write(tmp_path / "class", CLASS)
    command = ("grade", "class", "--reference", "answer.v", "--budget", "0")
    result = verdict(*command, status=0)
    scores = {each["name"]: each["score"] for each in result["submissions"]}
    assert scores["long_yellow"] == scores["inverted_reset"] == 85
    assert 0 == scores["deaf"] == scores["copies"] < scores["two_slips"] < 85

    out = tmp_path / "build/grade"
    page = out / "feedback/long_yellow.html"
    published = [path.read_text() for path in (page, *out.glob("[!.]*.*"))]
    assert "long_yellow.v:13" in page.read_text()
    assert not any(word in text for text in published for word in ("t == 1", "secret", "sparring-"))
    assert "unchanged" in verdict(*command, "--show-fix", status=0)["text"]
    assert "+      SLOW: if (t == 1)" in page.read_text() and "secret" not in page.read_text()
