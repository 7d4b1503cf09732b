"""How people write nothing, a tick and a number in a cell."""

import re
from decimal import Decimal
from functools import lru_cache

from sparring_games.belote.headings import folded

EMPTY = ("", "-", "\N{EN DASH}", "\N{EM DASH}")

_UNTICKED = (*EMPTY, "0", "n", "no", "non", "none", "false", "faux", "aucun", "personne", "☐")
_TICKS = ("x", "1", "y", "yes", "oui", "true", "vrai", "ok", *"*\N{MULTIPLICATION SIGN}✓✔☑☒✅✗✘")


@lru_cache(maxsize=4096)
def plain(cell: str) -> str:
    """Without letter case, and a number without its format or unit."""
    text = folded(cell).removesuffix("\N{VARIATION SELECTOR-16}")
    if re.fullmatch(r"\d([.,]\d+)?e\+0?\d", text):
        text = f"{Decimal(text.replace(',', '.')).normalize():f}"
    # "81,00" is a formatted 81, but "1,000" may be a thousand.
    return re.sub(r"(?<=\d)([.,]00?)?( ?(pts?|points?)\.?)?$", "", text)


def is_tick(cell: str) -> bool:
    return plain(cell) in _TICKS


def is_blank(cell: str) -> bool:
    return not cell or plain(cell) in _UNTICKED
