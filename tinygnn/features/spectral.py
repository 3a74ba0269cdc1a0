"""Features from eigenvectors, found for each connected component."""

import numpy as np
from scipy.sparse import csr_array

from tinygnn.features.adjacency import counted, graph_sum, inverse, is_symmetric, scaled, weighted
from tinygnn.features.components import Group, groups
from tinygnn.graph import Graph
from tinygnn.sparse import in_parallel, serial_blas

DENSE = 200  # nodes in a component, up to which finding all its eigenvectors is quickest
MAX_WORK = 2.5e10  # numbers that an iteration may read before it gives up: half a minute


def eigenvector_centrality(graph: Graph) -> np.ndarray:
    """(N,) x with lambda x[v] = sum of x[u] over the edges u -> v, for the largest lambda.

    Each graph's x has length 1, and is 0 in components whose own lambda is smaller. Weights are
    not used.

    >>> eigenvector_centrality(Graph.from_edges([(0, 1), (1, 2)])).round(3)
    array([0.5  , 0.707, 0.5  ])
    """
    if (graph.in_degree == graph.in_degree[:1]).all():  # regular: equal values solve it
        return _unit(graph, np.ones(graph.num_nodes))
    adjacency = counted(graph)
    if not is_symmetric(adjacency):
        return _power_iteration(graph, adjacency)
    values, x = (column[:, 0] for column in _leading(adjacency, 1, scale_by_sum=True))
    largest = np.zeros(graph.num_graphs)
    np.maximum.at(largest, graph.batch, values)
    return _unit(graph, np.abs(x) * (values >= largest[graph.batch] * (1 - 1e-10)))


def laplacian_encoding(graph: Graph, k: int) -> np.ndarray:
    """(N, k): eigenvectors 2 to k + 1 of I - D^-1/2 A D^-1/2, the smoothest that vary at all.

    Each connected component gets its own, padded with zeros if it has k nodes or fewer. Direction
    is ignored. Signs make the sum of cubes positive; where that is 0, or an eigenvalue repeats, the
    choice depends on the order of the nodes.

    >>> abs(laplacian_encoding(Graph.from_edges([(0, 1), (1, 2)]), 1)).round(3).tolist()
    [[0.707], [0.0], [0.707]]
    """
    if not 1 <= k <= 128:
        raise ValueError(f"a Laplacian encoding has 1 to 128 columns, not {k}")
    adjacency = weighted(graph)
    adjacency = adjacency + adjacency.T
    scale = inverse(adjacency.sum(axis=1)) ** 0.5
    return _leading(scaled(adjacency, scale, scale), k + 1, bound=1)[1][:, 1:]


def _leading(
    matrix: csr_array, k: int, bound: float | None = None, scale_by_sum: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the k largest eigenvalues of its component, and its place in their vectors.

    `scale_by_sum` weighs components against each other as power iteration from all ones does.
    """
    values, vectors = np.zeros((2, matrix.shape[0], k))

    def solve(group: Group) -> None:
        nodes = group.nodes.reshape(-1, group.size)
        count, size = nodes.shape
        if size <= max(DENSE, 3 * k):
            blocks, entries = np.zeros((count * size, size)), group.matrix.tocoo()
            blocks[entries.row, entries.col % size] = entries.data
            found, basis = np.linalg.eigh(blocks.reshape(count, size, size))
        else:
            parts = [slice(at, at + size) for at in range(0, count * size, size)]
            pairs = [_lanczos(group.matrix[part, part], k, bound) for part in parts]
            found, basis = map(np.stack, zip(*pairs))
        found, basis = found[:, None, ::-1][..., :k], basis[..., ::-1][..., :k]
        if scale_by_sum:
            basis = basis * basis.sum(axis=1, keepdims=True)
        basis = np.where((basis * basis * basis).sum(axis=1, keepdims=True) < -1e-9, -basis, basis)
        values[nodes, :size], vectors[nodes, :size] = found, basis

    with serial_blas:
        in_parallel(solve, list(groups(matrix)))
    return values, vectors


def _lanczos(matrix: csr_array, k: int, bound: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The k largest eigenvalues of a large component, rising, and their vectors."""
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    n = matrix.shape[0]
    start = 1 + np.random.default_rng(0).random(n)  # the same each time
    basis = 12 if k == 1 else min(n, 3 * k + 20)
    restarts = int(MAX_WORK / (basis * (matrix.nnz + basis * n / 3 + 10**4)))
    try:
        if _is_thin(matrix):  # its eigenvalues crowd together, but its inverse is cheap
            shift = (bound or matrix.sum(axis=1).max()) + 1e-10
            values, vectors = eigsh(matrix, k, sigma=shift, v0=start, maxiter=restarts + 10)
        elif restarts < 5:
            raise ValueError(
                f"finding {k} eigenvectors of a component of {n:,} nodes would take too long: "
                "ask for fewer, or use pagerank instead"
            )
        else:
            values, vectors = eigsh(
                matrix, k, which="LA", v0=start, ncv=basis, maxiter=restarts, tol=1e-9
            )
    except ArpackNoConvergence:
        raise ValueError(
            f"the eigenvalues of a component of {n:,} nodes lie too close together to tell their "
            "vectors apart: use pagerank or a random-walk encoding instead"
        ) from None
    order = np.argsort(values)
    return values[order], vectors[:, order]


def _is_thin(matrix: csr_array) -> bool:
    """Whether the nodes can be lined up with every edge short, as in a path, a ring or a grid."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    short = 4 * matrix.shape[0] ** 0.5
    if np.diff(matrix.indptr).max() > short / 2:
        return False
    place = np.argsort(reverse_cuthill_mckee(matrix, symmetric_mode=True))
    u, v = matrix.tocoo().coords
    return np.abs(place[u] - place[v]).max() <= short


def _power_iteration(graph: Graph, adjacency: csr_array) -> np.ndarray:
    """x becomes x + A^T x, scaled. Adding x changes no eigenvector, and stops any swinging."""
    x, incoming = np.ones(graph.num_nodes), adjacency.T
    for _ in range(min(5000, int(MAX_WORK / (adjacency.nnz + 10 * len(x))))):
        x, before = _unit(graph, x + incoming @ x), x
        if np.abs(x - before).max() < 1e-11:
            return x
    raise ValueError(
        "eigenvector centrality does not settle on this directed graph, as happens when it has no "
        "cycle or only long ones: use pagerank instead"
    )


def _unit(graph: Graph, x: np.ndarray) -> np.ndarray:
    return x / np.sqrt(graph_sum(graph, x * x))
