"""PageRank: where a walker that sometimes restarts spends its time."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from tinygnn.features.adjacency import graph_sum, inverse, is_symmetric, listed
from tinygnn.features.stationary import long_run
from tinygnn.graph import Graph
from tinygnn.sparse import BLOCK, even_slices, in_parallel, serial_blas

TOLERANCE = 1e-10  # summed over the nodes of a graph


def pagerank(
    graph: Graph, damping: float = 0.85, personalization: ArrayLike | None = None
) -> np.ndarray:
    """(N,) rank, summing to 1 in each graph. It is proportional to the solution of

        rank[v] = restart[v] + damping * sum over u of rank[u] weight[u, v] / out_weight[u]

    The walker follows an edge with probability `damping`, and otherwise restarts at a node drawn
    from `personalization` (N,), or uniformly. At a node without edges out it always restarts.
    With `damping=1` it restarts nowhere else, and the rank is the share of its time at each node.

    >>> pagerank(Graph([[0], [1]])).round(6), pagerank(Graph([[0], [1]]), personalization=[0, 1])
    (array([0.350877, 0.649123]), array([0., 1.]))
    """
    if not (0 <= damping <= 0.9999 or damping == 1):
        raise ValueError(f"damping must be between 0 and 0.9999, or 1, not {damping}")
    restart = _restart(graph, personalization)
    adjacency = listed(graph)
    if graph.num_nodes < 2:
        return restart
    if damping == 1:  # a walker that can be trapped will be, after enough restarts
        trapped, on_the_way = long_run(adjacency.tocsr(), restart)
        rank = np.where(graph_sum(graph, trapped) > 0, trapped, on_the_way)
        return rank / graph_sum(graph, rank)
    if not is_symmetric(adjacency):
        return _power_iteration(graph, adjacency, damping, restart)
    with serial_blas:
        rank = np.maximum(_conjugate_gradients(adjacency, damping, restart), 0)
    return rank / graph_sum(graph, rank)


def _restart(graph: Graph, personalization: ArrayLike | None) -> np.ndarray:
    n = graph.num_nodes
    restart = np.ones(n) if personalization is None else np.asarray(personalization, np.float64)
    if restart.shape != (n,) or not (np.isfinite(restart) & (restart >= 0)).all():
        raise ValueError(f"personalization needs a number of 0 or more for each of the {n} nodes")
    if not (total := graph_sum(graph, restart)).all():
        raise ValueError("personalization must be above 0 for some node of every graph")
    return restart / total


def _power_iteration(
    graph: Graph, adjacency: coo_array, damping: float, restart: np.ndarray
) -> np.ndarray:
    """Move the walkers until nothing changes. Those that follow no edge restart."""
    share, incoming = damping * inverse(adjacency.sum(axis=1)), adjacency.T
    rank, before = restart, 0 * restart
    while np.abs(rank - before).sum() > TOLERANCE * graph.num_graphs:
        moved = incoming @ (share * rank)
        rank, before = moved + (1 - graph_sum(graph, moved)) * restart, rank
    return rank


def _conjugate_gradients(adjacency: coo_array, damping: float, restart: np.ndarray) -> np.ndarray:
    """Far fewer steps, for an undirected graph. With z = rank / sqrt(degree) the equation is

    z - damping D^-1/2 A D^-1/2 z = restart / sqrt(degree), which is symmetric.
    """
    degree = adjacency @ np.ones(len(restart))
    root = np.sqrt(np.where(degree > 0, degree, 1))

    def part(edges: slice) -> coo_array:
        u, v = adjacency.row[edges], adjacency.col[edges]
        entries = adjacency.data[edges] * -damping / (root.take(u) * root.take(v))
        return coo_array((entries, (v, u)), shape=adjacency.shape)

    is_large = adjacency.nnz >= 2 * BLOCK  # then threads share the edges
    parts = in_parallel(part, even_slices(adjacency.nnz, 4) if is_large else [slice(None)])

    def left_side(z: np.ndarray) -> np.ndarray:
        return sum(in_parallel(lambda part: part @ z, parts), z)

    z, residual = np.zeros(len(restart)), restart / root
    # By Cauchy and Schwarz, this much leaves TOLERANCE for each graph in the equation for rank.
    enough = (TOLERANCE * restart.sum()) ** 2 / max(root @ root, np.finfo(float).tiny)
    direction, size = residual.copy(), residual @ residual
    while size > enough:
        change = left_side(direction)
        step = size / (direction @ change)
        z += step * direction
        residual -= step * change
        size, before = residual @ residual, size
        direction *= size / before
        direction += residual
    return z * root
