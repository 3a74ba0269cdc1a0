"""From one solved file to the handouts and the autograder, after checking that they are sound."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tinygnn.course.grader import gradescope
from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.runner import mark
from tinygnn.course.grader.wheel import wheel
from tinygnn.course.grader.worker import Limits

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def build(
    solved: str | Path,
    out: str | Path,
    *,
    timeout: float = Limits.timeout,
    memory: int = Limits.memory,
) -> list[Path]:
    """Write NAME.py, NAME.ipynb and tinygnn's wheel to out/handout, and out/NAME-autograder.zip.

    Nothing is written unless the solved file gets full marks, the handout gets none, and the
    handout holds no solution or hidden test.
    """
    assignment, limits, out = Assignment.read(solved), Limits(timeout, memory), Path(out)
    script = out / "handout" / assignment.path.name
    book, autograder = script.with_suffix(".ipynb"), out / f"{script.stem}-autograder.zip"
    if script.exists() and script.samefile(solved):
        raise ValueError(f"the handout would overwrite {solved}: choose another --out")
    try:
        import jupytext
    except ImportError:
        raise ImportError("writing the notebook needs jupytext: pip install jupytext") from None
    _verify(assignment, limits)

    notebook = jupytext.reads(assignment.handout(), "py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    name, content = wheel()
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(assignment.handout(), "utf-8")
    jupytext.write(notebook, book)
    script.with_name(name).write_bytes(content)  # so that students run what the grader runs
    gradescope.write_zip(assignment, limits, script.with_name(name), autograder)
    return [script, book, script.with_name(name), autograder]


def _verify(assignment: Assignment, limits: Limits) -> None:
    path, handout = assignment.path, assignment.handout()
    if leaks := assignment.leaks():
        raise ValueError(
            f"{path}, line {leaks[0].first}: what stands between these {leaks[0].kind} markers is "
            "also outside them, so the handout would show it"
        )
    try:
        compile(handout, path.name, "exec")
    except SyntaxError as error:
        raise ValueError(
            f"{path}: without its solutions, the file is not valid Python ({error.msg}: "
            f"{(error.text or '').strip()}). Put the markers around whole statements"
        ) from None
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        blank = Path(folder, "blank.py")
        blank.write_text(handout, "utf-8")
        tests = Assignment(path, assignment.tests_only())  # exactly what the zip will grade with
        full, none = pool.map(lambda file: mark(tests, file, limits), [path, blank])
    if any(each.failure for each in full.marks):
        raise ValueError(f"the solution in {path} does not get full marks.\n{full.feedback()}")
    if free := [each.task.name for each in none.marks if each.failure is None]:
        raise ValueError(f"the blank handout of {path} already passes: {', '.join(free)}")
