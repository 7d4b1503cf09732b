import json
import re
import shlex
from decimal import Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner

import sparring_cli as cli

BOARD = "--board 2c7d9hJs3s"


def settle(line):
    return CliRunner().invoke(cli.sparring, ["poker", "settle", *shlex.split(line)])


def as_json(line):
    return json.loads(settle(f"{line} --json").stdout, parse_float=Decimal)


@pytest.mark.parametrize(
    ("line", "pots", "takes"),
    [
        ("A=100 B=50 C=100 --order B,C,A", [150, 100], [0, 150, 100]),
        ("A=100 B=50 C=100 --order 'b > c'", [150, 100], [0, 150, 100]),
        ("A=100 B=50 C=100 --order A", [150, 100], [250, 0, 0]),
        ("A=100 B=50 C=100 --order B --pots single", [250], [0, 250, 0]),
        ("A=200 B=100 C=150 D=200 --order B,C,A=D", [400, 150, 100], [50, 400, 150, 50]),
        ("A=100 B=80 --order B", [160], [20, 160]),
        ("A=5:fold B=10 C=10 --order C=B", [25], [0, 13, 12]),
        ("A=25:fold B=50 C=50 --order C=B --chip 25", [125], [0, 75, 50]),
        ("A=0.05:fold B=0.10 C=0.10 --order C=B", ["0.25"], [0, "0.13", "0.12"]),
        ("A=30:fold B=100 C=0:fold", [60], [0, 130, 0]),
        ("A=100 B=50 C=100 --dead 10 --order B,A", [160, 100], [100, 160, 0]),
        (f"A=100:KhKd B=50:AhAd C=100:QhQd {BOARD}", [150, 100], [100, 150, 0]),
        (f"A=100:muck B=50:AhAd C=100:4h5d {BOARD}", [150, 100], [0, 150, 100]),
        ("A:10:10♥8♥ B:10:AhAd --board '2c, 7d 9h JS 3s'", [20], [20, 0]),
        ("A=100 B=50:allin C=100 --order B C A", [150, 100], [0, 150, 100]),
        ("--order B A = C A=100 B=50:tapis C=100", [150, 100], [50, 150, 50]),
        ("'Ann Lee=10' Ann=10 --ordre Ann Lee puis Ann", [20], [20, 0]),
        ("A=100 B=50 C=100 --winner A", [150, 100], [250, 0, 0]),
        ("A=10 B=10 C=10 --winner A --winner C", [30], [15, 0, 15]),
        ("A 10 couché B 50 all in C = 50, D=50 --gagnant B=C", [160], [0, 80, 80, 0]),
        ("A=10:AhAd B=10:all-in:7h7d --board 7s 2h Jd 3c 9h", [20], [0, 20]),
        ("--board=7s 2h V♦ 3c 9h A=10 R♥ R♠ B=10 Qh Qd", [20], [20, 0]),
        ("'A=$20' B=20$ C=2,50:passe --winner A", ["42.5"], ["42.5", 0, 0]),
        ("A=2€50 B=2,50 € --winner A", [5], [5, 0]),
        ("A=1.5k B=1 500 C=1,500.00 D=1.500,00 --winner A", [6000], [6000, 0, 0, 0]),
        ("A=1,000 B=1,000,000 C=2.50:fold --winner A", ["2002.5"], ["2002.5", 999000, 0]),
        ("A=1.000 B=1000 C=2,50:fold --winner A", ["2002.5"], ["2002.5", 0, 0]),
        ("A=1.125 B=1.125 --chip 0.125 --winner A", ["2.25"], ["2.25", 0]),
        ("A=10:2h2d B=10:3h3d --board AsKsQsJsTs", [20], [10, 10]),
    ],
)
def test_who_gets_what(line, pots, takes):
    result = as_json(line)
    assert result["decided"]
    assert [pot["amount"] for pot in result["pots"]] == list(map(Decimal, pots))
    assert [player["takes"] for player in result["players"]] == list(map(Decimal, takes))


def test_json_names_the_players():
    result = as_json(f"Zoé=100:KhKd Bob=80:AhAd {BOARD}")
    assert result["pots"] == [
        {"amount": 160, "eligible": ["Zoé", "Bob"], "winners": ["Bob"], "shares": [160],
         "hand": "pair (A A J 9 7)"}
    ]  # fmt: skip
    assert result["players"][0] == {
        "name": "Zoé", "put_in": 100, "folded": False, "returned": 20, "won": 0, "takes": 20,
        "gain": -80,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("line", "winners"),
    [
        ("A=100 B=50 C=100", [[], []]),
        ("A=100 B=50 C=100 --order B", [["B"], []]),
        (f"A=100:muck B=50:AhAd C=100:muck {BOARD}", [["B"], []]),
    ],
)
def test_a_winner_is_never_guessed(line, winners):
    result = as_json(line)
    assert [pot["winners"] for pot in result["pots"]] == winners
    assert (result["decided"], result["players"][0]["gain"]) == (False, None)
    assert "side pot 100 (A, C): not decided" in settle(line).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("A=10", "2 to 10 players, not 1"),
        ("A B=10", "'A': write a player as Ann=200"),
        ("A=10 a=10", "'a=10': two players have this name"),
        ("A=-1 B=10", "'A=-1': -1 is negative"),
        ("A=1,000 B=10", "'1,000' is not an amount"),
        ("A=1.000 B=500 C=1.500", "write 1000, or 1.0000 if those are decimals"),
        ("A=500 B=500 --dead 1.000", "--dead: '1.000' is not an amount that is clear"),
        ("A=0 B=20", "a shell drops $"),  # What is left of A=$20, A=$100 and A=$5.
        ("A=00 B=20", "a shell drops $"),
        ("A= B=20", "a shell drops $"),
        ("A=5€ B=5$", "mix $ and €"),
        ("A=10:allin:fold B=10", "cannot all be true"),
        ("A=10 B=5 C=10 --winner B A", "--winner B=A for a tie, or --order B,A"),
        ("A=10 B=10 --winner A --order B", "not both"),
        ("A=10 B=10 --order A=", "a name is missing"),
        ("A=10:RcRp B=10", "as in AhKd"),
        ("A=inf B=10", "is not an amount"),
        (f"A={'9' * 5000} B=10", "is not an amount"),
        ("A=1e-30 B=10", "below 10^24"),
        ("\x1b[2J=10 B=10", "'\\x1b[2J=10': a name is"),
        ("A=10:fold B=10:fold", "everyone has folded"),
        ("A=10:flod B=10", "two cards, fold or muck"),
        ("A=10 B=10 --chip 25", "10 is not a whole number of chips of 25"),
        ("A=10 B=10 --chip 0", "--chip: the smallest chip must be more than 0"),
        ("Ann=10 B=10 --order Anne", "--order: unknown player 'Anne'; did you mean 'Ann'?"),
        ("A=10 B=10 --order A,A", "A is named twice"),
        ("A=10:fold B=10 --order A", "A has folded"),
        ("A=10:AhAd B=10 --order A", "not both"),
        ("A=10:AhAd B=10:KhKd", "add --board"),
        ("A=10:AhAd B=10:KhKd --board 2c7d9h", "--board: 5 cards are needed, not 3"),
        (f"A=10:AhAd B=10 {BOARD}", "B has no cards"),
        (f"A=10:AhAd B=10:???? {BOARD}", "an unknown card"),
        (f"A=10:AhAd B=10:Kh2c {BOARD}", "2c is given twice"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_bad_input_prints_nothing_but_the_error(line, message):
    done = settle(line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_manual_prints_as_shown():
    page = (Path(__file__).parents[3] / "docs" / "poker.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\$ sparring poker settle (.*)\n([^$`]*)", page, re.MULTILINE)
    assert examples
    for line, shown in examples:
        assert settle(line).stdout == shown
