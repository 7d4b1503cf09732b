"""A round as a score keeper types it: "nous 92 + belote", "eux dedans", "eux 100 tierce"."""

from collections.abc import Sequence
from dataclasses import replace

from sparring_games.belote.cells import trick_points
from sparring_games.belote.headings import Topic
from sparring_games.belote.notation import as_bad_input, read_pair, read_points
from sparring_games.belote.table_talk import Conjunction, Meld, SpokenNumber, Token, tokens_of
from sparring_games.belote.teams import Names
from sparring_golden.belote import TRICK_POINTS, Outcome, Round, Team
from sparring_golden.belote.rounds import verdict_of
from sparring_sim.support.errors import InputError

_LONGEST_LINE = 300
_Value = Team | SpokenNumber


def read_typed_round(line: str, names: Names) -> Round:
    """Raises InputError, with a line that would work, unless `line` has exactly one meaning."""
    try:
        if len(line) > _LONGEST_LINE:
            raise InputError(f"the line is past the limit of {_LONGEST_LINE} characters")
        tokens = tokens_of(line, names)
        if not tokens or not isinstance(taker := tokens[0], Team):
            raise InputError("start with the taker")
        with as_bad_input():
            return _Parts(taker, tokens[1:], names).as_round()
    except InputError as error:
        example = f"'{names.a} 90' or '{names.b} 100 tierce, belote {names.a}'"
        raise InputError(f"{error}. A round is written like {example}") from None


class _Parts:
    """What follows the taker, sorted by what it says.

    A bonus (belote, capot or a named declaration) belongs to the team that follows it. Failing
    that it belongs to a team that stands before it with no number, and otherwise to the taker.
    """

    def __init__(self, taker: Team, tokens: Sequence[Token], names: Names) -> None:
        self._taker, self._names = taker, names
        self._outcomes = {it for it in tokens if isinstance(it, Outcome)}
        self._tokens = [it for it in tokens if not isinstance(it, Outcome)]
        self._tricks: list[_Value] = []
        self._declared: list[_Value] = []
        self._bonuses: list[tuple[Token, Team | None]] = []
        values, speaker, at = self._tricks, None, 0
        while (token := self._token(at)) is not None:
            if _is_bonus(token):
                owner, at = self._team_after(at)
                self._bonuses.append((token, owner or speaker))
                values = self._tricks
            elif token is Topic.DECLARATIONS:
                values = self._declared
                if speaker and isinstance(self._token(at + 1), SpokenNumber):
                    values.append(speaker)
            elif token is Conjunction.AGAINST:
                values.append(taker.other)
            elif isinstance(token, Team) and self._leads_a_bonus(at):
                speaker = token
            elif isinstance(token, SpokenNumber) and values is self._tricks:
                self._add_trick_points(token, at, speaker)
            elif isinstance(token, Team | SpokenNumber):
                values.append(token)
            at += 1

    def as_round(self) -> Round:
        if len(self._outcomes) > 1:
            raise InputError("a round is dedans or a litige, not both")
        said = next(iter(self._outcomes), None)
        a, b = self._amounts(self._tricks, "trick points")
        capot = self._holder(Topic.CAPOT, self._taker.other if said else self._taker)
        belote = self._holder(Topic.BELOTE, self._taker)
        played = Round(self._taker, (0, TRICK_POINTS), belote, None, self._declarations())
        if a is None and b is None and not capot:
            if not said:
                raise InputError("the trick points are missing")
            return self._with_points_for(said, played)
        points, capot = trick_points(a, b, capot, self._names)
        played = replace(played, points=points, capot=capot)
        verdict = verdict_of(played)
        is_lost = verdict.winner is self._taker.other
        if said and not (is_lost if said is Outcome.DEDANS else verdict.outcome is said):
            raise InputError(
                f"these points make it a {verdict.outcome}, not a {said}; "
                f"leave out the points or the word '{said}'"
            )
        return played

    def _with_points_for(self, said: Outcome, played: Round) -> Round:
        """A litige has only one possible count. Any count of a dedans scores alike, so take 0."""
        for won in range(TRICK_POINTS + 1):
            points = (won, TRICK_POINTS - won)
            tried = replace(played, points=points if self._taker is Team.A else points[::-1])
            if verdict_of(tried).outcome is said:
                return tried
        raise InputError(f"no trick points make it a {said} with these declarations")

    def _add_trick_points(self, number: SpokenNumber, at: int, speaker: Team | None) -> None:
        """Joins "50 112" into a pair. "112 + 50" and "142 belote 20" are not pairs."""
        if not self._tricks and speaker not in (None, self._taker):
            raise InputError(f"it is unclear whose {number.text} is; put it after the taker")
        before = self._tokens[at - 1]
        if isinstance(before, SpokenNumber) and self._tricks == [before]:
            self._tricks[0] = SpokenNumber(f"{before.text}-{number.text}")
        else:
            self._tricks.append(number)

    def _token(self, at: int) -> Token | None:
        return self._tokens[at] if at < len(self._tokens) else None

    def _team_after(self, at: int) -> tuple[Team | None, int]:
        """The team that follows the bonus at `at`, if one does, and where they end."""
        is_parted = self._token(at + 1) is Conjunction.AND
        end = at + 1 + is_parted
        team, following = self._token(end), self._token(end + 1)
        if not isinstance(team, Team):
            return None, at
        if is_parted and (isinstance(following, SpokenNumber) or _is_bonus(following)):
            return None, at
        has_meld = isinstance(self._tokens[at], Meld) or isinstance(following, Meld)
        is_between = (
            has_meld and _is_bonus(following) and not isinstance(self._token(end + 2), Team)
        )
        if isinstance(following, SpokenNumber) or (is_between and team is not self._taker):
            name = self._names.of(team)
            raise InputError(f"'{name}' could go with either neighbour; put a comma on one side")
        return team, end

    def _leads_a_bonus(self, at: int) -> bool:
        following = self._token(at + 1)
        return _is_bonus(following) or following is Topic.DECLARATIONS

    def _holder(self, topic: Topic, usual: Team) -> Team | None:
        holders = {team or usual for bonus, team in self._bonuses if bonus is topic}
        if len(holders) > 1:
            raise InputError(f"only one team can have the {topic}")
        return next(iter(holders), None)

    def _declarations(self) -> tuple[int, int]:
        values = self._declared
        if len(values) == 2 and isinstance(values[1], Team):
            values = values[::-1]
        totals = dict(zip(Team, self._amounts(values, "declarations"), strict=True))
        melds = [(it, team or self._taker) for it, team in self._bonuses if isinstance(it, Meld)]
        if any(totals[team] for _, team in melds):
            raise InputError("give a team's declarations by name or as points, not both")
        if Topic.DECLARATIONS in self._tokens and not (values or melds):
            raise InputError("give the points of the declarations, as 'declarations 20'")
        a, b = (
            totals[team] or sum(meld.points for meld, owner in melds if owner is team)
            for team in Team
        )
        return a, b

    def _amounts(self, values: list[_Value], what: str) -> tuple[int | None, int | None]:
        """A's and B's: from a pair, from numbers that follow their teams, or the taker's alone."""
        if values and isinstance(values[0], SpokenNumber):
            if len(values) == 1 and not values[0].text.isdecimal():
                return read_pair(values[0].text)
            values = [self._taker, *values]
        amounts = {
            team: read_points(number.text)
            for team, number in zip(values[::2], values[1::2], strict=False)
            if isinstance(team, Team) and isinstance(number, SpokenNumber)
        }
        if 2 * len(amounts) != len(values):
            forms = "one number, a team and its number, or A-B"
            raise InputError(f"give the {what} once, and apart from any bonus: {forms}")
        return amounts.get(Team.A), amounts.get(Team.B)


def _is_bonus(token: Token | None) -> bool:
    return isinstance(token, Meld) or token is Topic.BELOTE or token is Topic.CAPOT
