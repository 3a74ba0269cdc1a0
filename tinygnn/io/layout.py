"""Judge from a table's first rows what separates its cells, and whether it has a header."""

import csv
import re
from collections import Counter
from typing import Any

from tinygnn.io.tables import MISSING, NUMBER

Rows = list[list[str]]
_USUAL = re.compile(
    r"(.*[ _.])?(id|node|vertex|source|target|src|dst|from|to|head|tail|user|name|label|class"
    r"|graph|file|weight|type|kind|relation|time|date|smiles)([ _.].*|\d|id)?",
    re.IGNORECASE,
)
is_comment = re.compile(r"[ \t]*[#%]([ #%]|$)").match  # `#12` may be an id


def cut(lines: Any, delimiter: str) -> Any:
    """A `csv.reader`. With " " as the delimiter, any run of spaces and tabs is one."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def delimiter_of(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells. Space is the last resort.

    >>> delimiter_of(["New York,Rome"]), delimiter_of(["1;2;0,5"]), delimiter_of(["1 2 0,5"])
    (',', ';', ' ')
    """
    # Between spaces, commas may all be decimal ones. But "Room 1,0" is an id and a number.
    points = [re.sub(r"(?<=[^\s,] )(-?\d+),(?=\d+(\s|$))", r"\1.", line) for line in lines]
    are_names = all(re.fullmatch(r"\D\S* \d+,\d+\s*", line) for line in lines)
    if not are_names and not any("," in line for line in points):
        lines = points

    def evenness(delimiter: str) -> float:
        try:
            widths = Counter(map(len, cut(lines, delimiter)))
        except csv.Error:
            return 0
        most = max((times for width, times in widths.items() if width > 1), default=0)
        return most / max(widths.total(), 1) * (0.6 if delimiter == " " else 1)

    return max("\t;|, ", key=evenness)


def filled(row: list[str]) -> int:
    """The number of cells, without the empty ones with which spreadsheets pad a row."""
    return max(j + 1 for j, cell in enumerate(row) if cell)


def first_row(rows: Rows) -> int:
    """Where the table starts: below lines such as `#source target`, and below titles."""
    data = [row for row in rows if not row[0].startswith(("#", "%"))] or rows
    width, top = max(map(filled, data[-3:]), default=0), 0
    while top < len(rows) - 1 and rows[top][0].startswith(("#", "%")):
        row = [rows[top][0].lstrip("#%"), *rows[top][1:]]
        if filled(rows[top]) == width and not is_header([row, *data]):
            break  # it may be a row whose id starts so
        top += 1
    # A title may have commas, but it has fewer usual headings than the header below it.
    usual = [sum(bool(_USUAL.fullmatch(cell[:100])) for cell in row) for row in rows[top : top + 6]]
    wide = [i for i, row in enumerate(rows[top : top + 6]) if filled(row) > 1]
    best = max(wide, key=usual.__getitem__, default=0)
    for start in best, *wide[:1]:
        first, *rest = rows[top + start :] or [[]]
        has_numbers = any(_is_word_above_numbers(first, rest, j) for j in range(len(first)))
        is_clear = usual[start : start + 1] > [1] or has_numbers or start in wide[:1]
        if start and is_clear and is_header([first, *rest]):
            return top + start
    return top


def is_header(rows: Rows) -> bool | None:
    """Whether the first row names the columns, or None if these rows do not tell.

    >>> below = [["ann", "bob"], ["bob", "cy"]]
    >>> [is_header([first, *below]) for first in (["from", "to"], ["cy", "dee"], ["boss", "aide"])]
    [True, False, None]
    """
    first, rest = rows[0], rows[1:]
    is_usual = any(_USUAL.fullmatch(cell[:100]) for cell in first)
    if is_usual:  # files that were joined end to end repeat their header
        rest = [row for row in rest if row != first]
    if any(_is_word_above_numbers(first, rest, j) for j in range(len(first))):
        return True
    # Words above words. Going by shape, "node7" is an id like "node12" below it.
    top, *shapes = ([re.sub(r"\d+", "0", cell) for cell in row] for row in (first, *rest))
    if not {cell for row in shapes for cell in row[:2]}.isdisjoint(top[:2]):
        return False
    odd = [_stands_out(cell, Counter(column)) for cell, column in zip(top, zip(*shapes))]
    return True if is_usual or odd[:2] == [True, True] or any(odd[2:]) else None


def _is_word_above_numbers(first: list[str], rest: Rows, j: int) -> bool:
    if NUMBER.fullmatch(first[j].lstrip("#%")) or (j > 0 and first[j] in MISSING):
        return False
    below = [row[j] for row in rest if j < len(row) and row[j] not in MISSING]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in below) > 0.9 * len(below)


def _stands_out(cell: str, column: Counter[str]) -> bool:
    """Whether the cell is new, in a column where hardly any other is."""
    once = sum(count == 1 for count in column.values())
    return cell not in column and once + 1 < column.total() / 20
