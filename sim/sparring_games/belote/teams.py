"""What the two teams are called."""

import re
from dataclasses import dataclass

from sparring_games.belote.headings import folded, team_words
from sparring_golden.belote import Team
from sparring_sim.support.errors import InputError, quoted

LONGEST_NAME = 30


@dataclass(frozen=True)
class Names:
    a: str = "A"
    b: str = "B"

    def of(self, team: Team) -> str:
        return self.a if team is Team.A else self.b

    def find(self, spelled: str) -> Team | None:
        """The team with this name or this letter."""
        for spelling in (folded, team_words):
            wanted = spelling(spelled)
            for names in (self, Names()):
                found = [team for team in Team if spelling(names.of(team)) == wanted]
                if wanted and len(found) == 1:
                    return found[0]
        return None

    def read(self, spelled: str) -> Team:
        if team := self.find(spelled):
            return team
        raise InputError(f"{quoted(spelled)} is not a team; write {self.a} or {self.b}")


def checked_names(a: str, b: str) -> Names:
    names = Names(" ".join(a.split()), " ".join(b.split()))
    for team in Team:
        name = names.of(team)
        if len(name) > LONGEST_NAME or not name.isprintable() or not re.search(r"[^\W\d_]", name):
            raise InputError(
                f"{quoted(name)} cannot name a team; "
                f"use up to {LONGEST_NAME} printable characters, with a letter among them"
            )
        if Names().find(name) is team.other:
            raise InputError(f"{quoted(name)} cannot name team {team}")
    if folded(names.a) == folded(names.b):
        raise InputError(f"both teams are called {quoted(names.a)}")
    return names
