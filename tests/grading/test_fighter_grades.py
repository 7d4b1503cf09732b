"""A class of thirty, each made from the hand-written design of the fighting game."""

import json
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from filelock import FileLock

pytestmark = pytest.mark.slow

GAME = (Path(__file__).parents[1] / "sim/designs" / "game.v").read_text()
_STATE = {"phase": 1, "p1_health": 2, "p2_health": 2, "p1_credit": 10, "p2_credit": 10}
_STATE |= {"p1_pos": 2, "p2_pos": 2, "winner": 2, "err_no_inventory": 1, "err_wrong_distance": 1}
_AT_RESET = {"phase": 1, "p1_health": 3, "p2_health": 3, "p1_credit": 500, "p2_credit": 500}
_AT_RESET |= {"p1_pos": 2, "p2_pos": 2}
_HEADER = re.search(r"module game_top \(.*?\);", GAME, re.S)[0].replace("output reg", "output")
_PORTS = [
    word
    for word in re.findall(r"[A-Za-z]\w*", _HEADER)
    if word not in ("module", "game_top", "input", "output")
]


def planted(*faults):
    return "".join(f"`define {fault}\n" for fault in faults) + GAME


def edited(old, new, source=GAME):
    assert old in source
    return source.replace(old, new)


def late(*outputs):
    """Right inside, with one more register before these outputs."""
    wires = "".join(
        f"wire [{_STATE[n] - 1}:0] now_{n}; reg [{_STATE[n] - 1}:0] was_{n};\n" for n in outputs
    )
    delays = "".join(
        f"assign {n} = was_{n};\n"
        f"always @(posedge clk or posedge rst) was_{n} <= rst ? {_AT_RESET.get(n, 0)} : now_{n};\n"
        for n in outputs
    )
    delays = re.sub(r"(\w+) <= rst \? (\d+) :", r"if (rst) \1 <= \2; else \1 <=", delays)
    pins = ", ".join(f".{n}({'now_' * (n in outputs)}{n})" for n in _PORTS)
    core = edited("module game_top", "module core")
    return f"{core}{_HEADER}\n{wires}{delays}core inner ({pins});\nendmodule\n"


def constant():
    """Every output as reset leaves it, and no shop."""
    outputs = _PORTS[_PORTS.index("phase") :]
    body = "".join(f"assign {name} = {_AT_RESET.get(name, 0)};\n" for name in outputs)
    return f"{_HEADER}\n{body}endmodule\n"


SKELETON = edited("phase == PLAY && play_valid && play_action < 5", "0")
ONE_FAULT = {
    # Its source, and the rules that the fault breaks by the rule book.
    "CREDIT_LOOP": (planted("CREDIT_LOOP"), {"GAME-BUY"}),
    "COUNTER_WRAPS": (planted("COUNTER_WRAPS"), {"GAME-COUNT"}),
    "PURCHASE_IN_PLAY": (planted("PURCHASE_IN_PLAY"), {"GAME-PHASE"}),
    "P2_DISCOUNT_EDGE": (planted("P2_DISCOUNT_EDGE"), {"GAME-DISCOUNT"}),
    "COST_WRAPS": (planted("COST_WRAPS"), {"SHOP-COST"}),
    "SYNCHRONOUS_RESET": (planted("SYNCHRONOUS_RESET"), {"GAME-RESET", "SHOP-RESET"}),
    "STOCK_SURVIVES_RESET": (planted("STOCK_SURVIVES_RESET"), {"GAME-RESET", "SHOP-RESET"}),
    "WINNER_NOT_RESET": (planted("WINNER_NOT_RESET"), {"GAME-RESET"}),
    "UNDRIVEN_CREDIT": (planted("UNDRIVEN_CREDIT"), {"GAME-RESET", "GAME-BUY"}),
    "hard kick": (edited("distance == 1 ? 1", "distance == 1 ? 2"), {"GAME-HIT"}),
    "no refill": (
        edited("won ? 500 : out1, in2 = won ? 500 : out2", "out1, in2 = out2"),
        {"GAME-WIN"},
    ),
    "poor start": (edited("credit_out <= 500", "credit_out <= 400"), {"GAME-RESET", "SHOP-RESET"}),
    "never wins": (edited("p2_health) <= damage", "p2_health) < 0"), {"GAME-WIN"}),
    "p2 walks backwards": (
        edited(
            "p2_pos, play_action == LEFT, play_action == RIGHT",
            "p2_pos, play_action == RIGHT, play_action == LEFT",
        ),
        {"GAME-WALK"},
    ),
}
OTHERS = {
    "right": GAME,
    "right, in a wrapper": late(),
    "right, with a spare wire": edited("integer spins;", "integer spins; wire spare = turn;"),
    "right, inlined": edited(
        "shop shop_p", "till shop_p", edited("module shop", "module till")
    ).replace("grant_onehot", "granted"),
    "late credit": late("p1_credit", "p2_credit"),
    "late state": late(*_STATE),
    "skeleton": SKELETON,
    "skeleton that stays in SHOP": edited("phase == SHOP && start_round", "0"),
    "constant": constant(),
    "two faults": planted("PURCHASE_IN_PLAY", "COUNTER_WRAPS"),
    "three faults": planted("PURCHASE_IN_PLAY", "COUNTER_WRAPS", "P2_DISCOUNT_EDGE"),
    "five faults": planted(
        "PURCHASE_IN_PLAY", "COUNTER_WRAPS", "P2_DISCOUNT_EDGE", "COST_WRAPS", "CREDIT_LOOP"
    ),
    "finishes": planted("FINISHES_ON_WIN"),
    "hangs": planted("HANGS_ON_WIN"),
    "a latch and a fault": edited(
        "integer spins;",
        "integer spins; reg kept; always @* if (turn) kept = play_valid;",
        edited(
            "playing && !spent;", "playing && !spent && (kept | 1);", planted("PURCHASE_IN_PLAY")
        ),
    ),
    "does not compile": edited("wire won =", "wire won"),
}


def grade(folder, sources, *arguments):
    for name, source in sources.items():
        (folder / "class" / name).mkdir(parents=True, exist_ok=True)
        (folder / "class" / name / "game.v").write_text(source)
    command = [sys.executable, "-m", "sparring_cli", "grade", "class", "--json", "--budget", "0"]
    done = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {each["name"]: each for each in json.loads(done.stdout)["submissions"]}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, worker_id):
    sources = {name: source for name, (source, _) in ONE_FAULT.items()} | OTHERS
    # Workers share one folder, so that the second finds the class already graded.
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "fighter"
    with FileLock(folder.with_suffix(".lock")):
        return grade(folder, sources)


@pytest.fixture
def scores(graded):
    return {name: each["score"] for name, each in graded.items()}


def test_only_right_designs_get_100(scores):
    assert {n for n in scores if scores[n] == 100} == {n for n in scores if n.startswith("right")}


@pytest.mark.parametrize("fault", ONE_FAULT)
def test_one_fault_costs_the_rules_that_it_breaks(graded, fault):
    broken = {mark["name"] for mark in graded[fault]["marks"] if mark["verdict"] == "broken"}
    assert graded[fault]["score"] >= 70
    if fault == "UNDRIVEN_CREDIT":  # every rule about credit is broken as well
        assert broken >= ONE_FAULT[fault][1]
    elif fault == "CREDIT_LOOP":  # a winner's purchase is charged wrongly too
        assert broken - {"GAME-DISCOUNT"} == ONE_FAULT[fault][1]
    else:
        assert broken == ONE_FAULT[fault][1]


def test_a_cause_that_breaks_two_rules_is_shown_once(graded):
    assert [failure["kind"] for failure in graded["CREDIT_LOOP"]["failures"]] == ["oscillating"]


def test_late_is_above_60_and_a_skeleton_below(scores):
    assert scores["late credit"] > scores["late state"] >= 60
    assert all(60 > scores[name] > 0 for name in ("skeleton", "skeleton that stays in SHOP"))
    assert scores["constant"] == scores["does not compile"] == 0


def test_the_table_of_scores_keeps_its_order(scores):
    names = ["COUNTER_WRAPS", "SYNCHRONOUS_RESET", "CREDIT_LOOP", "late state"]
    names += ["p2 walks backwards", "five faults", "skeleton", "constant"]
    assert all(scores[better] > scores[worse] for better, worse in pairwise(names))
    assert scores["p2 walks backwards"] == 85


def test_more_faults_score_less(scores):
    names = ["PURCHASE_IN_PLAY", "two faults", "three faults", "five faults"]
    assert all(scores[fewer] > scores[more] for fewer, more in pairwise(names))


def test_a_design_that_stops_keeps_what_it_did_before(scores):
    assert all(scores["skeleton"] < scores[name] < 99 for name in ("finishes", "hangs"))


def test_a_shop_may_be_required(tmp_path):
    sources = {"inlined": OTHERS["right, inlined"]}
    inlined = grade(tmp_path, sources, "--game", "fighter", "--game", "shop")["inlined"]
    assert inlined["verdict"] == "failed" and "no module shop" in inlined["reason"]
    assert 75 <= inlined["score"] <= 80  # 3 of 15 are the shop's alone
