"""How often a small pattern occurs at each node. Direction, loops and repeated edges are ignored.

Homomorphisms are counted by placing the pattern's nodes one at a time, and copies follow from
them. As features: Bouritsas et al. 2020, https://arxiv.org/abs/2006.09252, and Barceló et al.
2021, https://arxiv.org/abs/2106.06707.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array, triu

from tinygnn.features.adjacency import from_pairs
from tinygnn.features.patterns import Pattern, PatternLike, canonical, images, orbits, parse
from tinygnn.graph import Graph
from tinygnn.sparse.indexing import spans, stable_order

MAX_WORK = 5e8  # partial maps in one step: about a minute
MAX_HELD = 2**19  # of them in memory at a time


def subgraph_counts(graph: Graph, pattern: PatternLike, root: int | None = None) -> np.ndarray:
    """(N, roles): the copies of `pattern` in which a node has each role; see `patterns.orbits`.

    With `root`, a node of the pattern, the result is (N,), for its role alone. A copy may have more
    edges between its nodes than the pattern has: a triangle holds three paths of two edges.

    >>> subgraph_counts(Graph.from_edges([(0, 1), (1, 2), (1, 3)]), "p3").tolist()  # end, middle
    [[2, 0], [0, 3], [2, 0], [2, 0]]
    """
    return _by_role(partial(_copies, graph), parse(pattern), root)


def homomorphism_counts(graph: Graph, pattern: PatternLike, root: int | None = None) -> np.ndarray:
    """(N, roles): the maps of `pattern` that keep its edges and send a given role to the node.

    With `root`, a node of the pattern, the result is (N,). Unlike a copy, a map may repeat nodes.

    >>> homomorphism_counts(Graph.from_edges([(0, 1), (1, 2), (1, 3)]), "p3").tolist()
    [[3, 1], [3, 9], [3, 1], [3, 1]]
    """
    return _by_role(partial(_homomorphisms, graph), parse(pattern), root)


def clique_counts(graph: Graph, max_size: int) -> np.ndarray:
    """(N, max_size - 2): the cliques of 3, 4, ..., `max_size` nodes that hold each node.

    >>> clique_counts(Graph.from_edges([(u, v) for u in range(4) for v in range(u)]), 4)[0]
    array([3, 1])
    """
    if not 3 <= max_size <= 100:
        raise ValueError(f"cliques are counted up to a size of 3 to 100, not {max_size}")
    # Each clique is listed once, in the order of degree, so that hubs have few edges to follow.
    adjacency, n = _adjacency(graph), graph.num_nodes
    order = stable_order(np.diff(adjacency.indptr))
    upwards = csr_array(triu(adjacency[order][:, order]))
    counts = np.zeros((max_size + 1, n), np.int64)

    def grow(cliques: np.ndarray, share: float) -> None:
        for row, node, part in _common_neighbours(upwards, cliques, share):
            larger = np.vstack([cliques[:, row], node])
            np.add.at(counts[len(larger)], larger.ravel(), 1)
            if len(larger) < max_size:
                grow(larger, part)

    grow(np.arange(n)[None], 1.0)
    return counts[3:, np.argsort(order)].T


def _by_role(
    count: Callable[[Pattern], np.ndarray], pattern: Pattern, root: int | None
) -> np.ndarray:
    if root is not None:
        return count(pattern.rooted_at(root))
    return np.stack([count(pattern.rooted_at(v)) for v in orbits(pattern)], axis=1)


def _copies(graph: Graph, pattern: Pattern) -> np.ndarray:
    """(N,) the copies with the pattern's node 0 at each node."""
    if pattern.size > 2 and 2 * len(pattern.edges) == pattern.size * (pattern.size - 1):
        return clique_counts(graph, pattern.size)[:, -1]  # without listing each in every order
    terms = (k * _homomorphisms(graph, image) for image, k in images(pattern, True).items())
    return sum(terms, np.array(0)) // canonical(pattern, True)[1]


def _homomorphisms(graph: Graph, pattern: Pattern) -> np.ndarray:
    """(N,) the homomorphisms that send the pattern's node 0 to each node."""

    def count() -> np.ndarray:
        ways = dict.fromkeys(range(pattern.size), np.ones(graph.num_nodes))
        counts = _without_leaves(_adjacency(graph), pattern.neighbours(), ways, 0)
        if counts.max(initial=0) >= 2**53:
            raise ValueError("a count reaches 2^53, past what floats hold: take a smaller pattern")
        return counts

    return graph.cached(("homomorphisms", canonical(pattern, True)), count).astype(np.int64)


def _without_leaves(
    adjacency: csr_array, neighbours: dict[int, set[int]], ways: dict[int, np.ndarray], root: int
) -> np.ndarray:
    """ways[p][v] counts the maps of what hung from the pattern's node p, if p is sent to v.

    Taking a leaf off is one round of message passing. That is why a GNN can count trees.
    """
    leaves = [p for p, others in neighbours.items() if len(others) == 1]
    if not leaves:
        return _by_listing(adjacency, neighbours, ways, root)
    leaf = max(leaves, key=lambda p: p != root)
    (parent,) = neighbours[leaf]
    rest = {p: others - {leaf} for p, others in neighbours.items() if p != leaf}
    if leaf == root:
        return ways[root] * (adjacency @ _without_leaves(adjacency, rest, ways, parent))
    ways = ways | {parent: ways[parent] * (adjacency @ ways[leaf])}
    return _without_leaves(adjacency, rest, ways, root)


def _by_listing(
    adjacency: csr_array, neighbours: dict[int, set[int]], ways: dict[int, np.ndarray], root: int
) -> np.ndarray:
    """The same for a pattern without leaves. Each column of `maps` is a map of the nodes `kept`."""
    n = adjacency.shape[0]
    counts = np.zeros(n)

    def place(
        kept: list[int], left: set[int], maps: np.ndarray, weight: np.ndarray, share: float
    ) -> None:
        if not left:
            return np.add.at(counts, maps[0], weight)

        def needed(p: int) -> list[int]:
            """After p: the root, and the nodes that still have a neighbour to be placed."""
            return [q for q in [*kept, p] if q == root or neighbours[q] & (left - {p})]

        p = max(left, key=lambda p: (len(neighbours[p] - left), -len(needed(p))))
        joined = [i for i, q in enumerate(kept) if q in neighbours[p]]
        stay = [i for i, q in enumerate([*kept, p]) if q in needed(p)]
        for row, node, part in _common_neighbours(adjacency, maps[joined], share):
            longer, times = np.vstack([maps[:, row], node])[stay], weight[row] * ways[p][node]
            if 1 < len(stay) <= len(kept):  # maps that differed in forgotten nodes only become one
                longer, times = _merged(longer, times, n)
            place(needed(p), left - {p}, longer, times, part)
        return None

    place([root], set(neighbours) - {root}, np.arange(n)[None], ways[root], 1.0)
    return counts


def _merged(maps: np.ndarray, weight: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct column once, with its total weight."""
    key = maps[0]
    for nodes in maps[1:]:
        _, first, key = np.unique(key * n + nodes, return_index=True, return_inverse=True)
    return maps[:, first], np.bincount(key, weight)


def _common_neighbours(
    adjacency: csr_array, nodes: np.ndarray, share: float
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """In pieces: (i, w) for each w that is a neighbour of all of nodes[:, i].

    `share` is roughly how much of the whole job these columns are; each piece comes with its own.
    """
    degree, columns = np.diff(adjacency.indptr), np.arange(nodes.shape[1])
    nodes = np.take_along_axis(nodes, degree[nodes].argsort(axis=0), axis=0)  # the fewest first
    work = degree[nodes[0]].cumsum()
    if not len(work) or not work[-1]:
        return
    if work[-1] / share > MAX_WORK:
        raise ValueError(
            "this graph holds too many partial copies of the pattern to count in minutes: "
            "take a smaller pattern, or a sparser graph"
        )
    pieces = np.split(columns, work.searchsorted(np.arange(MAX_HELD, work[-1], MAX_HELD)))
    for piece in pieces:
        first = nodes[0, piece]
        row = piece.repeat(degree[first])
        w = adjacency.indices[spans(adjacency.indptr[first], degree[first])].astype(np.int64)
        for others in nodes[1:]:
            if len(row):
                joined = np.flatnonzero(adjacency[others[row], w])
                row, w = row[joined], w[joined]
        yield row, w, share / len(pieces)


def _adjacency(graph: Graph) -> csr_array:
    def build() -> csr_array:
        u, v = graph.edge_index[:, graph.senders != graph.receivers]
        return from_pairs(np.append(u, v), np.append(v, u), graph.num_nodes).astype(bool)

    return graph.cached("simple undirected", build)
