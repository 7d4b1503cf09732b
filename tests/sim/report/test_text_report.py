import pytest

from sparring_sim.report.text import as_plain_text, panels


@pytest.mark.parametrize(
    ("line_width", "lines"),
    [
        (21, ["n  do     left  right", "1  first  a     b"]),
        (20, ["n  do     left", "1  first  a", "n  right", "1  b"]),
    ],
)
def test_a_table_too_wide_for_the_terminal_goes_on_in_another_panel(line_width, lines):
    text = as_plain_text(
        panels(["n", "do", "left", "right"], [["1", "first", "a", "b"]], line_width)
    )
    assert [line for line in text.splitlines() if line[0].isalnum()] == lines
