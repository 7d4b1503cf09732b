"""A round as a score keeper types it: "nous 90 belote", "eux 50-112 annonces nous 20"."""

import re

from sparring_golden.belote import Round, Team
from sparring_sim.games.belote.cells import trick_points
from sparring_sim.games.belote.headings import Topic, folded, read_heading
from sparring_sim.games.belote.notation import as_bad_input, read_pair, read_points
from sparring_sim.games.belote.teams import Names
from sparring_sim.support.errors import InputError, quoted

_LONGEST_LINE = 300
_TOKEN = re.compile(r"\d+ ?[-\u2010-\u2014\u2212,;] ?\d+(?![^\s,;])|[^\s,;:]+")
_LINKING_WORDS = ("and", "with", "for", "by", "et", "avec", "pour", "par")
_Value = Team | str


def read_typed_round(line: str, names: Names) -> Round:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"the line is past the limit of {_LONGEST_LINE} characters")
    taker, *tokens = _tokens(line, names) or [""]
    if not isinstance(taker, Team):
        raise InputError(
            f"{quoted(taker)} is not a team; start with the taker, {names.a} or {names.b}"
        )
    parts: dict[Topic, list[_Value]] = {Topic.POINTS: []}
    topic = Topic.POINTS
    for token in tokens:
        if isinstance(token, Team) or not token[0].isalpha():
            # A number right after "belote" or "capot" is the points; after their team, unclear.
            if topic in (Topic.BELOTE, Topic.CAPOT) and not (parts[topic] or token in tuple(Team)):
                topic = Topic.POINTS
            parts[topic].append(token)
            continue
        meant, rest, _ = read_heading(token)
        if rest or not (meant or token in _LINKING_WORDS):
            raise InputError(f"{quoted(token)} is not a team, belote, capot or declarations")
        if meant not in (None, Topic.TAKER, Topic.POINTS):
            topic = meant
            parts.setdefault(topic, [])
    tricks = parts[Topic.POINTS]
    # "50 112" is a pair, but "declarations 20 50" could be two of one team's.
    if len(tricks) == 2 and not set(tricks) & set(Team):
        tricks = ["-".join(tricks)]
    a, b = _amounts(tricks, taker, "trick points")
    capot = _holder(Topic.CAPOT, parts, taker)
    if a is None and b is None and not capot:
        raise InputError(f"the trick points are missing, as in '{names.of(taker)} 90'")
    declared = _amounts(parts.get(Topic.DECLARATIONS, []), taker, "declarations")
    if Topic.DECLARATIONS in parts and declared == (None, None):
        raise InputError("give the points of the declarations, as in 'declarations 20'")
    points, capot = trick_points(a, b, capot, names)
    belote = _holder(Topic.BELOTE, parts, taker)
    with as_bad_input():
        return Round(taker, points, belote, capot, (declared[0] or 0, declared[1] or 0))


def _tokens(line: str, names: Names) -> list[_Value]:
    spellings = {folded(it.of(team)): team for it in (Names(), names) for team in Team}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    tokens: list[_Value] = []
    for piece in re.split(rf"(?<![^\s,;])({longest_first})(?![^\s,;:])", folded(line)):
        if piece in spellings:
            tokens.append(spellings[piece])
            continue
        for word in _TOKEN.findall(piece):
            begun = {team for name, team in spellings.items() if name.startswith(word)}
            is_short_name = word.isalpha() and len(begun) == 1 and not read_heading(word).topic
            tokens.append(begun.pop() if is_short_name else word)
    return tokens


def _holder(topic: Topic, parts: dict[Topic, list[_Value]], taker: Team) -> Team | None:
    if topic not in parts:
        return None
    if len(parts[topic]) > 1:
        raise InputError(f"name one team after '{topic}', and the trick points before it")
    return Team(parts[topic][0]) if parts[topic] else taker


def _amounts(values: list[_Value], taker: Team, what: str) -> tuple[int | None, int | None]:
    """A's and B's, from a pair, from numbers that follow their teams, or from the taker's alone."""
    if len(values) == 1 and re.fullmatch(r"\d+ ?[^\w.] ?\d+", values[0]):
        return read_pair(values[0])
    if values and not isinstance(values[0], Team):
        values = [taker, *values]
    teams, numbers = values[::2], values[1::2]
    if len(set(teams)) != len(numbers) or len(teams) != len(numbers) or not set(teams) <= set(Team):
        raise InputError(f"give the {what} once: one number, a team and its number, or A-B")
    amounts = dict(zip(teams, map(read_points, numbers), strict=True))
    return amounts.get(Team.A), amounts.get(Team.B)
