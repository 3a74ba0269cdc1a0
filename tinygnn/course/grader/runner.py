"""Mark one submission in a process of its own. If a step hangs or crashes, go on without it."""

import ast
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from tinygnn.course.grader import submission
from tinygnn.course.grader.assignment import Assignment, Step
from tinygnn.course.grader.result import Grade, Mark, unmarked
from tinygnn.course.grader.worker import Job, Limits

Event = tuple[str, str]  # a line of the log: see `worker`
MAX_NOTES = 20
MAX_RESTARTS = 20  # besides one for each task
TICK = 0.02  # seconds between two looks at a worker


def check(path: Path, limits: Limits) -> Grade:
    """Mark a student's file with the visible tests that it holds itself."""
    if not (path.is_file() and submission.is_code(path)):
        raise ValueError(f"there is no .py script or .ipynb notebook at {path}")
    notes: list[str] = []
    if not (statements := submission.read(path, notes)):
        raise ValueError(f"{path} holds no code. {' '.join(notes)}")
    source = "\n".join(ast.unparse(statement.node) for statement in statements)
    return mark(Assignment(path, source), path, limits, own_tests=True)


def mark(
    assignment: Assignment,
    path: Path,
    limits: Limits,
    stop: threading.Event | None = None,
    own_tests: bool = False,
) -> Grade:
    """Run the assignment's tests on the file at `path`. Setting `stop` interrupts it.

    With `own_tests`, the file is the assignment, so only its tests are left to run after it.
    """
    if path.suffix.lower() == ".zip":  # or else its files would have come here, one by one
        return unmarked(assignment, "This zip is damaged, empty or inside another zip.")
    if not submission.is_code(path):
        return unmarked(assignment, "This file is neither a .py script nor an .ipynb notebook.")
    steps: list[Step] = [*assignment.tasks] if own_tests else assignment.steps
    job = Job(path.resolve(), steps, assignment.functions(), limits, own_tests, 3 * limits.timeout)
    tasks = {f"task {task.name}": task for task in assignment.tasks}
    marks: dict[str, Mark] = {}
    notes: list[str] = []
    began, student_id = time.monotonic(), ""

    for _ in range(len(tasks) + MAX_RESTARTS):
        step = ""
        for kind, text in _run_worker(job, stop):
            if kind == "empty":
                return unmarked(assignment, " ".join(notes) or "The file holds no code.")
            if kind == "start":
                step = text
            elif kind == "note":
                notes.append(text)
            elif kind == "id":
                student_id = text
            elif kind != "finished":  # the step has ended, and no later worker takes it again
                job.skip.add(step)
                if step in tasks:
                    failure = None if kind == "passed" else text
                    marks.setdefault(step, Mark(tasks[step], failure, kind == "hidden"))
                elif not step:
                    raise OSError(f"the grading process did not start. {text}")
                else:
                    notes.append(f"{step}: {text}")
                    job.top_level_seconds -= limits.timeout if kind == "timeout" else 0
        if len(marks) == len(tasks):
            break

    unreached = "Not tested: the file kept stopping the grader."
    in_order = [marks.get(step, Mark(task, unreached)) for step, task in tasks.items()]
    return Grade(in_order, _shortlist(notes), student_id, time.monotonic() - began)


def _shortlist(notes: list[str]) -> list[str]:
    """Each note once, although a restart repeats them. Those on magics matter least."""
    notes = sorted(dict.fromkeys(notes), key=lambda note: "notebook magic" in note)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"... and {len(notes) - MAX_NOTES} more"]
    return notes


def _run_worker(job: Job, stop: threading.Event | None) -> list[Event]:
    """The log of a fresh worker. It ends in "finished", "stopped" or "timeout"."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),  # this very tinygnn
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "Agg",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as log,
    ):
        pickle.dump(job, given)
        given.seek(0)
        command = [sys.executable, "-c", "from tinygnn.course.grader.worker import main; main()"]
        process = subprocess.Popen(
            command, stdin=given, stdout=log, cwd=folder, env=environment, start_new_session=True
        )
        try:
            ending = _watch(process, log, job.limits.timeout, stop)
        finally:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
                process.kill()
            process.wait()
        log.seek(0)
        events = []
        for line in log:
            with suppress(ValueError, TypeError):  # cut short by a crash, or not from the worker
                kind, text = json.loads(line)
                events.append((str(kind), str(text)))
    return events if events and events[-1][0] in ("finished", "stopped") else [*events, ending]


def _watch(
    process: subprocess.Popen, log: IO[bytes], timeout: float, stop: threading.Event | None
) -> Event:
    """Wait until the worker ends, or logs nothing for `timeout` seconds. Say which."""
    size, left = 0, 60.0  # for the imports, which are not the student's time
    while process.poll() is None:
        if stop is not None and stop.is_set():
            raise KeyboardInterrupt
        time.sleep(TICK)
        left -= TICK  # counted in ticks, so a laptop's sleep costs the student nothing
        if (grown := os.fstat(log.fileno()).st_size) > size:
            size, left = grown, timeout
        if left < 0:
            return "timeout", f"It was stopped after {timeout:g} s. Is there an endless loop?"
    return "stopped", f"It ended the process, with exit code {process.returncode}."
