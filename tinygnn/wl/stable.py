"""The final colours, without all the rounds on the way.

Information travels one edge in a round, so a path of N nodes takes N / 2 rounds to tell each node
how far away the end is. One shortest-path search tells them all at once. That is no more than WL
would find out, because nodes of one final colour are equally far from any colour class.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from tinygnn.graph import Graph
from tinygnn.sparse import Edges, neighbour_max
from tinygnn.wl.inputs import Graphs, first_colours, side_by_side
from tinygnn.wl.palette import number
from tinygnn.wl.refinement import one_round, until_stable

PLAIN_ROUNDS = 8  # most graphs are stable by then, and need no search


def stable_colours(graph: Graphs, *, direction: str = "both") -> np.ndarray:
    """(N,): the last row of `refine(graph, direction=direction)`.

    >>> stable_colours(Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)]))
    array([0, 1, 2, 1, 0])
    """
    for colours in towards_stable(side_by_side(graph), direction):
        last = colours
    return last


def towards_stable(
    graph: Graph, direction: str, edge_features: bool = False
) -> Iterator[np.ndarray]:
    """Ever finer colourings that end in the stable one."""
    step, rounds = one_round(graph, direction, edge_features=edge_features), count(1)

    def long_step(old: np.ndarray) -> np.ndarray:
        new = step(old)
        if next(rounds) <= PLAIN_ROUNDS or np.array_equal(new, old):
            return new
        return number(new, _distances(graph, _split_off(old, new), direction))

    return until_stable(long_step, first_colours(graph), None)


def _split_off(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The nodes whose colour changed: those outside the largest part of their old class.

    >>> _split_off(np.array([0, 0, 0, 1]), np.array([0, 1, 1, 2]))
    array([0])
    """
    rank = np.bincount(new)[new] * len(new) + new  # by size, with ties going by colour
    largest = neighbour_max(Edges.segments(old, old.max() + 1), rank)
    return np.flatnonzero(rank < largest[old])


def _distances(graph: Graph, sources: np.ndarray, direction: str) -> np.ndarray:
    """How far each node is from the nearest source, or -1 if there is no way.

    Entering a node costs its degree, which its colour reveals too. Otherwise one hub, such as a
    virtual node, would make all distances alike.
    """
    from scipy.sparse.csgraph import dijkstra

    edges = graph.replace(edge_weight=None).to_scipy()
    edges = edges + edges.T if direction == "both" else edges
    edges.data = edges.sum(axis=0)[edges.indices]
    distances = dijkstra(edges, indices=sources, min_only=True)
    return np.where(np.isfinite(distances), distances, -1).astype(np.int64)
