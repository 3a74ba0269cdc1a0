"""Whose file is this? Gradescope, Canvas and Moodle each say so in the paths of their exports."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tinygnn.course.grader.archives import read_bytes

METADATA = "submission_metadata.yml"
NAMED = [
    re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_"),  # Moodle: a folder, or a prefix
    re.compile(
        r"(?P<name>[^\W\d_][^\sA-Z_]*)_(?:LATE_|late_)?(?P<id>\d+)_(?:\d+_.|text|link)"
    ),  # Canvas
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


def owner(file: Path, root: Path, folders: dict[Path, Student]) -> Student | None:
    """The outermost part of the path below `root` that names a student decides."""
    for part in file.relative_to(root).parts:
        root /= part
        if root in folders:
            return folders[root]
        if found := next(filter(None, (pattern.match(part) for pattern in NAMED)), None):
            return Student(found["name"], found["id"])
    return None
