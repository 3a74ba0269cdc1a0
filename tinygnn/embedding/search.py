"""Similarity search: a cheap shortlist from the embeddings, put in order by edit distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tinygnn import distance
from tinygnn.graph import Graph
from tinygnn.metrics.inputs import as_array

WORK = 10**6  # the beam's width times the nodes squared: exact for graphs of 10 nodes


class Matches(NamedTuple):
    """Each is (queries, k), nearest first. Where `exact` is False, `ged` is an upper bound.

    `index` says which graphs were found, and `nged` is `ged` over the pair's mean number of nodes.
    """

    index: np.ndarray  # type: ignore[assignment]
    ged: np.ndarray
    nged: np.ndarray
    exact: np.ndarray


def nearest(
    queries: Sequence[Graph],
    graphs: Sequence[Graph],
    guesses: ArrayLike | None = None,
    k: int = 10,
    *,
    shortlist: int = 100,
    normalize: bool = False,
    progress: bool = True,
) -> Matches:
    """The k graphs nearest to each query by GED, with ties by nGED; by nGED if `normalize`.

    `guesses` is (queries, graphs), such as `model.distances(queries, graphs)`. Only the `shortlist`
    graphs with the smallest guesses are measured. Without guesses, all are.

    >>> nearest([Graph([], 4)], [Graph([], n) for n in (1, 3, 4)], k=2).index.tolist()
    [[2, 1]]
    """
    queries, graphs = list(queries), list(graphs)
    if min(k, shortlist, len(graphs), len(queries)) < 1:
        raise ValueError("a search needs a query and a graph, and k and shortlist of at least 1")
    listed = np.broadcast_to(np.arange(len(graphs)), (len(queries), len(graphs)))
    if guesses is not None:
        if np.shape(guesses) != listed.shape:
            raise ValueError(f"guesses must have shape {listed.shape}, not {np.shape(guesses)}")
        by_guess = np.argsort(as_array(guesses, "guesses"), axis=1, kind="stable")
        listed = by_guess[:, : max(shortlist, k)]

    gs = [query for query in queries for _ in range(listed.shape[1])]
    hs = [graphs[j] for j in listed.ravel().tolist()]
    sizes = np.array([(g.num_nodes, h.num_nodes) for g, h in zip(gs, hs)])
    lower, ged = _bounds(gs, hs, sizes.max(axis=1, initial=1), progress).reshape(2, *listed.shape)
    nged = 2 * ged / sizes.sum(axis=1).clip(min=1).reshape(listed.shape)
    order = np.lexsort((ged, nged) if normalize else (nged, ged))[:, :k]
    return Matches(*(np.take_along_axis(a, order, 1) for a in (listed, ged, nged, lower == ged)))


def _bounds(gs: list[Graph], hs: list[Graph], nodes: np.ndarray, progress: bool) -> np.ndarray:
    """`paired_bounds`, with a beam that is the narrower, the more `nodes` a pair has."""
    # Rounded to powers of 4, so that many pairs share a width and so a call.
    widths = 4 ** np.emath.logn(4, WORK / nodes**2).round().clip(min=1)
    bounds = np.empty((2, len(gs)), int)
    for width in np.unique(widths):
        at = np.flatnonzero(widths == width).tolist()
        some = [gs[p] for p in at], [hs[p] for p in at]
        bounds[:, at] = distance.paired_bounds(*some, int(width), progress=progress)
    return bounds
