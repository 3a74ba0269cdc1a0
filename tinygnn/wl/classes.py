"""Which graphs does a test tell apart?"""

import numpy as np

from tinygnn.graph import Graph
from tinygnn.wl.inputs import Graphs, side_by_side
from tinygnn.wl.pairs import pair_classes
from tinygnn.wl.palette import recolour
from tinygnn.wl.refinement import colourings
from tinygnn.wl.stable import towards_stable

TESTS = ("1-wl", "2-fwl")


def graph_classes(
    graphs: Graphs, test: str = "1-wl", *, rounds: int | None = None, direction: str = "both"
) -> np.ndarray:
    """One number for each graph. Graphs with different numbers are not isomorphic.

    `rounds` stops the test early, and `direction` is that of `refine` (for 1-WL only).

    >>> path, other_path = Graph.from_edges([(0, 1), (1, 2)]), Graph.from_edges([(0, 1), (0, 2)])
    >>> graph_classes([path, Graph.from_edges([(0, 1), (1, 2), (2, 0)]), other_path])
    array([0, 1, 0])
    """
    if test.lower() not in TESTS:
        raise ValueError(f"test must be '1-wl' or '2-fwl', not {test!r}")
    together = side_by_side(graphs)
    if test.lower() == "2-fwl":
        if direction != "both":
            raise ValueError("2-FWL sees both directions of an edge: leave direction='both'")
        return pair_classes(together, rounds)
    if rounds is None:
        steps = towards_stable(together, direction)
    else:
        steps = colourings(together, rounds, direction)
    for colours in steps:
        classes = histogram_classes(together, colours)
        if classes.max(initial=-1) == len(classes) - 1:  # all apart, and classes never merge
            break
    return classes


def distinguishes(
    g: Graph, h: Graph, test: str = "1-wl", *, rounds: int | None = None, direction: str = "both"
) -> bool:
    """Whether the test proves that g and h are not isomorphic.

    >>> hexagon = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)])
    >>> triangles = Graph.from_edges([(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)])
    >>> distinguishes(hexagon, triangles), distinguishes(hexagon, triangles, test="2-fwl")
    (False, True)
    """
    both = side_by_side([g, h])
    both = both.replace(ptr=[0, g.num_nodes, both.num_nodes])  # a batch counts as one graph
    return bool(graph_classes(both, test, rounds=rounds, direction=direction)[1])


def histogram_classes(graph: Graph, colours: np.ndarray) -> np.ndarray:
    """One number for each graph of a batch, equal where they have as many nodes of each colour."""
    return recolour(np.zeros(graph.num_graphs, np.int64), graph.members, colours)
