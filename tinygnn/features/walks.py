"""Walks that come back to where they began: the diagonals of a matrix's powers."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from tinygnn.features.adjacency import counted, inverse, is_symmetric, scaled, weighted
from tinygnn.features.components import Group, groups
from tinygnn.graph import Graph
from tinygnn.sparse import BLOCK, in_parallel

MAX_WORK = 2e12  # multiplications: several minutes
SPARSE_COST = 30  # of a multiplication between sparse matrices, against one in a dense row


def closed_walks(graph: Graph, max_length: int) -> np.ndarray:
    """(N, max_length): (A^k)[v, v] for k = 1, 2, ..., where A counts edges and ignores weights.

    A walk may repeat nodes and edges, so even a tree has closed walks, though it has no cycles.

    >>> closed_walks(Graph.from_edges([(0, 1), (1, 2), (2, 0)]), 4)[0]
    array([0, 2, 2, 6])
    """
    adjacency = counted(graph)
    with np.errstate(over="ignore", invalid="ignore"):
        walks = _diagonals(adjacency, max_length, is_symmetric(adjacency))
    if not (exact := (walks < 2**53).all(axis=0)).all():
        raise ValueError(
            f"there are too many closed walks of length {exact.argmin() + 1} to count exactly: "
            "choose a shorter length, or their probabilities (random_walk_encoding, random-walk:K)"
        )
    return walks.astype(np.int64)


def random_walk_encoding(graph: Graph, max_length: int) -> np.ndarray:
    """(N, max_length): the chance that a random walk from v is back at v after 1, 2, ... steps.

    That is ((D^-1 A)^k)[v, v], with edge weights. It is 0 for a node without edges out.

    >>> random_walk_encoding(Graph.from_edges([(0, 1), (1, 2), (2, 0)]), 3)[0].round(3)
    array([0.  , 0.5 , 0.25])
    """
    adjacency = weighted(graph)
    share = inverse(adjacency.sum(axis=1))
    if is_symmetric(adjacency):  # this symmetric matrix has the same diagonals, for half the work
        return _diagonals(scaled(adjacency, share**0.5, share**0.5), max_length, True)
    return _diagonals(scaled(adjacency, share, np.ones(len(share))), max_length, False)


def _diagonals(matrix: csr_array, max_length: int, symmetric: bool) -> np.ndarray:
    """(M^(a + b))[v, v] = (row v of M^a) . (column v of M^b), so half the length is enough."""
    if not 1 <= max_length <= 100:
        raise ValueError(f"walks have a length of 1 to 100, not {max_length}")
    out = np.zeros((matrix.shape[0], max_length))
    out[:, 0] = matrix.diagonal()

    def fill(group: Group, back: csr_array, columns: np.ndarray) -> None:
        nodes = group.nodes.reshape(-1, group.size)
        count, size = nodes.shape
        if count == 1:
            there, home = group.matrix[columns], back[columns]
        else:
            there = np.zeros((count * size, len(columns)))
            there.flat[group.starts(columns)] = 1
            there, home = back @ there, group.matrix @ there
        for k in range(1, max_length):
            out[nodes[:, columns], k] = _dot(there, home, count)
            if k + 1 < max_length and k % 2:
                there = _step(there, group.matrix, back, size * (max_length - k) / 2)
            elif k + 1 < max_length:
                home = there if symmetric else _step(home, back, group.matrix, size)

    for group in groups(matrix):
        back = group.matrix if symmetric else group.matrix.T.tocsr()
        blocks = group.column_blocks(max(16, 4 * BLOCK // len(group.nodes)))
        # Mixed, so that the cost of one block says what all will cost.
        mixed = np.random.default_rng(0).permutation(group.size)
        in_parallel(partial(fill, group, back), [mixed[block] for block in blocks])
    return out


def _step(walks: Any, matrix: csr_array, transposed: csr_array, repeats: float) -> Any:
    """One step more. Walks are sparse rows while they reach few nodes, and then dense columns."""
    work = float(matrix.nnz + 4 * matrix.shape[0])  # for each walk
    if issparse(walks):
        edges = np.diff(matrix.indptr).take(walks.indices).sum()
        if (sparse_work := SPARSE_COST * edges / walks.shape[0]) < work:
            work = sparse_work
        else:
            walks = _dense(walks)
    if work * repeats > MAX_WORK:
        raise ValueError(
            f"walks of this length from each of {matrix.shape[0]:,} connected nodes would take "
            "too long: choose a shorter length"
        )
    return walks @ matrix if issparse(walks) else transposed @ walks


def _dense(walks: Any) -> np.ndarray:
    return walks.T.toarray(order="C") if issparse(walks) else walks


def _dot(a: Any, b: Any, components: int) -> np.ndarray:
    """Walk by walk, within each component."""
    if issparse(a) and issparse(b):
        return (a.power(2) if a is b else a.multiply(b)).sum(axis=1)
    a, b = (walks.reshape(components, -1, walks.shape[1]) for walks in map(_dense, (a, b)))
    return np.einsum("cnw,cnw->cw", a, b)
