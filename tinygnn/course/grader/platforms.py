"""Whose file is this? Gradescope, Canvas and Moodle each say so in the paths of their exports."""

import ast
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tinygnn.course.grader.archives import read_bytes

METADATA = "submission_metadata.yml"
NAMED = [
    # Moodle: a folder's name, or the start of a file's.
    re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_"),
    # Canvas: lastfirst_LATE_user_upload_file. No two uploads have one number.
    re.compile(
        r"(?P<name>[^\W\d_][^\sA-Z_]*)_(?:LATE_|late_)?(?P<id>\d+)_"
        r"(?:(?P<upload>\d{3,})_.|(?:text|link)\.html$)"
    ),
    re.compile(r"(?:LATE_)?(?P<name>anon_(?P<id>[a-zA-Z0-9]{5}))_\d+_."),  # Canvas, anonymous
]
GRADESCOPE = re.compile(r"submission_\d+")


class Student(NamedTuple):
    name: str
    id: str  # the platform's


def listed(metadata: Path) -> dict[Path, Student]:
    """Each folder of a Gradescope export, and who handed it in."""
    students = {}
    text = read_bytes(metadata, 2**30).decode("utf-8", "replace")  # it holds every past result
    for folder, entry in re.findall(
        rf"^({GRADESCOPE.pattern}):\r?\n((?:[ \r\n].*\n?)*)", text, re.M
    ):
        submitters = re.search(r":submitters:\r?\n((?:  [ -].*\n?)*)", entry)
        names = re.findall(r":name: (.*\S)", submitters[1]) if submitters else []
        students[metadata.parent / folder] = Student(
            " & ".join(map(_unquoted, names)) or folder, folder
        )
    return students


def _unquoted(text: str) -> str:
    """A YAML string."""
    if text.startswith('"'):
        with suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(text))
    return text[1:-1].replace("''", "'") if text.startswith("'") else text


def owners(files: list[Path], root: Path, folders: dict[Path, Student]) -> dict[Path, Student]:
    """Whose each file is, if a part of its path below `root` says so. The outermost decides."""
    found: dict[Path, Student] = {}
    uploads: dict[tuple[Student, str], set[str]] = defaultdict(set)
    for file in files:
        for place in reversed([file, *file.parents][: len(file.relative_to(root).parts)]):
            named = next(filter(None, (form.match(place.name) for form in NAMED)), None)
            if named:
                found[file] = Student(named["name"], named["id"])
                if upload := named.groupdict().get("upload"):
                    uploads[found[file], upload].add(place.name)
            elif place in folders:
                found[file] = folders[place]
            if file in found:
                break
    # hw_3_2027_ada.py and hw_3_2027_bo.py only look like the files of one student "hw".
    mistaken = {student for (student, _), names in uploads.items() if len(names) > 1}
    return {file: student for file, student in found.items() if student not in mistaken}
