"""The mutation score, as lines of the sign-off report."""

from sparring_sim.report.score import MutantStatus, Score
from sparring_sim.report.score_text import summary
from sparring_sim.support.verdict import Check


def checks(score: Score) -> list[Check]:
    """A module that had no mutant does not pass."""
    return [
        *(
            Check(
                f"{module}: no mutant survives",
                passed=score.count(*MutantStatus, module=module) > 0
                and not score.count(MutantStatus.SURVIVED, module=module),
                detail=summary(score, module),
            )
            for module in score.modules
        ),
        *(
            Check(f"survivor at {each.place}", False, f"{each.place.text}\n{each.why_unproved}")
            for each in score.survivors
        ),
    ]
