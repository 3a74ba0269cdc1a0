"""Edges and nodes that are not in the data, added so that messages travel further in a layer."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, eye_array

from tinygnn.graph import Graph, frozen
from tinygnn.graph.fields import EDGE_FIELDS, FIELDS, NODE_FIELDS, padded, rows
from tinygnn.transforms.subgraphs import node_numbers

MAX_VIRTUAL_EDGES = 30_000_000  # about 2 GB while they are built
MAX_PATHS = 10**10  # about a minute


def add_edges(graph: Graph, edge_index: np.ndarray, weight: ArrayLike | None = None) -> Graph:
    """These directed edges after the graph's own. They weigh 1 by default; their features are 0.

    >>> add_edges(Graph([[0], [1]], edge_weight=[5]), np.array([[1], [0]])).edge_weight
    array([5., 1.])
    """
    count = edge_index.shape[1]
    fields = {name: padded(getattr(graph, name), count, FIELDS[name].fill) for name in EDGE_FIELDS}
    if weight is not None:
        old = (
            np.ones(graph.num_edges, np.float32) if graph.edge_weight is None else graph.edge_weight
        )
        fields["edge_weight"] = padded(old, count, weight)
    return graph.replace(edge_index=frozen(np.hstack([graph.edge_index, edge_index])), **fields)


def add_virtual_edges(
    graph: Graph, among: ArrayLike | None = None, count_paths: bool = False
) -> Graph:
    """A + A^2: one new edge u -> w wherever u -> v -> w, unless u is w or already has that edge.

    `among` keeps the new edges between some nodes, such as the authors of an author-paper graph.
    With `count_paths` each weighs its number of paths, such as the papers that two authors share.

    >>> add_virtual_edges(Graph.from_edges([(0, 1), (1, 2)])).edge_index.T.tolist()
    [[0, 1], [1, 2], [1, 0], [2, 1], [0, 2], [2, 0]]
    """
    n = graph.num_nodes
    ends = np.arange(n) if among is None else np.sort(node_numbers(graph, among))
    u, v = graph.edge_index.compress(graph.senders != graph.receivers, axis=1).astype(np.int32)
    adjacency = csr_array((np.ones(len(u), bool), (u, v)), (n, n)).astype(np.float32)
    paths = (adjacency @ (adjacency @ np.bincount(ends, minlength=n)))[ends]
    most = np.minimum(paths, np.bincount(graph.batch[ends])[graph.batch[ends]]).sum()
    if most > MAX_VIRTUAL_EDGES or paths.sum() > MAX_PATHS:
        hub = graph.in_degree.argmax()
        raise ValueError(
            f"A^2 would have up to {most:,.0f} edges from {paths.sum():,.0f} paths, as it joins "
            f"all neighbours of a node (node {hub} has {graph.in_degree[hub]:,}): use a virtual "
            "node or another layer instead"
        )
    # In A (A - n I) = A^2 - n A, the pairs that have an edge already are negative.
    square = (adjacency[ends] @ (adjacency - n * eye_array(n, dtype=np.float32))[:, ends]).tocoo()
    new = np.flatnonzero((square.data > 0) & (square.row != square.col))
    edge_index = np.stack([square.row.take(new), square.col.take(new)])
    edge_index = edge_index if among is None else ends.take(edge_index)
    return add_edges(graph, edge_index, square.data.take(new) if count_paths else None)


def add_virtual_node(graph: Graph) -> Graph:
    """One more node at the end of each graph, joined both ways to all its others.

    Any two nodes are then at most 2 steps apart. Its features are 0. If nodes have labels, its
    class is -1, its value NaN, and its row of 0/1 labels 0.

    >>> add_virtual_node(Graph([], 2)).edge_index.T.tolist()
    [[0, 2], [1, 2], [2, 0], [2, 1]]
    """
    n, count = graph.num_nodes, graph.num_graphs
    ptr, moved = graph.ptr + np.arange(count + 1), np.arange(n) + graph.batch
    origin = np.full(n + count, n)  # the virtual nodes all copy one row of padding
    origin[moved] = np.arange(n)

    fields = {
        name: rows(padded(getattr(graph, name), 1, FIELDS[name].fill), origin)
        for name in NODE_FIELDS
    }
    if (y := graph.y) is not None and graph.y_level == "node":
        is_multi_label = y.ndim == 2 and np.isin(y, (0, 1)).all()
        y = y.astype(np.int64) if y.dtype.kind in "bu" and not is_multi_label else y
        unknown = 0 if is_multi_label else {"f": np.nan, "i": -1}.get(y.dtype.kind, "")
        y = padded(y, 1, unknown)[origin]
    grown = graph.replace(
        edge_index=graph.edge_index if count == 1 else frozen(moved[graph.edge_index]),
        num_nodes=n + count,
        ptr=ptr,
        y=y,
        y_level=graph.y_level,
        **fields,
    )
    inwards = np.stack([moved, ptr[graph.batch + 1] - 1])
    return add_edges(grown, np.hstack([inwards, inwards[::-1]]))
