"""A heterogeneous graph from a table of edges and a table of nodes, with columns of types."""

from __future__ import annotations

import numpy as np

from tinygnn.graph import Graph, HeteroGraph
from tinygnn.io.roles import Roles, named
from tinygnn.io.schema import Attributes
from tinygnn.io.source import Source
from tinygnn.io.tables import MISSING, Table, factorize, whole

NODE_TYPE = "nodetype", "type", "ntype", "kind", ":label"
END_TYPES = ("sourcetype", "srctype", "headtype"), ("targettype", "dsttype", "tailtype")


def read_typed(
    edges: Table, nodes: Table, roles: Roles
) -> tuple[HeteroGraph, dict[str, Source], Attributes]:
    """Join `edges` (source, relation, target) to `nodes` (id, type, ...); `roles` names columns.

    The result is the graph of ids, each type's nodes with the columns in which it has cells, and
    the columns of all the nodes.

    Without a column of types, all nodes are of the type "node"; without one of relations, the
    edges between two types are the relation "to". If two types share ids, the edges need the
    columns source_type and target_type.

    >>> edges = Table("edges", {"source": ["Ann"], "relation": ["wrote"], "target": ["Emma"]})
    >>> nodes = Table("nodes", {"id": ["Ann", "Emma"], "type": ["person", "book"]})
    >>> read_typed(edges, nodes, Roles())[0].edge_types
    [('person', 'wrote', 'book')]
    """
    key, kind_column = roles.id_column(nodes), named(nodes, *NODE_TYPE)
    ids, kinds = _cells(nodes, key), _cells(nodes, kind_column, "node")
    place: dict[tuple[str, str], int] = {}
    for row, node in enumerate(zip(kinds, ids)):
        if place.setdefault(node, row) != row:
            raise ValueError(f"{nodes.where(row)}: the {node[0]} {node[1]} already has a row")
    kind_of: dict[str, str | None] = {}  # None, if several types have the id
    for own_kind, name in place:
        kind_of[name] = None if name in kind_of else own_kind

    pairs = []
    source, target, source_type, target_type, relation_column = edge_columns(edges, roles)
    for column, stated in (source, source_type), (target, target_type):
        names = _cells(edges, column)
        if stated or not kind_column:
            own: list = _cells(edges, stated, "node")
        elif None in (own := list(map(kind_of.get, names))):
            name = names[row := own.index(None)]
            problem = "several types have that id" if name in kind_of else "it has no row there"
            raise ValueError(
                f"{edges.where(row)}: {nodes.path} does not tell the type of {name}, as {problem}. "
                "Mend that, or give the edges the columns source_type and target_type"
            )
        pairs.append([place.setdefault(node, len(place)) for node in zip(own, names)])

    kind_names, kind = factorize(node[0] for node in place)
    relation_names, relation = factorize(_cells(edges, relation_column, "to"))
    node_ids = np.array([node[1] for node in place], object)
    graph = HeteroGraph.from_homogeneous(
        Graph(pairs, len(place), node_ids=node_ids), kind, relation, kind_names, relation_names
    )
    row_of = np.where(np.arange(len(place)) < len(nodes), np.arange(len(place)), -1)
    others = [name for name in nodes.data_columns() if name not in (key, kind_column)]
    sources = {
        name: _source(nodes, others, row_of[kind == i], graph.node_ids[name])
        for i, name in enumerate(kind_names)
    }
    return graph, sources, Attributes(nodes, others, np.arange(len(nodes)))


def edge_columns(edges: Table, roles: Roles) -> tuple[str | None, ...]:
    """The columns of the two ends, of their types and of the relation; None where there is none."""
    relation = roles.column(edges, "relation") or named(edges, "type")
    return *roles.ends(edges), *(named(edges, *names) for names in END_TYPES), relation


def _source(nodes: Table, names: list[str], rows: np.ndarray, ids: np.ndarray) -> Source:
    """One type's nodes, with a table of their own `rows`. Those in none, -1, come last."""
    listed = rows[rows >= 0]
    table = Table(nodes.path, {name: nodes.text(name)[listed] for name in names})
    vars(table).update(decimal=nodes.decimal, where=lambda row: nodes.where(listed[row]))
    filled = [name for name in names if not MISSING.issuperset(table.text(name).tolist())]
    own = Attributes(table, filled, np.where(rows >= 0, np.arange(len(rows)), -1))
    no_edges, ptr = np.empty((2, 0), np.int64), np.array([0, len(ids)])
    return Source(ids, no_edges, True, [str(nodes.path)], ptr, {"node": own})


def _cells(table: Table, column: str | None, default: str = "") -> list[str]:
    if column is None:
        return [default] * len(table)
    words, codes = table.distinct(column)
    if "" in words:
        row = int((codes == words.index("")).argmax())
        raise ValueError(f"{table.where(row)}: the cell in column {column} is missing")
    return np.array(list(map(whole, words)), object)[codes].tolist()
