"""The fields of a Graph as arrays, or an error that says what is wrong with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from tinygnn.sparse.dense import is_frozen

MAX_NODES = 2**31 - 1  # so that a pair of nodes, u * N + v, fits one 64-bit key


def edges(edge_index: ArrayLike, num_nodes: int | None, x: Any) -> tuple[np.ndarray, int]:
    """The edges, and the number of nodes: as given, or else as x or the edges need."""
    index = np.asarray(edge_index)
    if index.size == 0:
        index = np.empty((2, 0), np.int64)
    if index.ndim != 2 or len(index) != 2:
        raise ValueError(
            f"edge_index must have shape (2, E), not {index.shape}; "
            "for a list of pairs, use Graph.from_edges"
        )
    if index.dtype.kind not in "iu":
        raise TypeError(
            f"edge_index must hold integer node numbers, not {index.dtype}; "
            "for named nodes, use Graph.from_networkx"
        )
    lowest, highest = (int(index.min()), int(index.max())) if index.size else (0, -1)
    if num_nodes is None:
        num_nodes = highest + 1 if x is None or not np.ndim(x) else np.shape(x)[0]
    if not isinstance(num_nodes, int | np.integer):
        raise TypeError(
            f"num_nodes must be an integer, not {type(num_nodes).__name__}; features go in as x=..."
        )
    n = int(num_nodes)
    if lowest < 0 or highest >= n >= 0:
        wrong = lowest if lowest < 0 else highest
        raise ValueError(f"edge_index names node {wrong}, but the {n} nodes are numbered from 0")
    if not 0 <= n <= MAX_NODES:
        raise ValueError(
            f"a graph has 0 to {MAX_NODES:,} nodes, not {n:,}: number them 0, 1, 2, ... and "
            "keep your own ids in node_ids"
        )
    return np.array(index, np.int64, order="C", copy=None if is_frozen(index) else True), n


def rows(name: str, value: Any, count: int, each: str) -> Any:
    """An array, dense or CSR, with one row for each of `count` nodes or edges; or None."""
    if value is None:
        return None
    if not isinstance(value, csr_array):
        value = csr_array(value) if issparse(value) else np.asarray(value)
    if value.shape[:1] != (count,):
        raise ValueError(
            f"{name} needs one row for each of the {count} {each}s, but has shape {value.shape}"
        )
    return value


def weights(edge_weight: ArrayLike, edge_index: np.ndarray) -> np.ndarray:
    """A copy of the weights, in float32 or float64."""
    count = edge_index.shape[1]
    weight = rows("edge_weight", edge_weight, count, "edge")
    weight = np.array(weight, np.float32 if weight.dtype == np.float32 else np.float64)
    if weight.ndim != 1:
        raise ValueError(
            f"edge_weight must have shape ({count},); use edge_attr for {weight.shape}"
        )
    if not np.isfinite(weight).all():
        edge = np.argmin(np.isfinite(weight))
        raise ValueError(f"edge_weight must be finite, but edge {edge} has {weight[edge]}")
    return weight


def ptr(given: ArrayLike | None, n: int) -> np.ndarray:
    """Where each graph of a batch starts, and where the last one ends."""
    if given is None:
        return np.array([0, n], np.int64)
    starts = np.array(given, np.int64)
    has_ends = starts.ndim == 1 and len(starts) and starts[0] == 0 and starts[-1] == n
    if not has_ends or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"ptr must rise from 0 to the number of nodes, {n}; None means one graph")
    return starts
