"""Gives each cycle to the RTL and to the golden model, compares them, and keeps the record."""

from collections.abc import Mapping

from sparring_games.fighter import GAME
from sparring_games.shop.ports import RESET
from sparring_golden.fighter import GameObservation
from sparring_hdl import GameTop
from sparring_sim.ir.ports import row_of
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.scenarios.vocabulary import Cycle
from sparring_sim.simulators.amaranth import LiveDesign

_WRITTEN_IN_WORDS = ("phase", "winner")


class Disagreement(Exception):
    """The RTL and the golden model answered a cycle differently."""


class Referee:
    def __init__(self) -> None:
        self._rtl = LiveDesign(GAME.interface, GameTop())
        self._setup = GAME.read_setup({})
        self._golden = GAME.model(self._setup)
        self._outputs: Mapping[str, object] = {}
        self.steps: list[Step] = []

    def cycle(self, cycle: Cycle) -> GameObservation:
        seen = self._golden.step(cycle)
        view = GAME.view(seen)
        golden = {port.name: view[port.name] for port in GAME.interface.outputs}
        # Before the comparison, so that the recording repeats a disagreement.
        self._record(cycle, golden)
        before, after = map(
            GAME.interface.outputs.unpack,
            self._rtl.cycle(row_of(GAME.sequence(self._setup, [cycle])[0])),
        )
        rtl = before | {name: after[name] for name in GAME.interface.registered}
        differences = [
            f"  {name}: golden {_shown(name, value)}, RTL {_shown(name, rtl[name])}"
            for name, value in golden.items()
            if value != rtl[name]
        ]
        if differences:
            place = f"cycle {len(self.steps)} ({GAME.write_action(cycle)})"
            heading = f"The RTL and the golden model differ at {place}:"
            raise Disagreement("\n".join([heading, *differences]))
        return seen

    def rewind(self, cycles: int) -> GameObservation:
        """Goes back to just after cycle number `cycles`, and forgets the later ones.

        The hardware cannot run backwards, so this repeats the match from its last reset.
        """
        kept = self.steps[:cycles]
        reset = max(at for at, step in enumerate(kept) if RESET in step.actions[0])
        seen = [self.cycle(step.actions[0]) for step in kept[reset:]]
        self.steps = kept
        return seen[-1]

    def recording(self, name: str) -> Scenario:
        return Scenario(GAME, name, self._setup, tuple(self.steps), "A recorded match")

    def _record(self, cycle: Cycle, outputs: Mapping[str, object]) -> None:
        """Expect the flags that are high, and whatever else has changed."""
        expect = {
            name: _shown(name, value) if name in _WRITTEN_IN_WORDS else value
            for name, value in outputs.items()
            if (value if isinstance(value, bool) else value != self._outputs.get(name))
        }
        self.steps.append(Step((cycle,), expect))
        self._outputs = outputs


def _shown(name: str, value: object) -> str:
    return GAME.fields[name].show(value)
