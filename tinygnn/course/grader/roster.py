"""What a class handed in: which files get a row in the table of marks, and under which names."""

import os
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tinygnn.course.grader.submission import is_code

LEFT_BY_TOOLS = ("__MACOSX", "__pycache__", "venv", "site-packages")


class Entry(NamedTuple):
    name: str
    path: Path
    attachments: list[Path]


def roster(given: list[Path], out: Path, names: dict[Path, str], ignore: set[Path]) -> list[Entry]:
    """An entry for each submission among the `given` files, folders and zips.

    It is named by its path from the folder that they share, and its marks go to out/name.
    `names` are those of earlier calls: a file keeps its own, and no other file may take it.
    """
    files = [file for path in given for file in files_in(path) if file not in ignore]
    if not files:
        raise ValueError("found no file to grade")
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in given])
    entries, taken = [], set(names.values())
    for path, attachments in _submissions(files).items():
        name = base = names.get(path) or path.relative_to(root).as_posix()
        copies = 1
        while path not in names and (name in taken or (out / name).is_file()):
            copies += 1
            name = f"{base} ({copies})"
        taken.add(name)
        entries.append(Entry(name, path, attachments))
    return entries


def _submissions(files: list[Path]) -> dict[Path, list[Path]]:
    """Each file is a submission, unless it is an attachment: a report or a picture, say.

    An attachment is not code, and lies in a student's own folder or zip. That is one which holds
    a single piece of code, perhaps as both script and notebook, and not the whole class.
    """
    class_folder = Path(os.path.commonpath(files))
    code_in: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for path in filter(is_code, files):
        for folder in path.parents:
            code_in[folder].setdefault(path.with_suffix(""), path)
    submissions: dict[Path, list[Path]] = {path: [] for path in files}
    for path in list(submissions):
        folder = next((folder for folder in path.parents if folder in code_in), class_folder)
        if not is_code(path) and class_folder in folder.parents and len(code_in[folder]) == 1:
            del submissions[path]
            (code,) = code_in[folder].values()
            submissions[code].append(path)
    return submissions


def files_in(path: Path) -> list[Path]:
    """The file itself, or those in a folder or zip, without what tools leave behind."""
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    found = []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and not _is_litter(file.relative_to(path)):
            found += _members(file) or [file]
    return found


def _members(file: Path) -> list[Path]:
    """If it is a sound zip, the files inside it, with paths such as work.zip/main.py."""
    if file.suffix.lower() == ".zip":
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            return [Path(f"{file}/{name}") for name in names if not _is_litter(Path(name))]
    return []


def _is_litter(path: Path) -> bool:
    return any(part.startswith(".") or part in LEFT_BY_TOOLS for part in path.parts)
