"""A matrix product for each graph of a batch, without padding the graphs to one size."""

from itertools import pairwise

import numpy as np

from tinygnn.autograd.tensor import Tensor, record
from tinygnn.sparse import serial_blas


def segment_matmul(a: Tensor, b: Tensor, ptr: np.ndarray) -> Tensor:
    """C[g] = A^T B over the rows ptr[g] to ptr[g + 1] - 1, so dA = B dC[g]^T and dB = A dC[g].

    a is (N, K), b is (N, D), and the result (graphs, K, D).

    >>> segment_matmul(Tensor([[1], [2], [3]]), Tensor([[10], [10], [10]]), np.array([0, 2, 3]))
    Tensor([[[30.]],
            [[30.]]])
    """
    A, B = a.data, b.data
    segments = [slice(*ends) for ends in pairwise(ptr.tolist())]
    c = np.empty((len(segments), a.shape[1], b.shape[1]), np.result_type(A, B))
    with serial_blas:
        for rows, out in zip(segments, c):
            np.matmul(A[rows].T, B[rows], out=out)

    def rows_times(x: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        out = np.empty((len(x), matrices.shape[2]), c.dtype)
        with serial_blas:
            for rows, matrix in zip(segments, matrices):
                np.matmul(x[rows], matrix, out=out[rows])
        return out

    return record(
        c,
        (a, lambda grad: rows_times(B, grad.mT)),
        (b, lambda grad: rows_times(A, grad)),
        op="segment_matmul",
    )
