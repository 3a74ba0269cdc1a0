"""Closeness, by many searches at once. A distance counts edges: weights are not used."""

import numpy as np

from tinygnn.features.adjacency import graph_size, inverse, row_of_each_entry, simple
from tinygnn.features.components import Group, groups
from tinygnn.graph import Graph
from tinygnn.sparse import BLOCK, Edges

MAX_DISTANCES = 2**25  # in memory at once


def closeness(graph: Graph) -> np.ndarray:
    """(N,) (r / total distance from the r nodes that reach v) * r / (n - 1), in a graph of n.

    >>> closeness(Graph.from_edges([(0, 1), (1, 2)])).round(3)
    array([0.667, 1.   , 0.667])
    """
    totals = np.zeros((2, graph.num_nodes), np.int64)
    for group in groups(simple(graph), same_size=False):
        depth = group.depth()
        is_thin = depth > 4 * group.size**0.5  # many levels, but few turns
        group.check_searches(10 if is_thin else depth / 64, "closeness")
        totals[:, group.nodes] = _by_sweeps(group) if is_thin else _by_bits(group)
    starts, distance = totals
    return (starts - 1.0) ** 2 * inverse(distance * (graph_size(graph) - 1))


def _by_bits(group: Group) -> np.ndarray:
    """(2, nodes): how many starts reach each node, itself included, and their total distance.

    Each breadth-first search has one bit at each node, so that an OR takes a step in 64 of them.
    """
    n, matrix = len(group.nodes), group.matrix
    loops = np.arange(n)  # so that a node keeps the bits that it has
    ends = np.append(row_of_each_entry(matrix), loops), np.append(matrix.indices, loops)
    nodes, tables = zip(*Edges(*ends, n, n).by_degree)
    row = np.empty(n, np.int64)  # with the nodes in the tables' order, no result needs scattering
    row[np.concatenate(nodes)] = loops
    senders = [row.take(table) for table in tables]

    def search(columns: np.ndarray) -> np.ndarray:
        node, bit = np.divmod(group.starts(columns), len(columns))
        seen = np.zeros((n, -(-len(columns) // 64)), np.uint64)
        seen[row[node], bit >> 6] = np.uint64(1) << (bit & 63).astype(np.uint64)
        before, levels, early = np.zeros_like(seen), 0, np.zeros(seen.shape, np.int32)
        while (seen != before).any():
            early += np.bitwise_count(seen)  # a start at distance d counts in all but d levels
            received = [np.bitwise_or.reduce(seen.take(table, 0)) for table in senders]
            seen, before, levels = np.concatenate(received), seen, levels + 1
        starts = np.bitwise_count(seen).sum(axis=1, dtype=np.int64)
        return np.stack([starts, levels * starts - early.sum(axis=1)])

    return group.sum_over_starts(search, 64 * max(4, BLOCK // 4 // n)).take(row, axis=1)


def _by_sweeps(group: Group) -> np.ndarray:
    """The same by Bellman and Ford: distance[v] = min(distance[v], distance[u] + 1) for u -> v.

    A row holds the distances from all starts. One pass over the edges follows a path for as long
    as it keeps their order, so in a thin graph a few passes are enough, however long it is.
    """
    edges, far = _outwards(group), group.size  # `far` is longer than any path

    def sweep(columns: np.ndarray) -> np.ndarray:
        distance = np.full((len(group.nodes), len(columns)), far, np.min_scalar_type(far + 1))
        distance.flat[group.starts(columns)] = 0
        rows, one, before = list(distance), np.ones(len(columns), distance.dtype), np.empty(0)
        while not np.array_equal(total := distance.sum(axis=1, dtype=np.uint32), before):
            before = total
            for u, v in edges:
                np.minimum(rows[v], rows[u] + one, out=rows[v])
        missed = (distance == far).sum(axis=1, dtype=np.uint32).astype(np.int64)
        return np.stack([len(columns) - missed, total - far * missed])

    return sum(map(sweep, group.column_blocks(MAX_DISTANCES // len(group.nodes))), np.array(0))


def _outwards(group: Group) -> list[list[int]]:
    """The edges that lead away from one side of the graph, in order; then those that lead back."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    place = np.argsort(reverse_cuthill_mckee(group.matrix))
    u, v = row_of_each_entry(group.matrix), group.matrix.indices
    turn = np.where(place[u] < place[v], place[u], 2 * len(place) - place[u])
    return np.stack([u, v], axis=1)[np.argsort(turn)].tolist()
