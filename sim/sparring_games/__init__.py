"""The bundled games, which are clients of the library like any user's bench.

Each game is a package. `GAME` is its notation, which gives the words of its scenarios, `scenarios`
holds those, and `bench` is the `Bench` of its hardware. Start with `shop/bench.py`. The command
finds them through `sparring_cli.bundled`.
"""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """The folder of a game's scenarios."""
    return Path(__file__).parent / name / "scenarios"
