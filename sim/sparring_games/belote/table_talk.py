"""The words of a typed round, in French and English, as tokens for `typed_round`."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from sparring_games.belote.headings import Topic, folded, read_heading
from sparring_games.belote.teams import Names
from sparring_golden.belote import Outcome, Team
from sparring_sim.support.errors import InputError, quoted


class SpokenNumber(NamedTuple):
    text: str
    """One number or a pair, not checked yet."""


class Meld(NamedTuple):
    """A declaration that is called by its name, such as a tierce."""

    points: int


class Conjunction(Enum):
    AND = auto()
    """A comma, a plus sign, "et" or "with": it parts a team from the word on its other side."""
    AGAINST = auto()
    """The word in "100 à 62", after which come the defence's points."""


Token = Team | Topic | Outcome | SpokenNumber | Meld | Conjunction

_PRONOUNS = (("nous", "on", "us", "we"), ("eux", "ils", "elles", "vous", "them", "they"))
_RANKS = r"valets?|jacks?|neufs?|nines?|as|aces?|dix|tens?|rois?|kings?|dames?|queens?"
_FRENCH_SUITS = r"piques?|c(?:oe|œ)urs?|carreaux?|trefles?"
_SUITS = rf"{_FRENCH_SUITS}|spades?|hearts?|diamonds?|clubs?|[♠♥♦♣♤♡♢♧]\ufe0f?"
_RUN = r"(?:run|sequence|suite) (?:of|de) "
_RUNS = {
    rf"tierces?|{_RUN}(?:3|three|trois)": 20,
    rf"cinquantes?|quartes?|quatriemes?|fifty|{_RUN}(?:4|four|quatre)": 50,
    rf"cents?|quintes?|hundred|{_RUN}(?:5|five|cinq)": 100,
}
_FOURS = {r"valets?|jacks?|j|v": 200, r"neufs?|nines?|9s?": 150, rf"{_RANKS}|10s?": 100}
_MELDS = {
    **{
        rf"(?:{run})(?: majeure| (?:au|a la|a l'|au la|au l'|to the) ?(?:{_RANKS}))?": points
        for run, points in _RUNS.items()
    },
    **{
        rf"(?:carre (?:de |d')?|four (?:of a kind (?:of |in )?)?|4 |quatre )(?:{rank})": points
        for rank, points in _FOURS.items()
    },
}
_PHRASES: dict[str, tuple[Token, ...]] = {
    **{rf"(?:une? )?(?:{meld})": (Meld(points),) for meld, points in _MELDS.items()},
    **{rf"(?:2|deux|two) (?:{run})": (Meld(2 * points),) for run, points in _RUNS.items()},
    r"(?:la )?belott?e(?: et | and |[ -])re(?:belott?e)?": (Topic.BELOTE,),
    r"dedans|(?:a |ont )?(?:chute|perdu)|chutent|perd|perdent|down|set|fails?|failed|lost|loses?": (
        Outcome.DEDANS,
    ),
    r"litige|egalite|tied?|draw": (Outcome.LITIGE,),
    # The suit of trumps does not change the score.
    rf"(?:a (?={_FRENCH_SUITS})|au |en |de |in |on |of )?(?:{_SUITS})|atouts?|trumps?": (),
    r"a (?:pris|fait)|ont|est|sont|sommes|avons|prenons|prennent|fait|font|faisons|take|makes?|made"
    r"|is|are|go|goes|went|got|for|by|pour|par|la|le|une?|the": (),
    r"with a(?= [a-z])|and|with|plus|et|avec": (Conjunction.AND,),
}
_END = r"(?![^\s,;:+.!()])"
_FORMS = [(re.compile(f"(?:{form}){_END}"), tokens) for form, tokens in _PHRASES.items()]
_AMOUNT_FIRST = re.compile(r"(\d+) (?:d'|de |in |of )(annonces?|declarations?)")
_AGAINST = re.compile(r"(?<=\d )(?:au|to|contre|against)(?= \d)")
_NUMBER = re.compile(
    r"(\d+(?: ?[-\u2010-\u2014\u2212,;/] ?\d+)?)(?:pts?|points?)?(?![^\s,;:+!()♠♥♦♣.]|\.\d)"
)
_WORD = re.compile(r"[^\s,;:+()]+")
_GAP = re.compile(r"[ :!()]|\.(?!\d)")


def tokens_of(line: str, names: Names) -> list[Token]:
    """Raises InputError at a word that means nothing at a belote table."""
    text, teams = _AMOUNT_FIRST.sub(r"\2 \1", _spelled(line)), _spellings(names)
    tokens: list[Token] = []
    at = 0
    while at < len(text):
        if tokens and tokens[0] is Team.B:
            _refuse_unclear_a(text[at:], tokens[-1], names)
        found, at = _next(text, at, teams, is_first=not tokens)
        tokens += found
    return tokens


def _refuse_unclear_a(rest: str, previous: Token, names: Names) -> None:
    """In "belote a pique" and "90 and a tierce", the word "a" may or may not be team A."""
    if not rest.startswith("a "):
        return
    if isinstance(previous, Topic | Meld):
        is_unclear = names == Names() and bool(re.match(_FRENCH_SUITS, rest[2:]))
    else:
        is_unclear = bool(re.match("|".join(["(re)?bel|cap|ann|decl", *_MELDS]), rest[2:]))
    if is_unclear:
        raise InputError("'a' could be team A or a word; leave it out, or end with 'for A'")


def _spelled(text: str) -> str:
    """Folded, but with the word "à" kept apart from team A."""
    text = unicodedata.normalize("NFC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return folded(re.sub(r"\b[àÀ]\b", "au", text))


def _spellings(names: Names) -> dict[str, Team]:
    """A pronoun stands for the team that is named by one like it, or else for A or B."""
    teams: dict[str, Team] = {}
    for usual, pronouns in zip(Team, _PRONOUNS, strict=True):
        named = [team for team in Team if folded(names.of(team)) in pronouns]
        if len(named) == 1 or names == Names():
            team = named[0] if named else usual
            rival = folded(names.of(team.other))
            teams |= {pronoun: team for pronoun in pronouns if not rival.startswith(pronoun)}
    for it in (Names(), names):
        teams |= {spell(it.of(team)): team for team in Team for spell in (folded, _spelled)}
    return teams


def _next(
    text: str, at: int, teams: dict[str, Team], *, is_first: bool
) -> tuple[tuple[Token, ...], int]:
    """The tokens of the word or phrase at `at`, and where it ends."""
    longest_first = "|".join(map(re.escape, sorted(teams, key=len, reverse=True)))
    team = re.compile(f"(?:{longest_first}){_END}").match(text, at)
    if not team and (gap := _GAP.match(text, at)):
        return (), gap.end()
    # After the taker, a phrase goes before a shorter name: "a pique" is not about team A.
    for form, tokens in () if is_first else _FORMS:
        if (phrase := form.match(text, at)) and not (team and team.end() >= phrase.end()):
            # The "la" of "belote la" is no article if a team is called Lapins.
            may_be_name = not tokens and re.match(r" ?($|[\d,;+])", text[phrase.end() :])
            return (may_be_name and _abbreviated(phrase[0], teams)) or tokens, phrase.end()
    if team:
        return (teams[team[0]],), team.end()
    if text[at] in ",;+":
        return (Conjunction.AND,), at + 1
    if against := _AGAINST.match(text, at):
        return (Conjunction.AGAINST,), against.end()
    if number := _NUMBER.match(text, at):
        return (SpokenNumber(number[1].replace("/", "-")),), number.end()
    word = _WORD.match(text, at)
    assert word
    return _meaning(word[0].rstrip(".!"), teams, is_first=is_first), word.end()


def _abbreviated(word: str, teams: dict[str, Team]) -> tuple[Team, ...]:
    """The one team whose name starts with `word`, or nothing."""
    pronouns = {it for group in _PRONOUNS for it in group[1:]}
    begun = {team for name, team in teams.items() if name.startswith(word) and name not in pronouns}
    return tuple(begun) if word.isalpha() and len(begun) == 1 else ()


def _meaning(word: str, teams: dict[str, Team], *, is_first: bool) -> tuple[Token, ...]:
    topic, rest, _ = read_heading(word)
    if topic and not rest and word[0].isalpha() and not re.search(r"\d", word):
        return () if topic in (Topic.TAKER, Topic.POINTS) else (topic,)
    if begun := _abbreviated(word, teams):
        return begun
    if is_first:
        raise InputError(f"{quoted(word)} is not a team; start with the taker")
    if word in ("carre", "four"):
        raise InputError("name the four cards, as 'carré de valets', 'four nines' or 'four aces'")
    raise InputError(f"{quoted(word)} is not a team, a number, a suit or a declaration")
