"""Runs the manual's examples, read from the Markdown itself.

A page is played from top to bottom in a copy of docs/examples. A Python block that starts with
`# NAME.py` is saved as that file, unless it quotes one of the examples. In a console block each `$`
line is run, and must print the lines below it in that order; `...` stands for any text.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SAVED_AS = re.compile(r"# (\w+\.(?:py|toml))\n")


def run_as_shown(command, shown, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    printed = (line.rstrip() for line in done.stdout.splitlines())
    for line in shown.splitlines():
        if line.strip() not in ("", "..."):
            pattern = re.compile(".*".join(map(re.escape, line.split("..."))))
            assert any(map(pattern.fullmatch, printed)), f"no {line!r} in:\n{done.stdout}"
    assert done.returncode == int("FAIL" in shown), done.stdout


def play(page, folder):
    shutil.copytree(DOCS / "examples", folder, dirs_exist_ok=True)
    commands = 0
    for language, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if (name := SAVED_AS.match(text)) and not (DOCS / "examples" / name[1]).exists():
            (folder / name[1]).write_text(text, encoding="utf-8")
        elif language == "console":
            for example in re.split(r"(?m)^\$ ", text)[1:]:
                run_as_shown(*example.split("\n", 1), folder)
                commands += 1
    assert commands


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_a_page_runs_as_shown(page, tmp_path):
    play(ROOT / page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_block_that_names_an_example_is_that_file(page):
    for _, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if (name := SAVED_AS.match(text)) and (file := DOCS / "examples" / name[1]).exists():
            assert text[name.end() :] in file.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links
        if anchor not in anchors(page.parent / (file or page.name))
    ]
    assert broken == []


@pytest.mark.slow
@pytest.mark.usefixtures("in_an_empty_folder")
def test_the_data_of_a_proof_is_what_the_command_prints(verdict):
    file = DOCS / "examples" / "arbiter.py"
    data = runpy.run_path(str(file))["bench"].prove().data
    printed = verdict("prove", "--bench", file, status=0)
    assert data.keys() == printed.keys() - {"text"}
    assert (data["proved"], data["properties"]) == (1, printed["properties"])
