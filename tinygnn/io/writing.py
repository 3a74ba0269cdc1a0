"""Write a file whole or not at all, and write tables that are safe to open in a spreadsheet."""

import csv
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

FilePath = str | os.PathLike[str]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_writable(path: FilePath) -> None:
    """Fail now, rather than after an hour of training."""
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not path.exists() and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise OSError(f"cannot write {path}: the folder {path.parent} is missing or read-only")


@contextmanager
def replacing(path: FilePath, mode: str, **options: Any) -> Iterator[IO[Any]]:
    """An open file that takes the place of `path` only once it is complete."""
    check_writable(path)
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device is not replaced
        with open(path, mode, **options) as file:
            yield file
        return
    path = Path(path).resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_table(path: FilePath | None, columns: Mapping[str, ArrayLike]) -> None:
    """Write CSV (tab-separated for .tsv) to `path`, or print it.

    `columns` maps each heading to its cells. Text that a spreadsheet would run as a formula gets a
    leading apostrophe. A file with accents starts with a byte order mark, without which Excel
    garbles them. Numbers keep all their digits.

    >>> write_table(None, {"id": ["=1+1", "-3", "Ann, B."], "score": [0.5, -1 / 4, 1.0]})
    id,score
    '=1+1,0.5
    -3,-0.25
    "Ann, B.",1
    """
    cells = [_cells(np.asarray(column)) for column in columns.values()]
    delimiter = "\t" if str(path).lower().endswith(".tsv") else ","
    texts = (cell for column in [list(columns), *cells] for cell in column if isinstance(cell, str))
    encoding = "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig"
    target = (
        replacing(path, "w", encoding=encoding, newline="") if path else nullcontext(sys.stdout)
    )
    with target as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_as_text, columns))
        writer.writerows(zip(*cells))


def _cells(column: np.ndarray) -> list[Any]:
    if column.dtype.kind == "f":
        return [text.removesuffix(".0") for text in column.astype(str).tolist()]
    return column.tolist() if column.dtype.kind in "iu" else list(map(_as_text, column.tolist()))


def _as_text(value: object) -> str:
    text = str(value).replace("\r", "\n")
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) and not is_number else text
