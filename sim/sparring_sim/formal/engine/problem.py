"""A miter restated so that its inputs decide everything, and a trace tells the whole story."""

from collections.abc import Sequence
from dataclasses import replace

from sparring_sim.ir.aig import TRUE, Circuit, Register

ASSUME = "assume"
GOALS = "goals"
FREE = "@free"
INITIAL = "@initial"

_MOST_RESETS_TRIED = 8

Rows = list[int]
"""A run of a problem: its inputs on each cycle, packed by its input layout."""


def closed(miter: Circuit, goals: Sequence[str]) -> Circuit:
    """Its outputs are ASSUME, and GOALS, which has the bits of all the goals.

    After the miter's inputs come FREE, a bit for each free variable, and INITIAL, a bit for each
    register with no initial value, which is read on the first cycle.
    """
    whole = Circuit()
    aig = whole.aig
    unknown = [register for register in miter.registers if register.initial is None]
    words = {**miter.inputs, FREE: miter.free, INITIAL: [register.current for register in unknown]}
    whole.inputs = {name: aig.word(len(word)) for name, word in words.items() if word}
    bound = {
        old: new
        for name, word in whole.inputs.items()
        for old, new in zip(words[name], word, strict=True)
    }
    started, stored = aig.variable(), aig.word(len(miter.registers))
    for register, current in zip(miter.registers, stored, strict=True):
        is_unknown = register.initial is None
        given = bound[register.current] if is_unknown else current
        bound[register.current] = aig.mux(started, current, given)
    (legal,) = miter.outputs.get(ASSUME, [TRUE])
    roots = [legal, *(register.next for register in miter.registers)]
    roots += [bit for goal in goals for bit in miter.outputs[goal]]
    legal, *made = aig.copy(miter.aig, roots, bound)
    whole.registers = [Register("@started", 0, started, TRUE, 0)] + [
        Register(register.name, register.bit, current, following, register.initial or 0)
        for register, current, following in zip(miter.registers, stored, made, strict=False)
    ]
    whole.outputs = {ASSUME: [legal], GOALS: made[len(stored) :]}
    return whole.keeping(whole.outputs)


def lenient(problem: Circuit) -> Circuit:
    """The same, but an illegal cycle raises no goal and changes nothing.

    So its runs, less their illegal cycles, are exactly the legal runs, and ABC need not heed
    ASSUME.
    """
    problem = problem.keeping(problem.outputs)
    aig, (legal,) = problem.aig, problem.outputs[ASSUME]
    problem.registers = [
        replace(register, next=aig.mux(legal, register.next, register.current))
        for register in problem.registers
    ]
    problem.outputs[GOALS] = [aig.and_(legal, goal) for goal in problem.outputs[GOALS]]
    return problem


def resets(problem: Circuit) -> list[str]:
    """The one-bit inputs that, when high, give the most registers a constant."""
    following = [register.next for register in problem.registers]
    narrow = [(name, word[0]) for name, word in problem.inputs.items() if len(word) == 1]
    narrow = narrow[:_MOST_RESETS_TRIED]
    # By literal, the inputs that force it low, with a bit for each input.
    low = [0] * (2 * problem.size)
    for place, (_, bit) in enumerate(narrow):
        low[bit ^ 1] = 1 << place
    for node, gate in enumerate(problem.aig.gates):
        if gate:
            a, b = gate
            low[2 * node], low[2 * node + 1] = low[a] | low[b], low[a ^ 1] & low[b ^ 1]
    settled = {
        name: sum((low[bit] | low[bit ^ 1]) >> place & 1 for bit in following)
        for place, (name, _) in enumerate(narrow)
    }
    most = max(settled.values(), default=0)
    return [name for name, count in settled.items() if 2 * count > most]
