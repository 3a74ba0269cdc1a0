"""Grade a class: feedback and results.json for each submission, and one table of all the marks."""

import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from tqdm import tqdm

from tinygnn.course.grader import gradescope
from tinygnn.course.grader.assignment import Assignment
from tinygnn.course.grader.result import Grade
from tinygnn.course.grader.roster import Entry, roster
from tinygnn.course.grader.runner import Watch, mark_best
from tinygnn.course.grader.table import TABLE, Table
from tinygnn.course.grader.worker import Limits
from tinygnn.io.writing import replacing

FEEDBACK, RESULTS, WRITTEN = "feedback.txt", "results.json", "written.txt"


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
    has a row for every result in `out` and keeps what was edited in it, so a second call can add
    late work or, with no submissions, add up marks given by hand. out/written.txt has the written
    answers. `jobs` run at a time, each test for up to `timeout` seconds in `memory` MB.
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
    table = Table(assignment, out, earlier)
    given = [submissions] if isinstance(submissions, str | Path) else list(submissions)
    names = {
        each["extra_data"].get("key", each["extra_data"]["file"]): name
        for name, each in earlier.items()
    }

    def is_ours(path: Path) -> bool:
        if path.parent == out:
            return path.name == TABLE or path.match(WRITTEN.replace(".", "*."))
        is_result = path.name == RESULTS or path.match(FEEDBACK.replace(".", "*."))
        return path == out or (is_result and path.parent in folders)

    def is_free(name: str) -> bool:
        paths = [out / name, *(out / name).parents]
        return not any(map(Path.is_file, [*paths, out / name / RESULTS, out / name / FEEDBACK]))

    folders = {out / name for name in earlier}
    paths = [Path(path).resolve() for path in given]
    entries = roster(paths, names, is_ours, is_free) if paths else []
    if not (entries or earlier):
        raise ValueError(f"found no file to grade, and no marks in {out}")
    out.mkdir(parents=True, exist_ok=True)
    watch = Watch()

    def grade_one(entry: Entry) -> tuple[str, Grade]:
        (result, path), folder = mark_best(assignment, entry.files, limits, watch), out / entry.name
        folder.mkdir(parents=True, exist_ok=True)
        before = earlier.get(entry.name, {}).get("extra_data", {}).get("feedback")
        digest = _write_text(folder / FEEDBACK, f"{result.feedback()}\n", before)
        about = {"assignment": assignment.path.name, "file": str(path or ""), "key": entry.key}
        with replacing(folder / RESULTS, "w") as file:
            json.dump(gradescope.results(result, **about, feedback=digest), file, indent=2)
        return entry.name, result

    pool = ThreadPoolExecutor(jobs or os.cpu_count())  # each thread only waits for its process
    try:
        results = pool.map(grade_one, entries)
        return dict(iter(tqdm(results, total=len(entries), leave=False, disable=None)))
    finally:  # after Ctrl-C too, the table shows what was finished
        watch.stop.set()
        pool.shutdown(cancel_futures=True)
        watch.close()
        if now := _stored(out):
            if assignment.questions:
                text, before = _written(assignment, now), table.memory.get("written")
                table.memory["written"] = _write_text(out / WRITTEN, text, before)
            table.write(now)


def _write_text(path: Path, text: str, ours: str | None) -> str:
    """Write it and return its digest. A file there is set aside, unless its digest is `ours`."""
    content = text.encode("utf-8", "replace")
    digest = hashlib.sha256(content).hexdigest()
    if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() not in (ours, digest):
        spare = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
        path.rename(next(other for other in spare if not other.exists()))
    with replacing(path, "wb") as file:
        file.write(content)
    return digest


def _written(assignment: Assignment, stored: dict[str, dict]) -> str:
    """The class's written answers, question by question, which is the order to mark them in."""
    parts = []
    for question in assignment.questions:
        parts.append(f"===== {question.name} ({question.points:g} points)\n{question.model_answer}")
        for name, each in stored.items():
            answer = each["extra_data"].get("written", {}).get(question.name)
            answer = answer or f"(No answer was found in {each['extra_data']['file']})"
            parts.append(f"--- {name}\n    " + "\n    ".join(answer.splitlines()))
    return "\n\n".join(parts) + "\n"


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
