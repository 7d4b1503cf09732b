"""The mutation score, as lines of the sign-off report."""

from pathlib import Path

from sparring_sim.mutation.campaign import DEFAULT_COUNT, GAMES, measure
from sparring_sim.mutation.score import Fate
from sparring_sim.options import cores
from sparring_sim.verdict import Check


def checks(out: Path) -> list[Check]:
    score = measure(DEFAULT_COUNT, seed=1, jobs=cores(), out=out)
    tops = [game.module.name for game in GAMES]
    return [
        *(
            Check(
                f"{top}: no mutant survives",
                passed=score.count(*Fate, top=top) > 0 and not score.count(Fate.SURVIVED, top=top),
                detail=score.summary(top),
            )
            for top in tops
        ),
        *(Check(f"survivor at {each}", False, each.place.text) for each in score.survivors),
    ]
