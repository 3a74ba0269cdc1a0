"""Detective work for the audit: which columns of a feature matrix came from where?"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from tinygnn import features
from tinygnn.graph import Graph
from tinygnn.transforms.pairs import pair_keys

MIN_ROWS = 20  # with fewer, a column could agree with anything by chance
MAX_ROWS = 2000  # and more would not change the verdict
ROUNDING = 1e-4  # a misfit that float32 explains
ROUGH = 1e-2  # and one that an iteration which stopped early does, as NetworkX's PageRank
MAX_WORK = 10**8  # nodes x edges, for the costly features


def misfit(x: Any, values: np.ndarray) -> np.ndarray:
    """How far each column of x is from following `values`, as a share of the column's range.

    With the rows sorted by `values`, that is the most that the column goes against its trend, or
    varies within a tie. It is 0 for the values themselves, a scaled copy or a logarithm.

    >>> values = np.arange(30)
    >>> misfit(np.stack([np.log1p(values), abs(values - 10), 0 * values], axis=1), values).round(2)
    array([0.  , 0.53, 1.  ])
    """
    rows = np.arange(0, len(values), 1 + len(values) // MAX_ROWS)
    rows = rows[np.argsort(values[rows], kind="stable")]
    x, values = _matrix(x[rows]), values[rows].astype(np.float64)
    result, rises = np.ones(x.shape[1]), np.diff(values) > 1e-5 * abs(values[1:])
    if len(rows) < MIN_ROWS or not rises.any():
        return result
    # Only a column with enough non-zeros can follow, which spares making a wide x dense.
    ties = np.flatnonzero(np.r_[True, rises])  # where each run of equal values starts
    largest_tie = np.diff(ties, append=len(rows)).max()
    which = np.flatnonzero((x != 0).sum(axis=0) >= max(len(rows) - largest_tie, 3))
    x = _dense(x[:, which]).astype(np.float64)
    moves = (np.diff(x, axis=0)[rises] != 0).mean(axis=0) > 0.9
    which, x = which[moves], x[:, moves]
    fall = (np.maximum.accumulate(x) - x).max(axis=0)
    climb = (x - np.minimum.accumulate(x)).max(axis=0)
    within = (np.maximum.reduceat(x, ties) - np.minimum.reduceat(x, ties)).max(axis=0)
    result[which] = np.maximum(np.minimum(fall, climb), within) / np.ptp(x, axis=0)
    return result


def labels(x: Any, y: np.ndarray) -> np.ndarray:
    """The columns of x that follow y, one of y's columns, or whether y is a certain class."""
    if y.dtype.kind not in "biuf":
        y = np.unique(y, return_inverse=True)[1]
    candidates = list(y.T) if y.ndim == 2 else [y]
    if y.ndim == 1 and y.dtype.kind != "f" and len(classes := np.unique(y)) <= 100:
        candidates += [y == c for c in classes]
    return np.flatnonzero(np.any([misfit(x, values) <= ROUNDING for values in candidates], axis=0))


def edge_labels(graph: Graph, pairs: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As `labels`, for edge_attr || edge_weight on those `pairs` that are edges of the graph."""
    given = [part for part in (graph.edge_attr, graph.edge_weight) if part is not None]
    keys = (pair_keys(edges, graph.num_nodes, True) for edges in (graph.edge_index, pairs))
    _, edges, asked = np.intersect1d(*keys, return_indices=True)  # type: ignore[call-overload]
    if not given or not len(edges):
        return np.arange(0)
    return labels(np.column_stack([_dense(part[edges]) for part in given]), y[asked])


def structural(part: Graph, whole: Graph, origin: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The columns of `part.x` that follow a feature of the whole graph, and not the part's own."""
    if part.x is None or part.num_nodes < MIN_ROWS or origin.max() >= whole.num_nodes:
        return
    if whole.edge_weight is None:
        part = part.replace(edge_weight=None)
    x = _matrix(part.x)
    if part.num_edges < whole.num_edges and _is_adjacency(x, whole, origin):
        yield "adjacency matrix", np.arange(x.shape[1])
    hot = x @ np.arange(x.shape[1]) if (x.sum(axis=1) == 1).all() else None  # x may be one-hot

    def misfits(values: np.ndarray) -> np.ndarray:
        return misfit(x, values) if hot is None else misfit(x, values).clip(max=misfit(hot, values))

    unnamed = np.ones(x.shape[1], bool)
    can_afford = whole.num_nodes * whole.num_edges <= MAX_WORK
    for key, row in features.FEATURES.items():
        if not row.uses_edges or row.size or (row.costly and not can_afford):
            continue
        name, feature = row.title or key, row.function
        with suppress(ValueError):  # a graph may not have it, as PageRank with negative weights
            everywhere = misfits(whole.cached(("audit", name), partial(feature, whole))[origin])
            if (found := unnamed & (everywhere <= ROUGH)).any():
                found &= misfits(feature(part)) > np.maximum(10 * everywhere, ROUNDING)
                unnamed &= ~found
                yield name, np.flatnonzero(found)


def _is_adjacency(x: Any, whole: Graph, origin: np.ndarray) -> bool:
    """Whether x is non-zero at the whole graph's edges, and elsewhere at most on its diagonal."""
    if x.shape[1] != whole.num_nodes:
        return False
    edges, filled = whole.to_scipy()[origin] != 0, x != 0
    return bool(edges.nnz == edges.multiply(filled).sum() >= filled.sum() - len(origin))


def standard(x: Any) -> np.ndarray:
    """The columns whose mean is 0 and whose standard deviation is 1 (over n, or over n - 1)."""
    if issparse(x) or len(x) < 2:
        return np.arange(0)
    x = x.reshape(len(x), -1)
    variance = x.var(axis=0, dtype=np.float64)
    is_one = (abs(variance - 1) < 1e-4) | (abs(variance * len(x) / (len(x) - 1) - 1) < 1e-4)
    return np.flatnonzero(is_one & (abs(x.mean(axis=0, dtype=np.float64)) < 1e-5))


def _matrix(x: Any) -> Any:
    return csr_array(x) if issparse(x) else x.reshape(len(x), np.prod(x.shape[1:], dtype=int))


def _dense(x: Any) -> np.ndarray:
    return x.toarray() if issparse(x) else _matrix(x)
