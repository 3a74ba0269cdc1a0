"""Sum, maximum, softmax and dot product along edges. Every layer ends in these.

In the equations, edge e runs from sender u to receiver v.
"""

from collections.abc import Callable

import numpy as np

from tinygnn.sparse.bands import Band
from tinygnn.sparse.dense import gather, row_size, rowwise
from tinygnn.sparse.edges import Edges
from tinygnn.sparse.threads import BLOCK, for_blocks, in_parallel, serial_blas


def neighbour_sum(edges: Edges, x: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """out[v] = sum over e of weight[e] * x[u]. That is A @ x, where A[v, u] = weight[e].

    x is (senders, ...) and weight (edges,). With heads, x is (senders, heads, ...) and weight
    (edges, heads). The result has the dtype of x.

    >>> edges = Edges(np.array([0, 1]), np.array([2, 2]), 3, 3)
    >>> neighbour_sum(edges, np.array([5.0, 7.0, 9.0]), np.array([1.0, 10.0]))
    array([ 0.,  0., 75.])
    """
    if weight is None and edges.is_lookup:
        return gather(x, edges.senders)
    heads = 1 if weight is None else row_size(weight)
    rows = np.ascontiguousarray(x).reshape(len(x) * heads, row_size(x) // max(heads, 1))
    if weight is not None:
        weight = np.ascontiguousarray(weight, x.dtype)
        weight = weight if weight.ndim == 1 else weight.reshape(len(weight), heads)

    def product(band: Band) -> np.ndarray:
        return (band.matrix(weight, x.dtype) @ rows).reshape(band.shape[0], *x.shape[1:])

    return _in_pieces(edges, product, x)


def _in_pieces(edges: Edges, product: Callable[[Band], np.ndarray], x: np.ndarray) -> np.ndarray:
    """`product(edges.whole)`, shared between threads if it is large."""
    width, receivers = row_size(x), edges.num_receivers
    if len(edges) * width <= 8 * BLOCK:
        return product(edges.whole)
    if receivers * width <= 2 * BLOCK and len(edges) > 4 * receivers:  # a second output is cheap
        first, second = in_parallel(product, edges.halves)
        return np.add(first, second, out=first)
    out = np.empty((receivers, *x.shape[1:]), x.dtype)
    in_parallel(lambda band: np.copyto(out[band.rows], product(band)), edges.bands(width))
    return out


def edge_dot(edges: Edges, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """out[e] = a[u] . b[v], over the last axis, without the two edges x features arrays.

    >>> x = np.array([[1.0, 2.0], [3.0, 4.0]])
    >>> edge_dot(Edges(np.array([0, 1]), np.array([1, 1]), 2, 2), x, x)
    array([11., 25.])
    """
    dtype = np.result_type(a, b)
    a, b = np.ascontiguousarray(a, dtype), np.ascontiguousarray(b, dtype)
    out, ones = np.empty((len(edges), *a.shape[1:-1]), dtype), np.ones(a.shape[-1], dtype)

    def fill(block: slice) -> None:
        terms = a.take(edges.senders[block], 0)
        terms *= b.take(edges.receivers[block], 0)
        # BLAS adds up short rows three times as fast as `sum` or `einsum`.
        out[block].reshape(-1)[:] = terms.reshape(out[block].size, len(ones)) @ ones

    with serial_blas:
        for_blocks(fill, len(edges), 2 * row_size(a))
    return out


def _by_degree(
    edges: Edges, like: np.ndarray, reduce: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """out[nodes] = reduce(nodes, table of their senders), in blocks; 0 where no edge arrives."""
    out = np.zeros((edges.num_receivers, *like.shape[1:]), like.dtype)
    blocks = []
    for nodes, senders in edges.by_degree:
        step = max(1, 2 * BLOCK // max(1, len(senders) * row_size(like)))
        blocks += [
            (nodes[i : i + step], senders[:, i : i + step]) for i in range(0, len(nodes), step)
        ]

    def fill(some: slice) -> None:
        for nodes, senders in blocks[some]:
            out[nodes] = reduce(nodes, senders)

    for_blocks(fill, len(blocks), len(edges) * row_size(like) // max(1, len(blocks)))
    return out


def neighbour_max(edges: Edges, x: np.ndarray) -> np.ndarray:
    """out[v] = max over e of x[u], column by column, and 0 for a receiver without edges.

    >>> neighbour_max(Edges.segments(np.array([0, 0, 2]), 4), np.array([-5.0, -1.0, 4.0]))
    array([-1.,  0.,  4.,  0.])
    """
    x = np.ascontiguousarray(x)
    return _by_degree(edges, x, lambda nodes, senders: x.take(senders, 0).max(axis=0))


def neighbour_max_gradient(
    edges: Edges, x: np.ndarray, out: np.ndarray, grad: np.ndarray
) -> np.ndarray:
    """The gradient of x, where `out = neighbour_max(edges, x)` has the gradient `grad`.

    It goes to the senders that won. Ties share it equally, so edge order does not matter.
    """
    x, grad = np.ascontiguousarray(x), np.ascontiguousarray(grad)

    def share_of_each_winner(nodes: np.ndarray, senders: np.ndarray) -> np.ndarray:
        won = _without_repeats(x.take(senders, 0) == out.take(nodes, 0), edges.degree[nodes])
        winners = won.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(won)))
        return grad.take(nodes, 0) / winners.astype(grad.dtype).clip(1, np.inf)

    def winnings(nodes: np.ndarray, receivers: np.ndarray) -> np.ndarray:
        won = out.take(receivers, 0) == x.take(nodes, 0)
        shares = share.take(receivers, 0)
        shares *= _without_repeats(won, edges.reversed.degree[nodes])
        return shares.sum(axis=0)

    share = _by_degree(edges, grad, share_of_each_winner)  # each receiver divides its gradient
    return _by_degree(edges.reversed, grad, winnings)  # and each sender collects its shares


def _without_repeats(won: np.ndarray, degree: np.ndarray) -> np.ndarray:
    """The entries that only fill up a table of `Edges.by_degree` win nothing."""
    won[np.arange(len(won))[:, None] >= degree] = False
    return won


def exp_is_safe(scores: np.ndarray) -> bool:
    """Whether exp neither overflows nor underflows, as is usual.

    A softmax may then skip its slowest step, which is to subtract the largest score of each row.
    """
    return bool(-50 < scores.min(initial=0) <= scores.max(initial=0) < 50)


def segment_softmax(edges: Edges, scores: np.ndarray) -> np.ndarray:
    """out[e] = exp(scores[e]) / the sum of exp(scores) over the edges with the same receiver.

    >>> edges = Edges.segments(np.array([0, 0, 1]), 2)
    >>> segment_softmax(edges, np.array([1000.0, 1000.0, -1000.0]))
    array([0.5, 0.5, 1. ])
    """
    if not exp_is_safe(scores):
        scores = scores - gather(neighbour_max(edges.incoming, scores), edges.receivers)
    out = rowwise(np.exp, scores)
    totals = neighbour_sum(edges.incoming, out)

    def divide(block: slice) -> None:
        out[block] /= totals.take(edges.receivers[block], 0)

    for_blocks(divide, len(out), row_size(out))
    return out


def segment_softmax_gradient(edges: Edges, out: np.ndarray, grad: np.ndarray) -> np.ndarray:
    """The gradient of the scores: out[e] (grad[e] - the sum of out * grad over v's edges)."""
    result = rowwise(np.multiply, out, grad)
    totals = neighbour_sum(edges.incoming, result)

    def subtract(block: slice) -> None:
        result[block] -= out[block] * totals.take(edges.receivers[block], 0)

    for_blocks(subtract, len(out), row_size(out))
    return result
