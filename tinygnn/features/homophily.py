"""Do edges join nodes of one class? Where they do not, averaging over neighbours does harm."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph


def edge_homophily(graph: Graph, y: ArrayLike | None = None) -> float:
    """The share of the edges of `graph` whose two ends have the same class.

    `y` is a class for each node, by default `graph.y`. Loops are left out, and so are edges with
    an end of unknown (negative) class. Without any other edge, the result is NaN.

    >>> edge_homophily(Graph.from_edges([(0, 1), (1, 2)]), [0, 0, 1])
    0.5
    """
    ends = _classes_at_ends(graph, y)
    return float(np.mean(ends[0] == ends[1])) if ends.size else math.nan


def adjusted_homophily(graph: Graph, y: ArrayLike | None = None) -> float:
    """(edge homophily - chance) / (1 - chance): 0 for random edges, however uneven the classes.

        chance = the sum over classes of (their share of the edges' ends)^2

    `y` (N,) holds the classes, by default `graph.y`. With one class, the result is NaN. Platonov et
    al. 2023, https://arxiv.org/abs/2209.06177

    >>> round(adjusted_homophily(Graph.from_edges([(0, 1), (1, 2)]), [0, 0, 1]), 3)  # chance 5/8
    -0.333
    """
    ends = _classes_at_ends(graph, y)
    chance = float(np.square(np.bincount(ends.ravel()) / max(ends.size, 1)).sum())
    return (edge_homophily(graph, y) - chance) / (1 - chance) if chance < 1 else math.nan


def _classes_at_ends(graph: Graph, y: ArrayLike | None) -> np.ndarray:
    y = np.asarray(graph.y if y is None else y)
    if y.shape != (graph.num_nodes,) or y.dtype.kind not in "biu":
        raise ValueError("homophily needs y to be a class number for each node")
    ends = y.astype(np.int64).take(graph.edge_index)
    return ends.compress((ends >= 0).all(axis=0) & (graph.senders != graph.receivers), axis=1)
