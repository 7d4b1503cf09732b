import codecs
from dataclasses import replace

import pytest

from sparring_cli.bundled import load_scenarios
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.scenarios.file import LARGEST_FILE, save_scenario
from sparring_sim.support.errors import InputError

CLEAN = """\
game = "fighter"
title = "Payé"
covers = ["GAME-START"]

[setup]
prices = [100, 150, 50, 50, 30]

[[step]]
do = "p1 buy kick + start"
expect = { purchase_success_p1 = true, p1_credit = 400, phase = "play" }

[[step]]
do = ["idle", "p1 kick"]
expect = { err_wrong_distance = true }
"""
STEP = 'game = "fighter"\n[[step]]\ndo = "idle"\n[[step]]\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "case.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        (scenario,) = load_scenarios(path)
        return scenario

    return load


def test_a_scenario_is_read_whole(load):
    scenario = load(CLEAN)
    assert (scenario.name, scenario.title, scenario.covers) == ("case", "Payé", ("GAME-START",))
    written = [scenario.notation.write_action(action) for action in scenario.actions]
    assert written == ["p1 buy kick + start", "idle", "p1 kick"]
    assert scenario.steps[0].expect == {"purchase_success_p1": True, "p1_credit": 400, "phase": 0}
    assert check_scenario(scenario).passed


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \t\n  "),
        CLEAN.upper().replace("PAYÉ", "Payé"),
        CLEAN.replace("[[step]]", "[[ Step ]]", 1),
        CLEAN.replace("true", "True"),
        CLEAN.replace("fighter", "\uff46ighter").replace("p1 kick", "p\uff11\u3000kick"),
        CLEAN.replace('"p1 buy kick + start"', '"  P1   Buy kick+START "'),
        CLEAN.replace('"fighter"', '" Fighter "').replace("GAME-START", " game-start"),
        CLEAN.replace('"play"', "\u201cplay\u201d").replace(" = 400", "\u00a0= 400"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no game is named"),
        ('game = "figther"', "did you mean 'fighter'"),
        ('game = "fighter"', "no steps"),
        ('game = "fighter"\n[[steps]]\ndo = "idle"', "unknown key 'steps'; did you mean 'step'"),
        ('game = "fighter"\n[step]\ndo = "idle"', r"begin each one with \[\[step\]\]"),
        ('game = "fighter"\ncovers = ["GAME-WON"]', "covers: .*did you mean 'GAME-WIN'"),
        ('game = "fighter"\nsetup = 3', "setup: must be one table"),
        ('game = "fighter"\n[setup]\nprices = [1, 2, 3, 4, 1024]', "setup: prices: .*0 to 1023"),
        (STEP + "do = p1 kick", "line 5, column 6: not valid TOML"),
        (STEP + 'do = "p1 kik"', "step 2: do: .*did you mean 'kick'"),
        (STEP + "do = 5", "step 2: do: 5 is not text"),
        (STEP + "do = []", "step 2: has nothing to do"),
        (STEP + 'do = "idle"\nexpcet = {}', "step 2: .*did you mean 'expect'"),
        (STEP + "expect = { p1_credti = 1 }", "step 2: expect: .*did you mean 'p1_credit'"),
        (STEP + "expect = { p1_credit = 1024 }", "step 2: expect: p1_credit: .*0 to 1023"),
        (STEP + "expect = { p1_credit = true }", "p1_credit: True is not a whole number"),
        (STEP + "expect = { phase = 1, PHASE = 0 }", "'phase' is given twice"),
        (STEP + 'do = "idle"\nrepeat = 100000', "step 2: passes the limit of 100,000 cycles"),
        (STEP + "do = " + "[" * 5000, "nested too deeply"),
        ('game = "fighter"\n[[step]]\nexpect = { phase = 1 }', "step 1: has nothing to do"),
        (b"\x89PNG\x00\x00", "not a text file"),
        pytest.param("#" * (LARGEST_FILE + 1), "larger than the limit of 5 MB", id="too large"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_bad_input_names_the_file_the_place_and_the_cure(load, content, message):
    with pytest.raises(InputError, match=rf"case\.toml: .*{message}"):
        load(content)


def test_repeat_multiplies_the_actions_of_a_step(load):
    assert len(load(STEP + 'do = ["start", "idle"]\nrepeat = 4').actions) == 9


def test_a_saved_scenario_reads_back_with_its_text_intact(load, tmp_path):
    scenario = replace(load(CLEAN), title='"quoted" \\ [[step]]\n[[step]] = True')
    scenario = replace(scenario, name="saved", path=tmp_path / "saved.toml")
    assert load_scenarios(save_scenario(scenario, scenario.path)) == [scenario]


def test_saving_leaves_an_edited_scenario_alone(load, tmp_path):
    path = save_scenario(load(CLEAN), tmp_path / "saved.toml")
    assert save_scenario(replace(load(CLEAN), title="again"), path) == path
    path.write_text(edited := f"# mine\n{path.read_text()}")
    assert save_scenario(load(CLEAN), path) == tmp_path / "saved-2.toml"
    assert path.read_text() == edited
