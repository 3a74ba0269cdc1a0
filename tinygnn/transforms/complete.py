"""Every pair of nodes within a graph, as a transformer sees it."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from tinygnn.graph import Graph
from tinygnn.graph.fields import EDGE_FIELDS
from tinygnn.sparse.blocks import Blocks


def blocks(graph: Graph) -> Blocks:
    """The pairs within each graph of a batch, as the attention kernel takes them."""
    if graph.is_bipartite:
        raise ValueError("all pairs of nodes need one set of nodes, but this graph is bipartite")
    return graph.cached("blocks", lambda: Blocks(graph.ptr))


def complete_graph(graph: Graph) -> Graph:
    """The same nodes with an edge u -> v for every u and v of one graph, loops included.

    >>> complete_graph(Graph([], 3, ptr=[0, 2, 3])).edge_index.T.tolist()
    [[0, 0], [1, 0], [0, 1], [1, 1], [2, 2]]
    """
    return graph.replace(edge_index=blocks(graph).pairs, **dict.fromkeys(EDGE_FIELDS))


def pair_distances(graph: Graph, max_distance: int) -> np.ndarray:
    """For each edge u -> v of `complete_graph(graph)`, the steps on a shortest path from u to v.

    A pair with no path of `max_distance` steps or fewer gets max_distance + 1. Weights are not
    used, and an edge that `edge_mask` switches off is on no path.

    >>> pair_distances(Graph.from_edges([(0, 1), (1, 2), (2, 3)]), 1).reshape(4, 4)[0]
    array([0, 1, 2, 2])
    """
    if max_distance < 0:
        raise ValueError(f"max_distance must be 0 or more, not {max_distance}")
    if graph.edge_gate is not None:
        graph = graph.select_edges(np.asarray(graph.edge_gate != 0))

    def search() -> np.ndarray:
        pairs, n = blocks(graph), graph.num_nodes
        step = csr_array((np.ones(graph.num_edges, bool), tuple(graph.edge_index)), (n, n))
        distance = np.full(pairs.num_pairs, max_distance + 1)
        frontier = eye_array(n, dtype=bool, format="csr")  # breadth first, from all nodes at once
        for steps in range(max_distance + 1):
            reached = pairs.number(np.arange(n).repeat(np.diff(frontier.indptr)), frontier.indices)
            frontier.data = distance[reached] > steps
            distance[reached[frontier.data]] = steps
            if steps == max_distance or not frontier.data.any():
                break
            frontier = frontier @ step
        return distance

    return graph.cached(("pair distances", max_distance), search)
