"""What the words of a heading mean, in French and English."""

import difflib
import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

Words = tuple[str, ...]

_LONGEST = 100


class Topic(StrEnum):
    TAKER = "taker"
    POINTS = "points"
    BELOTE = "belote"
    CAPOT = "capot"
    DECLARATIONS = "declarations"


# Surest words first: beside "Preneur", a column "Prise" is about something else.
_VOCABULARY = {
    Topic.TAKER: (
        "taker takers preneur preneurs",
        "preneuse takes took taken taking prend pris prise prenant "
        "bidder declarer caller attaque partant",
    ),
    Topic.POINTS: ("", "points pt pts tricks plis levees", "scores marque"),
    Topic.BELOTE: ("belotes belottes", "rebelotes rebelottes"),
    Topic.CAPOT: ("capots capo kapot",),
    Topic.DECLARATIONS: ("declarations annonces", "announcements melds declared"),
}
_MEANINGS = {
    word: (topic, penalty)
    for topic, tiers in _VOCABULARY.items()
    for penalty, tier in enumerate(tiers)
    for word in tier.split()
}
_SHORTEST = 3
_FILLER = re.compile(
    "teams?|equipes?|eq|equ|camp|side|of|the|for|by|in|and|or|who|which|with|won|made|held|has"
    "|de|du|des|d|l|la|le|les|pour|par|en|et|ou|qui|avec|faits?|annoncees?|re"
    "|round|hand|deal|manche|donne|mene|x|oui|non|yes|no|sur|out|20|162|252"
)
_GRAMMAR = r"\ba(?= pris\b)|['\N{RIGHT SINGLE QUOTATION MARK}]s\b"
"""The "a" of "qui a pris" is no team."""
_RUN_TOGETHER = re.compile(
    r"(belott?e)(rebelott?e)|(team|equipe)([ab])|(\w{4,})([ab])|([ab])(\w{4,})"
)


class Heading(NamedTuple):
    topic: Topic | None
    rest: Words
    """The words that are neither the topic nor filler: a team, if the heading is understood."""
    penalty: int = 0
    """Of two columns with one meaning, the one with the lower penalty is read."""


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Without letter case, accents or differences of spacing."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return " ".join("".join(it for it in letters if not unicodedata.combining(it)).split())


@lru_cache(maxsize=4096)
def words_of(text: str) -> Words:
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", text[:_LONGEST].replace("(s)", ""))
    return tuple(re.findall(r"\d+|[^\W\d_]+", re.sub(_GRAMMAR, "", folded(text))))


@lru_cache(maxsize=4096)
def team_words(text: str) -> Words:
    """What tells one team from another: "Équipe A" is "a"."""
    return read_heading(text, words_of(text)).rest


@lru_cache(maxsize=4096)
def read_heading(text: str, names: Words | frozenset[str] = ()) -> Heading:
    """A word in `names` is a team's, even if it could be short for a topic, as Ann could."""
    found: dict[Topic, int] = {}
    rest = []
    for word in (part for whole in words_of(text) for part in _parts(whole)):
        if _FILLER.fullmatch(word):
            continue
        is_name = word in names and word not in _MEANINGS and word not in tuple(Topic)
        if not is_name and (meaning := _meaning(word)):
            found.setdefault(*meaning)
        else:
            rest.append(word)
    if len(found) > 1 and Topic.TAKER not in found:
        found.pop(Topic.POINTS, None)  # a unit, as in "Annonces (pts)"
    if len(found) > 1:
        return Heading(None, words_of(text))
    topic, penalty = next(iter(found.items()), (None, 0))
    return Heading(topic, tuple(rest), penalty)


def nearest_topic(word: str) -> Topic | None:
    """The topic of which `word` may be a misspelling."""
    nearest = difflib.get_close_matches(word, _MEANINGS, 1, 0.72)
    return _MEANINGS[nearest[0]][0] if nearest else None


@lru_cache(maxsize=4096)
def _meaning(word: str) -> tuple[Topic, int] | None:
    if word in _MEANINGS or len(word) < _SHORTEST:
        return _MEANINGS.get(word)
    begun = [meaning for full, meaning in _MEANINGS.items() if full.startswith(word)]
    return min(begun, key=lambda meaning: meaning[1], default=None)


def _parts(word: str) -> list[str]:
    """Takes "annoncesb" apart."""
    if not _meaning(word) and (joined := _RUN_TOGETHER.fullmatch(word)):
        parts = [part for part in joined.groups() if part]
        if any(_meaning(part) or _FILLER.fullmatch(part) for part in parts):
            return parts
    return [word]
