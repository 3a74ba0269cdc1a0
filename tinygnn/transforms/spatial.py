"""Edges between points that lie close together, found with a k-d tree."""

import numpy as np

from tinygnn.autograd import as_tensor
from tinygnn.graph import Graph
from tinygnn.graph.fields import EDGE_FIELDS

MAX_EDGES = 50_000_000


def radius_graph(graph: Graph, r: float) -> Graph:
    """The graph with new edges: u -> v wherever two nodes of one graph are at most `r` apart.

    >>> radius_graph(Graph([], 3, pos=[[0.0], [1.0], [3.0]]), 1.5).edge_index.T.tolist()
    [[0, 1], [1, 0]]
    """
    from scipy.spatial import KDTree

    if not r >= 0:
        raise ValueError(f"the radius must be 0 or more, not {r}")
    points, diameter = _apart(graph)
    tree, r = KDTree(points), min(r, diameter)
    if (np.diff(graph.ptr).astype(float) ** 2).sum() > MAX_EDGES:
        some = points[:: len(points) // 256 + 1]
        _check((tree.query_ball_point(some, r, return_length=True).mean() - 1) * len(points))
    pairs = tree.query_pairs(r, output_type="ndarray").T
    return _with_edges(graph, np.hstack([pairs, pairs[::-1]]))


def knn_graph(graph: Graph, k: int) -> Graph:
    """The graph with new edges: to each node from the `k` nearest others of its own graph.

    Edges run one way, as u may be near v and still have k nearer nodes. A tie for the last place is
    broken by the order of the nodes and by rounding, so on a lattice prefer `radius_graph`.

    >>> knn_graph(Graph([], 3, pos=[[0.0], [1.0], [3.0]]), 1).edge_index.T.tolist()
    [[1, 0], [0, 1], [1, 2]]
    """
    from scipy.spatial import KDTree

    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    points, diameter = _apart(graph)
    n, k = len(points), min(k, int(np.diff(graph.ptr).max(initial=1)) - 1)
    _check(n * k)
    found = KDTree(points).query(points, k + 1, distance_upper_bound=diameter)[1].reshape(n, k + 1)
    # Among points that coincide, a node need not be the first that it finds, or be found at all.
    is_other = found != np.arange(n)[:, None]
    receivers, place = np.nonzero(is_other & (is_other.cumsum(axis=1) <= k) & (found < n))
    return _with_edges(graph, np.stack([found[receivers, place], receivers]))


def _apart(graph: Graph) -> tuple[np.ndarray, float]:
    """The points with one more axis that sets the graphs apart, and a bound on distances in one."""
    if not isinstance(graph, Graph) or graph.pos is None or graph.is_bipartite:
        raise ValueError(
            "expected a Graph with one position for each node: Graph([], N, pos=points)"
        )
    pos = np.asarray(as_tensor(graph.pos).data, np.float64)
    if pos.ndim != 2 or not np.isfinite(pos).all():
        raise ValueError("pos must be (nodes, dimensions), without NaN or infinity")
    diameter = 1 + 2 * float(np.linalg.norm(pos - pos[:1], axis=1).max(initial=0)) * 1.01
    return np.column_stack([pos, 2 * diameter * graph.batch]), diameter


def _check(num_edges: float) -> None:
    if num_edges > MAX_EDGES:
        raise ValueError(
            f"that would make about {num_edges:,.0f} edges, and the limit is {MAX_EDGES:,}: "
            "choose a smaller radius or k"
        )


def _with_edges(graph: Graph, edge_index: np.ndarray) -> Graph:
    return graph.replace(edge_index=edge_index, **dict.fromkeys(EDGE_FIELDS))
