"""The maximum and the dot product along edges, in blocks that never build an array for all edges.

In the equations, edge e runs from sender u to receiver v.
"""

import math
from collections.abc import Callable

import numpy as np

from tinygnn.sparse._dense import gather, is_safe_exponent, row_size
from tinygnn.sparse._threads import BLOCK, for_blocks, serial_blas
from tinygnn.sparse.edges import Edges


def edge_dot(edges: Edges, a: np.ndarray, b: np.ndarray, axis: int = -1) -> np.ndarray:
    """out[e] = a[u] . b[v], over the axes from `axis` on, without the two edges x features arrays.

    >>> x = np.array([[1.0, 2.0], [3.0, 4.0]])
    >>> edge_dot(Edges(np.array([0, 1]), np.array([1, 1]), 2, 2), x, x)
    array([11., 25.])
    """
    dtype = np.result_type(a, b)
    a, b = (
        np.ascontiguousarray(x, dtype).reshape(*x.shape[:axis], math.prod(x.shape[axis:]))
        for x in (a, b)
    )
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


def shifted_by_receiver(edges: Edges, scores: np.ndarray) -> np.ndarray:
    """As `shifted`, for a softmax of `scores` (E, ...) over each receiver's edges."""
    if is_safe_exponent(scores):
        return scores
    return scores - gather(neighbour_max(edges.incoming, scores), edges.receivers)
