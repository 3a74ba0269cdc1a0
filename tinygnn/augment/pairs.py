"""Find, draw, add and remove pairs of nodes, without an N x N array.

A list of pairs is an array (2, k) with u < v. Direction is ignored: a pair is linked if any edge
joins it. No pair is a loop, and none joins two graphs of a batch.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array

from tinygnn import sparse, transforms
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.sparse.indexing import distinct
from tinygnn.transforms.pairs import pair_keys

MAX_SCORED = 10**11  # pairs that are scored: 447,000 nodes in one graph
TILE = 2**22  # scores in memory at once: 16 MB


class Links(NamedTuple):
    """The m linked pairs of a graph."""

    pairs: np.ndarray  # (2, m), sorted
    keys: np.ndarray  # (m,) u * N + v
    of_edge: np.ndarray  # (E,) the pair that each edge joins; m for a loop


def links(graph: Graph) -> Links:
    """The pairs that the graph's edges join.

    >>> found = links(Graph([[2, 0, 1, 1], [0, 2, 1, 0]]))
    >>> found.pairs.T.tolist(), found.of_edge.tolist()
    ([[0, 1], [0, 2]], [1, 1, 2, 0])
    """

    def build() -> Links:
        each = pair_keys(graph.edge_index, graph.num_nodes)
        is_loop = graph.senders == graph.receivers
        keys = distinct(each[~is_loop])
        of_edge = np.where(is_loop, len(keys), np.searchsorted(keys, each))
        return Links(_pairs(graph, keys), keys, of_edge)

    return graph.cached("links", build)


def simple_graph(graph: Graph) -> Graph:
    """Each linked pair once in each direction, without loops, weights or features."""
    return Graph.from_edges(links(graph).pairs.T, graph.num_nodes, ptr=graph.ptr)


def edit(graph: Graph, remove: np.ndarray | None = None, add: np.ndarray | None = None) -> Graph:
    """The graph without the pairs `remove`, and with the pairs `add` joined in both directions.

    New edges come last. They get the median weight, if the graph has weights.

    >>> path = Graph.from_edges([(0, 1), (1, 2)])
    >>> edit(path, remove=[[0], [1]], add=[[0], [2]]).edge_index.T.tolist()
    [[1, 2], [2, 1], [0, 2], [2, 0]]
    """
    weights, n = graph.edge_weight, graph.num_nodes
    if remove is not None:
        gone = pair_keys(Graph(remove, n).edge_index, n)
        graph = graph.select_edges(~np.isin(pair_keys(graph.edge_index, n), gone))
    if add is None:
        return graph
    new = Graph(add, n).edge_index
    weight = None if weights is None or not weights.size else np.median(weights)
    return transforms.virtual.add_edges(graph, np.hstack([new, new[::-1]]), weight)


def top_non_edges(graph: Graph, z: np.ndarray, count: int) -> np.ndarray:
    """The `count` unlinked pairs with the highest z[u] . z[v], best first; or all, if fewer.

    The scores are computed a few rows at a time, and only those that beat the best `count` so far
    are kept.

    >>> top_non_edges(Graph.from_edges([(2, 3)]), np.array([[1], [2], [3], [4]]), 2).T.tolist()
    [[1, 3], [1, 2]]
    """
    if count > 0:
        check_scorable(graph)
    z, n, (u, v), owner = _checked(z, graph), graph.num_nodes, links(graph).pairs, graph.batch
    keys, best, bar = np.arange(0), np.empty(0, z.dtype), -np.inf
    for first, last in _row_blocks(graph) if count > 0 else ():
        end = graph.ptr[owner[last - 1] + 1]
        scores = sparse.matmul(z[first:last], z[first:end].T)  # entry [0, 0] is (first, first)
        scores[np.tril_indices(last - first)] = -np.inf
        own = slice(*np.searchsorted(u, [first, last]))
        inside = v[own] < end
        scores[u[own][inside] - first, v[own][inside] - first] = -np.inf
        if graph.num_graphs > 1:
            scores[owner[first:last, None] != owner[first:end]] = -np.inf
        if bar == -np.inf and scores.size > count:  # a first bar, so that few need indices
            bar = np.nextafter(np.partition(scores, -count, axis=None)[-count], -np.inf)
        found = np.flatnonzero(scores > bar)
        row, column = np.divmod(found, end - first)
        keys = np.concatenate([keys, (row + first) * n + column + first])
        best = np.concatenate([best, scores.ravel()[found]])
        if len(best) > count:
            kept = np.argpartition(-best, count - 1)[:count]
            keys, best = keys[kept], best[kept]
            bar = best.min()
    return _pairs(graph, keys[np.lexsort((keys, -best))])


def nearest_non_edges(graph: Graph, z: np.ndarray, k: int) -> np.ndarray:
    """Each node u with the k nodes v, not yet linked to it, that have the highest z[u] . z[v].

    `top_non_edges` gives most of its pairs to a few hubs. Here every node gets its share.

    >>> z = np.array([[1], [2], [3], [4]])
    >>> nearest_non_edges(Graph.from_edges([(2, 3)]), z, 1).T.tolist()
    [[0, 3], [1, 2], [1, 3]]
    """
    if not isinstance(k, int | np.integer) or k < 0:
        raise ValueError(f"the new neighbours of a node are a whole number from 0, not {k!r}")
    check_scorable(graph)
    z, n, owner = _checked(z, graph), graph.num_nodes, graph.batch
    linked, found = simple_graph(graph).to_scipy(), [np.empty((2, 0), np.int64)]
    for first, last in _row_blocks(graph) if k else ():
        start, end = graph.ptr[owner[first]], graph.ptr[owner[last - 1] + 1]
        scores = sparse.matmul(z[first:last], z[start:end].T)  # entry [0, 0] is (first, start)
        np.fill_diagonal(scores[:, first - start :], -np.inf)
        scores[linked[first:last, start:end].nonzero()] = -np.inf
        if graph.num_graphs > 1:
            scores[owner[first:last, None] != owner[start:end]] = -np.inf
        best = np.argpartition(scores, -min(k, end - start), axis=1)[:, -k:]
        row, rank = np.nonzero(np.take_along_axis(scores, best, axis=1) > -np.inf)
        found.append(np.stack([row + first, best[row, rank] + start]))
    return _pairs(graph, distinct(pair_keys(np.hstack(found), n)))


def _row_blocks(graph: Graph) -> list[tuple[int, int]]:
    """Ranges of nodes, each with about `TILE` scores against the nodes of its own graph."""
    height = int(np.clip(TILE // max(np.diff(graph.ptr).max(initial=0), 1), 1, 512))
    return [(u, min(u + height, graph.num_nodes)) for u in range(0, graph.num_nodes, height)]


def _checked(z: np.ndarray, graph: Graph) -> np.ndarray:
    z = np.asarray(z, np.result_type(z, np.float32))
    if z.ndim != 2 or len(z) != graph.num_nodes or not np.isfinite(z).all():
        raise ValueError(f"z needs a finite row for each of the {graph.num_nodes} nodes")
    return z


def check_scorable(graph: Graph) -> None:
    if (pairs := (np.diff(graph.ptr).astype(float) ** 2).sum() / 2) > MAX_SCORED:
        raise ValueError(
            f"scoring all {pairs:.1e} pairs of nodes would take too long (the limit is "
            f"{MAX_SCORED:.0e}): use gaug-o, which samples them"
        )


def draw_pairs(graph: Graph, z: Any, rng: Seed = None) -> np.ndarray:
    """Each pair, independently, with probability 1 - exp(-z[u] . z[v]), for z >= 0 of shape (N, k).

    The work grows with the pairs drawn, not with N^2. A pair is hit a Poisson number of times, at
    the rate sum over c of z[u, c] z[v, c]. So column c makes about (its sum)^2 / 2 hits, and picks
    both ends of each in proportion to its entries. z may be sparse.

    >>> draw_pairs(Graph([], 4), np.array([[9, 0], [0, 9], [9, 0], [0, 9]])).T.tolist()
    [[0, 2], [1, 3]]
    """
    rng, columns = generator(rng), csc_array(z)
    ends = [np.empty((2, 0), np.int64)]
    for first, last in zip(columns.indptr[:-1], columns.indptr[1:]):
        nodes, mass = columns.indices[first:last], columns.data[first:last].astype(np.float64)
        if hits := rng.poisson(mass.sum() ** 2 / 2):
            picked = nodes.repeat(rng.multinomial(2 * hits, mass / mass.sum()))
            ends.append(rng.permutation(picked.astype(np.int64)).reshape(2, hits))
    u, v = drawn = np.hstack(ends)
    allowed = (u != v) & (graph.batch[u] == graph.batch[v])
    return _pairs(graph, distinct(pair_keys(drawn, graph.num_nodes)[allowed]))


def pairs_within(
    graph: Graph, classes: np.ndarray, count: float = np.inf, rng: Seed = None
) -> np.ndarray:
    """About `count` random pairs whose ends have the same class, or all of them. -1 is no class.

    >>> pairs_within(Graph([], 5), np.array([0, 1, 0, -1, -1])).T.tolist()
    [[0, 2]]
    """
    nodes = np.flatnonzero(classes >= 0)
    kinds = classes[nodes] * graph.num_graphs + graph.batch[nodes]
    _, group, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    members = csc_array((np.ones(len(nodes)), (nodes, group)), (graph.num_nodes, len(sizes)))
    share = count / max((sizes * (sizes - 1.0) / 2).sum(), 1)
    if share < 0.9:
        return draw_pairs(graph, members * np.sqrt(-np.log1p(-share)), rng)
    u, v = (members @ members.T).tocoo().coords
    return _pairs(graph, np.sort(pair_keys(np.stack([u, v])[:, u < v], graph.num_nodes)))


def unlinked(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Those of `pairs` that no edge joins."""
    keys, taken = pair_keys(pairs, graph.num_nodes), np.append(links(graph).keys, -1)
    return pairs[:, taken[np.searchsorted(taken[:-1], keys)] != keys]


def share_of(graph: Graph, share: float, name: str, most: float) -> int:
    """floor(share * the number of linked pairs): how amounts of editing are given."""
    if not 0 <= share <= most:
        raise ValueError(f"{name} is a share of the edges, from 0 to {most}, not {share}")
    return int(share * len(links(graph).keys) + 1e-6)


def _pairs(graph: Graph, keys: np.ndarray) -> np.ndarray:
    return np.stack(np.divmod(keys, max(graph.num_nodes, 1)))
