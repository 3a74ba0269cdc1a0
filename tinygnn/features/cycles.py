"""Simple cycles, counted without listing them.

Call a cycle's node of highest degree its root. Cut at the root and at the node opposite, the cycle
falls into two paths that share only their ends. So it is enough to list the paths of half the
length, and to count for each how many others it fits.
"""

import threading

import numpy as np
from scipy.sparse import csr_array

from tinygnn.features.adjacency import from_pairs, row_of_each_entry
from tinygnn.features.triads import triangles
from tinygnn.graph import Graph
from tinygnn.sparse import BLOCK, for_blocks
from tinygnn.sparse.indexing import stable_order

MAX_WORK = 4e9  # paths times their subsets: a few minutes
MAX_HELD = 2**23  # paths or subsets in memory for one root


def cycle_counts(graph: Graph, max_length: int) -> np.ndarray:
    """(N, max_length - 2): the simple cycles of length 3, 4, ... through each node.

    A simple cycle repeats no node, unlike a closed walk. Direction, loops and repeated edges are
    ignored. A request that would take more than a few minutes is refused.

    >>> square_with_diagonal = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)])
    >>> cycle_counts(square_with_diagonal, 4).tolist()
    [[2, 1], [1, 1], [2, 1], [1, 1]]
    """
    if not 3 <= max_length <= 100:
        raise ValueError(f"cycles are counted up to a length of 3 to 100, not {max_length}")
    if max_length == 3:
        return triangles(graph)[:, None]
    n = graph.num_nodes
    rank = np.argsort(stable_order(graph.in_degree + graph.out_degree))  # hubs come last
    u, v = rank[graph.edge_index[:, graph.senders != graph.receivers]]
    adjacency = from_pairs(np.append(u, v), np.append(v, u), n)
    longest = min(max_length, int(np.diff(graph.ptr).max(initial=0)))  # no node comes twice
    degree, half = np.diff(adjacency.indptr), (longest + 1) // 2
    counts, lock = np.zeros((max_length - 2, n), np.int64), threading.Lock()

    def count_from(roots: np.ndarray) -> None:
        levels = [roots[None]]  # levels[k] holds the paths of k edges, one in each column
        while len(levels) <= half and levels[-1].size:
            size = degree[levels[-1][-1]].sum()
            if size > 2 * BLOCK and len(roots) > 1:
                del levels
                for some in np.array_split(roots, min(len(roots), 1 + size // BLOCK)):
                    count_from(some)
                return
            _check(size <= MAX_HELD, max_length)
            levels.append(_extend(adjacency, levels[-1]))
        for length in range(3, min(longest, 2 * len(levels) - 2) + 1):
            halves = [levels[k] for k in sorted({length // 2, (length + 1) // 2})]
            for paths, fits in zip(halves, _partners(halves, n, max_length)):
                paths, fits = paths[:, fits > 0], fits[fits > 0]
                # Tally in quarters. An odd cycle is cut in two ways, and both halves hold the ends.
                inner = 4 // len(halves)
                with lock:
                    for i, nodes in enumerate(paths):
                        share = inner if 0 < i < len(paths) - 1 else inner // 2
                        np.add.at(counts[length - 3], nodes, share * fits)

    work = _estimated_work(adjacency, half)
    _check(work <= MAX_WORK, max_length)
    roots = np.arange(n, dtype=np.int32)[::-1]
    for_blocks(lambda block: count_from(roots[block]), n, 1 + min(int(work) // max(n, 1), 256))
    return counts.T[rank] // 4


def _extend(adjacency: csr_array, paths: np.ndarray) -> np.ndarray:
    """Each path with one more node: below its root, and not yet on it. (k, P) -> (k + 1, P')"""
    steps = adjacency[paths[-1]]
    parent, node = row_of_each_entry(steps), steps.indices
    allowed = node < paths[0].take(parent)
    for earlier in paths[1:-1]:
        allowed &= node != earlier.take(parent)
    kept = np.flatnonzero(allowed)
    return np.vstack([paths.take(parent.take(kept), 1), node.take(kept)])


def _partners(halves: list[np.ndarray], n: int, max_length: int) -> list[np.ndarray]:
    """For each path, how many others have its ends and none of its inner nodes.

    The others come from the other list of `halves`, or from the same if there is only one. By
    inclusion and exclusion, that is those with its ends, minus those that also hold one given inner
    node, plus those that hold two, and so on. A subset that nobody shares is not grown further.
    """
    total, first = sum(paths.shape[1] for paths in halves), halves[0].shape[1]
    width = len(halves[-1]) - 2
    inner = np.full((total, width), -1, np.int32)  # a shorter path leaves its first place empty
    inner[:first, width + 2 - len(halves[0]) :] = halves[0][1:-1].T
    inner[total - halves[-1].shape[1] :] = halves[-1][1:-1].T
    if width > 1:
        inner.sort(axis=1)  # so that equal subsets are spelt alike
    fits = np.zeros(total, np.int64)

    # One entry for each (path, subset): equal keys mean equal ends and subsets.
    lowest = min(paths[0].min(initial=n) for paths in halves)
    key = np.concatenate([(p[0] - lowest).astype(np.int64) * n + p[-1] for p in halves])
    path, sign = np.arange(total), 1
    unused = (inner[:, 0] < 0).astype(np.int64)  # the first place that may still join the subset
    while len(key):
        order = stable_order(key)
        key, path = key.take(order), path.take(order)
        group = np.cumsum(np.append(False, key[1:] != key[:-1]))
        if len(halves) == 1:
            others = np.bincount(group).take(group) - 1
        else:
            side = 2 * group + (path >= first)
            others = np.bincount(side, minlength=2 * group[-1] + 2).take(side ^ 1)
        shared = np.flatnonzero(others)
        path, group, unused = path.take(shared), group.take(shared), unused.take(order.take(shared))
        np.add.at(fits, path, sign * others.take(shared))
        _check((width - unused).sum() <= MAX_HELD, max_length)
        entry, place = np.nonzero(np.arange(width) >= unused[:, None])
        path, unused, sign = path.take(entry), place + 1, -sign
        key = group.take(entry) * n + inner.take(path * width + place)
    return np.split(fits, [first])


def _estimated_work(adjacency: csr_array, half: int) -> float:
    """Grow a sample of the paths, each of which stands for `weight` of them."""
    degree, rng = np.diff(adjacency.indptr), np.random.default_rng(0)
    paths, weight, work = np.arange(len(degree), dtype=np.int32)[None], 1.0, 0.0
    for edges in range(half):
        if (thinning := degree[paths[-1]].sum() / 2**16) > 1:
            paths, weight = paths[:, rng.random(paths.shape[1]) * thinning < 1], weight * thinning
        paths = _extend(adjacency, paths)
        work += weight * paths.shape[1] * 2 ** min(edges, 8)
    return work


def _check(affordable: bool, max_length: int) -> None:
    if not affordable:
        raise ValueError(
            f"this graph has too many paths to count its cycles up to length {max_length}: choose "
            "a shorter length, or count closed walks (features.closed_walks, or walks:K)"
        )
