"""Triangles, and the clustering coefficient that is built on them."""

import threading
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tinygnn.features.adjacency import inverse
from tinygnn.graph import Graph
from tinygnn.sparse import for_blocks
from tinygnn.sparse.indexing import distinct, stable_order


def triangles(graph: Graph) -> np.ndarray:
    """(N,) the triangles through each node. Direction, loops and repeats are ignored.

    >>> triangles(Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3)]))
    array([1, 1, 1, 0])
    """
    rank, links = _links(graph)
    links = links._replace(weight=np.ones(len(links.low)))
    return _weighted_triangles(graph, links)[rank].astype(np.int64)


def clustering(graph: Graph) -> np.ndarray:
    """(N,) the share of a node's pairs of neighbours that are linked: 2 triangles / (d (d - 1)).

    On a directed graph each edge counts as half a link (Fagiolo 2007), as in NetworkX.

    >>> clustering(Graph.from_edges([(0, 1), (1, 2), (2, 0), (2, 3)])).round(3)
    array([1.   , 1.   , 0.333, 0.   ])
    """
    rank, links = _links(graph)
    d, squares = (links.at_both_ends(w, graph.num_nodes) for w in (links.weight, links.weight**2))
    return (2 * _weighted_triangles(graph, links) * inverse(d * d - squares))[rank]


class _Links(NamedTuple):
    """Each linked pair once, sorted, with low < high."""

    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray  # 1 for edges both ways, and 1/2 for one way

    def at_both_ends(self, values: np.ndarray, n: int) -> np.ndarray:
        return np.bincount(self.low, values, n) + np.bincount(self.high, values, n)


def _links(graph: Graph) -> tuple[np.ndarray, _Links]:
    """Each node's new number, which rises with its degree within its graph, and the links.

    A hub is then the low end of almost no link, so nobody searches its long list of neighbours.
    """
    n, degree = graph.num_nodes, graph.in_degree + graph.out_degree
    rank, bits = np.empty(n, np.int64), n.bit_length()
    rank[stable_order(graph.batch * (degree.max(initial=0) + 1) + degree)] = np.arange(n)
    u, v = rank.take(graph.edge_index)
    up, down = (distinct((a << bits | b).compress(a < b)) for a, b in ((u, v), (v, u)))
    if np.array_equal(up, down):  # undirected
        keys, ways = up, np.full(len(up), 2)
    else:
        keys, ways = np.unique(np.append(up, down), return_counts=True)
    return rank, _Links(keys >> bits, keys & (1 << bits) - 1, ways / 2)


def _weighted_triangles(graph: Graph, links: _Links) -> np.ndarray:
    """For each node, the sum over its triangles of the product of their three weights."""
    n, count = graph.num_nodes, len(links.low)
    above = np.bincount(links.low, minlength=n)
    words = int(np.diff(graph.ptr).max(initial=0)) // 64 + 1
    is_crowded = words * (count + n) < 10 * (above * above).sum() and words * n < 2**25
    if is_crowded and (links.weight == 1).all():
        return _by_shared_neighbours(links, n, words)
    return _by_pairs_of_links(links, n, np.append(0, above.cumsum()))


def _by_shared_neighbours(links: _Links, n: int, words: int) -> np.ndarray:
    """For small or dense graphs: neighbourhoods as bits, so that an AND compares 64 at a time."""
    low, high, _ = links
    word, bit = (np.arange(n) >> 6) % words, _bit(np.arange(n))  # no two of a graph share a bit
    sets = np.zeros((n, words), np.uint64)
    for owner, member in (low, high), (high, low):
        np.add.at(sets.ravel(), owner * words + word.take(member), bit.take(member))

    def shared(some: slice) -> np.ndarray:
        both = sets.take(low[some], 0) & sets.take(high[some], 0)
        return np.einsum("ij->i", np.bitwise_count(both), dtype=np.int32)

    return links.at_both_ends(np.concatenate(for_blocks(shared, len(low), 8 * words)), n) / 2


def _by_pairs_of_links(links: _Links, n: int, start: np.ndarray) -> np.ndarray:
    """Take links a and b from one low end, and look for a third between their high ends."""
    low, high, weight = links
    later = start.take(low + 1) - np.arange(1, len(low) + 1)  # the choices of b for each a
    matrix = csr_array((weight, high, start), shape=(n, n))
    # A node's hint has the bit of each neighbour above it, if not more. It spares most look-ups.
    bit = _bit(high)
    hint = np.bitwise_or.reduceat(np.append(bit, np.uint64(0)), start[:-1]).take(high)
    total, lock = np.zeros(n), threading.Lock()

    def add(some: slice) -> None:
        a, counts = np.arange(some.start, some.stop), later[some]
        b = np.arange(counts.sum()) + (a + 1 + counts - counts.cumsum()).repeat(counts)
        likely = np.flatnonzero((hint[some].repeat(counts) & bit.take(b)) != 0)
        if len(likely):
            a, b = a.repeat(counts).take(likely), b.take(likely)
            product = matrix[high[a], high[b]] * weight[a] * weight[b]
            with lock:  # eighths add up exactly, in any order
                for corner in low[a], high[a], high[b]:
                    np.add.at(total, corner, product)

    for_blocks(add, len(low), 2 + int(later.max(initial=0)) // 2)
    return total


def _bit(nodes: np.ndarray) -> np.ndarray:
    return np.uint64(1) << (nodes & 63).view(np.uint64)
