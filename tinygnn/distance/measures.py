"""Edit distance and maximum common subgraph: for one pair, a list of pairs, or all pairs."""

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from tinygnn.distance.jobs import PairList, listed
from tinygnn.distance.methods import WIDTH, Method
from tinygnn.graph import Graph

MAX_PAIRS = 20_000_000  # in one call; they take about 1 GB


def ged(
    g: Graph, h: Graph, method: str = "exact", *, normalize: bool = False, **effort: int
) -> Any:
    """The fewest edits that turn g into h: insert, delete or relabel a node; add or remove an edge.

    Node labels are the rows of `x`. Edge weights and edge features do not count.

    method     "exact"; the upper bounds "beam" and "hungarian"; or the lower bound "hausdorff"
    normalize  divide by the mean number of nodes: nGED = 2 GED / (n1 + n2)
    width      how many partial maps "beam" keeps
    limit      how much work "exact" may do on a pair before it raises `WorkLimitError`

    `width` and `limit` are given by name, as `effort`.

    "hungarian" is from Riesen and Bunke 2009, https://doi.org/10.1016/j.imavis.2008.04.004

    >>> path = Graph.from_edges([(0, 1), (1, 2)])
    >>> ged(path, Graph.from_edges([(0, 1), (1, 2), (2, 0)])), ged(path, Graph([], 1))
    (1, 4)
    """
    return _one(Method("ged", method, **effort), g, h, normalize)


def ged_bounds(g: Graph, h: Graph, width: int = WIDTH) -> tuple[int, int]:
    """lower <= ged(g, h) <= upper, the best that the beam and the assignment can prove.

    The result is (lower, upper). `width` is how many partial maps the beam keeps.
    """
    lower, upper = paired_bounds([g], [h], width, progress=False)[:, 0].tolist()
    return lower, upper


def mcs(
    g: Graph, h: Graph, method: str = "exact", *, normalize: bool = False, **effort: int
) -> Any:
    """The number of nodes in a largest common induced subgraph, which need not be connected.

    Its nodes agree in their labels, edges and non-edges. `method` is "exact", or "beam" for a lower
    bound. `normalize` divides by the mean number of nodes in g and h, and `effort` is the `width`
    or `limit` of `ged`.

    >>> mcs(Graph.from_edges([(0, 1), (1, 2)]), Graph.from_edges([(0, 1), (1, 2), (2, 0)]))
    2
    """
    return _one(Method("mcs", method, **effort), g, h, normalize)


def ged_matrix(
    gs: Iterable[Graph],
    hs: Iterable[Graph] | None = None,
    method: str = "exact",
    *,
    normalize: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
    **effort: int,
) -> np.ndarray:
    """[i, j] = ged(gs[i], hs[j]), much faster than pair by pair. Without `hs`, gs against itself.

    The jobs run on this process's threads, or on `executor`, such as a ProcessPoolExecutor. The
    result is (len(gs), len(hs)). `method`, `normalize` and `effort` are as for `ged`.

    >>> ged_matrix([Graph([], 1), Graph([], 2), Graph.from_edges([(0, 1)])]).tolist()
    [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
    """
    return _matrix(Method("ged", method, **effort), gs, hs, normalize, executor, progress)


def mcs_matrix(
    gs: Iterable[Graph],
    hs: Iterable[Graph] | None = None,
    method: str = "exact",
    *,
    normalize: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
    **effort: int,
) -> np.ndarray:
    """[i, j] = mcs(gs[i], hs[j]), with the options of `ged_matrix`.

    `method`, `normalize` and `effort` are as for `mcs`. The jobs run on `executor`, if it is given.
    """
    return _matrix(Method("mcs", method, **effort), gs, hs, normalize, executor, progress)


def paired(
    gs: Iterable[Graph],
    hs: Iterable[Graph],
    method: str = "exact",
    *,
    measure: str = "ged",
    normalize: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
    **effort: int,
) -> np.ndarray:
    """[p] = the `measure`, "ged" or "mcs", of gs[p] and hs[p], with the options of `ged_matrix`.

    The result is (P,), for P pairs. `method`, `normalize` and `effort` are as for the measure's own
    function. The jobs run on `executor`, if it is given.
    """
    how = Method(measure, method, **effort)
    return how.answer(*how.bounds(PairList.zipped(gs, hs), normalize, executor, progress))


def paired_bounds(
    gs: Iterable[Graph], hs: Iterable[Graph], width: int = WIDTH, *, progress: bool = True
) -> np.ndarray:
    """(2, P): `ged_bounds` of gs[p] and hs[p], with a beam of this `width`."""
    pairs = PairList.zipped(gs, hs)
    bounds = Method("ged", "beam", width).bounds(pairs, progress=progress)
    gap = np.flatnonzero(bounds[0] < bounds[1])
    lower, upper = Method("ged", "hungarian").bounds(pairs.only(gap), progress=progress)
    bounds[:, gap] = np.maximum(bounds[0, gap], lower), np.minimum(bounds[1, gap], upper)
    return bounds


def _one(how: Method, g: Graph, h: Graph, normalize: bool) -> Any:
    lower, upper = how.bounds(PairList.zipped([g], [h]), normalize)[:, 0].tolist()
    return how.answer(lower, upper)


def _matrix(
    how: Method,
    gs: Iterable[Graph],
    hs: Iterable[Graph] | None,
    normalize: bool,
    executor: Executor | None,
    progress: bool,
) -> np.ndarray:
    rows = listed(gs)
    columns = rows if hs is None else listed(hs)
    shape = len(rows), len(columns)
    if (count := len(rows) * len(columns)) > MAX_PAIRS:
        raise ValueError(f"a matrix holds up to {MAX_PAIRS:,} pairs, not {count:,}: do it in parts")
    if hs is not None:
        row, column = np.indices(shape, np.int32).reshape(2, -1)
        pairs = PairList(rows + columns, row, column + len(rows))
        return how.answer(*how.bounds(pairs, normalize, executor, progress).reshape(2, *shape))

    i, j = np.triu_indices(len(rows), 1)  # the matrix is symmetric, so half of it is enough
    pairs = PairList(rows, i, j)
    half = how.bounds(pairs, normalize, executor, progress)
    bounds = np.zeros((2, *shape), half.dtype)
    if how.measure == "mcs":  # a graph has all of itself in common with itself
        bounds += np.diag(pairs.nodes > 0 if normalize else pairs.nodes)
    bounds[:, i, j] = bounds[:, j, i] = half
    return how.answer(*bounds)
