"""Checking every submission of a class, but none that was checked before as it is."""

import errno
import hashlib
import json
import re
import sys
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import msgspec

from sparring_grading.assignment import (
    Assignment,
    BenchFault,
    check_submission,
    settings_in,
)
from sparring_grading.containment import Caps, Ended, Overdue, run_contained
from sparring_grading.exam import Exam, set_exam
from sparring_grading.results import Checked
from sparring_grading.reuse import tool_versions, unseen_input
from sparring_grading.submissions import Contents, Submission, as_text
from sparring_sim.search.engine import Engine
from sparring_sim.support import console
from sparring_sim.support.errors import SparringError, describe, describe_failure
from sparring_sim.support.files import MEGABYTE, write_whole
from sparring_sim.support.scratch import scratch_folder
from sparring_sim.testbench.testbench import Testbench

_STORE = ".checked"
_FAULTS_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ENFILE)
_OUT_OF_MEMORY = re.compile(r"bad_alloc|MemoryError|(?:out of|allocate) memory|malloc|calloc", re.I)


def set_exams(benches: Sequence[Testbench], seed: int) -> list[Exam]:
    """Also builds all that submissions share, so that none pays for it under its caps."""
    with scratch_folder() as folder:
        settings = settings_in(folder)
        exams = [set_exam(Engine(bench, settings, patient=False), seed) for bench in benches]
    for exam in exams:
        if not exam.own_design_passes:
            console.notice(
                f"Warning: your own {exam.bench.design} fails this bench. "
                "Unless it is a skeleton, run `sparring check` on it before you trust the grades."
            )
    return exams


def check_class(
    assignment: Assignment, digest: str, submissions: Sequence[Submission], jobs: int, out: Path
) -> dict[str, Checked]:
    """Each result is stored under `out` as it comes, so an interrupted run loses little."""
    caps, store = assignment.caps, out / _STORE
    setting = [digest, *tool_versions()]
    if unseen := unseen_input():
        setting.append(uuid.uuid4().hex)  # no other run has these keys
        if store.exists():
            console.notice(f"Every submission is checked again, because {unseen}.")
    keys = {each.name: _key(each, setting, caps) for each in submissions}
    known = {key: checked for key in keys.values() if (checked := _stored(store / key, caps))}
    tasks = {
        key: partial(_answer, assignment, each)
        for each in submissions
        if (key := keys[each.name]) not in known
    }
    if unchanged := sum(key in known for key in keys.values()):
        console.notice(
            f"{unchanged} of {len(keys)} submissions are unchanged, and not checked again."
        )
    bar = console.progress()
    bar.live.auto_refresh = False  # its thread could hold a lock as a worker is forked
    with bar, closing(run_contained(tasks, jobs, caps)) as endings:
        task = bar.add_task("Grading", total=len(tasks))
        for ended in endings:
            if ended:
                known[ended.key] = _kept(ended, caps, store / ended.key)
                bar.advance(task)
                for name in (name for name, key in keys.items() if key == ended.key):
                    if bar.disable:
                        done = sum(key in known for key in keys.values())
                        console.notice(f"[{done}/{len(keys)}] {name}: {known[ended.key].verdict}")
            bar.refresh()
    for path in store.glob("*.json"):
        if path.name not in known:
            path.unlink()
    return {name: known[key] for name, key in keys.items()}


def _key(submission: Submission, setting: Sequence[str], caps: Caps) -> str:
    contents = Contents(submission, caps.unpacked_mb * MEGABYTE).digest()
    facts = (setting, contents, caps.memory_mb, caps.unpacked_mb)
    return f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}.json"


def _stored(path: Path, caps: Caps) -> Checked | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, msgspec.MsgspecError):
        document = json.loads(path.read_text("utf-8"))
        if caps.seconds <= document.get("overdue", caps.seconds):
            return msgspec.convert(document["checked"], Checked)
    return None


def _answer(assignment: Assignment, submission: Submission, folder: Path) -> str:
    """Checks a submission in its own process, and returns the result as JSON."""
    more: dict[str, object] = {}
    try:
        checked = check_submission(assignment, submission, folder)
    except BenchFault as fault:
        return json.dumps({"fault": str(fault)})
    except Overdue as error:
        checked, more = Checked("error", str(error)), {"overdue": assignment.caps.seconds}
    except Exception as error:  # whatever one submission brings about stops nobody else
        if isinstance(error, OSError) and error.errno in _FAULTS_OF_THE_MACHINE:
            return json.dumps({"fault": f"grading stopped: {describe_failure(error)}"})
        checked = Checked("error", f"it could not be checked: {describe(error)}")
        more = {"may_differ": True}
    if checked.verdict == "error" and _OUT_OF_MEMORY.search(checked.reason):
        limit = f"it needs more memory than the limit of {assignment.caps.memory_mb:,} MB"
        checked, more = Checked("error", limit, notes=checked.notes), {}
    return json.dumps({"checked": _without_paths(asdict(checked), folder), **more})


def _without_paths(value: object, folder: Path) -> object:
    """Its files as its author knows them, and no folder of this machine."""
    if isinstance(value, dict):
        return {key: _without_paths(each, folder) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_paths(each, folder) for each in value]
    if not isinstance(value, str):
        return value
    root = re.escape(str(folder / "files"))
    text = re.sub(rf"was not found in {root}.*", "was not found", value)
    text = re.sub(rf"{root}/(?:own|provided/\d+)/", "", text)
    text = re.sub(rf"{root}(?:/own)?", "the submission", text)
    for place in (folder.parent, sys.prefix, sys.base_prefix, Path.home(), Path.cwd()):
        if len(Path(place).parts) > 1:
            text = re.sub(rf"(?<![\w.]){re.escape(str(place))}/(?:[^\s/]+/)*", "", text)
    return "\n".join(map(as_text, text.split("\n")))


def _kept(ended: Ended, caps: Caps, path: Path) -> Checked:
    """Its result, which is stored if another try would give the same.

    Raises SparringError for a fault of the bench or the machine.
    """
    if ended.answer is not None:
        answer = json.loads(ended.answer)
    elif ended.is_overdue:
        reason = f"its check did not end within the time limit of {caps.seconds:g} s"
        answer = {"checked": asdict(Checked("error", reason)), "overdue": caps.seconds}
    else:
        reason = f"its check died; it may need more memory than the limit of {caps.memory_mb:,} MB"
        return Checked("error", reason)
    if "fault" in answer:
        raise SparringError(answer["fault"])
    if "may_differ" not in answer:
        write_whole(path, json.dumps(answer))
    return msgspec.convert(answer["checked"], Checked)
