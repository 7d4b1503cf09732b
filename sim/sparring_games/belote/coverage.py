"""The situations that generated games must reach."""

from collections.abc import Iterator

from sparring_games.belote.model import BelotePlay, transitions
from sparring_golden.belote import (
    TRICK_POINTS,
    Deal,
    Entry,
    Move,
    Obligation,
    Outcome,
    Pass,
    Phase,
    PlayCard,
    RoundKind,
    Standing,
    Take,
)

_POINTS_BY_RULE = {
    "BELOTE-CONTRACT": ["contract made", "contract made with fewer trick points"],
    "BELOTE-DEDANS": ["dedans", "taker keeps belote when dedans", "declarations lost to a dedans"],
    "BELOTE-CAPOT": [
        "capot by the taker",
        "capot by the defence",
        "capot against a belote",
        "capot with declarations",
        "162-0 without capot",
    ],
    "BELOTE-LITIGE": [
        "litige at 81-81",
        "litige through belote or declarations",
        "litiges stack",
        "reserve won on top of a normal round",
    ],
    "BELOTE-END": [
        "game won at exactly the target",
        "game won with both teams at the target",
        "target reached with a reserve pending",
        "refused: stop at the end",
    ],
    "BELOTE-RESOLVE": [
        "total plus reserve exactly at the target",
        "total plus reserve one short of the target",
        "resolution overturns the lead",
        "resolution that cannot change the winner",
    ],
    "BELOTE-TIE": ["tie-break won", "tie at exactly the target", "tie below the target"],
    "BELOTE-EXTRA": [
        "level resolution round",
        "level tie-break",
        "resolution, then the end",
        "resolution, then a tie-break",
        "resolution, then normal play",
    ],
    "BELOTE-CARDS": ["deal played to the last trick", "capot played card by card"],
    "BELOTE-BID": [
        "taken in the first bidding",
        "taken in the second bidding",
        "eight passes",
        "refused: keep to the phase",
        "refused: wait your turn",
        "refused: take the turned suit",
        "refused: name another suit",
    ],
    "BELOTE-PLAY": [
        "discard while holding a trump",
        "refused: hold the card",
        "refused: follow suit",
        "refused: go higher",
        "refused: trump",
        "refused: overtrump",
        "refused: undertrump",
    ],
    "BELOTE-PAIR": ["belote dealt to the taker's team", "belote dealt to the defence"],
}
COVERAGE_POINTS = {point: rule for rule, points in _POINTS_BY_RULE.items() for point in points}
_REFUSALS = {obligation: f"refused: {obligation}" for obligation in Obligation}

Reached = dict[str, object]
"""Each point, to something true if it was reached."""


def covered(play: BelotePlay) -> Iterator[str]:
    for before, move, after in transitions(play):
        if after.broken:
            yield _REFUSALS[after.broken]
            continue
        reached: Reached = {}
        if before.deal and after.deal:
            reached |= _card_points(before.deal, move, after.deal, after.entry)
        if entry := after.entry:
            reached |= _standing_points(entry.after)
            is_normal = entry.kind is RoundKind.NORMAL
            reached |= (_round_points if is_normal else _extra_points)(before.standing, entry)
        yield from (point for point, is_reached in reached.items() if is_reached)


def _round_points(before: Standing, entry: Entry) -> Reached:
    played = entry.entered
    made, dedans = entry.outcome is Outcome.CONTRACT, entry.outcome is Outcome.DEDANS
    litige = entry.outcome is Outcome.LITIGE
    taker, defence = (0, 1) if played.taker == "A" else (1, 0)
    return {
        "contract made": made,
        "contract made with fewer trick points": made
        and played.points[taker] < played.points[defence],
        "dedans": dedans,
        "taker keeps belote when dedans": dedans and played.belote == played.taker,
        "declarations lost to a dedans": dedans and played.declarations[taker],
        "capot by the taker": played.capot == played.taker,
        "capot by the defence": played.capot == played.taker.other,
        "capot against a belote": played.capot and played.belote == played.capot.other,
        "capot with declarations": played.capot and any(played.declarations),
        "162-0 without capot": TRICK_POINTS in played.points and not played.capot,
        "litige at 81-81": litige and played.points == (81, 81),
        "litige through belote or declarations": litige and played.points != (81, 81),
        "litiges stack": litige and before.reserve,
        "reserve won on top of a normal round": entry.reserve_won,
    }


def _extra_points(before: Standing, entry: Entry) -> Reached:
    if entry.kind is RoundKind.TIE_BREAK:
        return {"tie-break won": entry.winner, "level tie-break": not entry.winner}
    (a, b), (new_a, new_b) = before.totals, entry.after.totals
    return {
        "level resolution round": not entry.winner,
        "resolution overturns the lead": (a - b) * (new_a - new_b) < 0,
        "resolution that cannot change the winner": max(a, b) >= before.target
        and abs(a - b) > before.reserve,
        "resolution, then the end": entry.after.winner,
        "resolution, then a tie-break": entry.after.next_round is RoundKind.TIE_BREAK,
        "resolution, then normal play": entry.after.next_round is RoundKind.NORMAL,
    }


def _standing_points(now: Standing) -> Reached:
    lower, higher = sorted(now.totals)
    beyond = higher + now.reserve - now.target
    return {
        "game won at exactly the target": now.winner and beyond == 0,
        "game won with both teams at the target": now.winner and now.target <= lower < higher,
        "target reached with a reserve pending": now.reserve and higher >= now.target,
        "total plus reserve exactly at the target": now.reserve and beyond == 0,
        "total plus reserve one short of the target": now.reserve and beyond == -1,
        "tie at exactly the target": lower == higher == now.target and not now.reserve,
        "tie below the target": lower == higher < now.target,
    }


def _card_points(before: Deal, move: Move, after: Deal, entry: Entry | None) -> Reached:
    match move:
        case Pass():
            return {"eight passes": after.phase is Phase.PASSED}
        case Take(seat):
            return {
                f"taken in the {before.phase}": True,
                "belote dealt to the taker's team": after.belote == seat.team,
                "belote dealt to the defence": after.belote == seat.team.other,
            }
        case PlayCard():
            return {
                "discard while holding a trump": _spares_a_trump(before, move),
                "deal played to the last trick": entry,
                "capot played card by card": entry and entry.entered.capot,
            }
    return {}


def _spares_a_trump(deal: Deal, play: PlayCard) -> bool:
    if not (deal.trick and deal.contract):
        return False
    trump = deal.contract.suit
    discards = play.card.suit not in (deal.trick[0].card.suit, trump)
    return discards and any(card.suit == trump for card in deal.hand(play.seat))
