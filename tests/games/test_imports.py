"""The games are ordinary clients of the library, and so reach into little of it."""

import ast
import importlib.util
from pathlib import Path

import sparring_games

MOST_MODULES = 15


def modules_named(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom) or not node.module.startswith("sparring_sim"):
        return []
    is_package = importlib.util.find_spec(node.module).submodule_search_locations
    inner = (f"{node.module}.{alias.name}" for alias in node.names)
    return [
        name if is_package and importlib.util.find_spec(name) else node.module for name in inner
    ]


def test_the_games_import_few_modules_of_the_library():
    files = Path(sparring_games.__file__).parent.rglob("*.py")
    trees = (ast.parse(file.read_text()) for file in files if file.parent.name != "formal")
    names = {name for tree in trees for node in ast.walk(tree) for name in modules_named(node)}
    library = sorted(name for name in names if name.startswith("sparring_sim"))
    assert "sparring_sim.scenarios.notation" in library
    assert len(library) <= MOST_MODULES, library
