"""Random changes to the edges. An undirected graph stays undirected."""

import numpy as np

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.transforms.negatives import negative_edges, num_non_edges
from tinygnn.transforms.pairs import linked_pairs
from tinygnn.transforms.virtual import add_edges


def drop_edges(graph: Graph, p: float, *, rng: Seed = None) -> Graph:
    """Keep floor((1 - p) m) of the m linked pairs. Repeats and both directions go together.

    Rong et al. 2020, https://arxiv.org/abs/1907.10903

    >>> drop_edges(Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0)]), 0.25)
    Graph(num_nodes=4, num_edges=6)
    """
    if not 0 <= p <= 1:
        raise ValueError(f"p is the share of edges to drop, from 0 to 1, not {p}")
    count, pair = linked_pairs(graph, directed=not graph.is_undirected())
    num_kept = int((1 - p) * count + 1e-6)  # in floats, (1 - 0.9) * 10 is just under 1
    kept = np.ones(count, bool)
    kept[generator(rng).choice(count, count - num_kept, replace=False, shuffle=False)] = False
    return graph.select_edges(kept.take(pair))


def add_random_edges(graph: Graph, ratio: float, *, rng: Seed = None) -> Graph:
    """Link round(ratio m) more pairs where m are linked now, or all that are left.

    They are drawn uniformly from the unlinked pairs of different nodes in the same graph.

    >>> add_random_edges(Graph.from_edges([(0, 1), (1, 2)]), 0.5).edge_index[:, 4:].tolist()
    [[0, 2], [2, 0]]
    """
    if not 0 <= ratio <= 100:
        raise ValueError(f"ratio is the new edges for each old one, from 0 to 100, not {ratio}")
    directed = not graph.is_undirected()
    count, _ = linked_pairs(graph, directed)
    new = negative_edges(graph, min(round(ratio * count), num_non_edges(graph)), rng=rng)
    return add_edges(graph, new if directed else np.hstack([new, new[::-1]]))
