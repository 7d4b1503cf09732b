"""A solver's trace as a scenario that a person can read."""

from contextlib import suppress
from itertools import islice
from typing import Any

from sparring_games.fighter.formal.findings import Label
from sparring_sim.ir.aig import Circuit
from sparring_sim.ir.ports import Words
from sparring_sim.ir.sequences import Sequences
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.scenarios.notation import Scenario, Step
from sparring_sim.search.edits import Editor, together
from sparring_sim.simulators.lanes.rows import RowPlayer
from sparring_sim.support.errors import ToolError

_MOST_ROUNDS = 60
_MOST_EDITS_A_ROUND = 400


def shrunk(game: BenchNotation[Any], circuit: Circuit, goal: str, trace: Words) -> Words:
    """As short and plain as greedy edits make it, with the goal still firing on its last clock."""
    with suppress(ToolError):  # with no C compiler it stays as it was found
        player = RowPlayer(circuit, {goal: circuit.outputs[goal]})
        editor = Editor(game.interface, game.read_setup({}))

        def firing(candidates: list[Words]) -> dict[int, Words]:
            sequences = Sequences.of(candidates)
            cycles = sequences.firsts(player.play(sequences)[0][goal][:, 0] != 0)
            return {n: candidates[n][:clock] for n, clock in enumerate(cycles) if clock}

        edits = editor.edits(trace)
        for _ in range(_MOST_ROUNDS):
            if not (tried := list(islice(edits, _MOST_EDITS_A_ROUND))):
                break
            found = firing([edit.applied() for edit in tried])
            joint = [edit.applied() for edit in together(trace, [tried[n] for n in found])]
            sequences = [trace, *found.values(), *(firing(joint).values() if joint else ())]
            if plainest := editor.plainest(sequences):
                trace = sequences[plainest]
                edits = editor.edits(trace)
    return trace


def scenario_of(game: BenchNotation[Any], kind: str, label: Label, trace: Words) -> Scenario:
    """`kind` is "cover" or "counterexample"."""
    setup, cycles = game.cycles(trace)
    return Scenario(
        game,
        name="-".join([kind, game.name, *label.claim.replace("_", " ").lower().split()]),
        setup=setup,
        steps=tuple(Step((clock,)) for clock in cycles),
        title=f"{kind.capitalize()} for {label.rule}: {label.claim}",
        covers=(label.rule,) if label.rule in game.rules else (),
    )
