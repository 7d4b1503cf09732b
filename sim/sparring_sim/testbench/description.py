"""From what a user wrote, and what the command line adds, to a Testbench."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sparring_sim.agents.environment import Plan, ports_of, takes
from sparring_sim.agents.protocols import protocol_agents
from sparring_sim.frontend.clocking import (
    StatedClocks,
    StatedResets,
    with_exact_reset,
    with_resets,
)
from sparring_sim.frontend.design import Design, Verilog, choose_top
from sparring_sim.frontend.parameters import read_parameter
from sparring_sim.frontend.sources import Sources
from sparring_sim.frontend.unit import SKIPS_FORMAL
from sparring_sim.ir.interface import Interface, Pins
from sparring_sim.ir.values import ANY
from sparring_sim.scenarios.clocked import BenchNotation, PortNotation
from sparring_sim.simulators.icarus import compile_design
from sparring_sim.support.errors import InputError, located, shown, unknown
from sparring_sim.testbench.behaviour import Behaviour, behaviour_of, waiving
from sparring_sim.testbench.clocking import Clocking, domains_in
from sparring_sim.testbench.policies import named, serving_assertions, with_policies
from sparring_sim.testbench.reference import apart_from
from sparring_sim.testbench.rules import Predicate, Rule
from sparring_sim.testbench.testbench import (
    REFERENCE_WAIVERS,
    RESET,
    Testbench,
)
from sparring_sim.testbench.transactions import is_rtl, rtl_of, with_reference

_NOTHING_TO_CHECK = (
    "there is nothing to check: there is no model, and the design has no assertion, no bus and no "
    "outgoing stream. Give a model with --bench or --reference; `sparring init` writes a bench"
)


@dataclass(frozen=True)
class Description:
    """The arguments of a Bench."""

    design: Any
    model: Any
    clock: StatedClocks = "auto"
    reset: StatedResets = "auto"
    assume: Predicate | None = None
    covers: Mapping[str, Predicate] = field(default_factory=dict)
    invariants: Mapping[str, Predicate] = field(default_factory=dict)
    steer: Callable[[Any, Any], Any] | None = None
    monitor: Any = None
    registered: Sequence[str] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    rulings: Mapping[str, Rule] = field(default_factory=dict)
    scenarios: Path | None = None
    notation: BenchNotation[Any] | None = None
    file: Path | None = None
    """Where it was written."""
    line: int = 0
    constants: Mapping[str, Any] = field(default_factory=dict)
    latency: int = 0
    waive: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    """The labels of assertions to take as assumptions."""
    by_transaction: bool = False
    """Whether reference RTL is compared by its streams and buses, and not cycle by cycle."""
    sequences: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Changes:
    """What a command line makes of a bench."""

    files: tuple[Path, ...] = ()
    """Replace the design's own."""
    top: str | None = None
    includes: tuple[Path, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    waive: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """Each is NAME=VALUE, as it was typed."""
    clocking: Clocking = field(default_factory=Clocking)
    assume: tuple[str, ...] = ()
    outputs_only: bool = False
    """Whether to ignore the design's assumptions and monitors, as grading does."""

    def options(self) -> list[str]:
        options = [word for name in self.waive for word in ("--waive", name)]
        options += [word for name in self.assume for word in ("--assume", name)]
        options += self.clocking.options()
        options += ["--top", self.top] if self.top else []
        options += [f"-I{folder}" for folder in self.includes]
        options += [f"-D{name}={value}" for name, value in self.defines]
        options += [f"-P{setting}" for setting in self.parameters]
        return options + (["--rtl", *map(str, self.files)] if self.files else [])


def prepare(
    described: Description, changes: Changes, interface: Interface | None = None
) -> Testbench:
    """`interface`, if given, is what the design's ports must be."""
    reference = pins = None
    if (rtl := rtl_of(described.model)) is not None:
        shared = replace(changes, files=(), top=None)
        reference, pins = _design(rtl, shared, changes.top)
    design, own_pins = _design(described.design, changes, reference=reference)
    place = f"{shown(described.file)}:{described.line}" if described.file else reference or design
    waive, assume = (*described.waive, *changes.waive), (*described.assumed, *changes.assume)
    with located(place) if assume else nullcontext():
        design, reference = with_policies(design, reference, waive, assume)
    if changes.outputs_only:
        design = replace(design, policy=replace(design.policy, is_bystander=True))
    interface = interface or (described.notation.interface if described.notation else None)
    is_found = interface is None
    if interface is None:
        source = reference or design
        pins = (pins if reference else own_pins) or _pins(source)
        with located(f"{place}: module '{source.top}'"):
            interface = changes.clocking.interface(
                pins, source.top_level.edges, described.clock, described.reset, bool(described.line)
            )
            interface = replace(interface, registered=tuple(described.registered))
    paced = None
    if reference and (described.by_transaction or not is_rtl(described.model)):
        paced, reference = reference, None
        with located(place):
            agents, constants = with_reference(
                described.model, described.constants, paced, interface
            )
        described = replace(described, model=agents, constants=constants)
    interface = compared_with(reference, design, interface)
    module = design.top
    with located(place):
        _check_outputs(described, interface)
        waived = _waived(described, interface, waive, design, reference)
        if reference and is_found:
            if waived.get(RESET) != REFERENCE_WAIVERS[RESET]:
                interface = with_exact_reset(interface, reference.top_level.edges)
            else:
                interface = with_resets(interface, asynchronous=None)
        if reference:  # the hooks still work, on a model that leaves every output to it
            if described.latency:
                raise InputError("latency= delays a Python model, and not reference RTL")
            silent = dict.fromkeys(interface.outputs.offsets, ANY)
            described = replace(described, model=lambda _: silent)
        domains = domains_in(reference or paced or design, interface)
        golden = _golden(described, interface, waived, design, dict(domains.ports))
    if golden.plan and (random := golden.plan.random):
        names = tuple(port.name for port in random)
        interface = replace(interface, data=(*interface.data, *random), random=names)
    if golden.plan:
        idle_row = interface.inputs.pack(golden.plan.opening)
        interface = replace(interface, idle_row=idle_row, stay_idle=tuple(golden.plan.stay_idle))
    interface = serving_assertions(interface, design)
    if reference and not interface.resets_again and RESET not in waived:
        # Nothing else would vary the inputs under a reset, which may load them or ignore them.
        interface = replace(interface, opens_with_inputs=True)
    if not (reference or described.by_transaction):
        interface = interface.with_crossings(domains.crossings)
    summaries = {name: rule.summary for name, rule in described.rules.items()}
    written = described.file.read_bytes() if described.file and described.file.is_file() else b""
    written += paced.fingerprint.encode() if paced else b""
    return Testbench(
        module,
        design,
        interface,
        golden,
        reference,
        described.notation or PortNotation(module, interface, summaries),
        described.rules,
        waived,
        described.scenarios,
        changes.options(),
        reference.fingerprint if reference else hashlib.sha256(written).hexdigest()[:16],
        paced,
    )


def with_design(bench: Testbench, design: Design) -> Testbench:
    """The same bench around another design, which must have the same ports."""
    interface, notation = compared_with(bench.reference, design, bench.interface), bench.notation
    if interface.ticks and not bench.reference:  # Each design has crossings of its own.
        interface = interface.with_crossings(domains_in(design, interface).crossings)
        notation = PortNotation(notation.name, interface, notation.rules)
    return replace(bench, module=design.top, design=design, interface=interface, notation=notation)


def compared_with(reference: Design | None, design: Design, interface: Interface) -> Interface:
    """Seen only before each rising edge, a register on the wrong edge would pass."""
    if reference and any(each.heeds_low_clock(interface.clocks) for each in (design, reference)):
        return replace(interface, both_phases=True)
    return interface


def _design(
    given: Any, changes: Changes, preferred: str | None = None, reference: Design | None = None
) -> tuple[Design, Pins | None]:
    """The design, and its ports if they are known without a compiler."""
    if not isinstance(given, Verilog):
        if not hasattr(given, "elaborate") or isinstance(given, type):
            raise InputError(f'a design is Verilog("file.v") or an Amaranth object, not {given!r}')
        if not changes.files:
            if changes.parameters:
                raise InputError("-P sets a parameter of Verilog, and this design is in Amaranth")
            from sparring_sim.frontend.amaranth import convert

            design, pins = convert(given)
            return replace(design, amaranth=lambda: given), pins
        given = Verilog(*changes.files)
    own = given._sources
    sources = Sources(
        changes.files or own.paths,
        (*changes.includes, *own.includes),
        tuple((dict(own.defines) | dict(changes.defines)).items()),
    )
    name = str(sources)
    if reference:
        is_named = given._top and (not changes.files or given._top in sources.unit().modules)
        stated = changes.top or (given._top if is_named else None)
        sources, top = apart_from(reference, sources, stated)
    elif changes.files:
        top = choose_top(sources, changes.top, given._top or _own_top(own))
    else:
        top = choose_top(sources, changes.top or given._top, preferred)
    parameters = given._parameters | dict(map(read_parameter, changes.parameters))
    return Design(name, sources, top, parameters), None


def _pins(design: Design) -> Pins:
    if design.hierarchy.errors:  # The ports may be misread, unless Icarus compiles the design.
        compile_design(design)
    return design.pins


def _own_top(sources: Sources) -> str | None:
    try:
        return choose_top(sources, None)
    except InputError:  # files that are replaced need not be there
        return None


def _check_outputs(described: Description, interface: Interface) -> None:
    rules = (*described.rules.values(), *described.rulings.values())
    for name in (*described.registered, *(name for rule in rules for name in rule.outputs)):
        if name not in interface.outputs:
            raise unknown("output", name, interface.outputs.offsets)


def _waived(
    described: Description,
    interface: Interface,
    names: Sequence[str],
    design: Design,
    reference: Design | None,
) -> dict[str, str]:
    choices = dict(REFERENCE_WAIVERS) if reference else {}
    choices |= dict.fromkeys(interface.outputs.offsets, "this output, on every cycle")
    choices |= {name: ruling.summary for name, ruling in described.rulings.items()}
    choices = {n: f"the {a.kind} at {a.place}" for n, a in named(design).items()} | choices
    folded = {name.casefold(): name for name in choices}
    waived = {}
    for name in names:
        if (found := name if name in choices else folded.get(name.casefold())) is None:
            raise unknown("ruling, output or assertion, given to --waive:", name, reversed(choices))
        waived[found] = choices[found]
    return waived


def _golden(
    described: Description,
    interface: Interface,
    waived: Mapping[str, str],
    design: Design,
    domains: Mapping[str, Sequence[str]],
) -> Behaviour:
    given, notes, is_provable = described.model, list[str](), True
    if given is None:
        given, notes, has_rules = protocol_agents(ports_of(interface, domains))
        # Free inputs on a bus that is left out would break its rules, and get the design blamed.
        if not (design.has_assertions or described.sequences) and (notes or not has_rules):
            left = (a for a in design.unit.assertions if a.unchecked)
            more = [f"{a.place}: {a.label} cannot be checked: {a.unchecked}" for a in left]
            more += [SKIPS_FORMAL] * design.unit.skips_formal
            raise InputError("\n".join(["; ".join(notes) or _NOTHING_TO_CHECK, *more]))
        is_provable = has_rules or design.has_assertions
    agents = list(given) if isinstance(given, list | tuple) else [given]
    if not agents or any(map(is_rtl, agents)):
        raise InputError("a list of agents needs at least one, and cannot hold reference RTL")
    plan = Plan(agents, interface, described.constants, described.latency, waived, domains)
    is_plain = all(takes(cover, 2) for cover in described.covers.values())
    is_plain &= not described.sequences
    has_model = described.model is not None and any(getattr(a, "model", a) for a in agents)
    behaviour = replace(
        behaviour_of(plan, is_plain=is_plain, is_clocked=bool(interface.clock)),
        assume=described.assume,
        covers=described.covers,
        invariants=described.invariants,
        steer=described.steer,
        monitor=described.monitor,
        sequences=described.sequences,
        has_model=has_model,
        notes=[*plan.notes, *notes],
        is_provable=is_provable,
    )
    rulings = [ruling for name, ruling in described.rulings.items() if name in waived]
    if rulings and behaviour.plan:
        raise InputError("a ruling can be waived only for a lone model with outputs(i) and tick(i)")
    return waiving(behaviour, rulings) if rulings else behaviour
