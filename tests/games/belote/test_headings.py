"""Sheets as people lay them out. All hold the same two rounds; the totals are model-labelled."""

from pathlib import Path

import pytest

from sparring_games.belote.sheet import score_sheet
from sparring_sim.support.errors import InputError

SHEETS = Path(__file__).parent / "sheets"
TOTALS = (100 + 20 + 20 + 50, 62 + 112 + 50)
ROUNDS = "{a};100;62;{a};;20;\n{b};50;112;;;;50\n"
LETTERS, NAMED = ROUNDS.format(a="A", b="B"), ROUNDS.format(a="Nous", b="eux")


@pytest.fixture
def score(tmp_path):
    def run(content):
        (tmp_path / "sheet.csv").write_text(content, encoding="utf-8")
        return score_sheet(tmp_path / "sheet.csv")

    return run


@pytest.mark.parametrize("path", sorted(SHEETS.glob("*.csv")), ids=lambda path: path.stem)
def test_each_stored_sheet(path):
    sheet = score_sheet(path)
    assert (sheet.end.totals, sheet.warnings) == (TOTALS, [])


@pytest.mark.parametrize(
    "content",
    [
        "Qui a pris ?;Points A (/162);Points B (/162);Bel.;Cap.;Ann. A;Ann. B\n" + LETTERS,
        "Who took;Team A;Team B;Belote (A/B);Capot?;Team A melds;Decl B (pts)\n" + LETTERS,
        "Taker;TeamA;TeamB;BeloteRebelote;Capot;annoncesa;DeclarationsB\n" + LETTERS,
        "Équipe preneuse;Éq. A;Éq. B;Belotte;Capot;Annonces de l'équipe A;B: annonces\n" + LETTERS,
        "Preneur;A's tricks;B's tricks;Belote (20 pts);Capot;A's declarations;Annonce(s) B\n"
        + LETTERS,
        "Preneur;Nous;Eux;Belote;Capot;Annonces nous;Annonces eux\n" + NAMED,
        "Preneur;Nous;Eux;Belote;Capot;Annonces A;Annonces B\n" + LETTERS,
        "Preneur;Nous (Anne, Luc);Eux (Zoé, Max);Belote;Capot;Annonces;\n" + NAMED,
        "Preneur;Points;;Belote;Capot;Annonces;Annonces\n" + LETTERS,
        "Preneur;Points;;Belote;Capot;Annonces;\n" + NAMED,
        "Preneur;Points;;Belote;Capot;Annonces;\n;Nous;Eux;;;Nous;Eux\n" + NAMED,
        "Belote du jeudi\n;Plis;;;;Annonces;\nPreneur;Nous;Eux;Belote;Capot;Nous;Eux\n" + NAMED,
        "Belote\nPreneur;A;B;Belote;Capot;Annonces A;Annonces B\n" + LETTERS,
        "Preneur;A;B;Belote;Annonces;\n;;;;B;A\nA;100;62;A;;20\nB;50;112;;50;\n",
        "Preneur;Eux;Nous;Belote;Annonces;\nNous;62;100;Nous;;20\nEux;112;50;;50;\n",
        ";Nous;;Eux;;\nPreneur;Points;Annonces;Points;Annonces;Belote\n"
        "Nous;100;20;62;;Nous\nEux;50;;112;50;\n",
        "Taker;Us;Them;Belote;Capot;Decl us;Decl them\n" + ROUNDS.format(a="us", b="THEM"),
        "Taker;Team 1;Team 2;Belote;Capot;Decl 1;Decl 2\n" + ROUNDS.format(a="1", b="Team 2"),
        "Taker;A;B;Belote;Capot;Decl A;Decl B\n" + ROUNDS.format(a="Équipe A", b="team b"),
        "Preneur;Les Lions;Tigres;Belote;Capot;Annonces Lions;Annonces Tigres\n"
        + ROUNDS.format(a="lions", b="Tigres"),
        "Taker;Ann;Bob;Belote;Capot;Decl Ann;Decl Bob\n" + ROUNDS.format(a="Ann", b="Bob"),
        "Preneur;Anne & Luc;Zoé & Max;Belote;Capot;Annonces;\n"
        + ROUNDS.format(a="Anne et Luc", b="Zoe & Max"),
        "Preneur A;Preneur B;A;B;Belote A;Belote B;Annonces;\nx;;100;62;✓;non;20\n;X;50;;0;;;50\n",
        "Preneur;A;B;Belote;;Annonces;\n;;;A;B;A;B\nA;100;62;20;FAUX;20 pts\nB;50;112;;;;50\n",
    ],
    ids=lambda content: ascii(content[:45]),
)
def test_other_spellings(score, content):
    sheet = score(content)
    assert (sheet.end.totals, sheet.warnings) == (TOTALS, [])


def test_teams_are_shown_as_their_own_columns_spell_them(score):
    names = score("Preneur;Les Lions;Tigres;Annonces Lions\nlions;90;72").names
    assert (names.a, names.b) == ("Les Lions", "Tigres")


@pytest.mark.parametrize(
    "content",
    [
        "taker;a;b\nA;0;252",
        "taker;a;b\nA;;252",
        "taker;a;b\nA;;capot",
        "taker;a;b;capot\nA;0;252;B",
        "taker;a;b;capot\nA;;;B",
        "taker;a;b;capot\nA;0;162;oui",
        "taker;a;b;Capot A;Capot B\nA;;;;x",
        "taker;a;b;Capot;\nA;;;;x",
    ],
)
def test_a_capot_however_it_is_written(score, content):
    sheet = score(content)
    assert (sheet.end.totals, sheet.entries[2].outcome) == ((0, 252), "capot")


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("taker;a;b;Bonus\nA;90;72;20", "column 'Bonus' is ignored (row 2 holds '20')"),
        ("taker;a;b;Donneur\nA;90;72;B", "column 'Donneur' is ignored (row 2 holds 'B')"),
        ("taker;a;b;Extra\nA;90;72;tierce 20", "column 'Extra' is ignored"),
        ("taker;a;b;Score A\nA;90;72;90", "column 'Score A' is ignored"),
        ("Preneur;a;b;Points preneur\nA;90;72;90", "column 'Points preneur' is ignored"),
        ("taker;;a;b\nA;20;90;72", "column B, which has no heading, is ignored"),
        ("taker;a;b;belote;capot;decl a\nA;90;72;;;;;7", "column H, which has no heading"),
        ("Table;4\ntaker;a;b\nA;90;72", "row 1 is above the header and is ignored"),
        ("taker;a;b;Anonces B\nA;90;72;20", "did you mean 'declarations_b'?"),
        ("taker;a;b;Annonces\nA;90;72;20", "did you mean 'declarations_a' and 'declarations_b'?"),
        ("taker;a;b;decl a;declaratoins_a\nA;90;72;;20", "'declaratoins_a' is ignored (row 2"),
        ("taker;a;b;Annonces;\nA;70;92;0;", "column 'Annonces' is read as A's alone"),
    ],
)
def test_what_is_left_out_is_named(score, content, warning):
    (given,) = score(content).warnings
    assert warning in given


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("taker;a;b\n" + LETTERS, r"row 2: has cells with no heading \('A', '20'\)"),
        ("taker;a;b;;;;\n" + LETTERS, "row 2: has cells with no heading"),
        ("taker;a;b;belote a;belote b\nA;90;72;x;x", "row 2: both teams are given as belote"),
        ("taker;a;b;belote a;belote b\nA;90;72;B;", "column belote_a: 'B' is not a tick"),
        ("taker;nous;eux\nvous;90;72", "'vous' is not a team; write nous or eux"),
        ("taker;a;b;annonces a;decl a\nA;90;72", "two columns are 'declarations_a'"),
        (f"# target;{'9' * 5000}\ntaker;a;b\nA;90;72", "row 1: target: '999"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_what_cannot_be_understood_is_refused(score, content, message):
    with pytest.raises(InputError, match=message):
        score(content)
