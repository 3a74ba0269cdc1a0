"""Features that a node knows without looking past its own edges."""

import numpy as np
from scipy.sparse import csr_array

from tinygnn.graph import Graph


def constant(graph: Graph) -> np.ndarray:
    """(N,) ones. A sum turns them into degrees; a mean, a max or attention leaves them ones."""
    return np.ones(graph.num_nodes)


def degree(graph: Graph) -> np.ndarray:
    """(N,) how many messages each node receives: a repeated edge counts each time, a loop once.

    >>> degree(Graph.from_edges([(0, 1), (1, 2)]))
    array([1, 2, 1])
    """
    return graph.in_degree.copy()


def weighted_degree(graph: Graph) -> np.ndarray:
    """(N,): the sum of the weights of the edges that reach each node."""
    return np.bincount(graph.receivers, graph.edge_weight, graph.num_nodes)


def one_hot(columns: np.ndarray, width: int) -> csr_array:
    """(len(columns), width), sparse: row i has a 1 in `columns[i]`, or is empty if that is -1."""
    is_known = columns >= 0
    entries = np.ones(is_known.sum(), np.float32), columns[is_known], np.r_[0, is_known.cumsum()]
    return csr_array(entries, shape=(len(columns), width))


def one_hot_degree(graph: Graph, max_degree: int | None = None) -> np.ndarray:
    """(N, max_degree + 1). Higher degrees share the last column, so any graph fits that width.

    >>> one_hot_degree(Graph.from_edges([(0, 1), (1, 2)], 4), 1).tolist()
    [[0.0, 1.0], [0.0, 1.0], [0.0, 1.0], [1.0, 0.0]]
    """
    cap = int(graph.in_degree.max(initial=0)) if max_degree is None else max_degree
    if cap < 0 or graph.num_nodes * (cap + 1) > 2**28:
        raise ValueError(
            f"cannot give {graph.num_nodes:,} nodes {cap + 1:,} degree columns each: "
            "choose a cap of 0 or more that keeps them under 1 GB, as in onehot-degree:64"
        )
    out = np.zeros((graph.num_nodes, cap + 1), np.float32)
    out[np.arange(graph.num_nodes), np.minimum(graph.in_degree, cap)] = 1
    return out


def one_hot_id(graph: Graph, width: int | None = None) -> csr_array:
    """(N, width), sparse: each node's number within its graph. It means nothing on another graph.

    >>> one_hot_id(Graph([], 3, ptr=[0, 2, 3])).toarray().tolist()
    [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]]
    """
    n, largest = graph.num_nodes, int(np.diff(graph.ptr).max(initial=0))
    if width is not None and width < largest:
        raise ValueError(
            f"there are one-hot ids for {width:,} nodes, but this graph has {largest:,}: "
            "ids do not carry over to new nodes, as structural features such as degree do"
        )
    return one_hot(np.arange(n) - graph.ptr[graph.batch], largest if width is None else width)
