"""One step of induction on a set of lemmas, which is far quicker than ABC's own when most hold."""

from sparring_sim.formal.engine import abc
from sparring_sim.formal.engine.abc import Waiting
from sparring_sim.formal.engine.problem import GOALS
from sparring_sim.formal.engine.simulation import play
from sparring_sim.ir.aig import FALSE, Circuit, Literal

_MOST_ROUNDS = 12


def is_inductive(circuit: Circuit) -> Waiting[bool]:
    """Whether no goal is high on the first cycle, nor on one that follows a cycle with none."""
    circuit = circuit.keeping([GOALS])
    aig, registers, goals = circuit.aig, circuit.registers, circuit.outputs[GOALS]
    inputs = circuit.input_bits
    fresh = aig.word(len(inputs))
    following = {r.current: r.next for r in registers} | dict(zip(inputs, fresh, strict=True))
    start = {r.current: r.initial or 0 for r in registers} | {bit: bit for bit in inputs}
    first = aig.any(aig.copy(aig, goals, start))
    step = aig.and_(aig.any(goals) ^ 1, aig.any(aig.copy(aig, goals, following)))
    question = Circuit(aig, {"@all": [*inputs, *fresh, *(r.current for r in registers)]})
    question.outputs[GOALS] = [aig.or_(first, step)]
    return question.outputs[GOALS] == [FALSE] or (yield from abc.satisfy(question)).proved


def follows_by_induction(circuit: Circuit, lemmas: list[Literal]) -> Waiting[bool]:
    """Whether some of the lemmas are low at the start, stay low, and keep every goal low."""
    aig, registers = circuit.aig, circuit.registers
    start = {register.current: register.initial or 0 for register in registers}
    initially = aig.copy(aig, lemmas, start)
    lemmas = [lemma for lemma, value in zip(lemmas, initially, strict=True) if value == FALSE]
    later = aig.copy(aig, lemmas, {register.current: register.next for register in registers})
    kept = list(zip(lemmas, later, strict=True))
    step = Circuit(aig, {**circuit.inputs, "@state": [register.current for register in registers]})
    for _ in range(_MOST_ROUNDS):
        held = aig.any(now for now, _ in kept) ^ 1
        broken = [following for _, following in kept]
        step.outputs[GOALS] = [aig.and_(held, aig.any([*broken, *circuit.outputs[GOALS]]))]
        if step.outputs[GOALS] == [FALSE]:
            return True
        answer = yield from abc.satisfy(step)
        if not answer.trace:
            return answer.proved
        if not (failed := play(step, answer.trace, [*broken, FALSE])[0]):
            break
        kept = [pair for number, pair in enumerate(kept) if not failed >> number & 1]
    return False
