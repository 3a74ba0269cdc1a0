"""Ops along edges. Their gradients are the same ops, run along the reversed edges.

Edge e runs from sender u to receiver v, and A[v, u] = w[e] is the adjacency matrix.
"""

import numpy as np

from tinygnn import sparse
from tinygnn.autograd.tensor import Tensor, as_tensor, record
from tinygnn.sparse import Edges
from tinygnn.sparse import neighbour_sum as send


def gather(edges: Edges, x: Tensor) -> Tensor:
    """y[e] = x[v], so dx[v] is the sum of dy[e] over the edges that reach v."""
    Y = sparse.gather(x.data, edges.receivers)
    return record(Y, (x, lambda grad: send(edges.incoming, grad)), op="gather", key=edges.receivers)


def neighbour_sum(edges: Edges, x: Tensor, weight: Tensor | None = None) -> Tensor:
    """y = A x, so dx = A^T dy, and dw[e] = x[u] . dy[v].

    >>> x, w = Tensor([5.0, 7.0], requires_grad=True), Tensor([3.0], requires_grad=True)
    >>> neighbour_sum(Edges(np.array([0]), np.array([1]), 2, 2), x, w).sum().backward()
    >>> x.grad.tolist(), w.grad.tolist()
    ([3.0, 0.0], [5.0])
    """
    X, W = x.data, None if weight is None else weight.data
    return record(
        edges.adjacency(W) @ X,
        (x, lambda grad: edges.reversed.adjacency(W) @ grad),
        (weight, lambda grad: sparse.edge_dot(edges, X, grad, np.ndim(W))),  # type: ignore[arg-type]
        op="neighbour_sum",
    )


def neighbour_mean(edges: Edges, x: Tensor, weight: Tensor | None = None) -> Tensor:
    """y[v] = (A x)[v] / degree[v], and 0 for a receiver without edges."""
    return neighbour_sum(edges, x, weight) / as_rows(as_tensor(np.maximum(edges.degree, 1), x), x)


def neighbour_max(edges: Edges, x: Tensor) -> Tensor:
    """y[v] = max of x[u]; the senders that reach it share the gradient."""
    X, Y = x.data, sparse.neighbour_max(edges, x.data)
    return record(
        Y, (x, lambda grad: sparse.neighbour_max_gradient(edges, X, Y, grad)), op="neighbour_max"
    )


def edge_dot(edges: Edges, a: Tensor, b: Tensor) -> Tensor:
    """y[e] = a[u] . b[v], so da[u] = sum of dy[e] b[v], and db[v] = sum of dy[e] a[u]."""
    A, B = a.data, b.data
    return record(
        sparse.edge_dot(edges, A, B),
        (a, lambda grad: send(edges.reversed, B, grad)),
        (b, lambda grad: send(edges, A, grad)),
        op="edge_dot",
    )


def segment_softmax(edges: Edges, scores: Tensor) -> Tensor:
    """y = e^s / total(e^s), so ds = y (dy - total(y dy)), each total over one receiver's edges."""

    def total(values: np.ndarray) -> np.ndarray:
        return sparse.gather(send(edges.incoming, values), edges.receivers)

    Y = np.exp(sparse.shifted_by_receiver(edges, scores.data))
    Y /= total(Y)
    return record(Y, (scores, lambda grad: (grad - total(Y * grad)) * Y), op="segment_softmax")


def as_rows(values: Tensor, like: Tensor) -> Tensor:
    """`values` with axes added at the end, so that they scale the rows of `like`."""
    return values.reshape(values.shape + (1,) * (like.ndim - values.ndim))
