"""How fast hand histories replay, parsing included, against PokerKit in the same run.

Usage: python bench/poker.py [FILE.phhs]. Without a file, seeded computer players make one.
Times are CPU time, the best of a few rounds. Exits 1 if a target is missed.
"""

import gc
import random
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version
from itertools import count
from pathlib import Path

import pokerkit
import tomli_w

from sparring_games.poker.notation import read_action, write_action
from sparring_games.poker.phh import LARGEST_FILE, read_entries
from sparring_games.poker.players import choose_move
from sparring_games.poker.replay import replay
from sparring_golden.poker import Action, CheckOrCall, Fold, Hand, LegalActions, RaiseTo, Stakes
from sparring_sim.support.errors import InputError
from sparring_sim.support.files import read_text

GENERATED_HANDS = 2000
ROUNDS = 3
COPIES = 10
LEAST_RATIO = 4
MOST_SCALING = 1.3 * COPIES
"""Linear, with a margin for noise."""


def generated_history() -> str:
    """Six-handed cash hands, 100 big blinds deep."""
    rng = random.Random(0)
    stakes = Stakes(blinds=(50, 100, 0, 0, 0, 0), min_bet=100)
    stacks = [10_000] * 6
    tables = []
    for number in range(1, GENERATED_HANDS + 1):
        hand = Hand(stakes, stacks)
        actions = []
        while action := tight_move(hand.legal_actions(), rng) or hand.dealer_action(rng):
            hand.apply(action)
            actions.append(write_action(action))
        fields = {
            "variant": "NT",
            "antes": [0] * len(stacks),
            "blinds_or_straddles": stakes.blinds,
            "min_bet": stakes.min_bet,
            "starting_stacks": stacks,
            "actions": actions,
            "finishing_stacks": hand.state().stacks,
        }
        tables.append(tomli_w.dumps({str(number): fields}))
    return "\n".join(tables)


def tight_move(legal: LegalActions | None, rng: random.Random) -> Action | None:
    """Most hands are folded, as at a real table, and none that could be checked."""
    if legal is None:
        return None
    if legal.to_call and rng.random() < 0.6:
        return Fold(legal.player)
    move = choose_move(legal, 1, rng)
    return move if isinstance(move, RaiseTo) else CheckOrCall(legal.player)


def repeated(text: str) -> str:
    numbers = count(1)
    return re.sub(r"(?m)^\[\w+\]", lambda _: f"[{next(numbers)}]", f"{text}\n" * COPIES)


def with_sparring(path: Path) -> int:
    read_action.cache_clear()
    entries = read_entries(path)
    for entry in entries:
        if error := replay(entry).error:
            raise InputError(error)
    return len(entries)


def with_pokerkit(path: Path) -> int:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        return sum(bool(list(history)) for history in pokerkit.HandHistory.load_all(file))


def timed(replay_file: Callable[[Path], int], path: Path) -> tuple[float, int]:
    gc.collect()
    start = time.process_time()
    hands = replay_file(path)
    return time.process_time() - start, hands


def compare(name: str, path: Path, long_path: Path) -> bool:
    runs = {
        "Sparring": (with_sparring, path),
        f"PokerKit {version('pokerkit')}": (with_pokerkit, path),
        f"Sparring, {COPIES} times the file": (with_sparring, long_path),
    }
    # Taking turns spreads a busy spell of the machine over all three.
    rounds = [[timed(*run) for run in runs.values()] for _ in range(ROUNDS)]
    best: list[tuple[float, int]] = [min(times) for times in zip(*rounds, strict=True)]
    print(f"Poker replay of {name}, parsing included (CPU time, best of {ROUNDS})")
    for label, (seconds, hands) in zip(runs, best, strict=True):
        print(f"  {label:<28} {hands:>7,} hands {seconds:6.2f} s {hands / seconds:>7,.0f} hands/s")
    ours, theirs, long = (seconds for seconds, _ in best)
    ratio, scaling = theirs / ours, long / ours
    print(f"  {ratio:.1f} times PokerKit's rate (target: at least {LEAST_RATIO})")
    print(f"  {scaling:.1f} times the time for {COPIES} times the hands (at most {MOST_SCALING:g})")
    return ratio >= LEAST_RATIO and scaling <= MOST_SCALING


def main(arguments: list[str]) -> int:
    source = Path(arguments[0]) if arguments else None
    text = read_text(source, LARGEST_FILE // COPIES) if source else generated_history()
    with tempfile.TemporaryDirectory() as folder:
        path, long_path = Path(folder, "once.phhs"), Path(folder, "repeated.phhs")
        path.write_text(text, encoding="utf-8")
        long_path.write_text(repeated(text), encoding="utf-8")
        return 0 if compare(source.name if source else "generated hands", path, long_path) else 1


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
