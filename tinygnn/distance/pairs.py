"""Graphs as the solvers take them: many pairs at once, as small dense arrays."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from tinygnn import wl
from tinygnn.graph import Graph
from tinygnn.graph.batching import check_graphs

MAX_NODES = 1000  # every method compares each node of one graph with each node of the other
NOTHING = -1  # the label of a node that only pads a graph


class Labelled(NamedTuple):
    """A graph whose rows of x have become whole numbers."""

    labels: np.ndarray
    edge_index: np.ndarray


class Pairs(NamedTuple):
    """P pairs (g, h), in which h has n nodes and g is padded to n with lone nodes."""

    g: np.ndarray  # (P, n, n) adjacency matrices
    g_labels: np.ndarray  # (P, n)
    h: np.ndarray
    h_labels: np.ndarray

    def edit_cost(self, image: np.ndarray) -> np.ndarray:
        """(P,) the labels and edges that differ when node u of g becomes image[p, u] of h."""
        labels = np.take_along_axis(self.h_labels, image, 1) != self.g_labels
        return labels.sum(axis=1) + (renumbered(self.h, image) != self.g).sum(axis=(1, 2)) // 2


def renumbered(adjacency: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each of the (P, n, n) matrices with its rows and its columns in its own order."""
    each = np.arange(len(order))[:, None]
    return adjacency[each, order].swapaxes(1, 2)[each, order]  # they are symmetric


def padded(graphs: Sequence[Labelled], which: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The adjacency matrices and labels of graphs[which], each with n nodes."""
    used, where = np.unique(which, return_inverse=True)
    adjacency, labels = np.zeros((len(used), n, n), bool), np.full((len(used), n), NOTHING, "i4")
    for row, number in enumerate(used.tolist()):
        own, (senders, receivers) = graphs[number]
        adjacency[row, senders, receivers] = True
        labels[row, : len(own)] = own
    return adjacency[where], labels[where]


def labelled(graphs: Sequence[Graph]) -> list[Labelled]:
    """Check the graphs, and give equal rows of x the same number in all of them."""
    check_graphs(list(graphs))
    for graph in graphs:
        check_measurable(graph)
    rows = [_rows(graph) for graph in graphs if graph.num_nodes] or [np.zeros((0, 0))]
    if len(widths := {part.shape[1] for part in rows}) > 1:
        raise ValueError(
            f"node labels are the rows of x, so every graph needs the same number of columns, "
            f"but these have {sorted(widths)} (0 means no x)"
        )
    table = np.concatenate(rows)
    if (table != table).any():
        raise ValueError("x holds NaN, which cannot be a node label because it equals nothing")
    labels = wl.row_colours(table.astype(str) if table.dtype == object else table)
    ends = accumulate(graph.num_nodes for graph in graphs)
    return [Labelled(labels[end - g.num_nodes : end], g.edge_index) for g, end in zip(graphs, ends)]


def _rows(graph: Graph) -> np.ndarray:
    if graph.x is None:
        return np.zeros((graph.num_nodes, 0))
    return (graph.x.toarray() if issparse(graph.x) else graph.x).reshape(graph.num_nodes, -1)


def check_measurable(graph: Graph) -> None:
    """Refuse all but one simple undirected graph of up to `MAX_NODES` nodes."""
    if graph.num_graphs != 1:
        raise ValueError("distances compare single graphs: take the batch apart with tg.unbatch")
    if graph.num_nodes > MAX_NODES:
        raise ValueError(f"distances take up to {MAX_NODES:,} nodes, not {graph.num_nodes:,}")
    if flaw := graph.cached("why not simple", lambda: _flaw(graph)):
        raise ValueError(f"distances need simple undirected graphs, but {graph} has {flaw}")


def _flaw(graph: Graph) -> str:
    (u, v), n = graph.edge_index, graph.num_nodes
    keys = np.sort(u * n + v)
    if (u == v).any():
        return f"a loop at node {u[u == v][0]}"
    if (keys[1:] == keys[:-1]).any():
        return "a repeated edge"
    return "" if (keys == np.sort(v * n + u)).all() else "an edge without its reverse"
