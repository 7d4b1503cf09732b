"""What the engine raises. Nothing has changed when it does."""

from enum import StrEnum


class Obligation(StrEnum):
    """What an illegal move failed to do."""

    STOP_AT_THE_END = "stop at the end"
    KEEP_TO_THE_PHASE = "keep to the phase"
    WAIT_YOUR_TURN = "wait your turn"
    TAKE_THE_TURNED_SUIT = "take the turned suit"
    NAME_ANOTHER_SUIT = "name another suit"
    HOLD_THE_CARD = "hold the card"
    FOLLOW_SUIT = "follow suit"
    GO_HIGHER = "go higher"
    TRUMP = "trump"
    OVERTRUMP = "overtrump"
    UNDERTRUMP = "undertrump"


class IllegalMoveError(ValueError):
    """A well-formed move that the rules forbid at this point of the game."""

    def __init__(self, obligation: Obligation, message: str) -> None:
        super().__init__(message)
        self.obligation = obligation


def require_points(what: str, *amounts: int) -> None:
    for amount in amounts:
        if type(amount) is not int or amount < 0:
            raise ValueError(f"{what} must be whole and not negative, unlike {amount!r}")
