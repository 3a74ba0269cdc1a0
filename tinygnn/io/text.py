"""Tables in text files: CSV, TSV or columns between spaces, with comments, and a header or none."""

import csv
import gzip
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tinygnn.io.arrays import DAMAGE
from tinygnn.io.doubts import refuse_hashtags, refuse_sums
from tinygnn.io.layout import count_titles, cut, delimiter_of, filled, is_header
from tinygnn.io.numerals import decimal_mark
from tinygnn.io.tables import MISSING, NUMBER, Table
from tinygnn.io.writing import FilePath

MAX_CHARACTERS = 2**29  # about 35 million edges
MAX_COLUMNS = 100_000
_SAMPLE = 200  # rows from which the layout is judged
_NO_ROW = re.compile(r'\n(?=[ \t#%,;|"])(?:[ \t]*[#%].*|(?:[ \t,;|]|"")+)(?=\n)')


def read_text(path: FilePath) -> str:
    """A UTF-8 file, which may be gzipped."""
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except (*DAMAGE, gzip.BadGzipFile) as error:
        raise ValueError(f"cannot read {path} ({error}): save it as UTF-8 text or CSV") from None
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path} has more than {MAX_CHARACTERS:,} characters")
    return unicodedata.normalize("NFC", text)  # an accented id is the same id in every file


def read_table(path: FilePath, header: bool | None = None) -> "TextTable":
    """Read a table. Unless `header` says, the first row is one if it is unlike the others."""
    return TextTable(path, read_text(path), header)


class TextTable(Table):
    """The first rows settle the layout, and then `np.loadtxt` reads them all.

    Without a header, the columns are named "1", "2", ... `is_doubtful` says that the first row is
    taken for data, but might be a header.
    """

    def __init__(self, path: FilePath, text: str, header: bool | None) -> None:
        self.path, self._spelt = path, dict[str, np.ndarray]()
        # Comments and empty rows become blank lines, so that every line keeps its number.
        self._bytes = _NO_ROW.sub("\n", f"\n{text}\n").encode()
        lines = list(islice(filter(str.strip, self._lines()), _SAMPLE))
        if any(len(line) > 30 * MAX_COLUMNS for line in lines):
            raise ValueError(f"{path} is no table: a line has over {30 * MAX_COLUMNS:,} characters")
        self.delimiter = delimiter_of(lines)

        sample = list(islice(self._rows(), _SAMPLE))
        del sample[: count_titles([row for _, row in sample])]
        rows = [row for _, row in sample]
        if header is None and rows:
            header = is_header(rows)
        self.has_header, self.is_doubtful = bool(rows and header), header is None
        self.first_row = rows[0] if rows else ["1", "2"]
        self.names = self._names(rows)
        self.decimal = decimal_mark(rows, default="" if self.delimiter == ";" else None)

        data = [(number, row) for number, row in sample if not header or row != rows[0]]
        if data:
            self._keep_data(sample[0][0], data[0][0])
            refuse_hashtags(self, text, self.delimiter, sample[0][0])
            refuse_sums(self, text, self.delimiter)
            self.columns = self._parse([row for _, row in data])
        else:
            self.columns = {name: np.empty(0, object) for name in self.names}

    def text(self, name: str) -> np.ndarray:
        """A column of numbers is read again, because as an id or a class 1.10 is not 1.1."""
        if self.parsed(name := self.column(name)) is not None and name not in self._spelt:
            self._spelt |= self._load({self.names.index(name): "O"})
        return self._spelt.get(name, self.columns[name])

    def data_columns(self) -> list[str]:
        """All but empty ones, and the row numbers that pandas and R write under no heading."""
        headed = list(zip(self.names, self.first_row))
        if self.has_header and not self.first_row[0] and len(self.names) > 2:
            del headed[0]
        return [n for n, top in headed if top or self.parsed(n) is not None or any(self.text(n))]

    def where(self, row: int) -> str:
        return f"{self.path}, line {next(islice(self._rows(), row, None))[0]}"

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._bytes), "utf-8")  # a StringIO is 4 times as large

    def _rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """(line number, cells) for each row. Only the sample and the errors come this slow way."""
        reader, number = cut(self._lines(), self.delimiter, strict), 0
        try:
            for row in reader:
                if row:
                    yield number, [cell.strip() for cell in row]
                number = reader.line_num
        except csv.Error as error:
            raise ValueError(f"{self.path}, line {number}: {error}; is a quote open?") from None

    def _names(self, rows: list[list[str]]) -> list[str]:
        names = [str(j + 1) for j in range(len(self.first_row))]
        if self.has_header:
            names = [name or number for name, number in zip(self.first_row, names)]
            del names[max(map(filled, rows)) :]
        if len(names) > MAX_COLUMNS:
            raise ValueError(f"{self.path} has more than {MAX_COLUMNS:,} columns")
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise ValueError(f"{self.path}: the header names the column {repeated[0]!r} twice")
        return names

    def _keep_data(self, top: int, first: int) -> None:
        """Blank the lines above line `first`, and the header (line `top`) wherever it recurs."""
        *above, data = self._bytes.split(b"\n", first)
        self._bytes = b"\n" * first + data
        if self.has_header:  # files that were joined end to end repeat it
            self._bytes = self._bytes.replace(b"\n%s\n" % above[top], b"\n\n")
        if b'"' in data and self.delimiter != " ":  # NumPy sees no quote after a space
            self._bytes = re.sub(
                rb'([\n%s]) +"(?!")' % self.delimiter.encode(), rb'\1"', self._bytes
            )

    def _parse(self, sample: list[list[str]]) -> dict[str, np.ndarray]:
        """Columns that begin as numbers are read as such, which is several times as fast."""
        width = len(self.names)
        floats = "f8" if self.decimal in (".", None) else "O"  # where 1.200 may be 1200
        kinds = {j: _kind({r[j] for r in sample if j < len(r)}, j, floats) for j in range(width)}
        if "i8" in kinds.values() and re.search(rb"0(?<![-+.\w]0)\d", self._bytes):  # like 007?
            kinds = {j: floats if kind == "i8" else kind for j, kind in kinds.items()}
        is_open = self._bytes.count(b'"') % 2 == 1  # then one cell might swallow the rest
        if not is_open:
            with suppress(ValueError):
                return self._load(kinds, is_tidy=True)
        for number, row in self._rows(strict=is_open):
            if len(row) < width or any(row[width:]):
                advice = "; put a cell with a comma in quotes" * (self.delimiter == ",")
                raise ValueError(
                    f"{self.path}, line {number}: expected {width} columns, found {len(row)}"
                    + advice * (len(row) > width)
                )
        with suppress(ValueError):
            return self._load(kinds)
        return self._load(dict.fromkeys(kinds, "O"))

    def _load(self, kinds: dict[int, str], is_tidy: bool = False) -> dict[str, np.ndarray]:
        """Read these columns. In a tidy table they are all there are, and no number is missing."""
        convert: Any = {"O": cache(str.strip)}  # with the cache, equal cells are stored once
        if not is_tidy:
            convert["f8"] = lambda cell: np.nan if cell.strip() in MISSING else float(cell)
        with warnings.catch_warnings():
            # Before 2.3, NumPy only warns when it cuts 1.5 down to an integer.
            warnings.filterwarnings("error", "loadtxt", DeprecationWarning)
            columns = np.loadtxt(
                self._lines(),
                [(self.names[j], kind) for j, kind in kinds.items()],
                comments=None,
                delimiter=self.delimiter.strip(" ") or None,
                converters={j: convert[kind] for j, kind in kinds.items() if kind in convert},
                usecols=None if is_tidy else list(kinds),
                ndmin=1,
                quotechar='"',
            )
        return {self.names[j]: columns[self.names[j]] for j in kinds}


def _kind(cells: set[str], j: int, floats: str) -> str:
    """The dtype of column j. Ids come early; a later column may be 0 at first, and then 0.5."""
    if (j < 4 or floats == "O") and all(cell.removeprefix("-").isdecimal() for cell in cells):
        return "i8"
    given = cells - MISSING
    return floats if given and all(NUMBER.fullmatch(c) and "," not in c for c in given) else "O"
