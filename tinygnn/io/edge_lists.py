"""An edge list: which columns are its ends, and whether its first row is an edge."""

import re
from pathlib import Path

import numpy as np

from tinygnn.io import doubts
from tinygnn.io.joins import id_column
from tinygnn.io.schema import Attributes
from tinygnn.io.source import Source
from tinygnn.io.text import TextTable, read_table
from tinygnn.io.writing import FilePath

_ENDS = (
    ("source", "target"),
    ("src", "dst"),
    ("from", "to"),
    ("head", "tail"),
    ("subject", "object"),
)
_SIDE = re.compile(r"source|target|src|dst|from|to|sender|receiver|recipient|[12]|_[ab]$")


def edge_ends(table: TextTable) -> list[str]:
    """The columns of the senders and the receivers."""
    named = ([table.find(source), table.find(target)] for source, target in _ENDS)
    ends = next(filter(all, named), None) or _first_pair(table.data_columns())
    if len(ends) < 2:
        place = table.where(0) if len(table) else table.path
        raise ValueError(f"{place}: an edge list needs two node ids in each row")
    return [str(name) for name in ends]


def _first_pair(names: list[str]) -> list[str]:
    """The first two columns, unless the second is named like the third.

    >>> _first_pair(["id", "from_user", "to_user"]), _first_pair(["a", "b", "c"])
    (['from_user', 'to_user'], ['a', 'b'])
    """
    stems = [_SIDE.sub("", name.lower()) for name in names[:3]]
    return names[1:3] if len(stems) == 3 and stems[0] != stems[1] == stems[2] else names[:2]


def from_edge_table(table: TextTable, directed: bool, nodes: FilePath | None = None) -> Source:
    """The file of `nodes` is read here only if it is needed to tell a header from an edge."""
    doubts.refuse_matrix(table)
    ends = edge_ends(table)
    ids, pairs = table.ids(*ends)
    if table.is_doubtful and _starts_with_header(table, ids, pairs, nodes):
        return from_edge_table(read_table(table.path, header=True), directed)
    doubts.refuse_stray_word(table, ids, pairs)
    doubts.refuse_node_table(table, ends, pairs)
    others = [name for name in table.data_columns() if name not in ends]
    attributes = {"edge": Attributes(table, others, np.arange(len(table)))}
    ptr = np.array([0, len(ids)])
    return Source(ids, pairs, directed, [Path(table.path).name], ptr, attributes)


def _starts_with_header(
    table: TextTable, ids: np.ndarray, pairs: np.ndarray, nodes: FilePath | None
) -> bool:
    """A header that was read as an edge joins two nodes that no other row names."""
    is_alone = (np.bincount(pairs.ravel())[pairs] == 1).all(axis=0)
    if not len(table) or not is_alone[0] or is_alone.all():
        return False
    if nodes is not None:
        listed = read_table(nodes)
        unlisted = set(map(str, ids)) - set(listed.text(id_column(listed)))
        first = set(map(str, ids[pairs[:, 0]]))
        if unlisted == first or not first <= unlisted:
            return unlisted == first
    raise ValueError(
        f"{table.where(0)}: is {table.delimiter.join(table.first_row)[:60]!r} a header or an edge? "
        "Say --header or --no-header, or head the columns source and target"
    )
