"""The miter of a mutant and its design, which fires only on what the bench would check."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from sparring_sim.formal.engine import Proof, Status, prove
from sparring_sim.ir.abstraction import watched
from sparring_sim.ir.aig import FALSE, TRUE, Circuit, Register
from sparring_sim.ir.assertions import ASSERTION, LEGAL
from sparring_sim.ir.conditioning import conditioned_circuit
from sparring_sim.ir.miter import AFTER, FLOATS, OBSERVED, beside, checked_now, with_after_edge
from sparring_sim.ir.roles import Flag, Role
from sparring_sim.ir.wiring import embed, fresh_state, with_inputs
from sparring_sim.mutation.speculation import (
    DIFFERS,
    OURS,
    THEIRS,
    in_any_state,
    speculated,
    windows,
)
from sparring_sim.simulators.lanes import Explorer, Goals
from sparring_sim.testbench.circuits import Circuits
from sparring_sim.testbench.testbench import Testbench

SIGNALS = "@signals"
"""An output of a design or a mutant, with the inner signals that are worth comparing."""

_MUTANT = "@mutant:"
_SHORT_SEARCH, _LONG_SEARCH = 2_000_000, 40_000_000
"""Cycles, up to a miter of _USUAL_GATES; a larger one gets fewer."""
_USUAL_GATES = 8_000
_WINDOWS_SHARE = 0.25
_MEMORY_COST = 10


class Equivalence:
    """Where ANY or `assume` has no circuit it is left out, so that more is proved and not less."""

    def __init__(self, bench: Testbench, design: Circuit, circuits: Circuits) -> None:
        """`design`, like each mutant, is on the bench."""
        self._bench, self._design = bench, design
        if bench.golden.plan and not bench.reference:
            self.rules = circuits.protocol
        else:
            self.rules = circuits.model and _what_is_checked(circuits.model)
        """The model circuit that says what is driven, allowed and compared."""

    def fades_at_once(self, mutant: Circuit) -> bool:
        """A proof that needs no solver: in whatever state, the logic next to the site masks it."""
        smaller = self._windows(self._miter(mutant))
        proofs = (prove(in_any_state(window), [DIFFERS], seconds=0) for window in smaller)
        return any(proof.status is Status.PROVED for proof in proofs)

    def prove(self, mutant: Circuit, seconds: float) -> Proof:
        """The cheapest ways first. A trace is always one of the miter itself."""
        whole, started = self._miter(mutant), time.monotonic()
        smaller = self._windows(whole)
        whole = whole.keeping([DIFFERS, Flag.ASSUME])
        if refuted := self._searched(whole, _SHORT_SEARCH):
            return refuted
        for window in smaller:
            left = seconds * _WINDOWS_SHARE - (time.monotonic() - started)
            if left > 0 and not self._searched(window, _SHORT_SEARCH):
                proof = prove(window, [DIFFERS], seconds=left, jobs=1)
                if proof.status is Status.PROVED:
                    return proof
        if refuted := self._searched(whole, _LONG_SEARCH):
            return refuted
        left = seconds - (time.monotonic() - started)
        return prove(whole, [DIFFERS], seconds=max(0.0, left), jobs=1)

    def _windows(self, miter: Circuit) -> Iterator[Circuit]:
        """With memories, they are windows of the abstraction that watches one address."""
        miter = watched(miter, [DIFFERS]) if miter.has_memories else miter
        return windows(speculated(miter, self._bench.interface.resets))

    def _searched(self, miter: Circuit, cycles: int) -> Proof | None:
        """Lanes go deeper than a solver, and start sooner."""
        bad_state = [miter.aig.any(miter.outputs[DIFFERS])]
        miter = replace(miter, outputs={**miter.outputs, DIFFERS: bad_state})
        explorer = Explorer(miter, Goals((DIFFERS,), rare=self._bench.interface.resets))
        cycles //= _MEMORY_COST if miter.has_memories else 1
        found = explorer.explore([1], cycles * _USUAL_GATES // max(_USUAL_GATES, miter.size)).first
        return Proof(Status.REFUTED, found[DIFFERS].sequences[0], DIFFERS) if found else None

    def _miter(self, mutant: Circuit) -> Circuit:
        interface, golden = self._bench.interface, self._bench.golden
        whole = with_inputs(interface.inputs.ports)
        aig = whole.aig
        design, model = self._design, self.rules
        # What the falling edge undoes shows only in the comparison after the rising one.
        has_falling = any(n.startswith(AFTER) for each in (design, mutant) for n in each.outputs)
        if late := interface.sampled_after * has_falling:
            design, mutant = (with_after_edge(c, late, interface.pulse) for c in (design, mutant))
            model = model and with_after_edge(model, [*map(Role.CARE.of, late)], interface.pulse)
        pair = _side_by_side(design, mutant)
        if model:
            rules, (ours,) = beside(whole, model, {"": pair}, interface)
        else:
            rules, ours = {}, embed(whole, pair, whole.inputs)
        theirs = {name: ours[_MUTANT + name] for name in mutant.outputs}
        usual = [checked_now(whole, interface)]
        care = {p.name: rules.get(Role.CARE.of(p.name), usual * p.width) for p in interface.outputs}
        if reads := rules.get("drive:@reads"):  # A mutant may differ by being driven otherwise.
            offsets = interface.outputs.offsets
            care = {n: list(map(aig.or_, bits, reads[offsets[n] :])) for n, bits in care.items()}
        for name in (name for name in late if name not in self._bench.unchecked):
            everything = usual * interface.outputs[name].width
            care[f"after:{name}"] = rules.get(f"after:{Role.CARE.of(name)}", everything)
        wrong = {
            name: aig.any(
                aig.and_(aig.xor(*pair), checked)
                for *pair, checked in zip(ours[name], theirs[name], bits, strict=True)
            )
            for name, bits in care.items()
            if name not in self._bench.unchecked
        }
        for name in (name for name in wrong if FLOATS + name in theirs):
            musts = rules.get(Role.FLOATS.of(name), repeat(FALSE))
            planes = zip(
                ours[FLOATS + name], theirs[FLOATS + name], care[name], musts, strict=False
            )
            moved = (aig.and_(aig.xor(a, b), aig.or_(*checked)) for a, b, *checked in planes)
            wrong[name] = aig.any([wrong[name], *moved])
        stops = aig.and_(theirs[ASSERTION][0], ours[ASSERTION][0] ^ 1)
        whole.outputs = {**ours, DIFFERS: [*wrong.values(), stops]}
        whole.outputs |= {OURS: ours[SIGNALS], THEIRS: theirs[SIGNALS]}
        whole.outputs[Flag.ASSUME] = [aig.all([*rules.get(Flag.ASSUME, ()), *ours.get(LEGAL, ())])]
        if reads:  # Past an overflow, the circuit no longer drives what the agents do.
            whole.outputs[DIFFERS] = [*whole.outputs[DIFFERS], *rules[Flag.MODEL_OVERFLOW]]
        if (golden.assume or reads) and interface.registered and not late:
            # Otherwise the next cycle can hold the inputs, and shows the same.
            whole.outputs["@held"] = [wrong.get(name, FALSE) for name in interface.registered]
            whole = with_after_edge(whole, ["@held"])
            whole.outputs[DIFFERS] = [*whole.outputs[DIFFERS], *whole.outputs["after:@held"]]
        return conditioned_circuit(interface, whole.keeping([DIFFERS, Flag.ASSUME, OURS, THEIRS]))


def _side_by_side(design: Circuit, mutant: Circuit) -> Circuit:
    """Both see the same X, and power on with the same values where neither is reset.

    So whatever an equivalent mutant can do, the design can do too. Only the words of a memory that
    are never written may differ. The mutant's outputs are named
    with the prefix _MUTANT.
    """
    whole = with_inputs(design.input_layout.ports)
    aig, started = whole.aig, whole.aig.variable()
    whole.registers.append(Register("@started", 0, started, TRUE, 0))
    ours = fresh_state(whole, design)
    theirs = {register.current: aig.variable() for register in mutant.registers}
    theirs |= {new: ours[old] for old, new in zip(design.free, mutant.free, strict=True)}
    unknown = aig.word(len(design.registers))
    whole.free += unknown
    outputs = []
    for part, state, prefix in ((design, ours, "design."), (mutant, theirs, "mutant.")):
        seen = {
            register.current: aig.mux(started, state[register.current], first)
            for register, first in zip(part.registers, unknown, strict=True)
            if register.initial is None and not register.column
        }
        registers = [r if r.column else replace(r, initial=r.initial or 0) for r in part.registers]
        part = replace(part, registers=registers)
        outputs.append(embed(whole, part, whole.inputs, prefix, state, seen))
        outputs[-1][SIGNALS] += (state[register.current] for register in part.flip_flops)
    whole.outputs = {**outputs[0], **{_MUTANT + name: word for name, word in outputs[1].items()}}
    return whole


def _what_is_checked(model: Circuit) -> Circuit:
    """Its Role.CARE and Flag.ASSUME, which allow all once its state has overflowed."""
    if OBSERVED in model.inputs:
        return model
    cares = (Role.CARE, AFTER + Role.CARE, Role.FLOATS)
    names = [name for name in model.outputs if name.startswith(cares) or name == Flag.ASSUME]
    whole = model.keeping(model.outputs)
    aig, (overflow,) = whole.aig, whole.outputs.get(Flag.MODEL_OVERFLOW, [FALSE])
    if overflow != FALSE:
        lost, state = aig.variable(), {register.current >> 1 for register in whole.registers}
        whole.registers.append(Register("overflowed", 0, lost, aig.or_(lost, overflow), 0))
        for name in names:
            if not state.isdisjoint(aig.cone(whole.outputs[name])):
                whole.outputs[name] = [aig.or_(bit, lost) for bit in whole.outputs[name]]
    return whole.keeping(names)
