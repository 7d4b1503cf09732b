import pytest

from sparring_games.belote.sheet import MOST_ROUNDS, score_sheet
from sparring_sim.support.errors import InputError

HEADER = "taker,a,b,belote,capot,declarations_a,declarations_b\n"
CLEAN = HEADER + "A,81,81,,,,\nB,50,112,B,,,20\n"
TOTALS = (50, 81 + 152 + 81)
FRENCH = CLEAN.replace(",", ";")


@pytest.fixture
def score(tmp_path):
    def run(content, **game):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return score_sheet(path, **game)

    return run


SAME_GAME = {
    "clean": CLEAN,
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": FRENCH.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "Windows-1252 title with commas": f"Été, A, B, café;;;\n;;;\n{FRENCH}".encode("cp1252"),
    "Excel's separator line": f"sep=;\n{FRENCH}",
    "letter case": CLEAN.swapcase(),
    "stray spaces": CLEAN.replace(",", " ,\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}"),
    "quotes": 'taker,a,b,belote,declarations_b\n"A", "81" ,"81"\nB,\'50,112,B,20',
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n  \n"),
    "other order": "b,Declarations B,belote,a,taker\n81,,,81,A\n112,20,B,50,B\n",
    "one side left empty": HEADER + "A,,81\nB,50,,B,,,20\n",
    "French headings": "Preneur;A;B;Belote;Déclarations B\nA;81;81\nB;50;112;B;20\n",
    "a French heading as an extra": FRENCH.replace("\n", ";preneur\n"),
    "formatted numbers": FRENCH.replace("81", "81,00").replace("112", "112.0"),
    "scientific format": FRENCH.replace("81", "8,10E+01").replace("112", "1.12e+02"),
    "notes with no heading": "taker;a;b;decl b;belote;\nA;81;81;;;tendu\nB;50;112;20;B;\n",
    "dashes for nothing": HEADER + "A,81,81,-,non,0,-\nB,50,112,B,-,-,20\n",
    "numbered rows and notes": (
        'n°;taker;a;b;belote;declarations_b;note\n1;A;81;81;;;"a;\nb"\n2;B;50;112;B;20;\n3;;;;;;\n'
    ),
    "comment, header again, sums": CLEAN + "# pause\n" + HEADER + "Total,131,193,,,,\n",
}


@pytest.mark.parametrize("content", SAME_GAME.values(), ids=SAME_GAME)
def test_a_sheet_as_people_save_it(score, content):
    sheet = score(content)
    assert (sheet.end.totals, len(sheet.entries), sheet.warnings) == (TOTALS, 2, [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A,80,80", "trick points 80 and 80 add up to 160, not 162"),
        ("A,150,12,,A", "a capot by A needs all 162"),
        ("A,162,,,B", "a capot by B needs all 162"),
        ("A,252,10,,A", "252 is more than the 162 points"),
        ("A,252,0,,B", "A has the 252 of a capot, but the capot is by B"),
        ("A," + "9" * 5000, "column a: '999"),
        ("A,81,81,,," + "9" * 5000, "column declarations_a: '999"),
        ("A,,170", "170 is more than the 162 points"),
        ("A,,", "both a and b are empty"),
        (",81,81", "the taker is missing"),
        ("C,81,81", "column taker: 'C' is not a team"),
        ("#REF!,81,81", "column taker"),
        ("A,81,81,x", "column belote: 'x' is not a team"),
        ("A,170,-8", "column b: '-8' is not a whole number"),
        ("A,80.5,81.5", "column a: '80.5' is not a whole number"),
        ("A,81,81,,,1.000", "column declarations_a: '1.000'"),
        ("taker,b,a", "column taker"),
        ('A,81,81,,,,,"oops\nB,50,112', r'a quote \("\) is opened and never closed'),
        ("A,81,81,,,,," + "x" * 200_000, "a cell is too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_row_is_refused_with_its_number(score, row, message):
    with pytest.raises(InputError, match=rf"sheet\.csv: row 4: {message}"):
        score(f"{CLEAN}{row}\n")


@pytest.mark.parametrize(
    "content",
    [
        "Round,Taker A,Taker B,A,B\n# 1,x,,120,42\n# 2,,1,62,100",
        "Notes,Taker A,Taker B,A,B\n,x,,120,42\nTotal disaster,,x,62,100",
        "Notes,Taker A,Taker B,A,B\n,1,,120,42\nSum of our fears,,1,62,",
        "Notes,Taker A,Taker B,A,B\n,1,,120,42\nTotal,1,0,120,42\n,,1,62,100\nTotal,1,1,182,142",
        "Notes,Taker,A,B\nStart,A,120,42\n# pause, then tea\nTarget,B,62,100\nTotal A,,182,",
    ],
)
def test_a_label_does_not_hide_a_round(score, content):
    assert score(content).end.totals == (182, 142)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Round,Taker,Nous,Eux\n# 1,Nous,120,42\n# 2,Nuos,100,62", "row 3: column taker: 'Nuos'"),
        ("Taker,Nous,Eux\n# Nuos,100,62", "row 2: column taker: '# Nuos'"),
        ("Round,Taker,A,B\n# 1,A,120,42\n# 2;B;62;100", "row 3: holds a round that is not under"),
        ("Round,Taker,A,B\n# 1,A,120,42\n# 2,,100,62", "row 3: the taker is missing"),
        ("Notes,Taker,A,B\n,A,120,42\nTotal disaster,C,100,", "row 3: column taker: 'C'"),
        ("Notes,Taker,A,B\n,A,120,42\nTotal disaster,,100,62", "row 3: the taker is missing"),
        ("Round,Taker,A,B\n1,A,120,42\n2;B;62;100", "row 3: holds a round that is not under"),
        ("Day,Hall,Note,Taker,A,B\nA,120,42", "row 2: holds a round that is not under"),
        ("A,50,112\ntaker,a,b\nA,90,72", "row 1: holds a round that is not under"),
    ],
)
def test_a_round_that_cannot_be_counted_is_refused(score, content, message):
    with pytest.raises(InputError, match=message):
        score(content)


@pytest.mark.parametrize(
    "terms",
    ["# target,200\n# start,0,100", "# target 200\n# start 0 100", "#Target: 200\n# start = 0-100",
     ";# target;;200;to save time\n# start;0,00;100,00", "# Objectif : 200 points\n# Départ;0;100",
     "Target;200\n# start;0-100\n# target;200", "# targte;200\n# start;0;100"],
)  # fmt: skip
@pytest.mark.parametrize("layout", ["{}\ntaker;a;b\nA;120;42", "taker;a;b\nA;120;42\n{}"])
def test_terms_are_obeyed_however_and_wherever_they_are_written(score, layout, terms):
    sheet = score(layout.format(terms))
    assert (sheet.end.target, sheet.end.totals, sheet.warnings) == (200, (120, 142), [])


@pytest.mark.parametrize(
    "terms",
    ["# target,1,000", "# target 1 000", "# target,1.000", "# target is 500", "# target,five",
     "# start,1,000", "# start,1,000,200", "# start,120", "# teams,Nous", "# teams Nous Eux",
     "# target,500\n# target,600", "Thursday,# target,500", "# teams,Nous,Eux,# target,500"],
)  # fmt: skip
def test_a_term_that_cannot_be_obeyed_is_refused(score, terms):
    with pytest.raises(InputError, match=r"row \d: (target|start|teams): "):
        score(f"{terms}\n{CLEAN}")


@pytest.mark.parametrize(
    "comment", ["# target practice", "# start 20:30", "# teams were drawn by lot", "# target,"]
)
def test_a_comment_may_start_like_a_term(score, comment):
    assert score(f"{comment}\n{CLEAN}{comment}").end.totals == TOTALS


def test_rows_are_numbered_as_a_spreadsheet_shows_them(score):
    content = 'sep=;\nThursday\n\ntaker;a;b;note\nA;100;62;"two\nlines"\n;;;\nB;62;100\n'
    assert list(score(content).entries) == [4, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("A,81,81,B\nB,50,112,A\n", "no header"),
        ("Title\ntaker,a,points\nA,81,81\n", "row 2 has no column 'b'"),
        ("taker,a,b,A\nA,81,81,0\n", "row 1: two columns are 'a'"),
        (HEADER, "no rounds below the header in row 1"),
        (b"PK\x03\x04\x00\x00", "cannot be read as a workbook"),
        (b"\x89PNG\x00\x00", "not a text file"),
    ],
)
def test_a_file_that_is_no_sheet(score, content, message):
    with pytest.raises(InputError, match=message):
        score(content)


def test_a_sheet_past_the_limit_is_refused(score):
    with pytest.raises(InputError, match=f"row {MOST_ROUNDS + 2}: past the limit"):
        score(HEADER + "A,81,81\n" * (MOST_ROUNDS + 1))


@pytest.mark.slow
def test_a_sheet_of_endless_comments_is_refused(score):
    with pytest.raises(InputError, match="row 100002: past the limit of 100000 rows"):
        score(HEADER + "# undone\n" * 100_001)


def test_a_misspelt_heading_is_pointed_out(score):
    (warning,) = score("taker,a,b,capto,date,note,total a\nA,162,0,A\n").warnings
    assert "column 'capto' is ignored; did you mean 'capot'?" in warning
