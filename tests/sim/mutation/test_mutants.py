"""Faults whose results follow from the source, and the circuits that they are planted in."""

import random
from pathlib import Path

import numpy as np
import pytest

from sparring_sim.formal.engine import Status, prove
from sparring_sim.ir.miter import goals_of, miter, reference_model
from sparring_sim.ir.sequences import Sequences
from sparring_sim.lockstep.lockstep import Lockstep, Settings
from sparring_sim.mutation import campaign
from sparring_sim.mutation.design import MutableDesign
from sparring_sim.mutation.mutants import Mutant, shuffled
from sparring_sim.mutation.subject import Subject
from sparring_sim.report.score import MutantStatus
from sparring_sim.report.score_text import score_document, score_text
from sparring_sim.testbench.circuits import Circuits

STUCK_AT_0, STUCK_AT_1, INVERTED = 0, 1, None


def mutable(bench):
    return MutableDesign(bench, Circuits(bench))


@pytest.fixture
def score_of(testbench, monkeypatch, tmp_path):
    """Measures chosen faults, each a signal's name, a bit and an effect."""

    def measure(name, *faults, budget=600, **options):
        def chosen(sites, _):
            found = {(site.bus.title, site.bit): site for site in sites}
            return [Mutant(found[title, bit], level) for title, bit, level in faults]

        monkeypatch.setattr(campaign, "shuffled", chosen)
        bench = testbench(name, **options)
        return campaign.measure([bench], len(faults), 1, 1, tmp_path, budget=budget)

    return measure


def results(score):
    return [mutant.result for mutant in score.mutants]


def test_a_counter_in_another_code_is_equivalent_and_a_shorter_one_is_killed(score_of):
    # With bit 1 of the sum inverted it counts 0, 3, 6, 5, 4.
    score = score_of("fifths", ("following", 1, INVERTED), ("following", 0, STUCK_AT_0))
    assert results(score) == [MutantStatus.EQUIVALENT, MutantStatus.SEARCH]
    place = score.mutants[0].place
    assert (place.fault, place.text) == (
        "bit 1 of following inverted",
        "wire [2:0] following = count + 3'd1;",
    )
    assert Path(place.file).read_text().splitlines()[place.line - 1].strip() == place.text


def test_assume_makes_a_fault_equivalent_that_is_otherwise_killed(score_of):
    fault = ("over", 0, STUCK_AT_0)
    assert results(score_of("clamp", fault)) == [MutantStatus.SEARCH]
    assert results(score_of("clamp_of_digits", fault)) == [MutantStatus.EQUIVALENT]


def test_a_fault_that_shows_only_under_any_is_equivalent(score_of):
    faults = [("the condition of ?:", 0, level) for level in (STUCK_AT_1, STUCK_AT_0)]
    assert results(score_of("keeper", *faults)) == [MutantStatus.EQUIVALENT, MutantStatus.SEARCH]


@pytest.mark.slow
def test_a_model_on_cpython_kills_but_its_any_is_not_taken_on_trust(score_of):
    score = score_of("clamp_on_cpython", ("over", 0, STUCK_AT_1), ("over", 0, STUCK_AT_0))
    assert results(score) == [MutantStatus.SEARCH, MutantStatus.SURVIVED]
    assert "only if the model has a circuit" in score.survivors[0].why_unproved
    assert "the model runs on CPython" in score_text(score)


@pytest.mark.slow
def test_what_only_the_prover_finds_is_killed_and_said_to_be(score_of):
    score = score_of("lock", ("armed", 0, STUCK_AT_0))
    assert results(score) == [MutantStatus.PROVER]
    document = score_document(score)
    assert (document["killed"], document["killed_by_prover"], document["passed"]) == (1, 1, True)
    assert document["missed_by_search"][0]["fault"] == "armed stuck at 0"
    assert "1 only by the prover's trace" in score_text(score)


def test_an_undecided_proof_is_a_survivor(score_of, monkeypatch, tmp_path):
    monkeypatch.setattr("sparring_sim.formal.engine.prover.cache_root", lambda: tmp_path)
    monkeypatch.setattr("sparring_sim.mutation.equivalence._LONG_SEARCH", 1000)
    score = score_of("lock", ("armed", 0, STUCK_AT_1), budget=0)
    assert not score.passed
    assert "undecided" in score.survivors[0].why_unproved


@pytest.mark.slow
def test_a_streams_latency_is_neither_killed_nor_called_equivalent(score_of):
    faults = [("odd", 0, STUCK_AT_0), ("odd", 0, STUCK_AT_1), ("busy", 0, STUCK_AT_0)]
    score = score_of("dawdler", *faults, ("pause", 1, STUCK_AT_0))
    assert results(score) == [
        MutantStatus.EQUIVALENT,
        MutantStatus.SEARCH,
        MutantStatus.SEARCH,
        MutantStatus.RETIMED,
    ]
    assert "tested, and not proved" in score_text(score)
    assert "in every bit that the agents read" in score_text(score)


def test_no_fault_lies_in_dead_logic_a_waived_output_or_the_stream_driver(testbench):
    def lines(name, **options):
        design = mutable(testbench(name, **options))
        return {design.place(Mutant(site)) for site in design.sites}

    spare = "assign spare = ~data;"
    assert spare in {place.text for place in lines("keeper")}
    assert spare not in {place.text for place in lines("keeper", waive=("spare",))}
    assert not any("unread" in place.text for place in lines("keeper"))
    assert {place.file.rpartition("/")[2] for place in lines("dawdler")} == {"small.v"}


def test_a_seed_repeats_its_faults_and_none_comes_twice(testbench):
    sites = mutable(testbench("alu")).sites
    first, again, other = (shuffled(sites, random.Random(seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) == len(first)
    for effect in ("inverted,", "stuck at 0", "stuck at 1", "is 0", "is 1"):
        assert any(effect in str(mutant) for mutant in first)


@pytest.mark.parametrize("name", ["alu", "lock", "dawdler"])
def test_with_no_fault_it_is_the_circuit_that_check_searches(testbench, name):
    bench = testbench(name)
    model = reference_model(Circuits(bench).views[0], bench.interface)
    whole = miter([mutable(bench).with_fault(None)], model, bench.interface)
    assert prove(whole, goals_of(whole), seconds=600).status is Status.PROVED


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fifo", "fifths", "dawdler"])
def test_icarus_and_the_lanes_agree_on_which_mutants_fail(testbench, name, tmp_path):
    bench = testbench(name)
    subject = Subject(bench, Settings(tmp_path), 1, None)
    mutants, piece = shuffled(subject.design.sites, random.Random(1))[:3], subject.first_rounds()[0]
    dead = subject.killed_by(piece, mutants)
    sequences, _ = subject.engine.stimulus(piece, 10_000, np.random.default_rng(piece.seed))
    assert dead
    for index, mutant in enumerate(mutants):
        (file := tmp_path / f"mutant-{index}.v").write_text(subject.design.verilog(mutant))
        icarus = Lockstep(testbench(name, rtl=(file,)), Settings(tmp_path), "icarus")
        assert bool(icarus.compare(sequences).mismatches()) == (index in dead), mutant


def test_the_saved_verilog_keeps_an_asynchronous_reset(testbench, tmp_path):
    bench = testbench("lock")
    design = mutable(bench)
    (site,) = (site for site in design.sites if site.bus.title == "armed")
    (file := tmp_path / "lock.v").write_text(design.verilog(Mutant(site, STUCK_AT_1)))
    icarus = Lockstep(testbench("lock", rtl=(file,)), Settings(tmp_path), "icarus")
    rows = [{"word": 0x5A17C3E9}, {"word": 0x0B5E55ED}, {}, {"rst_pulse": 1}, {}]
    layout = bench.interface.inputs
    comparison = icarus.compare(Sequences.of([layout.array(map(layout.pack, rows))]))
    assert comparison.samples.before.values[:, 0].tolist() == [0, 0, 1, 0, 0]
