import os
import pty
import select
import signal
import subprocess
import sys
import termios
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from sparring_cli.bundled import load_scenarios
from sparring_cli.commands.play import command
from sparring_games.fighter.play import session
from sparring_games.fighter.ports import GAME_TOP
from sparring_sim.scenarios.checker import check_scenario
from sparring_sim.simulators.amaranth import LiveDesign

P1_WINS = "442288srlrlpp"


def recorded(path):
    (scenario,) = load_scenarios(path)
    assert check_scenario(scenario).passed
    return [scenario.notation.write_action(action) for action in scenario.actions]


def test_piped_keys_make_a_recording_that_run_passes(sparring, tmp_path):
    done = sparring("play", "--record", "new/match.toml", input=P1_WINS + "1n7")
    assert done.returncode == 0
    assert "P1's punch wins the round!" in done.stdout
    path = tmp_path / "new/match.toml"
    assert recorded(path)[-4:] == ["p1 punch", "p1 buy kick", "reset", "p2 buy punch"]
    assert 'winner = "p1"' in path.read_text()
    assert sparring("run", "--backend", "amaranth", path).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_layout_of_a_file_of_keys_does_not_matter(sparring, tmp_path, encoding):
    keys = tmp_path / "keys.txt"
    keys.write_bytes("1\r\n 6 \r\nS\tK\r\nQ\r\nk".encode(encoding))
    with keys.open() as stdin:
        assert sparring("play", "--record", "m.toml", stdin=stdin).returncode == 0
    assert recorded(tmp_path / "m.toml")[1:] == ["p1 buy kick", "p2 buy kick", "start", "p1 kick"]


def test_the_computer_shops_alone_and_wins_against_a_careless_player(sparring):
    done = sparring("play", "--computer", "--seed", "1", input="644srr")
    assert "P2 is the computer" in done.stdout
    assert "rounds won: P1 0, P2 1" in done.stdout


def test_an_existing_file_is_not_overwritten(sparring, tmp_path):
    (tmp_path / "m.toml").write_text("mine")
    done = sparring("play", "--record", "m.toml", input="1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "m.toml: already exists" in done.stderr
    assert (tmp_path / "m.toml").read_text() == "mine"


def test_a_fault_in_the_rtl_stops_the_game(monkeypatch, tmp_path):
    def faulty(design, inputs, sound=LiveDesign.cycle):
        before, after = sound(design, inputs)
        is_hurt = GAME_TOP.outputs.bits(after, "p2_health") == 1
        return before, after ^ GAME_TOP.outputs.mask(["p2_health"]) * is_hurt

    monkeypatch.setattr(LiveDesign, "cycle", faulty)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(session, "keyboard", lambda: nullcontext(P1_WINS))
    result = CliRunner().invoke(command, ["--record", tmp_path / "m.toml"])
    assert result.exit_code == 1
    assert "cycle 13 (p1 punch):\n  p2_health: golden 1, RTL 2" in result.stderr
    assert len(recorded(tmp_path / "m.toml")) == 13


def read_until(terminal, text):
    shown = b""
    while text not in shown:
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 65536)


@pytest.mark.parametrize(
    ("ending", "status"),
    [(b"q", 0), (b"\x04", 0), (signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGHUP, 130)],
)
def test_on_a_terminal_every_ending_restores_it_and_saves_the_match(tmp_path, ending, status):
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    game = subprocess.Popen(
        [sys.executable, "-m", "sparring_cli", "play", "--record", tmp_path / "m.toml"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "80", "LINES": "24"},
        # A test run in the background starts with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        read_until(ours, b"New match")
        os.write(ours, b"12\x7f\x1b[3~")  # 1, 2, Backspace, Delete
        read_until(ours, b"Key 'delete' does nothing")
        os.write(ours, b"\ry")
        read_until(ours, b"Fight!")
        if isinstance(ending, bytes):
            os.write(ours, ending)
        else:
            game.send_signal(ending)
        read_until(ours, b"\x1b[?1049l")  # leaves the alternate screen
        assert game.wait(60) == status
        assert termios.tcgetattr(theirs) == modes
    finally:
        game.kill()
        os.close(ours)
        os.close(theirs)
    assert recorded(tmp_path / "m.toml") == ["reset", "p1 buy kick", "start"]
