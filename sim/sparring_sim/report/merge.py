"""Joining the shards of one regression."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

from sparring_sim.report.outcome import (
    OUTPUT_VERDICTS,
    BenchOutcome,
    FoundFailure,
    Outcome,
    SearchOutcome,
    load_outcome,
)
from sparring_sim.support.errors import InputError
from sparring_sim.support.outputs import free_name, write_output

Shards = Sequence[tuple[Path, Outcome]]


def merge(paths: Sequence[Path], out: Path) -> Outcome:
    """The whole run, with its failures' scenarios and waveforms gathered under `out`."""
    shards = [(path, load_outcome(path)) for path in paths]
    _check_whole(shards)
    keep_shards_safe(paths, out)
    outcomes = [outcome for _, outcome in shards]
    first = outcomes[0]
    return Outcome(
        run=first.run,
        shards_done=list(range(1, first.run.shards + 1)),
        seconds=sum(outcome.seconds for outcome in outcomes),
        complete=all(outcome.complete for outcome in outcomes),
        games={name: _summed([each.games[name] for each in outcomes]) for name in first.games},
        failures=_merge_failures(shards, out / "failures"),
        groups_not_shown=max(outcome.groups_not_shown for outcome in outcomes),
        left_out=first.left_out,
        benches={
            name: _merge_bench([each.benches[name] for each in outcomes]) for name in first.benches
        },
    )


def holds_a_shard(paths: Sequence[Path], out: Path) -> bool:
    return out.resolve() in (_folder_of(path).resolve() for path in paths)


def keep_shards_safe(paths: Sequence[Path], out: Path) -> None:
    if holds_a_shard(paths, out):
        raise InputError(f"{out}: holds a shard, which merging would overwrite; name another --out")


def _folder_of(shard: Path) -> Path:
    return shard if shard.is_dir() else shard.parent


def _check_whole(shards: Shards) -> None:
    first_path, first = shards[0]
    seen: dict[int, Path] = {}
    for path, outcome in shards:
        for key, value in asdict(outcome.run).items():
            if key != "design" and value != getattr(first.run, key):  # its path may differ
                what = "Verilog, its bench or what it waives" if key == "design_hash" else key
                raise InputError(f"{path}: is of another run than {first_path}: its {what} differs")
        for shard in outcome.shards_done:
            if shard in seen:
                raise InputError(f"{path}: is shard {shard} again, like {seen[shard]}")
            seen[shard] = path
    total = first.run.shards
    if missing := [f"{shard}/{total}" for shard in range(1, total + 1) if shard not in seen]:
        raise InputError(f"the run is not whole: no results for shard {', '.join(missing)}")


def _summed(parts: list[SearchOutcome]) -> SearchOutcome:
    coverage: Counter[str] = Counter()
    for part in parts:
        coverage.update(part.coverage)
    return replace(parts[0], amount=sum(part.amount for part in parts), coverage=dict(coverage))


def _merge_bench(parts: list[BenchOutcome]) -> BenchOutcome:
    def each_once(lists: Iterable[list[str]]) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(lists)))

    def gravest(tables: list[dict[str, str]], order: Sequence[str]) -> dict[str, str]:
        names = each_once(map(list, tables))
        return {
            n: min((table[n] for table in tables if n in table), key=order.index) for n in names
        }

    toggles: dict[str, int] = {}
    for name, seen in chain.from_iterable(part.toggles.items() for part in parts):
        toggles[name] = toggles.get(name, 0) | seen
    return replace(
        parts[0],
        longest=max(part.longest for part in parts),
        sampled=sum(part.sampled for part in parts),
        outputs=gravest([part.outputs for part in parts], OUTPUT_VERDICTS),
        rules=gravest([part.rules for part in parts], ("broken", "held", "not seen")),
        toggles=toggles,
        assertions=[
            next((each for each in alike if each.status == "failed"), alike[0])
            for alike in zip(*(part.assertions for part in parts), strict=False)
        ],
        sequences={name: seeds for part in parts for name, seeds in part.sequences.items()},
        changed=any(part.changed for part in parts),
        notes=each_once(part.notes for part in parts),
        problems=each_once(part.problems for part in parts),
    )


def _merge_failures(shards: Shards, folder: Path) -> list[FoundFailure]:
    found = [(failure, path) for path, outcome in shards for failure in outcome.failures]
    causes: list[FoundFailure] = []
    for failure, path in sorted(found, key=lambda pair: pair[0].cycles):
        if known := next((cause for cause in causes if _share_a_cause(cause, failure)), None):
            known.occurrences += failure.occurrences
            known.outputs += [name for name in failure.outputs if name not in known.outputs]
        else:
            causes.append(_gathered(failure, _folder_of(path), folder))
    return causes


def _share_a_cause(a: FoundFailure, b: FoundFailure) -> bool:
    overlap = not set(a.outputs).isdisjoint(b.outputs) and (a.kind, a.rule) == (b.kind, b.rule)
    return a.game == b.game and (a.signature == b.signature or overlap)


def _gathered(failure: FoundFailure, shard_folder: Path, folder: Path) -> FoundFailure:
    name = Path(failure.scenario).with_suffix(".toml").name
    scenario, waveform = write_output(free_name(folder / name), failure.scenario_text), None
    recorded = shard_folder / folder.name / Path(failure.waveform or "").name
    if recorded.is_file():
        waveform = str(write_output(free_name(scenario.with_suffix(".vcd")), recorded.read_bytes()))
    return replace(failure, scenario=str(scenario), waveform=waveform)
