import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import MANIFEST, free_name, remove_output, write_output


def test_our_file_is_replaced_and_removed_also_in_a_copy_of_its_folder(tmp_path):
    write_output(tmp_path / "out" / "feedback" / "a.html", "one")
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy")
    page = write_output(copy / "feedback" / "a.html", "two")
    assert [path.read_text() for path in page.parent.iterdir()] == ["two"]
    remove_output(page)
    assert list(copy.rglob("*")) == [page.parent]


@pytest.mark.parametrize("why", ["was edited", "is not Sparring's own"])
def test_another_file_is_neither_replaced_nor_removed(tmp_path, why):
    path = tmp_path / "a.csv"
    if why == "was edited":
        write_output(path, "ours")
    path.write_text("mine")
    remove_output(path)
    with pytest.raises(InputError, match=why):
        write_output(path, "new")
    (link := tmp_path / "link.csv").symlink_to(path)
    assert free_name(link) == tmp_path / "link-2.csv"
    assert path.read_text() == "mine"


def test_a_damaged_manifest_loses_nothing(tmp_path):
    path = write_output(tmp_path / "a.csv", "one")
    (tmp_path / MANIFEST).write_text("[3")
    assert free_name(path) != path
    write_output(path, "one")  # the same bytes, so it is ours again
    assert free_name(path) == path


@pytest.mark.parametrize(("seconds_later", "is_ours"), [(-1, True), (1, False)])
def test_grades_with_no_manifest_are_ours_unless_changed_later(tmp_path, seconds_later, is_ours):
    results, grades = tmp_path / "results.json", tmp_path / "grades.csv"
    results.write_text('{\n "format": 1,\n "kind": "class"}')
    grades.write_text("name,score,verdict,why,notes,feedback\n")
    os.utime(grades, (0, results.stat().st_mtime + seconds_later))
    write_output(results, "new")
    assert (free_name(grades) == grades) == is_ours


def test_writers_side_by_side_keep_each_other_s_records(tmp_path):
    paths = [tmp_path / f"{number % 5}.txt" for number in range(30)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_output, paths, map(str, range(30))))
    assert list(map(free_name, paths)) == paths
