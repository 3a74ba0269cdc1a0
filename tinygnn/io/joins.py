"""Join a table of nodes, or of graphs, to what was read, by id."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tinygnn.io import doubts
from tinygnn.io.schema import Attributes
from tinygnn.io.source import Source
from tinygnn.io.tables import NUMBER, Table, in_order
from tinygnn.io.text import TextTable, read_table
from tinygnn.io.writing import FilePath

_IDS = ("id", "node", "node_id", "node id", "nodeid", "vertex", "graph", "graph_id", "file")


def with_node_table(source: Source, path: FilePath, header: bool | None) -> Source:
    """Nodes that only the table has are isolated; those that it lacks have no attributes."""
    if len(source.names) != 1:
        raise ValueError(f"a node table goes with one graph, not with {len(source.names)}")
    table, key = _read_by_id(path, source.ids, header)
    both = [source.ids, table.keys(key)]
    if any(keys.dtype == object for keys in both):  # then 7 is the text "7"
        both = [np.array(list(map(str, keys.tolist())), object) for keys in both]
    ids, numbers = in_order(np.concatenate(both))
    old, places = np.split(numbers, [len(source.ids)])
    if ids.dtype == object:
        doubts.refuse_respelt(table, both[1], ids[np.setdiff1d(old, places)])
    if len(source.ids) and len(ids) == len(source.ids) + np.count_nonzero(np.bincount(places)):
        raise ValueError(
            f"no id in column {key} of {path} is a node of {source.names[0]}, such as "
            f"{source.ids[0]}: put the ids first, or call their column id"
        )
    attributes = {**source.attributes, "node": _joined(table, key, places, len(ids))}
    ptr = np.array([0, len(ids)])
    return Source(ids, old[source.pairs], source.directed, source.names, ptr, attributes)


def with_graph_table(source: Source, path: FilePath, header: bool | None) -> Source:
    """The table names each graph by its file, with or without the ending, or by its number."""
    place = {Path(name).stem: i for i, name in enumerate(source.names)}
    place |= {key: i for i, name in enumerate(source.names) for key in (Path(name).name, name)}
    table, key = _read_by_id(path, np.array(list(place)), header)
    places = np.array([place.get(name, -1) for name in table.text(key).tolist()], np.int64)
    if (places < 0).any():
        row = int(places.argmin())
        raise ValueError(
            f"{table.where(row)}: there is no graph {table.text(key)[row]!r}; "
            f"they are named like {source.names[0]!r}"
        )
    attributes = {**source.attributes, "graph": _joined(table, key, places, len(source.names))}
    return replace(source, attributes=attributes)


def _read_by_id(path: FilePath, known: np.ndarray, header: bool | None) -> tuple[TextTable, str]:
    """A table with a row for each of some `known` ids, and the name of its id column."""
    if not len(table := read_table(path, header)):
        raise ValueError(f"{path} has no rows")
    if header is None and not table.has_header and len(table) > 1:
        # Words above words: a header, if none of them is an id or turns up again.
        first = table.first_row
        if not any(map(NUMBER.fullmatch, first)) and first[0] not in map(str, known.tolist()):
            is_new = not any(cell in table.text(n)[1:] for cell, n in zip(first, table.names))
            table = read_table(path, True) if is_new else table
    return table, id_column(table)


def id_column(table: Table) -> str:
    return next(filter(None, map(table.find, _IDS)), table.names[0])


def _joined(table: TextTable, key: str, places: np.ndarray, count: int) -> Attributes:
    """The table's other columns, for `count` items of which row i describes item `places[i]`."""
    rows = np.full(count, -1)
    rows[places] = np.arange(len(places))
    names = [name for name in table.data_columns() if name != key]
    if (repeats := np.flatnonzero(rows[places] != np.arange(len(places)))).size:
        pairs = ((c[repeats], c[rows[places[repeats]]]) for c in table.columns.values())
        differs = np.any([(a != b) & ((a == a) | (b == b)) for a, b in pairs], axis=0)  # NaN != NaN
        if differs.any():
            row = int(repeats[differs][0])
            raise ValueError(
                f"{table.where(int(rows[places[row]]))}: the id {table.text(key)[row]} already has "
                f"another row ({table.where(row)}); write several labels in one cell, as a;b"
            )
    return Attributes(table, names, rows)
