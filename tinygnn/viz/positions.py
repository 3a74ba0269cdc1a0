"""Where to draw each node of a small graph."""

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tinygnn.features.adjacency import counted
from tinygnn.graph import Graph

MAX_DRAWN = 1000  # nodes; a layout holds N^2 distances, and a larger drawing shows nothing


def layout(graph: Graph) -> np.ndarray:
    """(N, 2) positions, the same each time, with the connected parts in rows from left to right."""
    if graph.num_nodes > MAX_DRAWN:
        raise ValueError(f"cannot lay out more than {MAX_DRAWN} nodes: draw a subgraph")
    hops = shortest_path(counted(graph), directed=False, unweighted=True)
    positions, waiting = np.zeros((graph.num_nodes, 2)), np.ones(graph.num_nodes, bool)
    left = top = height = 0.0
    while waiting.any():
        nodes = np.flatnonzero(np.isfinite(hops[waiting.argmax()]))  # the next connected part
        waiting[nodes] = False
        xy = _spread(_lying_down(_place(hops[np.ix_(nodes, nodes)])))
        xy -= xy.min(axis=0)
        if left > 1.5 * graph.num_nodes**0.5:
            left, top, height = 0.0, top - height - 0.6, 0.0
        positions[nodes] = xy + [left, top - xy[:, 1].max()]
        left, height = left + xy[:, 0].max() + 0.6, max(height, xy[:, 1].max())
    return positions


def _place(hops: np.ndarray) -> np.ndarray:
    """Points whose distances are in proportion to `hops`, as nearly as a plane allows.

    It lowers the stress, the sum of (distance / hops - 1)^2 over all pairs, by majorisation.
    """
    count = len(hops)
    if count == 1:
        return np.zeros((1, 2))
    inverse = 1 / np.where(hops > 0, hops, np.inf)
    solve = np.linalg.inv(np.diag((inverse**2).sum(axis=1)) - inverse**2 + 1 / count)
    squares = hops**2 - (hops**2).mean(axis=0)
    values, vectors = np.linalg.eigh(squares - squares.mean(axis=1, keepdims=True))
    xy = vectors[:, :2] * abs(values[:2]) ** 0.5  # start from classical scaling,
    xy += np.random.default_rng(0).normal(0, 1e-3, xy.shape)  # with no two nodes in one place
    ahead = xy
    for _ in range(50):
        push = inverse / np.maximum(cdist(ahead, ahead), 1e-9)
        xy, before = solve @ (push.sum(axis=1, keepdims=True) * ahead - push @ ahead), xy
        ahead = xy + 0.9 * (xy - before)  # with momentum, 50 steps do the work of 200
    return xy * max(0.5, 0.35 * count**0.5 / abs(xy).max())  # room for each edge and each node


def _lying_down(xy: np.ndarray) -> np.ndarray:
    """Turned so that its longest direction, if it has one, is horizontal, with node 0 leftwards."""
    points = (xy - xy.mean(axis=0)) @ [1, 1j]  # as complex numbers, which a product turns
    stretch = np.sum(points**2)  # points along twice the angle of that direction
    if abs(stretch) > 0.05 * np.sum(abs(points) ** 2):
        points *= np.exp(-0.5j * np.angle(stretch))
    return np.stack([points.real * (-1 if points[0].real > 1e-6 else 1), points.imag], axis=1)


def _spread(xy: np.ndarray, gap: float = 0.42) -> np.ndarray:
    """With nodes that would hide each other pushed about `gap` apart."""
    for _ in range(60):
        u, v = KDTree(xy).query_pairs(0.97 * gap, output_type="ndarray").T
        if not len(u):
            break
        apart = xy[u] - xy[v] + 1e-6 * np.stack([np.cos(u), np.sin(u)], axis=1)  # never zero
        push = apart * (gap / np.linalg.norm(apart, axis=1, keepdims=True) - 1) / 3
        np.add.at(xy, u, push)
        np.add.at(xy, v, -push)
    return xy
