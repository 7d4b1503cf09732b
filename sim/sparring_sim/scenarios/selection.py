"""Which scenarios a command line means."""

import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sparring_sim.scenarios.catalog import Catalog
from sparring_sim.scenarios.file import SUFFIX, load_scenarios
from sparring_sim.scenarios.notation import PartlyReadError, Scenario
from sparring_sim.support.errors import InputError, unknown
from sparring_sim.support.files import files_in


@dataclass
class Selection:
    scenarios: list[Scenario] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read; the others still run."""


def select(
    catalog: Catalog,
    paths: Sequence[Path] = (),
    games: Sequence[str] = (),
    names: Sequence[str] = (),
) -> Selection:
    """Files, folders or bundled names; all that is bundled if there are none. Never empty."""
    wanted = [catalog.named(game).name for game in games] or list(catalog.folders)
    selection = Selection()
    # Loading a game takes a while, and a bundled folder holds only its own game's formats.
    own = replace(catalog, folders={name: catalog.folders.get(name) for name in wanted})
    for path in paths or filter(None, own.folders.values()):
        for file in _files(path, catalog if paths else own):
            try:
                selection.scenarios += load_scenarios(file, catalog)
            except PartlyReadError as error:
                selection.scenarios += error.scenarios
                selection.errors += error.errors
            except InputError as error:
                selection.errors.append(str(error))
    kept = {*wanted, *catalog.benches}
    found = [scenario for scenario in selection.scenarios if scenario.notation.name in kept]
    for name in names:
        if not any(_is_called(scenario, name) for scenario in found):
            raise unknown("scenario", name, (scenario.name for scenario in found))
    selection.scenarios = [s for s in found if not names or any(_is_called(s, n) for n in names)]
    if not selection.scenarios:
        if catalog.sole and not paths:
            raise InputError("the bench has no scenarios; name one, or use `sparring check`")
        raise InputError("\n".join(selection.errors) or f"no scenario of {', '.join(wanted)} there")
    return selection


def _is_called(scenario: Scenario, name: str) -> bool:
    """By part of its name or title, a shell pattern for its name, or a rule that it covers."""
    name = name.strip().casefold()
    label = f"{scenario.notation.name}/{scenario.name}".casefold()
    return (
        name in label
        or name in scenario.title.casefold()
        or name.upper() in scenario.covers
        or fnmatch.fnmatchcase(scenario.name.casefold(), name)
    )


def _files(path: Path, catalog: Catalog) -> list[Path]:
    if path.is_dir():
        own_formats = [suffix for game in catalog for suffix in game.suffixes]
        return files_in(path, [SUFFIX, *own_formats])
    if path.exists():
        return [path]
    bundled = list(_bundled(catalog))
    if files := [file for game, file in bundled if str(path) in (file.stem, f"{game}/{file.stem}")]:
        return files
    beside = [str(other) for other in path.parent.glob("*")]
    raise unknown("file or bundled scenario", str(path), [*beside, *(f.stem for _, f in bundled)])


def _bundled(catalog: Catalog) -> Iterator[tuple[str, Path]]:
    for game, folder in catalog.folders.items():
        for file in _files(folder, catalog) if folder else ():
            yield game, file
