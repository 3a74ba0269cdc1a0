"""Files that would be read without an error, but probably not as they were meant."""

import re
from itertools import islice

import numpy as np

from tinygnn.io.columns import meaning
from tinygnn.io.numerals import is_numeric
from tinygnn.io.tables import NUMBER, Table

_SUMS = re.compile(r"(grand |sub)?(totals?|totale|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


def refuse_hashtags(table: Table, text: str, delimiter: str, top: int) -> None:
    """A row that starts with an id like #python must not vanish as a comment."""
    number, counted = 1, 0
    for found in re.finditer(r"\n(#[^\W\d].*)", text) if "#" in text else ():
        number, counted = number + text.count("\n", counted, found.end()), found.end()
        cells = found[1].split(delimiter.strip(" ") or None)
        if number > top and len(cells) == len(table.names):
            raise ValueError(
                f"{table.path}, line {number}: is {found[1][:40]!r} a row or a comment? "
                'Put the id in "quotes", or a space after the #'
            )


def refuse_sums(table: Table, text: str, delimiter: str) -> None:
    """The row of sums under a spreadsheet must not become a node."""
    padding = ' \t\n"' + delimiter
    above, _, last = text.rstrip(padding).rpartition("\n")
    cell = last.lstrip(padding).split(delimiter)[0].strip(padding)
    if _SUMS.fullmatch(cell) and re.search(r"\d", last) and above.strip():
        line = above.count("\n") + 2
        raise ValueError(
            f"{table.path}, line {line}: is {cell!r} an id, or a row of sums? Delete the row, "
            "or move it up if it is data"
        )


def refuse_matrix(table: Table) -> None:
    """An adjacency matrix would pass for a short edge list with many columns."""
    width, count = len(table.names), len(table)
    if count < 4 or width not in (count, count + 1):
        return
    if table.has_header:
        is_matrix = table.names[-count:] == table.text(table.names[0]).tolist()
    else:
        is_matrix = width == count and all(is_numeric(table, name) for name in table.names)
    if is_matrix:
        raise ValueError(
            f"{table.path} looks like an adjacency matrix: write a row for each edge, under the "
            "header source,target"
        )


def refuse_node_table(table: Table, ends: list[str], pairs: np.ndarray) -> None:
    """There each id occurs once, and the next column holds something else."""
    is_keyed = ends[0].lower() == "id" and len(table) > 3
    if is_keyed and (np.bincount(pairs.ravel())[pairs[0]] == 1).all():
        raise ValueError(
            f"{table.path} looks like a table of nodes: give it as --nodes, after the edges. If "
            "these are edges, head their ends source and target"
        )


def refuse_stray_word(table: Table, ids: np.ndarray, pairs: np.ndarray) -> None:
    """One word, used once among many numbers, is a slip of the hand rather than a node."""
    if ids.dtype != object or len(ids) <= 10:
        return
    words = list(islice((i for i, name in enumerate(ids) if not NUMBER.fullmatch(name)), 2))
    if len(words) == 1 and (uses := pairs == words[0]).sum() == 1:
        raise ValueError(
            f"{table.where(int(uses.any(axis=0).argmax()))}: {ids[words[0]]!r} is the only id "
            "that is no number: correct it, or give that node a number"
        )


def refuse_respelt(table: Table, ids: np.ndarray, unlisted: np.ndarray) -> None:
    """A node that the table lacks must not be among its `ids` as Ann for ann, or 7 for 007."""

    def plain(name: str) -> str:
        return meaning(name).casefold().lstrip("0")

    lacking = {plain(name): name for name in unlisted.tolist()}
    for row, name in enumerate(ids.tolist() if lacking else ()):
        if plain(name) in lacking:
            raise ValueError(
                f"{table.where(row)}: the id {name!r} is {lacking[plain(name)]!r} in the edges: "
                "spell them alike, or give each a row if they are two nodes"
            )
