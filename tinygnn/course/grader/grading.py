"""Grade a class: feedback and results.json for each submission, and one table of all the marks."""

import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from tinygnn.course.grader import gradescope
from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.result import Grade
from tinygnn.course.grader.roster import Entry, roster
from tinygnn.course.grader.runner import mark
from tinygnn.course.grader.worker import Limits
from tinygnn.io.writing import replacing, write_table

FEEDBACK, RESULTS, TABLE = "feedback.txt", "results.json", "grades.csv"


def grade(
    solved: str | Path,
    submissions: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    jobs: int | None = None,
    timeout: float = Limits.timeout,
    memory: int = Limits.memory,
) -> dict[str, Grade]:
    """Mark the files, and those in the folders and zips, by the tests of `solved`.

    It writes out/NAME/feedback.txt and out/NAME/results.json as each one finishes. out/grades.csv
    has a row for every result in `out`, so late work can be added by a second call.
    This is not a sandbox: submissions run with your permissions.
    """
    assignment, limits = Assignment.read(solved), Limits(timeout, memory)
    out = Path(out).resolve()
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    earlier = _stored(out)
    for name, stored in earlier.items():
        if stored["extra_data"]["assignment"] != assignment.path.name:
            raise ValueError(f"{out / name} is a result of another assignment: choose a new --out")
    given = [submissions] if isinstance(submissions, str | Path) else submissions
    written = {out / name / file for name in earlier for file in (FEEDBACK, RESULTS)}
    names = {Path(stored["extra_data"]["file"]): name for name, stored in earlier.items()}
    entries = roster([Path(path).resolve() for path in given], out, names, written | {out / TABLE})
    out.mkdir(parents=True, exist_ok=True)
    stop = threading.Event()

    def grade_one(entry: Entry) -> tuple[str, Grade]:
        result, folder = mark(assignment, entry.path, limits, stop), out / entry.name
        if entry.attachments:
            listed = ", ".join(path.name for path in entry.attachments)
            result.notes.append(f"Handed in with it, and not graded: {listed}")
        stored = gradescope.results(result, assignment=assignment.path.name, file=str(entry.path))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FEEDBACK).write_text(f"{result.feedback()}\n", "utf-8", "replace")
        with replacing(folder / RESULTS, "w") as file:
            json.dump(stored, file, indent=2)
        return entry.name, result

    pool = ThreadPoolExecutor(jobs or os.cpu_count())  # each thread only waits for its process
    try:
        results = pool.map(grade_one, entries)
        return dict(iter(tqdm(results, total=len(entries), leave=False, disable=None)))
    finally:  # after Ctrl-C too, the table shows what was finished
        stop.set()
        pool.shutdown(cancel_futures=True)
        _write_table(assignment, _stored(out), out / TABLE)


def _stored(out: Path) -> dict[str, dict]:
    """The results that `grade` has written under `out`, by name."""
    stored = {}
    for path in sorted(out.rglob(RESULTS)):
        if path.with_name(FEEDBACK).exists():
            try:
                each = json.loads(path.read_bytes())
                each["extra_data"]["assignment"]  # which another program's file lacks
            except (ValueError, LookupError, TypeError):
                raise ValueError(f"{path} is damaged or not tinygnn's: move it away") from None
            stored[path.parent.relative_to(out).as_posix()] = each
    return stored


def _write_table(assignment: Assignment, stored: dict[str, dict], path: Path) -> None:
    ids = Counter(each["extra_data"]["student_id"].casefold() for each in stored.values())
    columns = defaultdict(list)
    for name, each in stored.items():
        student_id = each["extra_data"]["student_id"]
        scores = {test["name"]: test["score"] for test in each["tests"]}
        notes = [" ".join(note.split())[:200] for note in each["extra_data"]["notes"]]
        if student_id and ids[student_id.casefold()] > 1:
            notes.insert(0, "Another submission has the same STUDENT_ID.")
        if student_id.isdecimal() and (student_id[0] == "0" or len(student_id) > 15):
            student_id = f"'{student_id}"  # as a number, a spreadsheet would lose digits
        row = {
            "submission": name,
            "student_id": student_id,
            "score": each["score"],
            "max_score": sum(test["max_score"] for test in each["tests"]),
            **{f"{i}. {t.name}": scores.get(t.name, "") for i, t in enumerate(assignment.tasks, 1)},
            "notes": " | ".join(notes),
        }
        for heading, value in row.items():
            if isinstance(value, str):  # a name or a quoted line may hold any bytes, even a null
                value = value.encode(errors="replace").decode().replace("\0", "")
            columns[heading].append(value)
    if stored:
        write_table(path, columns)
