"""Mark one submission in a process of its own. If a step hangs or crashes, go on without it."""

import ast
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from tinygnn.course.grader import submission
from tinygnn.course.grader.assignment import Assignment, Step
from tinygnn.course.grader.result import Grade, Mark, unmarked
from tinygnn.course.grader.worker import Job, Limits

Event = tuple[str, str]  # a line of the log: see `worker`
MAX_NOTES = 20
MAX_RESTARTS = 20  # besides one for each task
TICK = 0.02  # seconds between two looks at a worker
# The first entry of the path is the current folder, which may hold students' files.
SERVE = "import sys; del sys.path[0]; from tinygnn.course.grader.worker import serve; serve()"
MAX_TRIED = 3  # of one student's files


@dataclass
class Watch:
    """How a caller follows the marking, and ends it early. Close it after use."""

    stop: threading.Event = field(default_factory=threading.Event)  # set it to interrupt
    deadline: float = math.inf  # by time.monotonic. Tasks that are left then get no marks
    report: Callable[[Grade], object] = id  # is given the grade so far after each task
    idle: list[subprocess.Popen] = field(default_factory=list)  # servers: see `worker.serve`

    def close(self) -> None:
        while self.idle:
            self.idle.pop().communicate()


def check(path: Path, limits: Limits) -> Grade:
    """Mark a student's file with the visible tests that it holds itself."""
    if not (path.is_file() and submission.is_code(path)):
        raise ValueError(f"there is no .py script or .ipynb notebook at {path}")
    notes: list[str] = []
    if not (statements := submission.read(path, notes)):
        raise ValueError(f"{path} holds no code. {' '.join(notes)}")
    source = "\n".join(ast.unparse(statement.node) for statement in statements)
    return mark(Assignment(path, source), path, limits, own_tests=True)


def mark_best(
    assignment: Assignment, files: list[Path], limits: Limits, watch: Watch | None = None
) -> tuple[Grade, Path | None]:
    """Mark what one student handed in. Of several pieces of code, the best one counts."""
    if not files:
        return unmarked(assignment, "No file was handed in."), None

    def answers_named(path: Path) -> int:
        code = "".join(submission.load(path, []).cells.values())
        return sum(name in code for name in assignment.answers)

    code = list(filter(submission.is_code, files))
    if len(code) > MAX_TRIED:  # a whole repository, perhaps
        code = sorted(code, key=answers_named, reverse=True)[:MAX_TRIED]
    grades = {path: mark(assignment, path, limits, watch) for path in code or files[:1]}
    path = max(grades, key=lambda path: (grades[path].score, grades[path].has_code))
    best = grades[path]
    for question in assignment.questions:
        best.written[question] = next(
            filter(None, (g.written[question] for g in [best, *grades.values()])), ""
        )
    if len(grades) > 1:
        scores = ", ".join(f"{file.name} gets {grade.score:g}" for file, grade in grades.items())
        best.notes.append(f"The best file counts: {scores}")
    if others := [file.name for file in files if file not in grades]:
        best.notes.append(f"Handed in with it, and not graded: {', '.join(others)}")
    return best, path


def mark(
    assignment: Assignment,
    path: Path,
    limits: Limits,
    watch: Watch | None = None,
    own_tests: bool = False,
) -> Grade:
    """Run the assignment's tests on the file at `path`.

    With `own_tests`, the file is the assignment, so only its tests are left to run after it.
    """
    if watch is None:
        with closing(Watch()) as watch:
            return mark(assignment, path, limits, watch, own_tests)
    if path.is_dir():
        return unmarked(assignment, "This folder holds no work.")
    if path.suffix.lower() == ".zip":  # or else its files would have come here, one by one
        return unmarked(assignment, "This zip is damaged, empty, encrypted or too large.")
    if not submission.is_code(path):
        return unmarked(assignment, "This file is neither a .py script nor an .ipynb notebook.")
    steps: list[Step] = [*assignment.tasks] if own_tests else assignment.steps
    questions = {question.name: question for question in assignment.questions}
    job = Job(
        path.resolve(),
        steps,
        assignment.functions(),
        limits,
        own_tests,
        3 * limits.timeout,
        [*questions],
    )
    tasks = {f"task {task.name}": task for task in assignment.tasks}
    marks: dict[str, Mark] = {}
    notes: list[str] = []
    written = dict.fromkeys(assignment.questions, "")
    began, student_id = time.monotonic(), ""

    def so_far(why: str = "the grader ran out of time") -> Grade:
        in_order = [
            marks.get(step, Mark(task, f"Not tested: {why}.")) for step, task in tasks.items()
        ]
        seconds = time.monotonic() - began
        return Grade(in_order, _shortlist(notes), student_id, seconds, written=written)

    for _ in range(len(tasks) + MAX_RESTARTS):
        step = ""
        with closing(_run_worker(job, watch)) as events:
            for kind, text in events:
                if kind == "empty":
                    nothing = unmarked(assignment, " ".join(notes) or "The file holds no code.")
                    return replace(nothing, written=written)
                if kind == "late":
                    return so_far()
                if kind == "start":
                    step = text
                elif kind == "note":
                    notes.append(text)
                elif kind == "id":
                    student_id = text
                elif kind == "written":
                    name, answer = json.loads(text)
                    written[questions[name]] = answer
                elif kind == "finished":
                    continue
                elif step in tasks:  # it has ended, and no later worker takes it again
                    job.skip.add(step)
                    if kind == "passed":
                        marks.setdefault(step, Mark(tasks[step], None, remark=text))
                    elif step not in marks:
                        marks[step] = Mark(tasks[step], text, kind == "hidden")
                        job.failed.add(step)
                    watch.report(so_far())
                elif step:
                    job.skip.add(step)
                    notes.append(f"{step}: {text}")
                    job.top_level_seconds -= limits.timeout if kind == "timeout" else 0
                else:
                    raise OSError(f"the grading process did not start. {text}")
        if len(marks) == len(tasks):
            break
    return so_far("the file kept stopping the grader")


def _shortlist(notes: list[str]) -> list[str]:
    """Each note once, although a restart repeats them. Those on magics matter least."""
    notes = sorted(dict.fromkeys(notes), key=lambda note: "notebook magic" in note)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"... and {len(notes) - MAX_NOTES} more"]
    return notes


def environment() -> dict[str, str]:
    """For a process that runs tests."""
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),  # this very tinygnn
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "Agg",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _run_worker(job: Job, watch: Watch) -> Generator[Event, None, None]:
    """The log of a fresh worker as it grows, up to "finished", "stopped", "timeout" or "late"."""
    try:
        server = watch.idle.pop()
    except IndexError:
        command = [sys.executable, "-c", SERVE]
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        server = subprocess.Popen(command, env=environment(), start_new_session=True, **pipes)
    assert server.stdin and server.stdout
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "job").write_bytes(pickle.dumps(job))
        Path(folder, "work").mkdir()
        Path(folder, "log").touch()
        print(json.dumps(folder), file=server.stdin, flush=True)
        if not (pid := int(server.stdout.readline() or 0)):
            raise OSError("the grading process did not start")
        try:
            with Path(folder, "log").open("rb") as log:
                yield from _follow(log, job.limits.timeout, watch)
        finally:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(pid, signal.SIGKILL)  # with whatever it started
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)
            if server.stdout.readline():
                watch.idle.append(server)
            else:  # the submission has ended it
                server.communicate()


def _follow(log: IO[bytes], timeout: float, watch: Watch) -> Iterator[Event]:
    """The events, until the worker ends or logs nothing for `timeout` seconds."""
    pending, left = b"", 60.0  # for the imports, which are not the student's time
    while left > 0:
        if watch.stop.is_set():
            raise KeyboardInterrupt
        if time.monotonic() > watch.deadline:
            yield "late", ""
        *lines, pending = (pending + log.read()).split(b"\n")
        for line in lines:
            try:
                kind, text = map(str, json.loads(line))
            except (ValueError, TypeError):  # not from the worker
                continue
            yield kind, text
            left = timeout
            if kind in ("finished", "stopped"):
                return
        time.sleep(TICK)
        left -= TICK  # counted in ticks, so a laptop's sleep costs the student nothing
    yield "timeout", f"It was stopped after {timeout:g} s. Is there an endless loop?"
