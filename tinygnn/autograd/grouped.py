"""A product in which each group of rows has a matrix of its own."""

from itertools import pairwise

import numpy as np

from tinygnn.autograd.tensor import Tensor, record
from tinygnn.sparse import matmul as dot


def grouped_matmul(x: Tensor, weight: Tensor, sizes: np.ndarray) -> Tensor:
    """Y[rows of g] = X[rows of g] W[g], so dX = dY W[g]^T and dW[g] = X^T dY over those rows.

    x (n, in) has `sizes[0]` rows of group 0, then those of group 1, and so on. weight is
    (groups, in, out); or (groups, blocks, in / blocks, out / blocks) for block-diagonal matrices.

    >>> grouped_matmul(Tensor([[1], [2], [3]]), Tensor([[[10]], [[-1]]]), np.array([2, 1]))[:, 0]
    Tensor([10., 20., -3.])
    """
    X, W = x.data, weight.data
    groups = [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes).tolist()])]

    def blocks(rows: np.ndarray) -> np.ndarray:
        """(n, width) as (blocks, n, width / blocks), if there are blocks."""
        count = W.shape[1]
        shape = len(rows), count, rows.shape[1] // count
        return rows if W.ndim == 3 else rows.reshape(shape).swapaxes(0, 1)

    def times(rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        width = matrices.shape[-1] * (1 if W.ndim == 3 else W.shape[1])
        out = np.empty((len(rows), width), np.result_type(rows, matrices))
        for group, matrix in zip(groups, matrices):
            np.matmul(blocks(rows[group]), matrix, out=blocks(out[group]))
        return out

    def weight_gradient(grad: np.ndarray) -> np.ndarray:
        return np.stack([dot(blocks(X[group]).mT, blocks(grad[group])) for group in groups])

    return record(
        times(X, W),
        (x, lambda grad: times(grad, W.mT)),
        (weight, weight_gradient),
        op="grouped_matmul",
    )
