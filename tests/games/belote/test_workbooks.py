"""Workbooks, written here as the least XML that each format allows."""

import zipfile

import pytest

from sparring_games.belote.sheet import score_sheet
from sparring_sim.support.errors import InputError

TOTALS = (100 + 20 + 20 + 50, 62 + 112 + 50)
GAME = [
    ["Jeudi"],
    [],
    ["Preneur", "Nous", "Eux", "Belote", "Annonces"],
    ["Nous", 100, 62.0, "Nous", 20],
    ["Eux", 50, 112, "", "", 50],
]
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def xlsx_cell(place, value):
    if value == "#REF!":
        return f'<c r="{place}" t="e"><v>#REF!</v></c>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    return f'<c r="{place}"><f>{value}+0</f><v>{value}</v></c>'


def xlsx(tabs):
    parts, listed, related = {}, "", ""
    for tab, (name, rows) in enumerate(tabs.items(), 1):
        body = ""
        for number, row in enumerate(rows, 1):
            cells = (xlsx_cell(f"{chr(65 + at)}{number}", value) for at, value in enumerate(row))
            body += f'<row r="{number}">{"".join(cells)}</row>' if row else ""
        part = f"worksheets/sheet{tab}.xml"
        parts[f"xl/{part}"] = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
        listed += f'<sheet name="{name}" sheetId="{tab}" r:id="r{tab}"/>'
        related += f'<Relationship Id="r{tab}" Type="{RELATIONS}/worksheet" Target="{part}"/>'
    book = f'<Relationship Id="r" Type="{RELATIONS}/officeDocument" Target="xl/workbook.xml"/>'
    return {
        "_rels/.rels": f"<Relationships>{book}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{related}</Relationships>",
        **parts,
    }


def ods_cell(value):
    kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
    text = f"<text:p>{value}</text:p>"
    return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'


def ods(tabs):
    body = ""
    for name, rows in tabs.items():
        lines = (f"<table:table-row>{''.join(map(ods_cell, r))}</table:table-row>" for r in rows)
        body += f'<table:table table:name="{name}">{"".join(lines)}</table:table>'
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{body}</office:document-content>",
    }


@pytest.fixture
def saved(tmp_path):
    def save(parts, name="game.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for part, content in parts.items():
                archive.writestr(part, content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(("kind", "name"), [(xlsx, "a.xlsx"), (ods, "a.ods"), (xlsx, "a.csv")])
def test_a_workbook_scores_as_its_csv_would(saved, kind, name):
    sheet = score_sheet(saved(kind({"Règles": [["Bonjour"]], "Jeudi": GAME}), name))
    assert (sheet.end.totals, list(sheet.entries), sheet.warnings) == (TOTALS, [4, 5], [])


def test_a_second_game_is_named_in_a_warning(saved):
    sheet = score_sheet(saved(xlsx({"Un": GAME, "Deux": GAME[2:4]})))
    assert sheet.end.totals == TOTALS
    assert "tab 'Deux' is ignored; only 'Un' is scored" in sheet.warnings[0]


def test_a_cell_with_an_error_is_named_in_a_warning(saved):
    (warning,) = score_sheet(saved(xlsx({"Un": [*GAME, ["Eux", 50, 112, "#REF!"]]}))).warnings
    assert "read as empty (D6)" in warning


def test_a_bad_row_is_refused_with_its_tab_and_number(saved):
    with pytest.raises(InputError, match=r"game\.xlsx: tab 'Deux': row 6: column a: '80\.5'"):
        score_sheet(saved(xlsx({"Un": [], "Deux": [*GAME, ["Eux", 80.5, 81.5]]})))


@pytest.mark.parametrize(("number_format", "value"), [(46, "1e10"), (46, "-1e15"), (14, "-1e15")])
def test_a_date_or_duration_out_of_range_is_refused_quietly(saved, capfd, number_format, value):
    parts = xlsx({"Un": [[], *GAME[2:], ["Eux", 50, 112, 777]]})
    formats = f'<xf numFmtId="0"/><xf numFmtId="{number_format}"/>'
    parts["xl/styles.xml"] = f"<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"
    tab = "xl/worksheets/sheet1.xml"
    parts[tab] = parts[tab].replace("><f>777+0</f><v>777<", f' s="1"><v>{value}<')
    with pytest.raises(InputError, match=r"game\.xlsx: tab 'Un': row 5: a date or a duration"):
        score_sheet(saved(parts))
    assert capfd.readouterr().err == ""


def test_a_workbook_that_is_cut_short_or_past_a_limit_is_refused(saved):
    path = saved(xlsx({"Un": GAME}))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        score_sheet(path)
    with pytest.raises(InputError, match="unpacks past the limit of 50 MB"):
        score_sheet(saved({**xlsx({"Un": GAME}), "padding": " " * 50_000_001}))
    with pytest.raises(InputError, match="reaches F400006, past the limit"):
        score_sheet(saved(xlsx({"Un": [*GAME, *[[]] * 400_000, [1]]})))
