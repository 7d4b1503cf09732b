"""One line of a report: something that was checked, by any command."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """A proof, a mutation score, a timing result: what `signoff` lists under one heading."""

    name: str
    passed: bool
    detail: str = ""
    rules: tuple[str, ...] = ()
    """The rule IDs that it speaks for."""
