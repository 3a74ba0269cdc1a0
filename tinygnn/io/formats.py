"""Read graphs from a file or a folder, in the format that each name's ending says."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from tinygnn.graph import Graph, unbatch
from tinygnn.io import edge_lists, joins
from tinygnn.io.columns import natural_order
from tinygnn.io.graph6 import read_graph6
from tinygnn.io.markup import read_markup
from tinygnn.io.schema import LEVELS, Attributes, Schema, usual_weight
from tinygnn.io.source import Source
from tinygnn.io.tables import Table
from tinygnn.io.text import TextTable, read_text
from tinygnn.io.writing import FilePath

_MARKUP = (".graphml", ".gexf", ".gml")
_GRAPH6 = (".g6", ".graph6")
_UNREAD = (".json", ".adjlist", ".dot")  # which might pass for edge lists
_EDGE_LISTS = (".csv", ".tsv", ".txt", ".edges", ".edgelist", ".el")
GRAPH_ENDINGS = _MARKUP + _GRAPH6 + _EDGE_LISTS


def read(
    path: FilePath,
    nodes: FilePath | None = None,
    directed: bool = False,
    *,
    graphs: FilePath | None = None,
    header: bool | None = None,
) -> Source:
    """The graphs in a file or folder, with a table of `nodes` or of `graphs` joined by id.

    `directed` is for edge lists: the other formats say it themselves.
    """
    path = Path(path)
    if path.is_dir():
        files = _graph_files(path, graphs)
        source = _together(path, {file: _read_file(file, directed, header) for file in files})
    else:
        source = _read_file(path, directed, header, nodes)
    if nodes is not None:
        source = joins.with_node_table(source, nodes, header)
    return source if graphs is None else joins.with_graph_table(source, graphs, header)


def read_graph(
    edges: FilePath,
    nodes: FilePath | None = None,
    directed: bool = False,
    *,
    label: str | int | None = None,
    label_type: str | None = None,
    weight: str | int | None = None,
    header: bool | None = None,
) -> Graph:
    """One graph, with the user's ids in `node_ids`, the `label` column in y and the others in x.

    A node without a label has class -1 or the value NaN, and a missing feature is NaN. The edges'
    columns become `edge_weight` and `edge_attr`. `read` also gives the names of the classes.
    """
    source = read(edges, nodes, directed, header=header)
    if len(source.names) != 1:
        raise ValueError(f"{edges} holds {len(source.names)} graphs, not one: use read_graphs")
    return source.graph(source.schema(label, label_type, weight, "node"))


def read_graphs(
    path: FilePath, directed: bool = False, schema: Schema | None = None
) -> list[Graph]:
    """Every graph in a file or a folder, with the nodes' attributes encoded alike in x.

    Files come in natural order, g2 before g10. The `schema` of another `Source` gives its encoding.
    """
    source = read(path, directed=directed)
    return unbatch(source.graph(schema or source.schema(level="graph")))


def is_table(path: Path) -> bool:
    """Whether this is one file of rows and columns."""
    if path.is_dir() or _ending(path) in _MARKUP + _GRAPH6 + _UNREAD:
        return False
    return not re.search(r"^%%MatrixMarket|^\S+ \S+ \{.*\}$", read_text(path)[:2000], re.MULTILINE)


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _graph_files(folder: Path, table: FilePath | None) -> list[Path]:
    """Where there are graph formats, the text files beside them are taken for notes and tables."""
    files = [
        file
        for file in sorted(folder.rglob("*"), key=lambda file: natural_order(file.as_posix()))
        if file.is_file()
        and not file.name.lower().startswith((".", "readme"))
        and not (table and file.samefile(table))
    ]
    for endings in (_MARKUP + _GRAPH6, _EDGE_LISTS):
        if found := [file for file in files if _ending(file) in endings]:
            return found
    raise ValueError(f"{folder} has no file ending in {' '.join(GRAPH_ENDINGS)}")


def _read_file(
    path: Path, directed: bool, header: bool | None, nodes: FilePath | None = None
) -> Source:
    if (ending := _ending(path)) in _UNREAD:
        raise ValueError(f"cannot read {path}: save the graph as GraphML, or as an edge list")
    if ending in _GRAPH6:
        return read_graph6(path)
    text = "" if ending in _MARKUP else read_text(path)
    if ending in _MARKUP or re.search(r"^\S+ \S+ \{.*\}$", text[:2000], re.MULTILINE):
        return read_markup(path, ending, directed)
    if text.startswith("%%MatrixMarket"):  # its first row is the matrix's size
        text = re.sub(r"^(?=[^%\n])", "% ", text, count=1, flags=re.MULTILINE)
    return edge_lists.from_edge_table(TextTable(path, text, header), directed, nodes)


def _together(folder: Path, files: dict[Path, Source]) -> Source:
    parts = list(files.values())
    if len({part.directed for part in parts}) > 1:
        raise ValueError(f"{folder} mixes directed and undirected graphs")
    attributes = {at: _stacked(folder, [p.attributes[at] for p in parts], at) for at in LEVELS}
    names = [
        file.relative_to(folder).as_posix() + f":{name}" * (len(part.names) > 1)
        for file, part in files.items()
        for name in part.names
    ]
    ptr = np.cumsum(np.concatenate([[0], *(np.diff(part.ptr) for part in parts)]))
    firsts = np.cumsum([0, *(len(part.ids) for part in parts)])
    pairs = np.hstack([part.pairs + first for part, first in zip(parts, firsts)])
    ids = Table(folder, {"id": np.concatenate([part.ids for part in parts])}).keys("id")
    return Source(ids, pairs, parts[0].directed, names, ptr, attributes)


def _stacked(folder: Path, parts: list[Attributes], level: str) -> Attributes:
    """One table of them all. A column that a part lacks is missing in its rows."""
    ends = np.cumsum([len(part.rows) for part in parts])
    columns: dict[str, np.ndarray] = defaultdict(lambda: np.full(ends[-1], "", object))
    for part, end in zip(parts, ends):
        weight = usual_weight(part) if level == "edge" else None  # "3" without a header
        for name in part.names:
            key = "weight" if name == weight else name
            columns[key][end - len(part.rows) : end] = part.table.text(name)
    return Attributes.of(folder, columns, ends[-1])
