"""The rule IDs that scenarios cover; docs/belote.md states the rules in full."""

RULES = {
    "BELOTE-CONTRACT": "The higher count wins the round; if the taker's, both sides score theirs",
    "BELOTE-DEDANS": "If the taker loses, the defence scores 162 and all declarations",
    "BELOTE-CAPOT": "All eight tricks score 252 and all declarations",
    "BELOTE-LITIGE": "On equal counts the taker's waits in the reserve for the next round's winner",
    "BELOTE-END": "The game ends at the target, with different totals and an empty reserve",
    "BELOTE-RESOLVE": "A reserve that could reach the target is played for alone",
    "BELOTE-TIE": "Equal totals at or above the target go to a tie-break that adds nothing",
    "BELOTE-EXTRA": "A level extra round is played again; after a resolution the totals decide",
    "BELOTE-CARDS": "The order and points of the 32 cards, and 10 for the last trick",
    "BELOTE-BID": "Five cards and one turned up, two rounds of bidding, then eight cards each",
    "BELOTE-PLAY": "Follow suit, go higher in trumps, and trump unless partner is winning",
    "BELOTE-PAIR": "King and queen of trump in one hand are the belote",
}
