"""How `signoff` joins its sections; each section's own checks are tested beside it."""

import json

import pytest
from click.testing import CliRunner

from sparring_cli.bundled import signoff
from sparring_cli.commands.signoff import command
from sparring_sim.search import engine
from sparring_sim.support.errors import ToolError
from sparring_sim.support.verdict import Check


def holds(*_):
    return [Check("health is <1 to 3>", True, rules=("GAME-WIN",))]


def fails(*_):
    return [Check("mutation score", False, "1 survived")]


def cannot_run(*_):
    raise ToolError("no solver")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "status", "shown"),
    [(holds, 0, "1 of 1"), (fails, 1, "1 survived"), (cannot_run, 1, "no solver")],
)
def test_one_section_decides_the_verdict_and_hides_no_other(
    monkeypatch, tmp_path, section, status, shown
):
    monkeypatch.setattr(engine.Engine, "default_cycles", 1000)
    monkeypatch.setattr(signoff, "BACKEND_NAMES", ["lanes"])
    monkeypatch.setattr(signoff, "_proofs", holds)
    monkeypatch.setattr(signoff, "_mutation", section)
    monkeypatch.setattr(signoff.fpga, "checks", holds)

    done = CliRunner().invoke(command, ["--out", str(tmp_path), "--json"])

    page = (tmp_path / "report.html").read_text()
    assert done.exit_code == status
    assert json.loads(done.stdout)["sections"]["FPGA"][0]["passed"]
    assert f"<title>{'FAIL' if status else 'PASS'}" in page
    assert shown in page
    assert "health is &lt;1 to 3&gt;" in page
