"""Two tests between 1-WL and 2-FWL. Each gives the nodes' colours after round 1, 2, ...

Both are `recolour` on a larger graph. Zhang et al. 2023, https://arxiv.org/abs/2301.09505 and
https://arxiv.org/abs/2302.07090.
"""

from collections.abc import Iterator

import numpy as np

from tinygnn.graph import Graph
from tinygnn.transforms.complete import complete_graph, pair_distances
from tinygnn.transforms.marking import node_copies
from tinygnn.wl.inputs import first_colours
from tinygnn.wl.palette import number, recolour
from tinygnn.wl.refinement import Step, after_each_round, one_round
from tinygnn.wl.stable import towards_stable

MAX_PAIRS = 2**24  # of nodes within a graph, summed over the graphs


def distance_colourings(graph: Graph, rounds: int | None) -> Iterator[np.ndarray]:
    """new[v] = number of (colours[v], multiset over all u of (distance from u to v, colours[u]))

    This is the most that attention with a distance bias can see. A round also does what 1-WL does,
    which adds something only where edges have directions or features, repeat, or are loops.

    >>> two_edges = Graph.from_edges([(0, 1), (2, 3)])  # each node has one node at distance 1
    >>> [colours.tolist() for colours in distance_colourings(two_edges, None)]
    [[0, 0, 0, 0]]
    """
    by_distance, local = distance_round(graph), one_round(graph, "both", edge_features=True)
    return after_each_round(
        lambda c: number(by_distance(c), local(c)), first_colours(graph), rounds
    )


def distance_round(graph: Graph) -> Step:
    """Message passing on the complete graph, with distances as the edges' colours."""
    sizes = np.diff(graph.ptr)
    if (count := sizes @ sizes) > MAX_PAIRS:
        raise ValueError(
            f"these graphs have {count:,} pairs of nodes, and the limit for distances is "
            f"{MAX_PAIRS:,}: take smaller graphs, or fewer at a time"
        )
    pairs, distance = complete_graph(graph).edges, pair_distances(graph, sizes.max(initial=0))
    return lambda c: recolour(c, pairs.incoming, number(distance, c[pairs.senders]))


def subgraph_colourings(
    graph: Graph, rounds: int | None, direction: str = "both"
) -> Iterator[np.ndarray]:
    """Run 1-WL once for each node u, with u marked. The multiset of colours is u's own colour.

    A marked node notices when a walk comes back to it, which a computation tree never shows.

    >>> rings = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 4)])
    >>> list(subgraph_colourings(rings, None))[-1]  # a square and a triangle
    array([0, 0, 0, 0, 1, 1, 1])
    """
    copies, u, v = node_copies(graph)
    start = number(first_colours(graph)[v], u == v)
    if rounds is None:  # only the last colours matter, so rounds may be skipped
        steps = towards_stable(copies.replace(x=start), direction, edge_features=True)
    else:
        steps = after_each_round(one_round(copies, direction, edge_features=True), start, rounds)
    for colours in steps:
        yield recolour(np.zeros(graph.num_nodes, np.int64), copies.members, colours)
