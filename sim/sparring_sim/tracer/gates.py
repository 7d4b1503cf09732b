"""The graph that tracing builds on: it simplifies as it grows, and knows what can be true."""

import random
from typing import Any

from sparring_sim.ir.aig import FALSE, TRUE, Aig, Literal, MemoryNode

_PATTERNS = 128
"""Random patterns for each density of ones."""
_EVERY_PATTERN = (1 << 5 * _PATTERNS) - 1
_MOST_FRUITLESS_CALLS = 24
_MOST_CONFLICTS = 5_000
_LARGEST_SOLVED_CONE = 20_000


class Gates(Aig):
    def __init__(self) -> None:
        super().__init__()
        self._random = random.Random(0)
        self._signatures = [0]
        self._fruitless_calls = 0
        self._memory_nodes: dict[tuple[type[MemoryNode], Literal, Literal], Literal] = {}

    def memory_node(self, kind: type[MemoryNode], a: Literal, b: Literal) -> Literal:
        """It is a variable until `finish`, since all the reasoning here is about AND gates."""
        if (kind, a, b) not in self._memory_nodes:
            self._memory_nodes[kind, a, b] = self.variable()
        return self._memory_nodes[kind, a, b]

    def finish(self) -> None:
        for (kind, a, b), literal in self._memory_nodes.items():
            self.gates[literal >> 1] = kind((a, b))

    def and_(self, a: Literal, b: Literal) -> Literal:
        """Looks one gate deep, which undoes most of what forking and joining paths adds."""
        left, right = self.gates[a >> 1], self.gates[b >> 1]
        if left:
            if b ^ 1 in left:
                return b if a & 1 else FALSE
            if b in left:
                return self.and_(b, left[left[0] == b] ^ 1) if a & 1 else a
        if right:
            if a ^ 1 in right:
                return a if b & 1 else FALSE
            if a in right:
                return self.and_(a, right[right[0] == a] ^ 1) if b & 1 else b
            if left and (left[0] ^ 1 in right or left[1] ^ 1 in right):
                if not a & b & 1:
                    return b if a & 1 else a if b & 1 else FALSE
                for shared in left:
                    if shared in right:
                        return shared ^ 1
        return Aig.and_(self, a, b)

    def possible(self, literal: Literal) -> bool:
        """False only if no values of the variables make it true."""
        if literal <= TRUE:
            return literal == TRUE
        return bool(self._signature(literal)) or not self._refuted(literal)

    def _signature(self, literal: Literal) -> int:
        signatures = self._signatures
        for gate in self.gates[len(signatures) : (literal >> 1) + 1]:
            if gate:
                a, b = gate
                signatures.append((signatures[a >> 1] ^ -(a & 1)) & (signatures[b >> 1] ^ -(b & 1)))
            else:
                signatures.append(self._patterns())
        return (signatures[literal >> 1] ^ -(literal & 1)) & _EVERY_PATTERN

    def _patterns(self) -> int:
        a, b, c, d, e = (self._random.getrandbits(_PATTERNS) for _ in range(5))
        densities = (a, b & c, b | c, a & b & c & d & e, a | b | c | d | e)
        return sum(bits << at * _PATTERNS for at, bits in enumerate(densities))

    def example(self, literal: Literal) -> dict[Literal, bool]:
        """Values of the nodes that make it true. It is empty if none were found."""
        if literal <= TRUE:
            return {}
        answer, solver = self._solve(literal)
        model = solver.model() if answer == "sat" else {}
        return {2 * int(node.name().removeprefix("k!")): bool(model[node]) for node in model}

    def _refuted(self, literal: Literal) -> bool:
        if self._fruitless_calls >= _MOST_FRUITLESS_CALLS:
            return False
        answer, solver = self._solve(literal)
        self._fruitless_calls += solver is not None and answer != "unsat"
        return answer == "unsat"

    def _solve(self, literal: Literal) -> tuple[str, Any]:
        """z3's answer, and its solver. A cone that is too large has none."""
        cone = self.cone([literal])
        if len(cone) > _LARGEST_SOLVED_CONE:
            return "unknown", None
        import z3  # Slow to load, and most models never need it.

        def signed(literal: Literal) -> int:
            return -(literal >> 1) if literal & 1 else literal >> 1

        clauses = [f"{signed(literal)} 0"]
        for node in cone:
            if gate := self.gates[node]:
                a, b = map(signed, gate)
                clauses += (f"{-node} {a} 0", f"{-node} {b} 0", f"{node} {-a} {-b} 0")
        solver = z3.SolverFor("QF_FD")
        solver.set(max_conflicts=_MOST_CONFLICTS, ctrl_c=False)
        solver.from_string("\n".join([f"p cnf {cone[-1]} {len(clauses)}", *clauses, ""]))
        return str(solver.check()), solver
