"""Joining the shards of one regression."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from sparring_sim.errors import InputError
from sparring_sim.regression.outcome import FoundFailure, GameOutcome, Outcome


def merge(shards: Mapping[Path, Outcome], out: Path) -> Outcome:
    """The whole run, with its failures' scenarios and waveforms gathered under `out`."""
    _check_whole(shards)
    outcomes = list(shards.values())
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


def _check_whole(shards: Mapping[Path, Outcome]) -> None:
    first_path, first = next(iter(shards.items()))
    seen: dict[int, Path] = {}
    for path, outcome in shards.items():
        for key, value in asdict(outcome.run).items():
            if key != "design" and value != getattr(first.run, key):  # its path may differ
                raise InputError(f"{path}: is of another run than {first_path}: its {key} differs")
        for shard in outcome.shards_done:
            if seen.setdefault(shard, path) != path:
                raise InputError(f"{path}: is shard {shard} again, like {seen[shard]}")
    total = first.run.shards
    if missing := [f"{shard}/{total}" for shard in range(1, total + 1) if shard not in seen]:
        raise InputError(f"the run is not whole: no results for shard {', '.join(missing)}")


def _merge_game(parts: list[GameOutcome]) -> GameOutcome:
    coverage: Counter[str] = Counter()
    for part in parts:
        coverage.update(part.coverage)
    return replace(parts[0], amount=sum(part.amount for part in parts), coverage=dict(coverage))


def _merge_failures(shards: Mapping[Path, Outcome], folder: Path) -> list[FoundFailure]:
    found = [(failure, path) for path, outcome in shards.items() for failure in outcome.failures]
    groups: dict[tuple[str, ...], FoundFailure] = {}
    for failure, path in sorted(found, key=lambda pair: pair[0].cycles):
        key = (failure.game, *failure.signature)
        if key in groups:
            groups[key].occurrences += failure.occurrences
        else:
            groups[key] = _gathered(failure, path if path.is_dir() else path.parent, folder)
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
