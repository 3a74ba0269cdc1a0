"""Gradescope's formats: the autograder zip, what runs inside it, and results.json."""

import json
import zipfile
from pathlib import Path

from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.result import Grade, unmarked
from tinygnn.course.grader.roster import files_in
from tinygnn.course.grader.runner import mark
from tinygnn.course.grader.submission import cells, is_code
from tinygnn.course.grader.worker import Limits

SETUP = """#!/usr/bin/env bash
set -euo pipefail
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-venv
python3 -m venv /autograder/venv
/autograder/venv/bin/pip install /autograder/source/{wheel}
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
PATH="$PWD/venv/bin:$PATH" python3 -c '
from tinygnn.course.grader.gradescope import Limits, Path, autograde
autograde(Path.cwd(), Limits(timeout={timeout}, memory={memory}))'
"""


def write_zip(assignment: Assignment, limits: Limits, wheel: Path, path: Path) -> None:
    """The two scripts, the tests without the solutions, and tinygnn's wheel."""
    files: dict[str, str | bytes] = {
        "setup.sh": SETUP.format(wheel=wheel.name),
        "run_autograder": RUN.format(timeout=limits.timeout, memory=limits.memory),
        "assignment.py": assignment.tests_only(),
        wheel.name: wheel.read_bytes(),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, whose permission bits these are
            entry.external_attr = (0o100755 if data[:2] == "#!" else 0o100644) << 16
            archive.writestr(entry, data)


def results(result: Grade, **extra_data: str) -> dict:
    """Students see how the visible tests went at once, and the rest when marks are published."""
    return {
        "score": result.score,
        "execution_time": round(result.seconds),
        "output": "Visible tests:\n" + result.feedback(visible_only=True),
        "output_format": "text",  # what a student's code says must not be read as HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"student_id": result.student_id, "notes": result.notes, **extra_data},
        "tests": [
            {
                "number": str(number),
                "name": each.task.name,
                "score": each.score,
                "max_score": each.task.points,
                "status": "passed" if each.failure is None else "failed",
                "output": each.failure or "",
                "visibility": "after_published" if each.task.has_hidden else "visible",
            }
            for number, each in enumerate(result.marks, 1)
        ],
    }


def autograde(root: Path, limits: Limits) -> None:
    """Grade root/submission. Of several files, such as both handouts, the best one counts."""
    assignment = Assignment.read(root / "source" / "assignment.py")

    def answers_named(path: Path) -> int:
        code = "".join(cells(path, []).values())
        return sum(name in code for name in assignment.answers)

    # A whole repository may have been uploaded, so only the likeliest three are run.
    files = sorted(filter(is_code, files_in(root / "submission")), key=answers_named, reverse=True)
    best = max(
        (mark(assignment, path, limits) for path in files[:3]),
        key=lambda result: result.score,
        default=unmarked(assignment, "No .py or .ipynb file was submitted."),
    )
    metadata = root / "submission_metadata.json"
    users = json.loads(metadata.read_bytes())["users"] if metadata.exists() else []
    known = {str(user.get(key)).casefold() for user in users for key in ("email", "sid")}
    if users and best.student_id and best.student_id.casefold() not in known:
        best.notes.append(f"STUDENT_ID is {best.student_id!r}, not the submitter's email or id.")
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(results(best), indent=2))
