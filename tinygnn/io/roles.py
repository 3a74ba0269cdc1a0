"""Which column plays which part.

A column gets its role from a flag, from a conventional name, or from its position where the table
has no other sensible reading. Otherwise a `Question` asks.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from tinygnn.io.numerals import is_numeric
from tinygnn.io.tables import Table, in_order, listed

# Names are compared as `plain` leaves them, so "user" is also User_ID and userId.
NAMES = {
    "id": ("id", "node", "vertex", "graph", "file"),
    "relation": ("relation", "predicate", "rel", "edgetype", ":type"),
    "smiles": ("smiles", "canonicalsmiles", "isomericsmiles"),
    "split": ("split",),
}
ONE_KIND = [
    *(["source", "target"], ["src", "dst"], ["head", "tail"], ["subject", "object"]),
    *(["from", "to"], [":start", ":end"], ["fromnode", "tonode"], ["sourcenode", "targetnode"]),
    *(["sender", "receiver"], ["sender", "recipient"], ["node1", "node2"], ["id1", "id2"]),
    ["u", "v"],
]
TWO_KINDS = [["user", item] for item in ("item", "movie", "product", "artist", "book")]
NO_END = ("weight", "label", "class", "sign", "rating", "split", "time", "timestamp", "date")
ROW_NUMBERS = ("id", "edge", "index", "unnamed:0", "row")  # as a column of an edge list
PARTS = (("train", "training"), ("val", "valid", "validation", "dev"), ("test", "testing"))


class Question(ValueError):
    """The files can be read in several ways. Each of `answers` is the flags that choose one.

    `message` says what is unclear.
    """

    def __init__(self, message: str, *answers: list[str]) -> None:
        super().__init__(
            f"{message} Say {' or '.join(map(' '.join, answers))}" if answers else message
        )
        self.answers = answers


@dataclass(frozen=True)
class Ends:
    """An edge list's two columns of nodes, and whether they name one kind of node or two.

    Where two kinds share ids, `prefixes` keep them apart: user:1 is not item:1.
    """

    source: str = ""
    target: str = ""
    kinds: int = 1
    prefixes: list[str] = field(default_factory=lambda: ["", ""])


@dataclass(frozen=True)
class Roles:
    """What the user has said about the tables. A column is a name, or a number from 1.

    source, target   the columns where an edge starts and ends
    relation         the column of an edge's type
    smiles           the column of molecules
    id               the column that names the rows of a table of nodes or graphs
    bipartite        whether the two ends are different kinds of node
    decimal          the decimal mark, "." or ","
    header           whether the first row holds headings
    """

    source: str | None = None
    target: str | None = None
    relation: str | None = None
    smiles: str | None = None
    id: str | None = None
    bipartite: bool | None = None
    decimal: str | None = None
    header: bool | None = None

    def column(self, table: Table, role: str) -> str | None:
        """The column that was given for `role`, or else the one with a name from `NAMES`.

        The result is a heading of `table`, or None.
        """
        if (given := getattr(self, role, None)) is not None:
            return table.column(given)
        if role == "relation" and not (self.source or self.target) and _is_triples(table):
            return table.names[1]
        return named(table, *NAMES.get(role, ()))

    def id_column(self, table: Table) -> str:
        """Of a table with a row for each node or graph."""
        return self.column(table, "id") or table.names[0]

    def ends(self, table: Table) -> tuple[str, str]:
        """The columns of `table` where the edges start and end."""
        usual = conventional(table) or (None, None)
        source, target = self.column(table, "source"), self.column(table, "target")
        source, target = source or usual[0], target or usual[1]
        if source and source == target:
            raise ValueError(f"column {source} cannot be both ends: give --source and --target")
        if source and target:
            return source, target
        relation = self.column(table, "relation")
        free = [n for n in table.data_columns() if n != relation and plain(n) not in NO_END]
        if source or target:
            if len(free := [name for name in free if name not in (source, target)]) == 1:
                return source or free[0], target or free[0]
            raise ValueError(f"give both --source and --target, from: {listed(table.names)}")
        return _by_position(table, free)


def plain(name: str) -> str:
    """A heading without its case, its separators, a last "id" and Neo4j's id space.

    >>> [plain(name) for name in ("User_ID", "movieId", "Id", ":START_ID(User)", "name:ID")]
    ['user', 'movie', 'id', ':start', 'id']
    """
    name = re.sub(r"[ _.-]|\(.*\)$", "", name.lower())
    return "id" if name.endswith(":id") else name.removesuffix("id") or name


def named(table: Table, *names: str) -> str | None:
    """The column with the first of these plain names that the table has."""
    columns = {plain(name): name for name in reversed(table.names)}
    return next((columns[name] for name in names if name in columns), None)


def parts(table: Table, column: str) -> list[np.ndarray]:
    """Three masks: the rows whose cell in `column` says train, val and test."""
    words, codes = table.distinct(column)
    words = [word.lower() for word in words]
    if odd := set(words).difference(["", "na", "nan"], *PARTS):
        place = table.where(int((codes == words.index(min(odd))).argmax()))
        raise ValueError(f"{place}: a split is train, val or test, not {min(odd)!r}")
    return [np.isin(words, part)[codes] for part in PARTS]


def conventional(table: Table) -> tuple[str, str] | None:
    """The two columns whose names say that they are the ends."""
    columns = {plain(name): name for name in reversed(table.names)}
    pairs = ((columns[a], columns[b]) for a, b in ONE_KIND + TWO_KINDS if {a, b} <= columns.keys())
    return next(pairs, None)


def _by_position(table: Table, free: list[str]) -> tuple[str, str]:
    """The first two of the `free` columns, if no other two could be meant."""
    path = table.path
    if smiles := named(table, *NAMES["smiles"]):
        raise ValueError(f"{path} has molecules in its column {smiles}, and no edges")
    if _is_matrix(table):
        raise ValueError(
            f"{path} looks like an adjacency matrix, or a table of nodes for --nodes. Write a row "
            "for each edge, under the header source,target"
        )
    if len(free) < 2 and len(table.names) < 2:
        place = table.where(0) if len(table) else path
        raise ValueError(
            f"{place}: an edge list needs two node ids in each row, with a comma, tab, semicolon, "
            "bar or space between them"
        )
    is_keyed = len(free) < 2 or (plain(free[0]) in ROW_NUMBERS and len(table) > 3)
    is_keyed = is_keyed and len(_values(table, table.names[0])) == len(table)
    may_be_ends = len(free) >= 2 and not is_keyed and all(_holds_ids(table, n) for n in free[:2])
    # Without a header, numbers after two columns are weights or times by convention.
    is_usual = not table.has_header and all(is_numeric(table, name) for name in free[2:])
    are_words = is_usual and not any(is_numeric(table, name) for name in free[:2])
    if may_be_ends and (len(free) == 2 or are_words):
        return free[0], free[1]

    shares = _shares(table, free[:6])
    best = max(shares, key=shares.__getitem__, default=(*free, *table.names[::-1])[:2])
    if is_keyed and not any(shares.values()):
        raise ValueError(
            f"{path} looks like a table of nodes: give it as --nodes, after the edges. If "
            "these are edges, name their ends with --source and --target"
        )
    if may_be_ends:
        first = shares[free[0], free[1]]
        rival = max((s for pair, s in shares.items() if pair != (free[0], free[1])), default=0)
        is_clear = rival <= max(first, 0.5) if is_usual else first > 2 * rival
        if is_clear or (first >= 0.9 and not table.has_header):
            return free[0], free[1]
        if first > 0.7 * rival and len(_values(table, free[0])) < len(table):
            best = free[0], free[1]  # a count may well share as many numbers with either end
    # Where no two columns share an id, the middle one of three may be a relation.
    is_open = len(free) == 3 and not any(shares.values()) and not is_numeric(table, free[1])
    answers = [(free[0], free[2]), (free[0], free[1])] if is_open else [best]
    raise Question(
        f"{path} has the columns {listed(table.names)}: which two are the ends of an edge?",
        *(["--source", a, "--target", b] for a, b in answers),
    )


def _values(table: Table, name: str) -> np.ndarray:
    column = table.columns[name]
    return in_order(column)[0] if column.dtype.kind == "i" else np.array(table.distinct(name)[0])


def _holds_ids(table: Table, name: str) -> bool:
    """Ids may look like 1501.10, but then not as measurements do: with a sign, or as 0.5."""
    if (values := table.parsed(name)) is not None:
        return not ((values < 1) & (np.floor(values) < values)).any()
    return not any(re.fullmatch(r"(0|-\d+)[.,]\d*[1-9]0*", c) for c in table.text(name)[:200])


def _shares(table: Table, names: list[str]) -> dict[tuple[str, str], float]:
    """For each two columns, the ids that both have as a share of those that either has."""
    values = {name: _values(table, name) for name in names if _holds_ids(table, name)}
    shares = {}
    for (a, first), (b, second) in combinations(values.items(), 2):
        if first.dtype.kind != second.dtype.kind:
            first, second = first.astype(str), second.astype(str)
        both = len(np.intersect1d(first, second, assume_unique=True))
        shares[a, b] = both / max(len(first) + len(second) - both, 1)
    return shares


def _is_triples(table: Table) -> bool:
    """As `ann knows bob`: the outer columns share ids, and the words between them are no ids."""
    if table.has_header or len(table.names) != 3:
        return False
    a, b, c = table.names
    if is_numeric(table, b) or is_numeric(table, a) != is_numeric(table, c):
        return False
    shares = _shares(table, table.names)
    return shares.get((a, c), 0) > 2 * max(shares.get((a, b), 0), shares.get((b, c), 0))


def _is_matrix(table: Table) -> bool:
    """Numbers throughout, after any row names, in a square or as 0 and 1 alone."""
    names = table.names[table.has_header :]
    if min(len(names), len(table)) < 3 or not all(is_numeric(table, name) for name in names):
        return False
    return len(names) == len(table) > 3 or all(len(_values(table, name)) <= 2 for name in names)
