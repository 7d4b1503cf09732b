"""The results of a design's own assertions, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sparring_sim.report.junit import JUnitCase
from sparring_sim.report.outcome import AssertionResult

_NOUNS = {"assert": "assertion", "assume": "assumption", "cover": "cover"}
_WORDS = {
    "assumed": "is assumed",
    "failed": "FAILED",
    "unchecked": "was not checked",
    "unreached": "was not reached",
    "unreachable": "can never be reached",
}


def assertion_facts(results: Sequence[AssertionResult]) -> Iterator[str]:
    """A line for each one that needs attention, and one line for each group of the rest."""
    groups: dict[str, list[str]] = {}
    for each in results:
        if each.status in _WORDS or each.vacuous:
            words = _WORDS.get(each.status, f"is {each.status}, but vacuously")
            said = " ".join(filter(None, [_NOUNS[each.kind], _title(each), words]))
            yield ": ".join(filter(None, [said, each.detail]))
        else:
            groups.setdefault(f"{_NOUNS[each.kind]}s {each.status}", []).append(each.label)
    yield from (f"{heading}: {', '.join(labels)}" for heading, labels in groups.items())


def assertion_weaknesses(results: Sequence[AssertionResult]) -> Iterator[str]:
    """For the last line."""
    counts: Counter[tuple[str, str]] = Counter()
    for each in results:
        if each.status == "unchecked":
            counts[_NOUNS[each.kind], "went unchecked"] += 1
        elif each.status == "assumed":
            counts["assumption", "narrowed the inputs"] += 1
        elif each.status in ("unreached", "unreachable"):
            counts["cover", "went unreached"] += 1
        elif each.vacuous:
            counts["assertion", "held vacuously"] += 1
    for (noun, what), count in counts.items():
        yield f"{count:,} {noun}{'s' * (count > 1)} {what}"


def assertion_cases(name: str, results: Sequence[AssertionResult]) -> Iterator[JUnitCase]:
    """A failure that has a scenario is a case already."""
    for each in results:
        title, said = (
            f"{each.kind} {_title(each)}",
            ": ".join(filter(None, [each.status, each.detail])),
        )
        if each.status in ("proved", "tested", "reached"):
            yield JUnitCase(name, title, details=said)
        elif each.status != "failed":
            yield JUnitCase(name, title, "skipped", said)
        elif not each.scenario:
            yield JUnitCase(name, title, "failure", said)


def _title(each: AssertionResult) -> str:
    place = f"{each.file}:{each.line}"
    return f"at {place}" if place.endswith(each.label) else f"{each.label} at {place}"
