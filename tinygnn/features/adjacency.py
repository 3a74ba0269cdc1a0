"""The adjacency matrices that the features read. Entry [u, v] stands for the edge u -> v."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from tinygnn.graph import Graph
from tinygnn.sparse.indexing import sort


def from_pairs(rows: np.ndarray, columns: np.ndarray, n: int, dtype: type = np.int32) -> csr_array:
    """n x n, with sorted rows, counting how often each pair occurs.

    >>> from_pairs(np.array([0, 1, 0]), np.array([1, 0, 1]), 2).toarray().tolist()
    [[0, 2], [1, 0]]
    """
    bits = n.bit_length()
    keys = sort(rows.astype(np.int64, copy=False) << bits | columns) & (1 << bits) - 1
    start = np.append(0, np.bincount(rows, minlength=n).cumsum()).astype(np.int32)
    matrix = csr_array((np.ones(len(keys), dtype), keys.astype(np.int32), start), shape=(n, n))
    matrix.sum_duplicates()
    return matrix


def counted(graph: Graph) -> csr_array:
    """How many edges run from u to v, in float64."""
    return graph.cached(
        "counted", lambda: from_pairs(graph.senders, graph.receivers, graph.num_nodes, float)
    )


def weighted(graph: Graph) -> csr_array:
    """The total weight from u to v."""
    return counted(graph) if graph.edge_weight is None else listed(graph).tocsr()


def listed(graph: Graph) -> coo_array:
    """One entry for each edge, unsorted: its weight in float64, which must be 0 or more."""
    weight = np.ones(graph.num_edges) if graph.edge_weight is None else graph.edge_weight
    if (negative := np.flatnonzero(weight < 0)).size:
        u, v = graph.edge_index[:, negative[0]]
        raise ValueError(
            f"the edge {u} -> {v} has the weight {weight[negative[0]]:g}, but this "
            "feature needs weights of 0 or more: graph.replace(edge_weight=None) drops them"
        )
    entries = weight.astype(np.float64, copy=False), tuple(graph.edge_index.astype(np.int32))
    return coo_array(entries, shape=(graph.num_nodes,) * 2)


def simple(graph: Graph) -> csr_array:
    """1 where an edge runs from u to another node v: no loops, repeats or weights."""

    def build() -> csr_array:
        u, v = graph.edge_index
        matrix = counted(graph if (u != v).all() else graph.select_edges(u != v))
        if matrix.data.max(initial=1) == 1:
            return matrix
        return csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)

    return graph.cached("simple", build)


def is_symmetric(matrix: csr_array | coo_array) -> bool:
    """Up to rounding, for entries of 0 or more. Two products cost far less than a transpose."""
    probe = np.random.default_rng(0).random(matrix.shape[0])
    out, back = matrix @ probe, matrix.T @ probe
    return bool((abs(out - back) <= 1e-12 * back).all())


def row_of_each_entry(matrix: csr_array) -> np.ndarray:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def scaled(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> csr_array:
    """rows[u] * matrix[u, v] * columns[v]"""
    data = rows.repeat(np.diff(matrix.indptr)) * matrix.data * columns.take(matrix.indices)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse(x: np.ndarray) -> np.ndarray:
    """1 / x, and 0 where x is 0."""
    return np.divide(1, x, out=np.zeros(x.shape), where=x != 0)


def graph_sum(graph: Graph, x: np.ndarray) -> np.ndarray:
    """For each node, the sum of x over the nodes of its own graph."""
    sizes = np.diff(graph.ptr)
    return np.add.reduceat(x, graph.ptr[:-1][sizes > 0]).repeat(sizes[sizes > 0])


def graph_size(graph: Graph) -> np.ndarray:
    """For each node, how many nodes its own graph has."""
    sizes = np.diff(graph.ptr)
    return sizes.repeat(sizes)
