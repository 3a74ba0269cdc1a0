"""Read a student's script or notebook, keeping all that can be kept of a broken one."""

import ast
import codecs
import json
import re
import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tinygnn.course.grader.assignment import CELL

SUFFIXES = (".py", ".ipynb", ".py.txt", ".ipynb.txt", ".ipynb.json")  # browsers add the last part
MAX_BYTES = 50 * 2**20  # a notebook carries its pictures
# "%time code", "%magic", "files = !ls" or "help?". The groups are the indent and the timed code.
_MAGIC = re.compile(r"(\s*)(?:%time\s+(.*)|(?:[\w, ]+=\s*)?[%!?].*|[\w.]+\?+\s*)")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")
# Where a piece of broken code may start, surest first: a cell, a definition, any statement.
_STARTS = [
    CELL,
    re.compile(r"(def|class|import|from) |@|\w+ = "),
    re.compile(r"(?!(else|elif|except|finally)\b)\w"),
]


class Statement(NamedTuple):
    where: str
    node: ast.stmt
    lines: list[str]  # that its line numbers refer to


def is_code(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def _text(path: Path) -> str:
    """The text of a file, which may lie inside a zip, as work.zip/main.py does."""
    archive = next(filter(Path.is_file, path.parents), None)
    inside = zipfile.Path(archive, path.relative_to(archive).as_posix()) if archive else path
    with inside.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell saves
    return re.sub("\r\n?", "\n", data.decode("utf-16" if is_wide else "utf-8-sig", "replace"))


def cells(path: Path, notes: list[str]) -> dict[str, str]:
    """The code cells of a notebook, whatever the file is called. A script is one cell."""
    try:
        text = _text(path)
        if not text.lstrip().startswith("{"):
            return {"": text}
        return {
            f"cell {number}, ": textwrap.dedent("".join(cell["source"]))  # as Jupyter does
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except Exception as error:  # a damaged zip or notebook can fail in many ways
        notes.append(f"The file cannot be read: {type(error).__name__}: {error}")
        return {}


def read(path: Path, notes: list[str]) -> list[Statement]:
    """The file's top-level statements. What had to be left out is added to `notes`."""
    statements = []
    for cell, source in cells(path, notes).items():
        first = source.lstrip()
        if first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS):
            magic = first.split()[0]
            notes.append(f"{cell}line 1: skipped a cell under the notebook magic {magic}")
            continue
        lines = source.split("\n")
        for node in _salvage(cell, lines, 0, len(lines), notes):
            statements.append(Statement(f"{cell}line {node.lineno}", node, lines))
    return statements


def _salvage(
    cell: str, lines: list[str], start: int, end: int, notes: list[str]
) -> Iterator[ast.stmt]:
    """Parse lines[start:end]. After a syntax error, try cell by cell and then piece by piece."""
    while True:
        try:
            yield from ast.parse("\n" * start + "\n".join(lines[start:end]) + "\n").body
            return
        except (SyntaxError, ValueError) as error:  # ValueError is for a null byte
            at = min(getattr(error, "lineno", None) or start + 1, end) - 1
            problem = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        if not (magic := _MAGIC.fullmatch(lines[at])):
            break
        before, lines[at] = lines[at], magic[1] + (magic[2] or "pass")
        notes.append(f"{cell}line {at + 1}: ignored the notebook magic {before.split()[0][:40]}")
    # A decorator stays with its function.
    inner = [i for i in range(start + 1, end) if lines[i - 1][:1] != "@" or CELL.match(lines[i])]
    for pattern in _STARTS:
        if cuts := [i for i in inner if pattern.match(lines[i])]:
            for first, last in zip([start, *cuts], [*cuts, end]):
                yield from _salvage(cell, lines, first, last, notes)
            return
    notes.append(f"{cell}line {at + 1}: {problem}\n{lines[at].strip()[:200]}")
