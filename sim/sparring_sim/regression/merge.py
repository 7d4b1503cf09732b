"""Joining the shards of one regression."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sparring_sim.errors import InputError
from sparring_sim.regression.outcome import FoundFailure, GameOutcome, Outcome, load_outcome

Shards = Sequence[tuple[Path, Outcome]]


def merge(paths: Sequence[Path], out: Path) -> Outcome:
    """The whole run, with its failures' scenarios and waveforms gathered under `out`."""
    shards = [(path, load_outcome(path)) for path in paths]
    _check_whole(shards)
    if out.resolve() in (_folder_of(path).resolve() for path in paths):
        raise InputError(f"{out}: holds a shard, which merging would overwrite; name another --out")
    outcomes = [outcome for _, outcome in shards]
    first = outcomes[0]
    return Outcome(
        run=first.run,
        shards_done=list(range(1, first.run.shards + 1)),
        seconds=sum(outcome.seconds for outcome in outcomes),
        complete=all(outcome.complete for outcome in outcomes),
        games={name: _merge_game([each.games[name] for each in outcomes]) for name in first.games},
        failures=_merge_failures(shards, out / "failures"),
        groups_not_shown=max(outcome.groups_not_shown for outcome in outcomes),
        left_out=first.left_out,
    )


def _folder_of(shard: Path) -> Path:
    return shard if shard.is_dir() else shard.parent


def _check_whole(shards: Shards) -> None:
    first_path, first = shards[0]
    seen: dict[int, Path] = {}
    for path, outcome in shards:
        for key, value in asdict(outcome.run).items():
            if key != "design" and value != getattr(first.run, key):  # its path may differ
                raise InputError(f"{path}: is of another run than {first_path}: its {key} differs")
        for shard in outcome.shards_done:
            if shard in seen:
                raise InputError(f"{path}: is shard {shard} again, like {seen[shard]}")
            seen[shard] = path
    total = first.run.shards
    if missing := [f"{shard}/{total}" for shard in range(1, total + 1) if shard not in seen]:
        raise InputError(f"the run is not whole: no results for shard {', '.join(missing)}")


def _merge_game(parts: list[GameOutcome]) -> GameOutcome:
    coverage: Counter[str] = Counter()
    for part in parts:
        coverage.update(part.coverage)
    return replace(parts[0], amount=sum(part.amount for part in parts), coverage=dict(coverage))


def _merge_failures(shards: Shards, folder: Path) -> list[FoundFailure]:
    found = [(failure, path) for path, outcome in shards for failure in outcome.failures]
    groups: dict[tuple[str, ...], FoundFailure] = {}
    for failure, path in sorted(found, key=lambda pair: pair[0].cycles):
        key = (failure.game, *failure.signature)
        if key in groups:
            groups[key].occurrences += failure.occurrences
        else:
            groups[key] = _gathered(failure, _folder_of(path), folder)
    return list(groups.values())


def _gathered(failure: FoundFailure, shard_folder: Path, folder: Path) -> FoundFailure:
    folder.mkdir(parents=True, exist_ok=True)
    scenario = folder / Path(failure.scenario).with_suffix(".toml").name
    scenario.write_text(failure.scenario_text, encoding="utf-8")
    waveform = scenario.with_suffix(".vcd")
    if (recorded := shard_folder / folder.name / waveform.name).exists():
        waveform.write_bytes(recorded.read_bytes())
    return replace(
        failure, scenario=str(scenario), waveform=str(waveform) if waveform.exists() else None
    )
