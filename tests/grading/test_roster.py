import tempfile
import zipfile
from pathlib import Path

import pytest

from sparring_grading import roster
from sparring_grading.submissions import Contents
from sparring_sim.support.errors import InputError

CAP = 3_000_000
NO_VERILOG = "there is no Verilog file (.v or .sv), "
AT, LATER = "attempt_2025-03-01-09-00-00", "attempt_2025-03-02-09-00-00"
GRADESCOPE = """\
---
submission_11:
  :submitters:
  - :name: Zoé Roy
    :sid: '1'
  - :email: two@example.com
    :name: 'Bo O''Neil: Jr'
  :results:
    tests:
    - :name: not a student
  :history:
  - :submitters:
    - :name: Left The Group
submission_12:
  :submitters:
  - :name: "Cy \\u00C9"
"""
CLASSES = {
    "Canvas": (
        [
            "ann_LATE_101_9001_top-1.v",
            "ann_LATE_101_9002_rom_1_2_a.hex",
            "ann_102_9003_top.v",
            "bo_103_9004_lab.rar",
            "cy_104_text.html",
        ],
        {
            "ann_101": ["rom_1_2_a.hex", "top-1.v", "top.v"],
            "ann_102": ["top.v"],
            "bo": f"{NO_VERILOG}only lab.rar; a .rar archive is not opened, so hand in a zip file",
            "cy": f"{NO_VERILOG}only text.html",
        },
    ),
    "Moodle": (
        [
            "Zoé Roy_11_assignsubmission_file_/src/top.v",
            "Zoé Roy_11_assignsubmission_onlinetext_/onlinetext.html",
            "Bo Li_12_assignsubmission_file_top.v",
            "Bo Li_12_assignsubmission_file_part.v",
            "Cy_13_assignsubmission_file/report.pdf",
        ],
        {
            "Bo Li": ["part.v", "top.v"],
            "Cy": f"{NO_VERILOG}only report.pdf",
            "Zoé Roy": ["onlinetext.html", "src/top.v"],
        },
    ),
    "Blackboard": (
        [
            *(f"Lab_3_a_roy_{AT}{end}" for end in (".txt", "_first.v")),
            *(f"Lab_3_a_roy_{LATER}{end}" for end in (".txt", "_top.v", "_part.v")),
            f"Lab_3_ali_{AT}.txt",
        ],
        {"a_roy": ["part.v", "top.v"], "ali": f"{NO_VERILOG}nor any other file"},
    ),
    "Gradescope": (
        ["submission_metadata.yml", "submission_11/top.v", "submission_12/a.pdf"],
        {"Bo O'Neil: Jr": ["top.v"], "Cy É": f"{NO_VERILOG}only a.pdf", "Zoé Roy": ["top.v"]},
    ),
}


def read(path):
    """Its roster, and for each student the files that are graded or why there are none."""
    found = {}
    with roster.open_class(path, path / "out", CAP) as opened:
        for submission in opened.submissions:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    Contents(submission, CAP).copy_to(copy := Path(scratch, "copy"))
                    files = (file.relative_to(copy) for file in copy.rglob("*") if file.is_file())
                    found[submission.name] = sorted(map(str, files))
                except InputError as error:
                    found[submission.name] = str(error)
    return opened, found


@pytest.mark.parametrize("inside", ["", "export/"])
@pytest.mark.parametrize("form", ["class", "class.zip"])
@pytest.mark.parametrize("site", CLASSES)
def test_an_export_gives_each_student_their_own_files(tmp_path, write, site, form, inside):
    names, expected = CLASSES[site]
    files = {inside + name: GRADESCOPE for name in names} | {"__MACOSX/._x": ""}
    opened, found = read(write(tmp_path / form, files))
    assert (opened.site, opened.passed_over, found) == (site, [], expected)


@pytest.mark.parametrize(
    "stem", ["lab_1_2_{}", "ece_2030_2025_{}", "a_b_lab_2025-03-01-09-00-00_{}"]
)
def test_numbers_in_plain_names_do_not_join_two_students(tmp_path, write, stem):
    names = [stem.format("ann"), stem.format("bo")]
    assert list(read(write(tmp_path, {f"{name}.v": "" for name in names}))[1]) == names


def test_every_submission_has_a_name_of_its_own(tmp_path, write):
    files = ["ann/a.v", "ann.zip", "bo.b.v", "cy.rar", "a_2025_1_2.csv", ".git/x", "out/grades.csv"]
    opened, found = read(write(tmp_path, dict.fromkeys([*files, "d\n.v", "d\t.v"], "")))
    assert list(found) == ["ann", "ann.zip", "bo.b", "cy", "d ", "d  (2)"]
    assert opened.passed_over == ["a_2025_1_2.csv"]


def test_one_student_s_files_in_a_zip_stop_nobody_else(tmp_path, write):
    files = {"ann/a.v": "", "ann/w.vcd": bytes(2 * CAP), "bo/a.v": bytes(2 * CAP), "cy/": ""}
    opened, found = read(write(tmp_path / "class.zip", files | {"ann/../../up.v": ""}))
    assert found["ann"] == ["a.v"] and "limit of 3 MB" in found["bo"] and NO_VERILOG in found["cy"]
    assert opened.passed_over == ["ann/../../up.v (its path leads out of the zip file)"]


def test_a_name_in_utf_8_that_is_not_marked_so_reads_right(tmp_path, write):
    path = write(tmp_path / "class.zip", {"Zo__.v": ""})
    path.write_bytes(path.read_bytes().replace(b"Zo__", "Zoé".encode()))
    assert list(read(path)[1]) == ["Zoé"]


def test_a_zip_that_is_too_large_or_damaged_is_refused(tmp_path, write, monkeypatch):
    path = tmp_path / "class.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ann.v", "module a;")
    whole = path.read_bytes()
    for data, complaint in [
        (whole[:-30], "nor a whole zip file"),
        (whole.replace(b"module a", b"module b"), "ann.v cannot be unpacked"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=complaint):
            read(path)
    monkeypatch.setattr(roster, "LARGEST_CLASS", 5)
    with pytest.raises(InputError, match="more than the limit"):
        read(path)
