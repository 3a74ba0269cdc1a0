"""An equation with lines of numbers under it, as `explain` prints it and the page shows it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

Cell = str | np.ndarray  # text, or a row of numbers


@dataclass
class StepTable:
    equation: str
    lines: list[list[Cell]] = field(default_factory=list)
    senders: list[int | None] = field(default_factory=list)  # whom each line is about
    notes: list[str] = field(default_factory=list)

    def add(self, *cells: Cell, sender: int | None = None) -> None:
        self.lines.append(list(cells))
        self.senders.append(sender)

    def __str__(self) -> str:
        lines = [[_text(cell) for cell in line] for line in self.lines]
        aligned = (line for line in lines if len(line) > 1)  # a lone cell is a remark
        widths = [max(map(len, column)) for column in zip_longest(*aligned, fillvalue="")]
        text = [self.equation]
        for line in lines:
            padded = [cell.ljust(width) for cell, width in zip(line, widths) if width]
            text.append("  " + " ".join(padded if len(line) > 1 else line).rstrip())
        return "\n".join(text)


def cut(tables: Iterable[StepTable], columns: int) -> None:
    """Shorten the rows. All of one width keep the same columns, so that they still add up."""
    by_width = defaultdict(list)
    for table in tables:
        for line in table.lines:
            for i, cell in enumerate(line):
                if not isinstance(cell, str) and len(cell) > columns:
                    by_width[len(cell)].append((table, line, i, cell))
    for width, places in sorted(by_width.items()):
        size = np.abs([row for *_, row in places]).sum(axis=0)
        kept = np.sort(np.argsort(-size, kind="stable")[:columns])
        note = f"Rows of {width} show column{'s' * (columns > 1)} {', '.join(map(str, kept))}."
        for table, line, i, row in places:
            line[i] = row[kept]
            if note not in table.notes:
                table.notes.append(note)


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"[{' '.join(map(_figure, cell.tolist()))}]"


def _figure(number: float) -> str:
    plain = number == 0 or 0.001 <= abs(number) < 100
    return format(number + 0.0, "8.4f" if plain else "8.1e")  # -0 + 0 is 0
