"""Keeping the reference out of the design, when a glob, a folder or a list names them both."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from sparring_sim.frontend.design import Design, choose_top
from sparring_sim.frontend.file_lists import Listing
from sparring_sim.frontend.finder import Finder, identity
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.syntax import parse, skim
from sparring_sim.support.errors import InputError


def apart_from(reference: Design, sources: Sources, stated: str | None) -> tuple[Sources, str]:
    """The design's sources and its top module, which is `stated` if that is given.

    A file of the reference stays among the sources, since both may need a package or a submodule,
    unless the design has its own version of a module in it. The top module may come from such a
    file only if both sides name the same paths, or the design changes something beneath it.
    """
    if {*map(identity, sources.paths)} == {*map(identity, reference.sources.paths)}:
        return sources, choose_top(sources, stated, reference.top)
    listing = _listing(*sources.paths)
    theirs = reference.sources.unit().originals.items()
    shared = {identity(file): {*skim(text).modules} for file, text in theirs}
    own_files = [file for file in listing.files if identity(file) not in shared]
    own = {module for file in own_files for module in skim(listing.finder.read(file)).modules}
    sources = _without(sources, [key for key, modules in shared.items() if modules & own])
    top = choose_top(sources, stated) if stated else None
    read = {identity(file) for file in sources.unit().files}
    borrowed = {module for key in read & shared.keys() for module in shared[key]} - own
    if reference.top not in borrowed or top not in (None, reference.top):
        return sources, top or choose_top(sources, None, reference.top)
    if own and not stated:
        alone = _without(sources, [key for key, modules in shared.items() if modules])
        if not set(parse(alone.unit().text).tops) <= set(reference.sources.unit().modules):
            top = choose_top(alone, None)
            if top not in reference.sources.unit().modules:
                return sources, top
    replaces_a_module = not own.isdisjoint(reference.unit.modules)
    is_configured = own_files and not own and sources.unit().text != reference.sources.unit().text
    if replaces_a_module or is_configured:
        return sources, reference.top
    raise InputError(
        f"{sources}: module '{reference.top}' is the reference's own, so it would be "
        "checked against itself. Name the design's files, and its module with --top"
    )


def _listing(*paths: Path) -> Listing:
    listing = Listing(Finder(None))
    for path in paths:
        listing.add(path)
    return listing


def _without(sources: Sources, unwanted: Collection[Path]) -> Sources:
    """A folder or a list that holds one of these files is spelt out, and the rest stay as given."""
    paths, includes, defines = [], [*sources.includes], []
    for path in sources.paths:
        listing = _listing(path)
        kept = [file for file in listing.files if identity(file) not in unwanted]
        if kept == listing.files:
            paths.append(path)
            continue
        paths += [*kept, *listing.headers]  # last, where only a missing macro brings one forward
        includes += [*listing.includes, *(f.parent for f in (*listing.files, *listing.headers))]
        defines += listing.defines
    return replace(
        sources,
        paths=tuple(paths),
        includes=tuple(dict.fromkeys(includes)),
        defines=(*defines, *sources.defines),
    )
