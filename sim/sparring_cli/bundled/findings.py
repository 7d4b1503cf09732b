"""What a property's label says about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Label:
    """A property's name in Verilog: RULE_ID__its_claim, or RULE_ID__inside__its_claim."""

    text: str

    @property
    def rule(self) -> str:
        return self.text.partition("__")[0].replace("_", "-")

    @property
    def inside(self) -> bool:
        """It is about a signal that the ports do not show."""
        return "__inside__" in self.text

    @property
    def claim(self) -> str:
        words = self.text.rpartition("__")[2].replace("_", " ")
        for name in _SIGNALS:
            words = words.replace(name.replace("_", " "), name)
        return words


_SIGNALS = ("moves_to_win", "start_round", "err_no_inventory", "err_wrong_distance")
