"""The interface of an agent, and the environment that runs a bench's agents as one.

An agent is a plain class with any of these members. `i` is the inputs, and `o` the `Outputs`.

    drive(i), drive(i, o)   Inputs to drive in place of the random ones.
    outputs(i)              What some outputs must show.
    tick(i), tick(i, o)     The rising edge. With `o`, a failed assert is a failure of the design.
    random                  Further random inputs, by width, that only agents see.
    survives_reset          The attributes that a reset keeps.
    clock                   Its clock, where there are several. It ticks, and its `outputs` are
                            compared, only in the cycles in which that clock rises. With None that
                            is every cycle, and `i.wr_clk` is 1 in those in which `wr_clk` rises.

An agent for a protocol may also have these.

    transactions(i)         Pairs of a model and a transaction that begins in this cycle. The
                            bench's hooks are given them in place of the agent and `i`.
    steered(i, t, hook)     The inputs that offer transaction `t` as the `steer` hook changes it.
    opening_inputs          The levels that some inputs must have in the opening reset.
    async drain(tb)         Ends a test sequence, so that nothing is left unchecked.
    sequences()             Directed test sequences, each an async function of `tb`.
    describe()              A line for the verdict: what was found, and what is not driven.
    columns()               Groups of ports that belong together. A failure is then reported by the
                            transactions that `o.log_transaction` was given, and by these ports.
    is_stalling             Whether it keeps the design busy or waiting. While another agent does,
                            an agent's `is_excused` is set, and it should not blame the design.
                            Such an agent also has `patience`, which shrinking lowers for a while.
                            Two agents do not excuse each other if both set `is_independent`.
                            Its `longest_frame`, in cycles, is added to the others' patience.
    background(timing)      Its inputs in a cycle of a directed sequence, such as a random ready.
    async read, write, send What `tb` calls, given `answers_to(name)`. See `lockstep.sequencer`.
    abstract()              Called on the copy that is traced, to let it keep less state. It returns
                            further free inputs by width. Wherever the agent fails, the copy must
                            fail for some values of them; it may also fail elsewhere. It raises
                            NotImplementedError, with the reason, if there is no such copy. As
                            `abstract(attempt)` it offers several, numbered from 0, and the first
                            that passes the test sequences seen so far is taken.
    protocol_only()         Called on the copy that tells a mutant from its design, which needs no
                            model. It must read at least the outputs that the agent reads.

`await tb.cycle(**inputs)` plays one cycle and returns its outputs, and `tb.random` is seeded. An
object with a method `connect(ports)` stands for the agent class, or factory, that it returns.
"""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from sparring_sim.agents.constants import Constants, allowed_values, holding
from sparring_sim.agents.outputs import Outputs, fields_of
from sparring_sim.frontend.clocking import nearest_clock
from sparring_sim.ir.interface import Interface, Reset
from sparring_sim.ir.ports import Port
from sparring_sim.ir.values import ANY, Inputs, Masked, checked, with_arrays
from sparring_sim.support.errors import (
    InputError,
    ModelFault,
    blamed_on_the_user,
    defined_at,
    unknown,
)
from sparring_sim.support.watchdog import watchdog

HURRIED_PATIENCE = 40
_FUNCTION = "the model"
_ROLES = ("drive", "outputs", "tick")


class Ports(NamedTuple):
    """What `connect` is told of the design. The inputs leave out the clocks and the resets."""

    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    clock: str | None
    reset: Reset | None
    """These two are the first, where there are several. All resets are asserted together."""
    clocks: Sequence[str] = ()
    """Every clock, if there are several."""
    domains: Mapping[str, Sequence[str]] = {}
    """For a port, the clocks that the netlist ties it to."""
    constants: Mapping[str, Sequence[int]] = {}
    """The values that each input of the bench's `constants` may have."""

    def clock_of(self, names: Sequence[str]) -> str | None:
        """The clock of a handshake's ports, as an agent's `clock`. It is None for a lone clock."""
        if not self.clocks:
            return None
        tied = [self.domains[name] for name in names if name in self.domains]
        shared = [clock for clock in self.clocks if all(clock in each for each in tied)]
        # The first port is the handshake's own, so its clocks count where the rest disagree.
        if not (clock := nearest_clock(names[0], shared or tied[0])):
            raise InputError(
                f"neither the netlist nor the names tell which of {', '.join(self.clocks)} "
                f"is the clock of {names[0]}"
            )
        return clock


def ports_of(interface: Interface, domains: Mapping[str, Sequence[str]] | None = None) -> Ports:
    inputs, outputs = ({p.name: p for p in side} for side in (interface.data, interface.outputs))
    return Ports(inputs, outputs, interface.clock, interface.reset, interface.ticks, domains or {})


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether it can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


class Stateless:
    """A function of the inputs, as an agent."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.outputs = function


class Plan:
    """All that is fixed about a bench's agents: how to make each one, and what it does."""

    def __init__(
        self,
        given: Sequence[Any],
        interface: Interface,
        constants: Mapping[str, Any],
        latency: int = 0,
        waived: Collection[str] = (),
        domains: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.latency, self.fields = latency, fields_of(interface.outputs, waived)
        self.inputs = {port.name: port for port in interface.data}
        self.outputs = {port.name: port for port in interface.outputs}
        self.controls, self.random = (*interface.resets, *interface.ticks), list[Port]()
        ports = ports_of(interface, domains)
        ports = ports._replace(constants=allowed_values(constants, self.inputs))
        self.opening = {name: values[0] for name, values in ports.constants.items()}
        """The inputs that are not 0 in the opening reset, which comes before any agent drives."""
        self.stay_idle: list[str] = []
        self.clocks: dict[str, str] = {}
        """The clock of each agent that does not tick in every cycle."""
        self.factories: dict[str, Callable[[], Any]] = {}
        self.sources: dict[str, object] = {}
        """What the user wrote, for the place of a fault that raises nothing."""
        self.drivers: dict[str, bool] = {}
        self.tickers: dict[str, bool] = {}
        """These two say of each agent whether the method takes `o`."""
        self.predictors: list[str] = []
        self.survivors: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self.columns: list[list[str]] = []
        self.stallers: list[str] = []
        self.excusable: list[str] = []
        made = {self._add(each, ports): each for each in given}
        plain = [name for name in made if not hasattr(made[name], "connect")]
        candidates = [*plain, *made]
        self.subject = next((n for n in candidates if not n.startswith(_FUNCTION)), None)
        """The agent that hooks are about."""
        self.is_lone_model = len(given) == 1 and self.predictors == plain and not self.observes
        self.is_lone_model &= not self.drivers
        if latency and not self.predictors:
            raise InputError("latency= delays a model's outputs(i), and no agent here has one")
        if latency and interface.ticks:
            raise InputError("latency= counts the cycles of one clock, and there are several")
        if self.observes and not __debug__:
            raise InputError("Python's -O removes the asserts of agents; run without it")
        if latency:
            self.notes.append(f"the model predicts nothing {self.unpredicted}")
        if constants:
            name = self._add(holding(ports.constants), ports)
            self.drivers = {name: False, **self.drivers}
            self.notes.append(f"held still in each test sequence: {', '.join(constants)}")

    @property
    def observes(self) -> bool:
        return any(self.tickers.values())

    @property
    def unpredicted(self) -> str:
        """When outputs are not compared, because `latency` has yet to pass."""
        cycles = f"{self.latency:,} cycles" if self.latency > 1 else "cycle"
        return f"in the first {cycles} after each reset"

    @property
    def checkers(self) -> list[str]:
        return [n for n in self.factories if n in self.predictors or self.tickers.get(n)]

    def feedback(self, output: str, cause: str) -> str:
        """The complaint when a `drive(i, o)` reads an output that its own answer could change."""
        agent = next(name for name, sees_outputs in self.drivers.items() if sees_outputs)
        return (
            f"{defined_at(self.sources[agent])}: drive reads o.{output}, which depends on {cause} "
            "within the cycle; it may read only outputs that depend on no input"
        )

    def _add(self, given: Any, ports: Ports) -> str:
        source = getattr(given, "model", given) if hasattr(given, "connect") else given
        make = _factory(given.connect(ports) if hasattr(given, "connect") else given)
        with watchdog(source), blamed_on_the_user("the model could not be made"):
            agent = make()
        kind, place = type(agent).__name__, defined_at(type(agent))
        if hasattr(given, "connect") or isinstance(agent, Stateless):
            kind = type(given).__name__ if hasattr(given, "connect") else _FUNCTION
        if not any(hasattr(agent, role) for role in _ROLES):
            raise InputError(f"{place}: {kind} needs a method outputs(self, i), drive or tick")
        name = f"{kind} {len(self.factories) + 1}" if kind in self.factories else kind
        self.factories[name] = make
        self.sources[name] = getattr(agent, "outputs", getattr(source, "func", source))
        self.predictors += [name] * hasattr(agent, "outputs")
        if hasattr(given, "connect"):
            self.notes += filter(None, [agent.describe()] if hasattr(agent, "describe") else [])
            self.columns += agent.columns() if hasattr(agent, "columns") else []
            self.stallers += [name] * hasattr(agent, "is_stalling")
            self.excusable += [name] * hasattr(agent, "is_excused")
        for role, table in (("drive", self.drivers), ("tick", self.tickers)):
            if method := getattr(agent, role, None):
                table[name] = not takes(method, 1)
                if table[name] and not takes(method, 2):
                    raise InputError(f"{place}: {kind}.{role} takes (self, i) or (self, i, o)")
        if ports.clocks and (clock := _clock_of(agent, given, ports.clocks)):
            self.clocks[name] = clock
        self.opening |= (levels := getattr(agent, "opening_inputs", {}))
        self.stay_idle += levels
        kept = getattr(agent, "survives_reset", ())
        for attribute in [kept] if isinstance(kept, str) else kept:
            if not hasattr(agent, attribute):
                raise InputError(f"{place}: survives_reset: a new {kind} has no '{attribute}'")
            self.survivors.append((name, attribute))
        random = getattr(type(agent), "random", None)
        random = random if isinstance(random, Mapping) else getattr(agent, "random", {})
        for port, width in random.items() if isinstance(random, Mapping) else ():
            if port in (*self.inputs, *self.controls) or not isinstance(width, int) or width < 1:
                raise InputError(
                    f"{place}: random: '{port}' needs a width of 1 or more, and a name that is "
                    f"not one of {', '.join([*self.controls, *self.inputs])}"
                )
            self.inputs[port] = Port(port, width)
            self.random.append(self.inputs[port])
        return name


def _clock_of(agent: Any, given: Any, clocks: Sequence[str]) -> str | None:
    """A model that was written for one clock must not tick on every clock without a word."""
    place, kind = defined_at(type(agent)), type(agent).__name__
    if hasattr(agent, "tick") and not hasattr(agent, "clock") and not hasattr(given, "connect"):
        raise InputError(
            f"{place}: {kind} must name its clock, one of {', '.join(clocks)}, as in "
            f'clock = "{clocks[0]}". With clock = None it ticks whenever any of them rises'
        )
    clock: str | None = getattr(agent, "clock", None)
    if clock is not None and clock not in clocks:
        raise InputError(f"{place}: {kind}: {unknown('clock', str(clock), clocks)}")
    return clock


def _factory(given: Any) -> Callable[[], Any]:
    if not isinstance(given, type) and any(hasattr(given, role) for role in _ROLES):
        name = type(given).__name__
        raise InputError(
            f"give the class {name}, or `lambda: {name}(...)`, so that reset can make one"
        )
    if not callable(given):
        raise InputError("the model must be a class, a function, a Stream or reference RTL")
    return given if isinstance(given, type) or takes(given, 0) else partial(Stateless, given)


class Environment:
    """The state of all the agents. A cycle is `drive`, `outputs`, `observe` and then `tick`."""

    def __init__(
        self, plan: Plan, variant: str | None = None, attempts: Mapping[str, int] | None = None
    ) -> None:
        """`variant` is "abstract" or "protocol_only", for a copy that is to be traced."""
        self.plan, self.variant, self.attempts = plan, variant, attempts
        self.agents = {name: make() for name, make in plan.factories.items()}
        for name in plan.excusable if len(plan.stallers) > 1 else ():
            others = [self.agents[other] for other in plan.stallers if other != name]
            self.agents[name].patience += max(other.longest_frame for other in others)
        self.pipeline = [dict.fromkeys(plan.outputs, ANY) for _ in range(plan.latency)]
        self.free: dict[str, int] = {}
        """The widths of the free inputs that the variant needs."""
        for name, agent in self.agents.items():
            if variant == "abstract" and attempts and name in attempts:
                self.free.update(agent.abstract(attempts[name]) or {})
            elif variant and hasattr(agent, variant):
                self.free.update(getattr(agent, variant)() or {})

    def after_reset(self) -> "Environment":
        """What a reset leaves."""
        new = Environment(self.plan, self.variant, self.attempts)
        for name, attribute in self.plan.survivors:
            setattr(new.agents[name], attribute, getattr(self.agents[name], attribute))
        return new

    def hurry(self) -> None:
        for name in self.plan.excusable:
            self.agents[name].patience = min(self.agents[name].patience, HURRIED_PATIENCE)

    @property
    def model(self) -> Any:
        return self.agents[self.plan.subject] if self.plan.subject else None

    def subjects(self, i: Inputs) -> list[tuple[Any, Any]]:
        """The arguments of each call of a hook in this cycle."""
        model = self.model
        if not hasattr(model, "transactions"):
            return [(model, i)]
        return model.transactions(i) if self._has_edge(self.plan.subject, i) else []

    def steer(self, hook: Callable[[Any, Any], Any], i: Inputs) -> dict[str, Any]:
        model, inputs = self.model, dict[str, Any]()
        for subject, seen in self.subjects(i):
            if hasattr(model, "steered"):
                inputs.update(model.steered(self._with(i, inputs), seen, hook))
            else:
                inputs.update(self._inputs(hook(subject, seen), hook))
        return inputs

    def drive(self, i: Inputs, o: Outputs) -> dict[str, Any]:
        """Each driver sees what those before it drove."""
        driven: dict[str, Any] = {}
        owners: dict[str, str] = {}
        for name, sees_outputs in self.plan.drivers.items():
            agent, seen = self.agents[name], self._with(i, driven)
            wished = agent.drive(seen, o) if sees_outputs else agent.drive(seen)
            for port, value in self._inputs(wished, self.plan.sources[name]).items():
                # A driver that holds its inputs under a stall may pass a constant on.
                if port in owners and (owners[port] != Constants.__name__ or value != driven[port]):
                    raise ModelFault(
                        f"{defined_at(self.plan.sources[name])}: {owners[port]} and {name} both "
                        f"drive {port}; the inputs are {', '.join(self.plan.inputs)}"
                    )
                driven[port], owners[port] = value, name
        return driven

    def outputs(self, i: Inputs) -> dict[str, Any]:
        return self.pipeline[0] if self.plan.latency else self._predicted(i)

    def observe(self, i: Inputs, o: Outputs) -> None:
        """The rising edge, for the agents that see the outputs."""
        for name in self.plan.excusable:
            others = [self.agents[other] for other in self.plan.stallers if other != name]
            agent = self.agents[name]
            agent.is_excused = any(
                other.is_stalling and not (agent.is_independent and other.is_independent)
                for other in others
            )
        for name, sees_outputs in self.plan.tickers.items():
            if sees_outputs and self._has_edge(name, i):
                self.agents[name].tick(i, o)

    def tick(self, i: Inputs) -> None:
        """The rising edge, for the others."""
        for name, sees_outputs in self.plan.tickers.items():
            if not sees_outputs and self._has_edge(name, i):
                self.agents[name].tick(i)

    def delay(self, i: Inputs) -> None:
        """Before the edge, put this cycle's prediction in the queue that `latency` asks for."""
        if self.plan.latency:
            self.pipeline = [*self.pipeline[1:], self._predicted(i)]

    def _has_edge(self, agent: Any, i: Inputs) -> bool:
        return agent not in self.plan.clocks or bool(i[self.plan.clocks[agent]])

    def _predicted(self, i: Inputs) -> dict[str, Any]:
        plan = self.plan
        shown: dict[str, Any] = dict.fromkeys(plan.outputs, ANY)
        for name in plan.predictors:
            if not self._has_edge(name, i):
                continue
            given, source = self.agents[name].outputs(i), plan.sources[name]
            for port, value in checked(
                given, plan.outputs, source, not plan.is_lone_model, True
            ).items():
                if shown[port] is ANY:
                    shown[port] = value
                elif value is not ANY:
                    raise ModelFault(f"{defined_at(source)}: two agents predict {port}")
        return shown

    def _inputs(self, wished: Any, source: object) -> dict[str, Any]:
        values = checked(wished, self.plan.inputs, source, True)
        for name, value in values.items():
            if type(value) is Masked:
                raise ModelFault(f"{defined_at(source)}: {name} is an input, and cannot be Masked")
        return {name: value for name, value in values.items() if value is not ANY}

    def _with(self, i: Inputs, changes: Mapping[str, Any]) -> Inputs:
        if not changes:
            return i
        names = [*self.plan.controls, *self.plan.inputs]
        values = {name: changes.get(name, i[name]) for name in names}
        return Inputs(with_arrays(values, self.plan.inputs.values()))
