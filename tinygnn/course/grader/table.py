"""grades.csv, which both the grader and the instructor write in.

A cell that differs from what the grader last wrote there was edited by hand. It stays so until
it is emptied. Columns and rows that the instructor added stay too.
"""

import csv
import io
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from tinygnn.course.grader.assignment import Assignment
from tinygnn.io.writing import FORMULA_STARTS, replacing

TABLE, MEMORY = "grades.csv", ".grades.json"
NAME = "submission"
Row = dict[str, str]


class Table:
    def __init__(self, assignment: Assignment, out: Path, stored: dict[str, dict]) -> None:
        """`stored` are the results in `out`. It fails now if grades.csv could not be updated."""
        self.assignment, self.path, self.memory_path = assignment, out / TABLE, out / MEMORY
        self.by_hand = [
            f"{q.name} (by hand, of {q.points:g})" for q in assignment.questions if q.points
        ]
        self.tasks = [f"{i}. {task.name}" for i, task in enumerate(assignment.tasks, 1)]
        # Without its memory, the table was written from these results and nothing else.
        self.memory: dict[str, Any] = {"rows": self._computed(stored), "edits": {}}
        if self.memory_path.exists():
            self.memory = json.loads(self.memory_path.read_bytes())
        self._read()

    def _read(self) -> tuple[list[str], list[Row]]:
        """The headings and rows, also after a spreadsheet saved them with semicolons."""
        if not self.path.exists():
            return [], []
        try:
            text = self.path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError(f'{self.path} is no longer UTF-8: save it as "CSV UTF-8"') from None
        for delimiter in ",;\t":
            headings, *lines = [*csv.reader(io.StringIO(text, ""), delimiter=delimiter)] or [[]]
            if self.memory["rows"] and {NAME, "score"} <= set(headings):
                headings += [""] * (max(map(len, lines), default=0) - len(headings))
                headings = [
                    f"{heading} (column {i + 1})".strip()
                    if heading in ["", *headings[:i]]
                    else heading
                    for i, heading in enumerate(headings)
                ]
                return headings, [dict(zip(headings, line)) for line in lines if any(line)]
        raise FileExistsError(f"{self.path} is not tinygnn's: move it, or choose another --out")

    def _computed(self, stored: dict[str, dict]) -> dict[str, Row]:
        """The rows as the tests alone would have them, by their first cell."""
        ids = Counter(each["extra_data"]["student_id"].casefold() for each in stored.values())
        rows = {}
        for name, each in stored.items():
            student_id = each["extra_data"]["student_id"]
            scores = {test["name"]: f"{test['score']:g}" for test in each["tests"]}
            notes = [" ".join(note.split())[:200] for note in each["extra_data"]["notes"]]
            if student_id and ids[student_id.casefold()] > 1:
                notes.insert(0, "Another submission has the same STUDENT_ID.")
            if student_id.isdecimal() and (student_id[0] == "0" or len(student_id) > 15):
                student_id = f"'{student_id}"  # as a number, a spreadsheet would lose digits
            rows[_as_text(name)] = {
                NAME: _as_text(name),
                "student_id": _as_text(student_id),
                "score": f"{each['score']:g}",
                "max_score": f"{sum(test['max_score'] for test in each['tests']):g}",
                **{h: scores.get(t.name, "") for h, t in zip(self.tasks, self.assignment.tasks)},
                **dict.fromkeys([*self.by_hand, "total"] if self.by_hand else [], ""),
                "notes": _as_text(" | ".join(notes)),
            }
        return rows

    def write(self, stored: dict[str, dict]) -> None:
        """Write the table for these results, with every edit that the file has by now."""
        headings, lines = self._read()
        rows, last, edits = self._computed(stored), self.memory["rows"], self.memory["edits"]
        names = {name.lstrip("'"): name for name in rows}  # a spreadsheet may drop the apostrophe
        in_order = []  # the instructor's order, which their formulas rely on
        for line in lines:
            if (name := names.pop(line.get(NAME, "").lstrip("'"), None)) is None:
                in_order.append(line)
                continue
            edited = edits.setdefault(name, {})
            for heading, cell in line.items():
                if not _same(cell, last.get(name, {}).get(heading, "")):
                    edited[heading] = cell
            in_order.append(rows[name])
        in_order += [rows[name] for name in names.values()]
        for name, row in rows.items():
            edits[name] = {
                heading: cell
                for heading, cell in edits.get(name, {}).items()
                if cell.strip() and heading in headings and heading != NAME
            }
            self._apply(edits[name], row)
        headings = list(dict.fromkeys([*headings, *next(iter(rows.values()))]))
        with replacing(self.path, "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, headings, lineterminator="\n")
            writer.writeheader()
            writer.writerows(in_order)
        with replacing(self.memory_path, "w") as file:
            json.dump(self.memory | {"rows": rows, "edits": edits}, file)

    def _apply(self, edits: Row, row: Row) -> None:
        """Put in the edits, and add up again what was not edited itself."""
        overruled = [
            f"{heading} was set by hand; the tests give {row[heading]}."
            for heading in ["score", *self.tasks]
            if heading in edits and not _same(edits[heading], row[heading])
        ]
        row["notes"] = " | ".join(filter(None, [*overruled, row["notes"]]))
        row |= edits
        if "score" not in edits and edits.keys() & self.tasks:
            row["score"] = _sum([row[heading] or "0" for heading in self.tasks])
        if self.by_hand and "total" not in edits:
            row["total"] = _sum([row[heading] for heading in ["score", *self.by_hand]])


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _same(a: str, b: str) -> bool:
    return a.lstrip("'") == b.lstrip("'") or _number(a) == _number(b)


def _sum(cells: list[str]) -> str:
    """Empty until every cell is a number."""
    return "" if math.isnan(total := sum(map(_number, cells))) else f"{total:g}"


def _as_text(text: str) -> str:
    """A student's text may hold any bytes, or look like a formula to a spreadsheet."""
    text = text.encode(errors="replace").decode().replace("\0", "").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
