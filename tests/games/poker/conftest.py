import pytest

FOLDED_TO_THE_BIG_BLIND = {
    "variant": "'NT'",
    "antes": "[0, 0, 0]",
    "blinds_or_straddles": "[5, 10, 0]",
    "min_bet": "10",
    "starting_stacks": "[1000, 1000, 1000]",
    "actions": ["d dh p1 4h4d", "d dh p2 6h6d", "d dh p3 8h8d", "p3 f", "p1 f"],
}


@pytest.fixture
def phh():
    """A hand as text. Fields are TOML as typed, or None to omit; `play` follows the deal,
    or is the list of all actions.
    """

    def text(play=None, **changes):
        fields = {**FOLDED_TO_THE_BIG_BLIND, **changes}
        if isinstance(play, list):
            fields["actions"] = play
        elif play is not None:
            fields["actions"] = fields["actions"][:3] + play.split(", ")
        return "".join(f"{key} = {value}\n" for key, value in fields.items() if value is not None)

    return text


@pytest.fixture
def saved(tmp_path):
    def save(text, name="hand.phh", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
