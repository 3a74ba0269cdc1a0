"""How likely is a link between u and v? Scores that need no training, and are hard to beat.

Each takes a `graph` and `pairs` (2, k), and gives (k,) scores. N(u) is the set of u's neighbours.
Weights, loops and repeated edges are ignored, and only `katz` follows directions.
Liben-Nowell and Kleinberg 2007, "The Link-Prediction Problem for Social Networks".
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tinygnn.features.adjacency import inverse, simple
from tinygnn.graph import Graph

ENTRIES_AT_ONCE = 2**22


def common_neighbours(graph: Graph, pairs: ArrayLike) -> np.ndarray:
    """|N(u) and N(v)|

    The result (k,) has a score for each (u, v) in `pairs` (2, k).

    >>> common_neighbours(Graph.from_edges([(0, 1), (1, 2), (2, 3)]), [[0, 0], [2, 3]])
    array([1., 0.])
    """
    return _sum_over_common(graph, pairs, np.ones(graph.num_nodes))


def jaccard(graph: Graph, pairs: ArrayLike) -> np.ndarray:
    """|N(u) and N(v)| / |N(u) or N(v)|

    The result (k,) has a score for each (u, v) in `pairs` (2, k).

    >>> jaccard(Graph.from_edges([(0, 1), (1, 2), (2, 3)]), [[0], [2]])
    array([0.5])
    """
    common = common_neighbours(graph, pairs)
    return common * inverse(_degree(graph)[_checked(graph, pairs)].sum(axis=0) - common)


def adamic_adar(graph: Graph, pairs: ArrayLike) -> np.ndarray:
    """The sum over common neighbours w of 1 / ln |N(w)|: a shared hub says little.

    The result (k,) has a score for each (u, v) in `pairs` (2, k).

    >>> adamic_adar(Graph.from_edges([(0, 1), (1, 2)]), [[0], [2]]).round(3)  # 1 / ln 2
    array([1.443])
    """
    return _sum_over_common(graph, pairs, inverse(np.log(_degree(graph).clip(1))))


def degree_product(graph: Graph, pairs: ArrayLike) -> np.ndarray:
    """|N(u)| |N(v)|, also called preferential attachment.

    The result (k,) has a score for each (u, v) in `pairs` (2, k).

    >>> degree_product(Graph.from_edges([(0, 1), (1, 2), (2, 3)]), [[0], [2]])
    array([2.])
    """
    return _degree(graph)[_checked(graph, pairs)].prod(axis=0)


def katz(graph: Graph, pairs: ArrayLike, beta: float = 0.005, length: int = 4) -> np.ndarray:
    """The sum over l = 1 .. `length` of `beta`^l times the number of walks of l steps from u to v.

    The result (k,) has a score for each (u, v) in `pairs` (2, k).

    >>> katz(Graph.from_edges([(0, 1), (1, 2)]), [[0], [2]], beta=0.1)  # 0.1^2 + 2 * 0.1^4
    array([0.0102])
    """
    if not beta > 0 or not 1 <= length <= 100:
        raise ValueError(f"beta must be above 0 and length from 1 to 100, not {beta} and {length}")
    pairs, forward = _checked(graph, pairs), beta * simple(graph)
    backward, scores = forward.T.tocsr(), []
    for u, v in _in_blocks(pairs, katz_work(graph, pairs, length).clip(max=graph.num_nodes)):
        # Walks grow from both ends in turn and meet in the middle, so their rows stay sparse.
        from_u, to_v = forward[u], backward[v]
        score = from_u[np.arange(len(u)), v]
        for steps in range(2, length + 1):
            score = score + (from_u * to_v).sum(axis=1)
            if steps < length:
                from_u, to_v = (from_u, to_v @ backward) if steps % 2 else (from_u @ forward, to_v)
        scores.append(score)
    return np.concatenate([np.zeros(0), *scores])


def katz_work(graph: Graph, pairs: np.ndarray, length: int = 4) -> np.ndarray:
    """(k,) at most how many walks `katz` follows for each pair."""
    walks = np.ones(graph.num_nodes)
    for _ in range((length + 1) // 2):
        walks = _neighbours(graph) @ walks
    return walks[pairs].sum(axis=0)


HEURISTICS: dict[str, Callable[[Graph, ArrayLike], np.ndarray]] = {
    "common-neighbours": common_neighbours,
    "jaccard": jaccard,
    "adamic-adar": adamic_adar,
    "katz": katz,
    "degree-product": degree_product,
}


def _neighbours(graph: Graph) -> csr_array:
    return graph.cached("neighbours", lambda: simple(graph).maximum(simple(graph).T).tocsr())


def _degree(graph: Graph) -> np.ndarray:
    return np.diff(_neighbours(graph).indptr).astype(np.float64)


def _sum_over_common(graph: Graph, pairs: ArrayLike, value: np.ndarray) -> np.ndarray:
    pairs, rows = _checked(graph, pairs), _neighbours(graph)
    blocks = _in_blocks(pairs, _degree(graph)[pairs].sum(axis=0))
    return np.concatenate([np.zeros(0), *((rows[u] * rows[v]) @ value for u, v in blocks)])


def _in_blocks(pairs: np.ndarray, entries: np.ndarray) -> list[np.ndarray]:
    """The pairs in blocks whose rows fit in memory together."""
    cuts = np.flatnonzero(np.diff(entries.cumsum() // ENTRIES_AT_ONCE)) + 1
    return np.split(pairs, cuts, axis=1) if pairs.size else []


def _checked(graph: Graph, pairs: ArrayLike) -> np.ndarray:
    pairs = np.asarray(pairs)
    if pairs.ndim != 2 or len(pairs) != 2 or (pairs.size and pairs.dtype.kind not in "iu"):
        raise ValueError(f"pairs are node numbers of shape (2, k), not {pairs.dtype} {pairs.shape}")
    if ((pairs < 0) | (pairs >= graph.num_nodes)).any():
        raise ValueError(f"pairs must hold node numbers from 0 to {graph.num_nodes - 1}")
    return pairs.astype(np.int64, copy=False)
