"""Gradescope's formats: the autograder zip, what runs inside it, and results.json."""

import io
import json
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.result import Grade, unmarked
from tinygnn.course.grader.roster import files_in
from tinygnn.course.grader.runner import Watch, mark_best
from tinygnn.course.grader.submission import COLAB_PYTHON, is_code
from tinygnn.course.grader.worker import Limits
from tinygnn.io.writing import replacing

# By default, Gradescope gives an autograder 768 MB, half a processor and 10 minutes.
MEMORY = 600  # MB for the submission. The process that watches it needs the rest
SLOWER = 2
SECONDS = 540
# Gradescope's own harness needs the system's python3, so uv puts a newer one beside it.
SETUP = """#!/usr/bin/env bash
set -euo pipefail
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-venv
python3 -m venv /autograder/uv
/autograder/uv/bin/pip install uv
/autograder/uv/bin/uv venv --seed --python {python} /autograder/venv
/autograder/venv/bin/pip install /autograder/source/{wheel}
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
PATH="$PWD/venv/bin:$PATH" python3 -c '
from tinygnn.course.grader.gradescope import Limits, Path, autograde
autograde(Path.cwd(), Limits(timeout={timeout}, memory={memory}))'
"""


def autograder(assignment: Assignment, limits: Limits, wheel: str, content: bytes) -> bytes:
    """A zip of the two scripts, `Assignment.tests_only`, and tinygnn's wheel."""
    python = "{}.{}".format(*max(COLAB_PYTHON, sys.version_info[:2]))
    files: dict[str, str | bytes] = {
        "setup.sh": SETUP.format(wheel=wheel, python=python),
        "run_autograder": RUN.format(timeout=SLOWER * limits.timeout, memory=limits.memory),
        "assignment.py": assignment.tests_only(),
        wheel: content,
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, whose permission bits these are
            entry.external_attr = (0o100755 if data[:2] == "#!" else 0o100644) << 16
            archive.writestr(entry, data)
    return packed.getvalue()


def results(result: Grade, **extra_data: str) -> dict:
    """Students see how the visible tests went at once, and the rest when marks are published."""
    written = {question.name: answer for question, answer in result.written.items()}
    answers = "".join(f"\n\n{name}:\n{answer}" for name, answer in written.items() if answer)
    return {
        "score": result.score,
        "execution_time": round(result.seconds),
        "output": "Visible tests:\n" + result.feedback(visible_only=True) + answers,
        "output_format": "text",  # what a student's code says must not be read as HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {
            "student_id": result.student_id,
            "notes": result.notes,
            "written": written,
            **extra_data,
        },
        "tests": [
            {
                "number": str(number),
                "name": each.task.name,
                "score": each.score,
                "max_score": each.task.points,
                "status": "passed" if each.failure is None else "failed",
                "output": each.failure or each.remark,
                "visibility": "after_published" if each.task.has_hidden else "visible",
            }
            for number, each in enumerate(result.marks, 1)
        ],
    }


def autograde(root: Path, limits: Limits, seconds: float = SECONDS) -> None:
    """Grade root/submission within `seconds`. results.json always holds the marks earned so far."""
    assignment, highest = Assignment.read(root / "source" / "assignment.py"), 0.0
    (root / "results").mkdir(exist_ok=True)

    def write(result: Grade) -> None:
        nonlocal highest
        if result.score >= highest:  # a second file starts again from 0
            highest = result.score
            with replacing(root / "results" / "results.json", "w") as file:
                json.dump(results(result), file, indent=2)

    files = files_in(root / "submission")
    if not any(map(is_code, files)):
        return write(unmarked(assignment, "No .py or .ipynb file was submitted."))
    write(unmarked(assignment, "The grader was stopped before its first test."))
    with closing(Watch(deadline=time.monotonic() + seconds, report=write)) as watch:
        best, _ = mark_best(assignment, files, limits, watch)
    metadata = root / "submission_metadata.json"
    users = json.loads(metadata.read_bytes())["users"] if metadata.exists() else []
    known = {str(user.get(key)).casefold() for user in users for key in ("email", "sid")}
    if users and best.student_id and best.student_id.casefold() not in known:
        best.notes.append(f"STUDENT_ID is {best.student_id!r}, not the submitter's email or id.")
    return write(best)
