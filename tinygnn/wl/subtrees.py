"""The WL subtree kernel (Shervashidze et al. 2011): graphs are alike if their colours are."""

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack

from tinygnn.graph import Graph
from tinygnn.sparse import for_blocks, serial_blas
from tinygnn.wl.inputs import Graphs, side_by_side
from tinygnn.wl.refinement import colourings

MAX_GRAPHS = 14_000  # the kernel matrix then takes 1.6 GB
MAX_COUNTS = 50_000_000  # non-zero entries of a feature map: 0.8 GB


def feature_map(graphs: Graphs, rounds: int = 3) -> csr_array:
    """Sparse (graphs, colours): how many nodes have each colour of each round, round 0 included.

    Columns mean the same only within one call, so pass training and test graphs together. There are
    `rounds` after round 0.

    Shervashidze et al. 2011, https://jmlr.org/papers/v12/shervashidze11a.html

    >>> path, triangle = [Graph.from_edges([(0, 1), (1, 2), (2, 0)][:k]) for k in (2, 3)]
    >>> feature_map([path, triangle], rounds=1).toarray()  # nodes, of degree 1, of degree 2
    array([[3, 2, 1],
           [3, 0, 3]])
    """
    counts, repeats = _counts(side_by_side(graphs), rounds)
    last = counts[-1]
    _check_size(sum(part.nnz for part in counts) + repeats * last.nnz)
    if repeats:
        counts.append(last[:, np.tile(np.arange(last.shape[1]), repeats)])
    return hstack(counts).tocsr()


def kernel(graphs: Graphs, rounds: int = 3, *, normalize: bool = False) -> np.ndarray:
    """K[i, j] = feature_map[i] . feature_map[j], or with `normalize` their cosine. Dense, float64.

    The result is (graphs, graphs), from `feature_map(graphs, rounds)`.

    Shervashidze et al. 2011, https://jmlr.org/papers/v12/shervashidze11a.html

    >>> path, triangle = [Graph.from_edges([(0, 1), (1, 2), (2, 0)][:k]) for k in (2, 3)]
    >>> kernel([path, triangle], rounds=1)
    array([[14., 12.],
           [12., 18.]])
    """
    together = side_by_side(graphs)
    if together.num_graphs > MAX_GRAPHS:
        raise ValueError(
            f"a kernel matrix takes up to {MAX_GRAPHS:,} graphs, not {together.num_graphs:,}: "
            "give wl.feature_map to a linear model instead"
        )
    counts, repeats = _counts(together, rounds)
    features = hstack(counts).tocsr()
    weights = np.ones(features.shape[1])  # the last round also stands for those that repeat it
    weights[len(weights) - counts[-1].shape[1] :] += repeats
    return _dot_products(features, weights, normalize)


def _counts(graph: Graph, rounds: int) -> tuple[list[csc_array], int]:
    """(graphs, colours) for each round until the colours are stable, and how many rounds remain."""
    if rounds is None:
        raise TypeError("the subtree kernel sums over rounds, so it needs their number")
    counts, size = [], 0
    for colours in colourings(graph, rounds, exact=False):
        shape = graph.num_graphs, colours.max(initial=-1) + 1
        # Going from rows to columns sorts the entries by counting, faster than by comparing them.
        part = csr_array((np.ones_like(colours), colours, graph.ptr), shape=shape).tocsc()
        part.sum_duplicates()
        counts.append(part)
        size += part.nnz
        _check_size(size)
    return counts, rounds + 1 - len(counts)


def _check_size(size: int) -> None:
    if size > MAX_COUNTS:
        raise ValueError(f"the feature map has over {MAX_COUNTS:,} entries: ask for fewer rounds")


def _dot_products(features: csr_array, weights: np.ndarray, normalize: bool) -> np.ndarray:
    """out[i, j] = the sum over c of weights[c] features[i, c] features[j, c]"""
    count, squares = features.shape[0], (features * features) @ weights
    # float32 is twice as fast, and holds whole numbers up to 2^24. No sum exceeds a square.
    dtype = np.float32 if squares.max(initial=0) < 2**24 else np.float64
    features, weights = features.astype(dtype), weights.astype(dtype)

    # A colour that k graphs share costs a sparse product k^2 steps. Dense products are so much
    # faster for each step that the few common colours are better off there.
    is_common = np.bincount(features.indices, minlength=len(weights)) > max(count // 24, 16)
    common, rare = features[:, is_common].toarray(), features[:, ~is_common]
    common_columns = (common * weights[is_common]).T
    rare_columns = (rare * weights[~is_common]).T.tocsr()
    lengths = np.sqrt(np.maximum(squares, 1))
    out = np.empty((count, count))

    def fill(rows: slice) -> None:
        out[rows] = common[rows] @ common_columns + (rare[rows] @ rare_columns).toarray()
        if normalize:
            out[rows] /= lengths[rows, None] * lengths

    with serial_blas:
        for_blocks(fill, count, count // 8 + 1)  # blocks of 8 MB: BLAS is slow on thinner ones
    return out
