"""Read graphs from a file or a folder, in the format that each name's ending says."""

import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tinygnn.graph import Graph, unbatch
from tinygnn.io import joins
from tinygnn.io.arrays import DAMAGE, MAX_BYTES
from tinygnn.io.columns import natural_order
from tinygnn.io.edge_lists import from_edge_table
from tinygnn.io.graph6 import read_graph6
from tinygnn.io.markup import read_markup, read_matrix_market
from tinygnn.io.roles import Ends, Roles
from tinygnn.io.schema import LEVELS, Attributes, Schema, usual_weight
from tinygnn.io.source import Source
from tinygnn.io.tables import NUMBER, Table
from tinygnn.io.text import TextTable, read_text
from tinygnn.io.writing import FilePath

_MARKUP = (".graphml", ".gexf", ".gml", ".net", ".pajek")
_GRAPH6 = (".g6", ".graph6")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_EDGE_LISTS = (".csv", ".tsv", ".txt", ".edges", ".edgelist", ".el", ".mtx")
GRAPH_ENDINGS = _MARKUP + _GRAPH6 + _EDGE_LISTS
_UNREAD = {
    "JSON": ".json .jsonl .cyjs",
    "an adjacency list": ".adjlist",
    "Graphviz": ".dot .gv",
    "Parquet or Arrow": ".parquet .feather .arrow",
    "NumPy's format": ".npy .npz",
    "MATLAB's or HDF5": ".mat .h5 .hdf5",
    "a pickle": ".pkl .pickle .gpickle .pt .pth",
    "R's format": ".rds .rdata",
    "a Gephi project": ".gephi",
    "RDF": ".ttl .nt .rdf .owl",
    "a chemical format": ".sdf .mol .mol2 .pdb",
    "an archive other than zip": ".tar .tgz .bz2 .xz .7z .rar",
}


def read(
    path: Any,
    nodes: Any = None,
    directed: bool = False,
    *,
    graphs: Any = None,
    like: Ends | None = None,
    **roles: Any,
) -> Source:
    """The graphs at `path` (file, folder or zip), with a table of `nodes` or `graphs` joined by id.

    Any table may be a pandas DataFrame. `roles` are the fields of `Roles`. `directed` is for edge
    lists, and `like` reads one as a model's training file was read.
    """
    said = Roles(**roles)
    content = open_file(path, directed, said, graphs)
    if isinstance(content, Table):
        content = from_edge_table(content, directed, said, like, nodes is not None)
    if nodes is not None:
        content = joins.with_node_table(content, _table_by_id(nodes, content.ids, said), said)
    if graphs is not None:
        known = np.array([key for name in content.names for key in (name, Path(name).stem)])
        content = joins.with_graph_table(content, _table_by_id(graphs, known, said), said)
    return content


def read_table(data: Any, header: bool | None = None, decimal: str | None = None) -> Table:
    """The table in `data`: a text file, a workbook's first sheet or a DataFrame.

    Unless `header` says, the first row is one if it is unlike the others. `decimal` is "." or ",".
    """
    table = open_file(data, False, Roles(header=header, decimal=decimal))
    if not isinstance(table, Table):
        raise ValueError(f"{data} holds a graph, where a table of rows and columns is needed")  # noqa: TRY004
    return table


def read_graph(
    edges: Any,
    nodes: Any = None,
    directed: bool = False,
    *,
    label: str | int | None = None,
    label_type: str | None = None,
    weight: str | int | None = None,
    **roles: Any,
) -> Graph:
    """One graph, with the user's ids in `node_ids`, the `label` column in y and the others in x.

    A node without a label has class -1 or the value NaN, and a missing feature is NaN. The edges'
    columns become `edge_weight` and `edge_attr`. `read` also gives the names of the classes.
    `nodes`, `directed` and `roles` are as for `read`. `label_type` is one of `LABEL_TYPES`, and
    `weight` names the column of edge weights.
    """
    source = read(edges, nodes, directed, **roles)
    if len(source.names) != 1:
        raise ValueError(f"{edges} holds {len(source.names)} graphs, not one: use read_graphs")
    return source.graph(source.schema(label, label_type, weight, "node"))


def read_graphs(
    path: FilePath, directed: bool = False, schema: Schema | None = None
) -> list[Graph]:
    """Every graph in a file or a folder, with the nodes' attributes encoded alike in x.

    Files come in natural order, g2 before g10. The `schema` of another `Source` gives its encoding.
    `path` and `directed` are as for `read`.
    """
    source = read(path, directed=directed)
    return unbatch(source.graph(schema or source.schema(level="graph")))


def open_file(data: Any, directed: bool, roles: Roles, labels: Any = None) -> Table | Source:
    """A table's cells, or the graphs of any other format. A folder's file `labels` is no graph."""
    if isinstance(data, Table | Source):
        return data
    if hasattr(data, "iloc"):
        return _with_decimal(Table.from_frame(data), roles)
    path = Path(data)
    if path.is_dir():
        said: dict[str, Any] = vars(roles) | {"bipartite": False}
        files = _graph_files(path, labels if isinstance(labels, str | Path) else None)
        return _together(path, {file: read(file, None, directed, **said) for file in files})
    ending = _ending(path)
    for name, endings in _UNREAD.items():
        if ending in endings.split():
            raise ValueError(
                f"{path} is {name}, which is not read: save the graph as GraphML or CSV"
            )
    if ending == ".zip":
        with unzipped(path) as inside:
            return open_file(inside, directed, roles)
    if ending in _GRAPH6:
        return read_graph6(path)
    if ending in _MARKUP:
        return read_markup(path, ending, directed)
    if ending in _WORKBOOKS:
        return _with_decimal(TextTable(path, _first_sheet(path), roles.header), roles)
    text = read_text(path)
    if text.startswith("%%MatrixMarket"):
        return read_matrix_market(path, text, roles.bipartite)
    if re.search(r"^\S+ \S+ \{.*\}$", text[:2000], re.MULTILINE):
        return read_markup(path, ending, directed)
    return _with_decimal(TextTable(path, text, roles.header), roles)


def _with_decimal(table: Table, roles: Roles) -> Table:
    if roles.decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark is . or , and not {roles.decimal!r}")
    table.decimal = roles.decimal
    if roles.decimal == "," and isinstance(table, TextTable):  # what NumPy read with a point
        table.columns = {
            n: table.text(n) if c.dtype.kind == "f" else c for n, c in table.columns.items()
        }
    return table


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """The one file in a zip, or else the folder that holds them all, until the block ends."""
    with tempfile.TemporaryDirectory() as temporary:
        inside = Path(temporary, path.name)
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
                names = [n for n in archive.namelist() if not n.startswith("__MACOSX")]
                archive.extractall(inside, [n for n in names if not n.lower().endswith(".zip")])
        except DAMAGE as error:
            raise ValueError(f"cannot read the zip {path}: {error}") from None
        while inside.is_dir() and len(members := list(inside.iterdir())) == 1:
            inside = members[0]
        yield inside


def _first_sheet(path: Path) -> str:
    """As CSV, so that titles and empty rows are found as in any other table."""
    try:
        import pandas as pd

        sheet = pd.read_excel(path, header=None, dtype=object, keep_default_na=False)
    except ImportError as error:
        raise ValueError(
            f"{path} is an Excel workbook: save it as CSV, or install the pandas extra ({error})"
        ) from None
    except DAMAGE as error:
        raise ValueError(f"cannot read the Excel workbook {path}: {error}") from None
    return sheet.to_csv(header=False, index=False, lineterminator="\n")


def _table_by_id(data: Any, known: np.ndarray, roles: Roles) -> Table:
    """A table with a row for each of some `known` ids. A first row that starts with none of them,
    and whose words never recur, is its header."""
    table = read_table(data, roles.header or None, roles.decimal)
    if isinstance(table, TextTable) and (roles.header is False or not table.has_header):
        first = table.first_row
        is_new = not any(map(NUMBER.fullmatch, first)) and first[0] not in map(str, known.tolist())
        is_new = is_new and not any(c in table.text(n)[1:] for c, n in zip(first, table.names))
        if table.has_header != (is_new and len(table) > 1):
            table = read_table(data, not table.has_header, roles.decimal)
    if not len(table):
        raise ValueError(f"{table.path} has no rows")
    return table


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
