"""DeepWalk is matrix factorisation (Qiu et al. 2018, https://arxiv.org/abs/1710.02971)."""

import numpy as np

from tinygnn.features.adjacency import inverse, weighted
from tinygnn.graph import Graph

MAX_NODES = 5000


def deepwalk_matrix(graph: Graph, window: int = 10, negatives: float = 5) -> np.ndarray:
    """(N, N): what z[u] . c[v] tends to, with long walks, enough channels and `noise_power=1`.

        ln(mean(P, P^2, ..., P^window)[u, v] / (negatives degree[v] / volume))

    P is the walk matrix of the undirected `graph`, and volume the sum of its degrees: so this is
    how much more often v comes near u than by chance. It is -inf where v never does.

    >>> np.exp(deepwalk_matrix(Graph.from_edges([(0, 1)]), window=1, negatives=1))
    array([[0., 2.],
           [2., 0.]])
    """
    if graph.num_nodes > MAX_NODES:
        raise ValueError(f"this matrix is dense, so it is for up to {MAX_NODES:,} nodes")
    if not graph.is_undirected() or window < 1 or not negatives > 0:
        raise ValueError("the graph must be undirected, and window and negatives positive")
    adjacency = weighted(graph)
    degree = adjacency.sum(axis=1)
    power, near = np.eye(graph.num_nodes), np.zeros(adjacency.shape)
    for _ in range(window):
        power = inverse(degree)[:, None] * (adjacency @ power)
        near += power / window
    with np.errstate(divide="ignore"):
        return np.log(near * inverse(degree) * degree.sum() / negatives)


def factorise(matrix: np.ndarray, channels: int) -> np.ndarray:
    """(N, channels): U sqrt(S), from the largest singular values S of max(matrix, 0). NetMF.

    >>> abs(factorise(np.array([[4.0, -np.inf], [-np.inf, 1.0]]), channels=1))
    array([[2.],
           [0.]])
    """
    if not 1 <= channels <= len(matrix):
        raise ValueError(f"channels must be from 1 to {len(matrix)}, not {channels}")
    u, s, _ = np.linalg.svd(np.maximum(matrix, 0))
    return u[:, :channels] * np.sqrt(s[:channels])
