"""Numbers as people and spreadsheets write them: 1234.5, 1234,5, $1,234.50 or 12%."""

import re
from collections import Counter

import numpy as np

from tinygnn.io.tables import MISSING, Table

_UNITS = "%$€£"


def _style(point: str, separator: str) -> re.Pattern[str]:
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}([{separator}'\s][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?=[{point}]?[0-9]){whole}([{point}][0-9]*)?([eE][-+]?[0-9]+)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}  # by their decimal mark


def decimal_mark(rows: list[list[str]], default: str | None) -> str | None:
    """The mark that these rows clearly use for decimals, which settles what 1.234 or 1,234 is.

    If they do not tell, a `default` of None takes 1.234 for a decimal, and one of "" doubts it.

    >>> decimal_mark([["1.234", "0,5"]], None), decimal_mark([["1.234", "12"]], None)
    (',', None)
    """
    cells = {cell.strip(_UNITS + " ") for row in rows for cell in row if "." in cell or "," in cell}
    fits = {"".join(mark for mark in ".," if _STYLES[mark].fullmatch(cell)) for cell in cells}
    marks = fits & {".", ","}
    return marks.pop() if len(marks) == 1 else default


def numbers(table: Table, name: str) -> np.ndarray:
    """A column as float64, with NaN where it is missing.

    >>> numbers(Table("prices", {"p": ["1.200,5 €", "0,5 €", "?"]}), "p").tolist()
    [1200.5, 0.5, nan]
    """
    parsed = table.parsed(name)
    values = _from_text(table, name) if parsed is None else parsed.astype(np.float64)
    if (large := np.flatnonzero(np.abs(values) > np.finfo(np.float32).max)).size:
        row = int(large[0])
        raise ValueError(f"{table.where(row)}: {values[row]} in column {name} is too large")
    return values


def _from_text(table: Table, name: str) -> np.ndarray:
    """The whole column decides what a comma or a point means, or else the rest of the table."""
    written, codes = table.distinct(name)
    cells = written
    for unit in _UNITS:
        if all(unit in cell or cell in MISSING for cell in cells):
            cells = [cell.replace(unit, "").strip() for cell in cells]
    misfits = {
        mark: [c not in MISSING and not _STYLES[mark].fullmatch(c) for c in cells] for mark in ".,"
    }
    point = min((table.decimal or "") + ".,", key=lambda mark: sum(misfits[mark]))
    wrong, advice = misfits[point], ""
    if not table.decimal and not any(misfits["."] + misfits[","]):
        wrong = ["," in cell or ("." in cell and table.decimal == "") for cell in cells]
        advice = ": its mark could be for thousands (leave it out) or decimals (add a final 0)"
    if any(wrong):
        row = int(np.array(wrong)[codes].argmax())
        raise ValueError(
            f"{table.where(row)}: {written[codes[row]]!r} in column {name} is not a plain "
            f"number, such as 1234.5{advice}"
        )
    separators = re.compile(rf"[^0-9eE+−{point}-]")
    plain = (separators.sub("", cell).replace(",", ".").replace("−", "-") for cell in cells)
    values = [np.nan if cell in MISSING else float(text) for cell, text in zip(cells, plain)]
    return np.array(values, np.float64)[codes]


def is_numeric(table: Table, name: str) -> bool:
    """Whether a column is meant as numbers, so that a stray word in it is a mistake."""
    if table.parsed(name) is not None:
        return True
    given = [cell for cell in table.text(name).tolist() if cell not in MISSING]
    sample = Counter(re.sub(rf" ?[{_UNITS}] ?", "", c) for c in given[:: len(given) // 200 + 1])
    numeric = [n for c, n in sample.items() if any(s.fullmatch(c) for s in _STYLES.values())]
    return sum(numeric) >= 0.8 * sample.total() > 0
