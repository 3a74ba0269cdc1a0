"""A table: named columns of cells, in which ids keep their spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

import numpy as np

from tinygnn.io.writing import FilePath

MISSING = frozenset({"", "?", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # "007" is a name, not the number 7
_FLOAT = re.compile(r"-?(0|[1-9][0-9]*)(\.0|(\.[0-9]*)?[eE]\+[0-9]+)")  # 7.0 or 7e+00


class Table:
    """Each of `columns` is an array of numbers, or of the text in its cells.

    `path` says where the table came from, for error messages.

    >>> table = Table("pets", {"id": [7, 3], "kind": ["cat", None]})
    >>> table.keys("id"), table.text("kind").tolist()
    (array([7, 3]), ['cat', ''])
    """

    has_header = True
    may_have_header = False  # whether the first row was taken for data, but might be a header
    delimiter = ","
    decimal: str | None = None  # the mark that the user stated
    unnamed: str | None = None  # a first column without a heading, as pandas and R write

    def __init__(self, path: FilePath, columns: Mapping[str, Iterable[Any]]) -> None:
        self.path, self.names = path, list(columns)
        self.columns = {name: _as_text(cells) for name, cells in columns.items()}

    @classmethod
    def from_frame(cls, frame: Any) -> "Table":
        """From a pandas `frame`. An index counts as a column unless it only numbers the rows."""
        if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
            frame = frame.reset_index(names=[name or "id" for name in frame.index.names])
        table = cls("the DataFrame", {})
        table.has_header = list(frame.columns) != list(range(frame.shape[1]))
        for j, (name, cells) in enumerate(frame.items(), 1):
            is_numbers = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "if"
            values = cells.to_numpy() if is_numbers else cells.to_numpy(object, na_value=None)
            table.names.append(str(name if table.has_header else j))
            table.columns[table.names[-1]] = values if is_numbers else _as_text(values)
        if len(table.columns) < len(table.names):
            raise ValueError("two columns of the DataFrame have the same name")
        return table

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def where(self, row: int) -> str:
        """How to name a row in an error."""
        return f"{self.path}, item {row + 1}"

    def find(self, key: str | int) -> str | None:
        """The name of the column `key`, given in any letter case, or by its number from 1."""
        if key in self.columns:
            return str(key)
        named = (name for name in self.names if name.lower() == str(key).lower())
        numbered = (name for j, name in enumerate(self.names, 1) if str(j) == str(key))
        return next(chain(named, numbered), None)

    def column(self, key: str | int) -> str:
        """`find(key)`, for a column that must be there."""
        if name := self.find(key):
            return name
        raise ValueError(
            f"{self.path} has no column {key!r}; its columns are: {listed(self.names)}"
        )

    def data_columns(self) -> list[str]:
        """All but empty ones, and row numbers under no heading."""
        names = self.names[bool(self.unnamed and len(self.names) > 2) :]
        return [n for n in names if self.parsed(n) is not None or any(self.text(n)) or not self]

    def parsed(self, name: str) -> np.ndarray | None:
        """The column `name` as numbers, if it is known to hold nothing else."""
        column = self.columns[self.column(name)]
        return None if column.dtype == object else column

    def text(self, name: str) -> np.ndarray:
        """The cells of the column `name`, as they are written."""
        column = self.columns[self.column(name)]
        return column if column.dtype == object else _as_text(column.tolist())

    def distinct(self, *names: str) -> tuple[list[str], np.ndarray]:
        """(the different cells of the columns `names`, for each cell its place among them)"""
        return factorize(chain.from_iterable(self.text(name).tolist() for name in names))

    def ids(self, *names: str) -> tuple[np.ndarray, np.ndarray]:
        """(the ids in these columns in order, each cell's place among them as (columns, rows))

        They are integers if all are written as such, and otherwise text. `names` are the columns.
        """
        columns = [self.columns[self.column(name)] for name in names]
        if all(column.dtype.kind == "i" for column in columns):
            ids, places = in_order(np.concatenate(columns, dtype=np.int64))
            return ids, places.reshape(len(names), -1)
        cells, codes = self.distinct(*names)
        codes = codes.reshape(len(names), -1)
        numeric = all(cell in MISSING or _INTEGER.fullmatch(whole(cell)) for cell in cells)
        if gaps := (MISSING if numeric else {""}).intersection(cells):
            row, j = np.argwhere(np.isin(codes.T, [cells.index(gap) for gap in gaps]))[0].tolist()
            raise ValueError(f"{self.where(row)}: the id in column {names[j]} is missing")
        ids, places = (
            in_order(np.array([int(whole(c)) for c in cells], int)) if numeric else _sorted(cells)
        )
        return ids, places[codes]

    def keys(self, name: str) -> np.ndarray:
        """The id in each row of the column `name`."""
        ids, places = self.ids(name)
        return ids[places[0]]


def _as_text(cells: Iterable[Any]) -> np.ndarray:
    return np.array(["" if cell is None else str(cell).strip() for cell in cells], object)


def listed(names: list[str]) -> str:
    """The first dozen, for a message."""
    return (", ".join(names[:12]) or "none") + f" and {len(names) - 12:,} more" * (len(names) > 12)


def whole(cell: str) -> str:
    """A whole number that was written as a float, as an integer; any other cell as it is.

    >>> whole("7.0"), whole("1.20e+01"), whole("7.10")
    ('7', '12', '7.10')
    """
    is_whole = _FLOAT.fullmatch(cell) and float(cell) % 1 == 0 and abs(float(cell)) < 2**53
    return str(int(float(cell))) if is_whole else cell


def factorize(cells: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """(the different cells in order of appearance, each cell's place among them)

    >>> factorize("bab")
    (['b', 'a'], array([0, 1, 0]))
    """
    place: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(place.__getitem__, cells), np.int64)
    return list(place), codes


def in_order(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(keys, return_inverse=True)`, but faster for text and for small integers."""
    if keys.dtype == object:
        words, codes = factorize(keys.tolist())
        ordered, places = _sorted(words)
        return ordered, places[codes]
    if not keys.size or keys.min() < 0 or keys.max() >= 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(keys.max() + 1, bool)
    present[keys] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


def _sorted(words: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """(these different words in order, each one's place among them)"""
    order = np.fromiter(sorted(range(len(words)), key=words.__getitem__), np.int64, len(words))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return np.fromiter(words, object, len(words))[order], places
