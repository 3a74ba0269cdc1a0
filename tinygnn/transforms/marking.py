"""Node marking: a copy of a graph for each of its nodes, in which that node stands out."""

from typing import NamedTuple

import numpy as np

from tinygnn.graph import Graph
from tinygnn.sparse.indexing import spans, stable_order

MAX_SIZE = 2**24  # nodes and edges in all the copies: about 2 GB while they are refined


class Pairs(NamedTuple):
    """Node i of the batch `copies` stands for the pair (u[i], v[i]): it is node v in copy u."""

    copies: Graph
    u: np.ndarray
    v: np.ndarray


def node_copies(graph: Graph) -> Pairs:
    """For each node u, a copy of the graph that holds u. The marked nodes are those with u == v.

    Edges keep their features, and x is left out.

    >>> copies, u, v = node_copies(Graph([[0], [1]]))
    >>> copies.edge_index.T.tolist(), u.tolist(), v.tolist()
    ([[0, 1], [2, 3]], [0, 0, 1, 1], [0, 1, 0, 1])
    """
    owner, nodes = graph.batch[graph.receivers], np.arange(graph.num_nodes)
    edge_counts = np.bincount(owner, minlength=graph.num_graphs)
    first, size = graph.ptr[graph.batch], np.diff(graph.ptr)[graph.batch]  # of each node's graph
    first_edge = (edge_counts.cumsum() - edge_counts)[graph.batch]
    num_edges = edge_counts[graph.batch]
    if (total := size.sum() + num_edges.sum()) > MAX_SIZE:
        raise ValueError(
            f"a copy of the graph for each node makes {total:,} nodes and edges, and the limit is "
            f"{MAX_SIZE:,}: take smaller graphs, or fewer at a time"
        )
    ptr = np.append(0, size.cumsum())
    edges = stable_order(owner)[spans(first_edge, num_edges)]
    edge_index = graph.edge_index[:, edges] + (ptr[:-1] - first).repeat(num_edges)
    copies = Graph(edge_index, int(ptr[-1]), ptr=ptr, **graph.edge_fields(edges))
    return Pairs(copies, nodes.repeat(size), spans(first, size))
