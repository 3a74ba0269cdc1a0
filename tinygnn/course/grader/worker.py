"""The process in which one submission runs. It logs each step for `runner` before it takes it.

First come the student's statements. Then come the instructor's, in a namespace of their own that
takes only the answers from the student's, so a changed test or helper changes no mark.

A line of the log is [kind, text]. The kinds are:

    start                   the step that begins: reading the file, a statement or a task
    passed, failed, hidden  how a task ended; "hidden" if only a hidden test failed
    note, id, empty         a remark for the feedback; the STUDENT_ID; that there is no code
    finished, stopped       the last line
"""

import __future__

import ast
import io
import json
import linecache
import os
import pickle
import random
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tinygnn import manual_seed, set_num_threads
from tinygnn.course import tasks
from tinygnn.course.grader import submission
from tinygnn.course.grader.assignment import ID, Answers, Given, MarkedTask, Step, bound, mentioned

Names = dict[str, Any]
READING = "reading the file"
FLOOD = 10**6  # bytes


@dataclass(frozen=True)
class Limits:
    timeout: float = 20  # seconds for each test, and for each top-level statement
    memory: int = 2048  # MB

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 86400:
            raise ValueError(f"the timeout must be above 0 and at most a day, not {self.timeout}")
        if self.memory < 256:
            raise ValueError(f"NumPy and SciPy need 256 MB of memory or more, not {self.memory}")


@dataclass
class Job:
    path: Path
    steps: list[Step]
    functions: list[str]  # see `Assignment.functions`
    limits: Limits
    own_tests: bool  # whether the tests are the submission's own, and run in its namespace
    top_level_seconds: float  # for the student's statements; then only the needed ones run
    skip: set[str] = field(default_factory=set)  # steps that an earlier worker marked or died in


def main() -> None:
    """Do the Job on standard input, and write the log to standard output."""
    worker = Worker(pickle.load(sys.stdin.buffer))
    reserve = bytearray(2**22)  # given up after a MemoryError, so that it can be reported
    try:
        worker.run_tests(worker.run_submission())
        worker.log("finished")
    except MemoryError:  # what filled the memory may still hold it, so this process is of no use
        del reserve
        worker.log("stopped", f"It ran out of memory: the limit is {worker.job.limits.memory} MB.")
    except BaseException as error:
        worker.log("stopped", f"It raised {type(error).__name__}.")
    os._exit(0)  # without waiting for any thread that the student started


class Worker:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.log_file = os.fdopen(os.dup(1), "w")
        for descriptor in 1, 2:  # from here on, what is printed is thrown away
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        sys.stdout = sys.stderr = io.TextIOWrapper(_Sink(self.log), "utf-8", "replace")
        _limit(job)
        set_num_threads(1)
        manual_seed(0)
        tasks.run_at_once = False

    def log(self, kind: str, text: str = "") -> None:
        print(json.dumps([kind, text]), file=self.log_file, flush=True)

    def starts(self, step: str) -> bool:
        """Whether to take this step. If so, the runner's clock starts anew."""
        if step not in self.job.skip:
            self.log("start", step)
        return step not in self.job.skip

    def run_submission(self) -> Names:
        """Run the student's statements one by one, whatever they raise."""
        job, names = self.job, _namespace("submission")
        functions: Names = {}
        names["__file__"] = job.path.name
        notes: list[str] = []
        statements = submission.read(job.path, notes) if self.starts(READING) else []
        for note in notes:
            self.log("note", note)
        if not statements:
            self.log("empty")
        needed = _needed([statement.node for statement in statements], job.steps)
        deadline = time.monotonic() + job.top_level_seconds
        for where, node, lines in statements:
            if time.monotonic() > deadline and node not in needed:
                self.log("note", "The top-level code took too long: only what the tests need ran.")
            elif self.starts(where):
                if failure := _failure(node, lines, names):
                    self.log("note", f"{where}: {failure}")
                functions |= {n: names[n] for n in job.functions if callable(names.get(n))}
        # Scratch work such as `source, target = edge_index` must not break the answers above it.
        names |= functions
        if isinstance(names.get(ID), str | int):
            self.log("id", str(names[ID]).strip()[:100])
        return names

    def run_tests(self, student: Names) -> None:
        names, missing = student if self.job.own_tests else _namespace("tests"), set()
        for step in self.job.steps:
            if isinstance(step, Answers):
                names |= {name: student[name] for name in step.names if name in student}
                missing |= set(step.names) - student.keys()
            elif isinstance(step, Given):
                where = f"the assignment's line {step.line}"
                if self.starts(where) and _failure(step.code, [], names):
                    self.log("note", f"{where} raised an error")
            else:
                self.run_task(step, names, missing)

    def run_task(self, task: MarkedTask, names: Names, missing: set[str]) -> None:
        def test(code: str) -> None:
            random.seed(0)
            np.random.seed(0)
            _execute(code, code.split("\n"), names)
            names[task.function]()

        if not self.starts(f"task {task.name}"):
            return
        failure, kind = tasks.attempt(lambda: test(task.code)), "failed"
        if failure and task.has_hidden:  # what students see at once must not quote a hidden test
            self.starts(f"task {task.name}")
            visible_failure = tasks.attempt(lambda: test(task.visible_code))
            failure, kind = (visible_failure, kind) if visible_failure else (failure, "hidden")
        for name in missing:
            if failure and f"name '{name}' is not defined" in failure:
                failure = f"The submission does not define {name}."
        self.log(kind if failure else "passed", failure or "")


def _execute(code: str | ast.stmt, lines: list[str], names: Names) -> None:
    """Run some code, in such a way that a traceback can quote its `lines`."""
    file = f"lines {id(lines)}"
    linecache.cache[file] = 0, None, lines, file
    tree = code if isinstance(code, str) else ast.Module([code], [])
    # A `from __future__` line would not reach the next statement, which is compiled by itself.
    exec(compile(tree, file, "exec", __future__.annotations.compiler_flag, optimize=0), names)


def _failure(code: str | ast.stmt, lines: list[str], names: Names) -> str | None:
    """Run a top-level statement, and say what went wrong. Work that is not done yet is no error."""
    try:
        _execute(code, lines, names)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        if (failure := tasks.explain(error)) != tasks.NOT_DONE:
            return failure
    return None


def _namespace(name: str) -> Names:
    sys.modules[name] = ModuleType(name)  # dataclasses look their module up
    return vars(sys.modules[name])


def _needed(nodes: list[ast.stmt], steps: list[Step]) -> set[ast.stmt]:
    """The imports and definitions, and the assignments that the answers and tests depend on."""
    uses: dict[str, set[str]] = {}
    for node in nodes:
        for name in bound(node):
            uses.setdefault(name, set()).update(mentioned(node))
    new = {name for step in steps if isinstance(step, Answers) for name in step.names}
    new |= {ID, *(step.function for step in steps if isinstance(step, MarkedTask))}
    wanted = set()
    while new:
        wanted |= new
        new = {used for name in new for used in uses.get(name, ())} - wanted
    return {
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.Assign | ast.AnnAssign) and wanted & set(bound(node)))
    }


def _limit(job: Job) -> None:
    num_tasks = sum(isinstance(step, MarkedTask) for step in job.steps)
    seconds = int(60 + job.limits.timeout * (2 * num_tasks + 4))  # in case the runner is killed
    with suppress(ImportError, ValueError):  # Windows has no such limits, and macOS refuses some
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**28, 2**28))
        resource.setrlimit(resource.RLIMIT_DATA, (job.limits.memory * 2**20,) * 2)


class _Sink(io.BytesIO):
    """Takes the student's output, and only counts it."""

    def __init__(self, log: Callable[[str, str], None]) -> None:
        self.log, self.count = log, 0

    def write(self, data: Any) -> int:
        if self.count <= FLOOD < self.count + len(data):
            self.log("note", "The code printed a flood of output (over 1 MB); it was dropped.")
        self.count += len(data)
        return len(data)
