import errno
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from click.testing import CliRunner

import sparring_cli as cli
from sparring_games.belote import kept_sheet
from sparring_games.belote.teams import Names
from sparring_games.belote.terms import Terms
from sparring_games.belote.typed_round import read_typed_round
from sparring_golden.belote import Round
from sparring_sim.support.errors import InputError

NAMES = Names("Nous", "Les Zèbres")


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "game.csv"


def keep(sheet, typed, *options):
    return CliRunner().invoke(cli.sparring, ["belote", "keep", str(sheet), *options], input=typed)


def score(sheet):
    done = CliRunner().invoke(cli.sparring, ["belote", "score", str(sheet), "--json"])
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("line", "played"),
    [
        ("nous 90", Round("A", (90, 72))),
        ("les zebres 90", Round("B", (72, 90))),
        ("LES 50 - 112", Round("B", (50, 112))),
        ("b 50 112", Round("B", (50, 112))),
        ("B nous 50", Round("B", (50, 112))),
        ("n prend 90 belote", Round("A", (90, 72), belote="A")),
        ("nous 90 belote et rebelote b", Round("A", (90, 72), belote="B")),
        ("nous capot", Round("A", (162, 0), capot="A")),
        ("nous 0-252", Round("A", (0, 162), capot="B")),
        ("nous 162", Round("A", (162, 0))),
        ("b 90 annonces 20", Round("B", (72, 90), declarations=(0, 20))),
        ("a 90 decl 20 les zèbres 50", Round("A", (90, 72), declarations=(20, 50))),
        ("nous dedans", Round("A", (0, 162))),
        ("b went down with belote", Round("B", (162, 0), belote="B")),
        ("on est dedans, capot", Round("A", (0, 162), capot="B")),
        ("b a chuté 70", Round("B", (92, 70))),
        ("b litige", Round("B", (81, 81))),
        ("b litige belote", Round("B", (91, 71), belote="B")),
        ("we tied, b cinquante", Round("A", (106, 56), declarations=(0, 50))),
        ("nous 92 + belote", Round("A", (92, 70), belote="A")),
        ("nous 92+belote-rebelote, b 70.", Round("A", (92, 70), belote="A")),
        ("b 100 tierce", Round("B", (62, 100), declarations=(0, 20))),
        ("b 100 with a tierce", Round("B", (62, 100), declarations=(0, 20))),
        ("b 100 deux tierces, cent pour nous", Round("B", (62, 100), declarations=(100, 40))),
        ("b 100 tierce, nous quarte au roi", Round("B", (62, 100), declarations=(50, 20))),
        ("b 100 carré de valets", Round("B", (62, 100), declarations=(0, 200))),
        ("b 100 four nines and run of 5", Round("B", (62, 100), declarations=(0, 250))),
        ("b 100 carré d'as nous", Round("B", (62, 100), declarations=(100, 0))),
        ("b 100 et 20 d'annonces pour nous", Round("B", (62, 100), declarations=(20, 0))),
        ("b 100 nous annonces 20", Round("B", (62, 100), declarations=(20, 0))),
        ("nous 90 belote le", Round("A", (90, 72), belote="B")),
        ("b 100 pique", Round("B", (62, 100))),
        ("b 100 belote à cœur", Round("B", (62, 100), belote="B")),
        ("b prend a trefle, fait 100pts", Round("B", (62, 100))),
        ("b a pris 100♥", Round("B", (62, 100))),
        ("b made 100 to 62 in spades", Round("B", (62, 100))),
        ("b 100 à 62", Round("B", (62, 100))),
        ("B takes 0-162, belote A, capot B, declarations 20-0",
         Round("B", (0, 162), "A", "B", (20, 0))),
    ],
)  # fmt: skip
def test_a_round_as_it_is_typed(line, played):
    assert read_typed_round(line, NAMES) == played


@pytest.mark.parametrize(
    "line",
    ["90", "nuos 90", "nous", "nous 900", "nous 90-90", "nous -90", "nous 9.0", "nous 9o", ",",
     "nous 90 20", "nous 90 belot3", "nous 90 decl", "nous 90 b", "nous 90 belote a b",
     "nous 90 capot", "nous 90 nous 90", "nous 90 decl 20 decl 50", "nous 90 x", "nous belote b 90",
     "nous 90 belote non", "nous 90 belote 20", "nous 90 dedans", "nous 90 litige",
     "nous dedans litige", "nous litige decl 5", "nous dedans carré de valets", "nous 90 carré",
     "nous 90 carré de 8", "nous 92 + 20", "nous 90 tierce b belote", "b 90 and a tierce",
     "nous 90 tierce annonces 20", "nous 90 sans atout", "nous 90 annonces 1,000", "nous cent",
     "nous 90 belote a, belote b", "nous .90", "b 112 + 50", "b 142 belote 20",
     "b nous belote 72", "nous " + "9" * 5000],
    ids=lambda line: line[:30],
)  # fmt: skip
def test_a_slip_is_no_round(line):
    with pytest.raises(InputError) as refusal:
        read_typed_round(line, NAMES)
    examples = re.search("written like '(.*)' or '(.*)'", str(refusal.value)).groups()
    assert [read_typed_round(it, NAMES).taker for it in examples] == ["A", "B"]


def test_an_evening_as_it_is_spoken(sheet):
    done = keep(sheet, "nous dedans\neux litige\nscore ?\npasse\nnous 92 + belote\neux 100 tierce")
    assert done.exit_code == 0
    assert "A 81, B 162, 81 in reserve." in done.stdout
    assert score(sheet)["totals"] == [81 + 81 + 112 + 62, 162 + 70 + 120]


def test_a_pronoun_follows_the_name_and_not_the_order():
    assert read_typed_round("on fait 90", Names("Eux", "Nous")).taker == "B"
    with pytest.raises(InputError, match="'nous' is not a team"):
        read_typed_round("nous 90", Names("Lions", "Tigres"))


def test_a_game_is_saved_opened_again_and_scored_alike(sheet):
    first = keep(sheet, "nous 81\n", "--teams", "Nous,Eux", "--start", "948,870")
    assert "resolution round: 951 plus the 81 in reserve" in first.stdout
    assert "Its points are entered and ignored" in first.stdout
    second = keep(sheet, "nous 112")
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert second.stdout.index("Its points are entered") < second.stdout.index("Round 2")
    assert "Nous wins the game, 1029-951" in second.stdout
    result = score(sheet)
    assert (result["totals"], result["teams"]) == ([1029, 951], ["Nous", "Eux"])


def test_a_tie_break_is_announced(sheet):
    done = keep(sheet, "a 100\nb 100\na 90\n", "--target", "150")
    assert done.stdout.index("tie-break: both teams have 162") < done.stdout.index("Round 3")
    assert (score(sheet)["totals"], score(sheet)["winner"]) == ([162, 162], "A")


def test_a_slip_loses_nothing(sheet):
    done = keep(sheet, b"a 100\na 1000\n\xff\n\nb 100\nquit\na 90\n")
    assert done.exit_code == 2
    assert "error: line 2: 1000 is more than" in done.stderr
    assert score(sheet)["totals"] == [162, 162]


def test_undo_and_redo_reach_past_the_end_of_the_game(sheet):
    done = keep(sheet, "a 100\na 120\nb 90\n", "--target", "200")
    assert "line 3: the game is already over" in done.stderr
    keep(sheet, "undo\nundo\nredo\n")
    assert (score(sheet)["totals"], score(sheet)["winner"]) == ([100, 62], None)
    assert "line 2: there is no round to undo" in keep(sheet, "undo\nundo\n").stderr
    assert (score(sheet)["totals"], score(sheet)["target"]) == ([0, 0], 200)


@pytest.mark.parametrize(
    "names",
    [("=SUM(A1)", "@home"), ("Zoé & Max", "[red]x"), ('a "b"; c', "'tis"), ("Total", "Ann"),
     ("Team 2", "Team 1"), ("Eux", "Nous"), ("Les preneurs", "Les capots"), ("東", "西")],
    ids=ascii,
)  # fmt: skip
def test_any_names_come_back_as_they_were_given(sheet, names):
    done = keep(sheet, f"{names[1]} 100 belote {names[0]}\n", "--teams", ",".join(names))
    assert f"{names[1]} took" in done.stdout
    assert (score(sheet)["teams"], score(sheet)["totals"]) == (list(names), [82, 100])
    assert ",=" not in sheet.read_text() and ",@" not in sheet.read_text()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_sheet_from_a_spreadsheet_keeps_its_form(sheet, encoding):
    text = 'sep=;\r\nÉté\r\nNote;Preneur;Eux;Nous{}\r\n{}"deux\nlignes";Nous;62;100'
    sheet.write_bytes(text.format("", "").encode(encoding))
    assert keep(sheet, "eux 90 belote\n").exit_code == 0
    grown = text.format(";belote", "") + "\r\n;Eux;90;72;Eux\r\n"
    assert sheet.read_bytes() == grown.encode(encoding)
    assert score(sheet)["totals"] == [172, 172]
    keep(sheet, "undo\nundo\n")
    assert sheet.read_bytes() == (text.format(";belote", "# undone;") + "\r\n").encode(encoding)


@pytest.mark.parametrize(
    "header",
    [";Points;;Annonces;\nPreneur;A;B;A;B", "Preneur;Points;;Belote;\n;Nous;Eux;Nous;Eux",
     "Preneur;A;B;Belote;", "Preneur A;Preneur B;A;B", "Preneur;A;B;Annonces;"],
)  # fmt: skip
def test_other_layouts_can_be_carried_on(sheet, header):
    sheet.write_text(header)
    assert keep(sheet, "a 100 belote decl 20\nb 112 decl 50\n").exit_code == 0
    assert score(sheet)["totals"] == [190, 224]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Dear diary\n", [], "no header"),
        ("taker,a,b\nA,80,80\n", [], "row 2: trick points"),
        ("PK\x03\x04", [], "a workbook can be scored but not written"),
        ("# target,500\ntaker,a,b\n", ["--target", "1000"], "leave out --target"),
        ("taker,a,b\nA,100,62\nA,100,62\n", ["--target", "50"], "already over"),
        ("", ["--teams", "Nous"], "--teams: 'Nous' is not two names"),
        ("", ["--teams", "B,A"], "'B' cannot name team A"),
        ("", ["--teams", "Nous,nous"], "both teams are called"),
        ("", ["--teams", "Capot,Eux"], "choose another name"),
        ("", ["--teams", "\x1b[2Jx,Eux"], "'\\x1b[2Jx' cannot name a team"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(sheet, content, options, message):
    sheet.write_text(content)
    done = keep(sheet, "a 90\n", *options)
    assert (done.exit_code, sheet.read_text()) == (2, content)
    assert message in done.stderr


def test_an_edit_made_meanwhile_is_kept(sheet):
    kept = kept_sheet.KeptSheet(sheet, Terms())
    sheet.write_text(sheet.read_text() + "A,100,62\n")
    kept.add(Round("B", (62, 100)))
    assert score(sheet)["totals"] == [162, 162]


def test_two_keepers_of_one_sheet_lose_no_round(sheet):
    def enter(played):
        kept = kept_sheet.KeptSheet(sheet, Terms(target=100_000))
        for _ in range(15):
            kept.add(played)

    with ThreadPoolExecutor() as pool:
        list(pool.map(enter, [Round("A", (100, 62)), Round("B", (72, 90))]))
    assert score(sheet)["totals"] == [15 * 172, 15 * 152]
    assert list(sheet.parent.iterdir()) == [sheet]


def test_undo_does_not_take_back_a_round_that_was_never_shown(sheet):
    kept = kept_sheet.KeptSheet(sheet, Terms())
    kept.add(Round("A", (100, 62)))
    keep(sheet, "b 90\n")
    with pytest.raises(InputError, match="was changed meanwhile"):
        kept.undo()
    assert score(sheet)["totals"] == [172, 152]
    assert kept.undo() == Round("B", (72, 90))


def test_a_long_game_is_not_scored_again_for_each_round(sheet, monkeypatch):
    sheet.write_bytes(b"# target;99999\r\ntaker;a;b\r\n" + b"A;100;62\r\n" * 60)
    kept, scorings, score_grids = kept_sheet.KeptSheet(sheet, Terms()), [], kept_sheet.score_grids
    monkeypatch.setattr(kept_sheet, "score_grids", lambda it: scorings.append(1) or score_grids(it))
    for _ in range(40):
        kept.add(Round("B", (62, 100)))
    assert len(scorings) == 2  # The first round is checked before and after.
    sheet.write_bytes(sheet.read_bytes().replace(b"A;100;62", b"A;110;52", 1))
    kept.add(Round("A", (100, 62)))
    kept.add(Round("A", (81, 81), belote="A"))  # This one needs a new column.
    kept.add(Round("A", (81, 81)))
    totals = [6010 + 2480 + 100 + 101, 3710 + 4000 + 62 + 81 + 81]
    assert list(kept.scored.end.totals) == score(sheet)["totals"] == totals
    assert list(kept.scored.entries) == [it["row"] for it in score(sheet)["history"]]


def test_a_name_that_the_encoding_cannot_hold_is_refused(sheet):
    sheet.write_bytes(content := "Été\ntaker;a;b\n".encode("cp1252"))
    done = keep(sheet, "a 90\n", "--teams", "東,西")
    assert (done.exit_code, sheet.read_bytes()) == (2, content)
    assert "cp1252, cannot hold '東'" in done.stderr


def test_a_round_that_cannot_be_saved_is_not_counted(sheet, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    keep(sheet, "a 100\n")
    monkeypatch.setattr(os, "fsync", full)
    done = keep(sheet, "b 100\n")
    assert "cannot be saved: No space left" in done.stderr
    assert "No winner yet at 100-62" in done.stdout
    assert (score(sheet)["totals"], list(sheet.parent.iterdir())) == ([100, 62], [sheet])


@pytest.mark.slow
def test_on_a_terminal_it_asks_again_and_ctrl_c_loses_nothing(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "sparring_cli", "belote", "keep"]
    keeper = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path)

    def answer(prompt, line):
        shown = b""
        while prompt.encode() not in shown:
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096)
        os.write(ours, line.encode())

    try:
        answer("team A", "Nous\n")
        answer("team B", "Eux\n")
        answer("Round 1> ", "eux 1000\n")
        answer("Round 1> ", "eux 100\n")
        answer("Round 2> ", "")
        while keeper.poll() is None:  # readline misses a signal that comes just before it waits
            keeper.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                keeper.wait(5)
    finally:
        keeper.kill()
        os.close(ours)
        os.close(theirs)
    assert keeper.returncode == 130
    assert score(tmp_path / "belote.csv")["totals"] == [62, 100]
