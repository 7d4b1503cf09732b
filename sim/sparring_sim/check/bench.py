"""A design beside its golden model."""

import inspect
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparring_sim.agents.environment import takes
from sparring_sim.frontend.clocking import StatedClocks, StatedResets
from sparring_sim.frontend.design import PathLike
from sparring_sim.scenarios.clocked import BenchNotation
from sparring_sim.search.plan import DEFAULT_BUDGET
from sparring_sim.support.errors import InputError, SparringError
from sparring_sim.support.files import scratch_root
from sparring_sim.support.workers import cores
from sparring_sim.testbench.description import Changes, Description, prepare
from sparring_sim.testbench.rules import Predicate, Rule
from sparring_sim.testbench.testbench import Testbench

if TYPE_CHECKING:
    from sparring_sim.check.request import Request
    from sparring_sim.report.outcome import Outcome

MOST_LATENCY = 1000


@dataclass(frozen=True)
class Report:
    """What a Bench's methods give when all held. `str(report)` says exactly what was checked."""

    verdict: str
    """Either "proved" or "tested"."""
    text: str
    data: Mapping[str, Any]
    """What the command of the same name prints under --json."""

    def __str__(self) -> str:
        return self.text


class Bench:
    """A design beside its golden model.

        class Counter:
            def __init__(self):        # the state after reset
                self.count = 0

            def outputs(self, i):      # what the ports show, given this cycle's inputs
                return dict(count=self.count)

            def tick(self, i):         # the rising edge
                self.count = (self.count + i.enable) % 16

        bench = Bench(Verilog("counter.v"), Counter)

    `design` is `Verilog(...)` or an Amaranth object. `model` is a class as above, a function
    `f(i) -> dict` where there is no state, a `Stream`, or reference RTL. Ports are the design's.

    More generally `model` is an agent or a list of them: a class that may also have `drive(i)`,
    which gives inputs to drive, and `tick(i, o)`, which sees the outputs and checks them by assert.
    A `Bus` is one. With no `model`, the design's own assertions are checked, and the protocol of
    each bus and stream that its port names show.

    The hooks each take the model and this cycle's inputs, `lambda m, i: ...`:

    assume      Inputs that the design may rely on. Stimulus, shrinking and proofs keep to it.
                It may also be the label of an assertion in the design, or a list of both kinds.
    covers      By name, situations that a run must reach. One may take the outputs too: `m, i, o`.
    invariants  By name, what must always be true of the model.
    steer       Gives a dict of inputs to drive in place of the random ones. It acts on part of the
                stimulus only, so it can hide no fault.

    clock, reset  A port's name or a `Reset`, a list of them, or None. By default they are found.
    waive         Names to leave unchecked, as `--waive` takes them.
    constants     Inputs that hold still: each an int, or a range or list to draw from.
    sequences     Directed tests, each `async def name(tb)`. They run under many seeds.
    latency       The cycles by which the design's outputs follow the model's.
    registered    Outputs that depend on no input. They are also compared right after the edge.
    rules, rulings  See `Rule`.
    scenarios     A folder of scenario files, which `check` plays first.
    monitor       For coverage that needs history: a class with a list `points`, and a method
                  `sample(before, i, after)` that gives a dict of those that the cycle reached.
                  One object sees a whole sequence, resets included.
    notation      Words of the design's own for scenarios and traces, as the bundled games have.

    Each method returns a `Report`, or raises an AssertionError whose text is the shrunk failure.
    A fault of the bench, the model or a tool raises `SparringError`.
    """

    def __init__(
        self,
        design: object,
        model: object = None,
        *,
        clock: StatedClocks = "auto",
        reset: StatedResets = "auto",
        assume: Predicate | str | Sequence[Predicate | str] | None = None,
        waive: str | Sequence[str] = (),
        covers: Mapping[str, Callable[..., object]] | None = None,
        invariants: Mapping[str, Predicate] | None = None,
        steer: Callable[[Any, Any], Mapping[str, Any]] | None = None,
        registered: Sequence[str] = (),
        rules: Mapping[str, Rule] | None = None,
        rulings: Mapping[str, Rule] | None = None,
        scenarios: PathLike | None = None,
        monitor: type | None = None,
        notation: BenchNotation[Any] | None = None,
        constants: Mapping[str, int | Sequence[int]] | None = None,
        latency: int = 0,
        sequences: Sequence[Callable[[Any], Any]] = (),
    ) -> None:
        frame = inspect.currentframe()
        caller = frame and frame.f_back
        self._namespace = caller.f_globals if caller else {}
        file = Path(name).absolute() if (name := self._namespace.get("__file__")) else None
        assumed: list[Any] = (
            list(assume) if isinstance(assume, list | tuple) else [assume] * bool(assume)
        )
        labels = tuple(each for each in assumed if isinstance(each, str))
        allows, *more = [each for each in assumed if not isinstance(each, str)] or [None]
        waived = tuple(waive) if isinstance(waive, list | tuple) else (waive,)
        if more or not all(isinstance(name, str) for name in waived):
            raise InputError("assume takes labels and at most one hook, and waive takes names")
        hooks = {"assume": allows, "steer": steer}
        for kind, table in (("covers", covers), ("invariants", invariants)):
            if not isinstance(table, Mapping | None):
                raise InputError(f'{kind} is a dict, as in {kind}={{"name": lambda m, i: ...}}')
            hooks |= {f"{kind}[{name!r}]": hook for name, hook in (table or {}).items()}
        for name, hook in hooks.items():
            if hook is not None and not (takes(hook, 2) or ("covers[" in name and takes(hook, 3))):
                raise InputError(f"{name} takes the model and the inputs: lambda m, i: ...")
        if not isinstance(constants, Mapping | None):
            raise InputError("constants is a dict, as in constants=dict(pause=0, mode=range(4))")
        if not isinstance(latency, int) or not 0 <= latency <= MOST_LATENCY:
            raise InputError(f"latency is 0 to {MOST_LATENCY:,} cycles, not {latency!r}")
        self._description = Description(
            design,
            model,
            clock,
            reset,
            allows,
            dict(covers or {}),
            dict(invariants or {}),
            steer,
            monitor,
            tuple(registered),
            dict(rules or {}),
            dict(rulings or {}),
            None if scenarios is None else (file.parent if file else Path.cwd()) / scenarios,
            notation,
            file,
            caller.f_lineno if caller else 0,
            dict(constants or {}),
            latency,
            waive=waived,
            assumed=labels,
            sequences=_by_name(sequences),
        )

    def check(
        self,
        *,
        budget: float = DEFAULT_BUDGET,
        seed: int = 1,
        out: PathLike | None = None,
        fix: bool = False,
    ) -> Report:
        """Scenarios, random search, then a proof within `budget` seconds.

        The verdict is "proved" or, if the proof is out of reach, "tested". A failure's scenario,
        waveform and HTML report are kept in `out`, by default a new folder under build/sparring.
        With `fix`, a failure also shows a small edit that makes the design right, if there is one.
        """
        __tracebackhide__ = True
        from sparring_sim.check.fixing import Effort
        from sparring_sim.check.pipeline import check

        with self._request(out, seed) as request:
            effort = Effort.of(budget) if fix else None
            return _concluded(check(request, budget, fix=effort), request)

    def regress(
        self, cycles: int | None = None, seed: int = 1, *, out: PathLike | None = None
    ) -> Report:
        """Random search for `cycles` cycles, or a few seconds' worth. A seed repeats its run."""
        __tracebackhide__ = True
        from sparring_sim.check.pipeline import regress

        if cycles is not None and cycles < 1:
            raise InputError(f"cycles={cycles} would check nothing")
        with self._request(out, seed) as request:
            return _concluded(regress(replace(request, cycles=cycles)), request)

    def prove(self, *, budget: float = DEFAULT_BUDGET, out: PathLike | None = None) -> Report:
        """Like `check`, but anything less than a proof is a failure."""
        __tracebackhide__ = True
        from sparring_sim.check.pipeline import check
        from sparring_sim.check.properties import at_ports, tabulated

        with self._request(out, 1) as request:
            outcome = check(request, budget, brief=True)
            report = _concluded(outcome, request, must_prove=True)
            counts = tabulated([at_ports(request.targets.benches[0], outcome)])
            return replace(report, data={**report.data, **counts})

    def mutate(self, count: int = 100, seed: int = 1, *, out: PathLike | None = None) -> Report:
        """Plant `count` faults in the design. Each must be caught, or be proved harmless."""
        __tracebackhide__ = True
        from sparring_sim.check.mutation import failed_control
        from sparring_sim.mutation.campaign import measure
        from sparring_sim.mutation.killing import ControlFailure
        from sparring_sim.report.score_text import score_document, score_text

        with self._request(out, seed) as request:
            benches, folder = request.targets.benches, request.settings.out
            try:
                score = measure(benches, count, seed, request.jobs, folder)
            except ControlFailure as failure:
                return _concluded(failed_control(failure, request), request)
            if not score.passed:
                raise AssertionError(score_text(score))
            return Report("tested", score_text(score), score_document(score))

    @contextmanager
    def _request(self, out: PathLike | None, seed: int) -> Iterator["Request"]:
        from sparring_sim.check.request import Request
        from sparring_sim.check.targets import Targets
        from sparring_sim.lockstep.lockstep import Settings
        from sparring_sim.report.publish import withdraw_verdicts

        __tracebackhide__ = True
        if out is not None:
            withdraw_verdicts(Path(out))
        try:
            bench = testbench_of(self)
            root = scratch_root(Path("build/sparring"))
            root.mkdir(parents=True, exist_ok=True)
            # Its own, so that tests which run side by side do not collide.
            folder = Path(
                out or root / Path(tempfile.mkdtemp(prefix=f"{bench.name}-", dir=root)).name
            )
            yield Request(Targets.of(bench), Settings(folder), seed, jobs=cores())
        except SparringError as error:
            raise error.with_traceback(None) from None
        if out is None:
            shutil.rmtree(folder)


def _by_name(sequences: object) -> dict[str, Callable[[Any], Any]]:
    named: dict[str, Callable[[Any], Any]] = {}
    for each in sequences if isinstance(sequences, list | tuple) else [sequences]:
        if not inspect.iscoroutinefunction(each) or not takes(each, 1):
            raise InputError("sequences is a list of functions such as `async def name(tb): ...`")
        name = getattr(each, "func", each).__name__
        named[f"{name} {len(named) + 1}" if name in named else name] = each
    return named


def testbench_of(
    bench: Bench, changes: Changes | None = None, label: str | None = None
) -> Testbench:
    """`label` is the bench as --bench names it."""
    described = bench._description
    names = [name for name, value in bench._namespace.items() if value is bench]
    if not label and described.file:
        variable = "" if "bench" in names else f":{names[0] if names else 'NAME'}"
        label = f"{described.file}{variable}"
    prepared = prepare(described, changes or Changes())
    return replace(prepared, options=[*(["--bench", label] if label else []), *prepared.options])


def _concluded(outcome: "Outcome", request: "Request", *, must_prove: bool = False) -> Report:
    from sparring_sim.report.outcome_text import outcome_text
    from sparring_sim.report.publish import save_reports

    __tracebackhide__ = True
    if outcome.interrupted:
        raise KeyboardInterrupt
    report = save_reports(outcome, request.settings.out, must_prove=must_prove)
    text = outcome_text(outcome)
    if not outcome.passed or (must_prove and outcome.verdict != "proved"):
        raise AssertionError(f"{text}Report: {report}")
    return Report(outcome.verdict, text, outcome.document())
