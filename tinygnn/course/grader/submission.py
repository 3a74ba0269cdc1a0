"""Read a student's script or notebook, keeping all that can be kept of a broken one."""

import ast
import codecs
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tinygnn.course.grader.archives import read_bytes
from tinygnn.course.grader.assignment import CELL, END_OF_ANSWER, PLACEHOLDER, answer_heading

SUFFIXES = (".py", ".ipynb", ".py.txt", ".ipynb.txt", ".ipynb.json")  # browsers add the last part
COLAB_PYTHON, OLDER = (3, 13), "older than Colab's"
# Colab's "Download .py" puts this above a cell with a magic, and comments out a %% cell whole.
_COLAB_CELL = re.compile(r"^(# Commented out IPython magic.*\n)(# %%\w.*\n(?:#.*\n?)*)", re.M)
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


class Work(NamedTuple):
    """What a file holds."""

    cells: dict[str, str]  # the code, by where it is. A script is one cell
    prose: str  # where written answers are: the script, or the notebook's Markdown
    printed: str  # the output that a notebook was saved with


def load(path: Path, notes: list[str]) -> Work:
    """A script or a notebook, whatever the file is called."""
    try:
        data = read_bytes(path)
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell saves
        text = re.sub("\r\n?", "\n", data.decode("utf-16" if is_wide else "utf-8-sig", "replace"))
        if not text.lstrip().startswith("{"):
            return Work({"": _COLAB_CELL.sub(_uncommented, text)}, text, "")
        cells, prose, printed = {}, [], []
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            source, is_python = "".join(cell["source"]), cell["cell_type"] == "code"
            prose.append("# %%" if is_python else source)
            printed += ["".join(output.get("text", "")) for output in cell.get("outputs") or []]
            if is_python:
                cells[f"cell {number}, "] = textwrap.dedent(source)  # as Jupyter does
        return Work(cells, "\n".join(prose), "".join(printed))
    except Exception as error:  # a damaged zip or notebook can fail in many ways
        notes.append(f"The file cannot be read: {type(error).__name__}: {error}")
        return Work({}, "", "")


def _uncommented(cell: re.Match) -> str:
    code = re.sub("(?m)^# ?", "", cell[2])
    return cell[1] + code if code.startswith(_PYTHON_CELL_MAGICS) else cell[0]


def written_answer(prose: str, name: str) -> str:
    """What stands under the question's heading or, if nothing does, in the next Markdown cell."""
    answer = ""
    for found in re.finditer(
        rf"^(# )?.*?{re.escape(answer_heading(name))}( \(.*?hand\))?", prose, re.M
    ):
        lines, ended = [], False
        for line in prose[found.end() :].replace(PLACEHOLDER, "").split("\n"):
            if CELL.match(line):
                if "[markdown]" in line:
                    continue
                break
            line, end, _ = re.sub("^# ?" if found[1] else "^", "", line).partition(END_OF_ANSWER)
            if ended and re.match(r'#+ |"""|\*\*Your answer', line):
                break
            lines.append(line)
            if (ended := ended or bool(end)) and end and "".join(lines).strip():
                break
        answer = "\n".join(lines).strip() or answer
    return answer[:20_000]


def statements(work: Work, notes: list[str]) -> list[Statement]:
    """The file's top-level statements. What had to be left out is added to `notes`."""
    found = []
    for cell, source in work.cells.items():
        first = source.lstrip()
        if first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS):
            magic = first.split()[0]
            notes.append(f"{cell}line 1: skipped a cell under the notebook magic {magic}")
            continue
        lines = source.split("\n")
        for node in _salvage(cell, lines, 0, len(lines), notes):
            found.append(Statement(f"{cell}line {node.lineno}", node, lines))
    return found


def read(path: Path, notes: list[str]) -> list[Statement]:
    return statements(load(path, notes), notes)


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
    if sys.version_info < COLAB_PYTHON and problem.startswith("SyntaxError"):
        problem += f" (the grader's Python {sys.version.split()[0]} is {OLDER})"
    notes.append(f"{cell}line {at + 1}: {problem}\n{lines[at].strip()[:200]}")
