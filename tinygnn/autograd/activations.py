"""Activations and dropout, each with its derivative."""

import numpy as np
from scipy.sparse import csr_array, issparse

from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record
from tinygnn.randomness import Seed, generator
from tinygnn.sparse import for_blocks, rowwise


def relu(x: TensorLike) -> Tensor:
    """y = max(x, 0); the gradient passes where y > 0.

    >>> relu([-1.0, 2.0])
    Tensor([0., 2.])
    """
    # `clip` is vectorised for a scalar bound, and `maximum` is not: three times as fast.
    y = rowwise(lambda x: x.clip(0, np.inf), as_tensor(x).data)
    return record(y, (x, lambda grad: rowwise(lambda grad, y: grad * (y > 0), grad, y)))


def leaky_relu(x: TensorLike, negative_slope: float = 0.01) -> Tensor:
    """y = x for x > 0, and negative_slope * x otherwise.

    >>> leaky_relu([-1.0, 2.0], 0.2)
    Tensor([-0.2,  2. ])
    """
    x = as_tensor(x)
    positive = rowwise(lambda x: x > 0, x.data)
    slope, rest = x.dtype.type(negative_slope), x.dtype.type(1 - negative_slope)

    def times_slope(values: np.ndarray) -> np.ndarray:  # arithmetic is far faster than np.where
        return rowwise(
            lambda values, positive: values * (slope + rest * positive), values, positive
        )

    return record(times_slope(x.data), (x, times_slope), slope=negative_slope)


def prelu(x: TensorLike, weight: Tensor) -> Tensor:
    """A leaky ReLU whose slope is learnt: one in all, or one for each column."""
    positive = relu(x)
    return positive + weight * (x - positive)


def elu(x: TensorLike, alpha: float = 1.0) -> Tensor:
    """y = x for x > 0, and alpha (e^x - 1) otherwise, where the slope is y + alpha."""

    def forward(x: np.ndarray) -> np.ndarray:
        y = np.exp(x.clip(-np.inf, 0))
        y -= 1
        y *= alpha
        y += x.clip(0, np.inf)
        return y

    def backward(grad: np.ndarray, y: np.ndarray) -> np.ndarray:
        slope = y.clip(-np.inf, 0) + 1 if alpha == 1 else np.where(y > 0, 1, y + alpha)
        slope *= grad
        return slope

    y = rowwise(forward, as_tensor(x).data)
    return record(y, (x, lambda grad: rowwise(backward, grad, y)))


def tanh(x: TensorLike) -> Tensor:
    """y = tanh x, so dx = dy (1 - y^2)."""
    y = rowwise(np.tanh, as_tensor(x).data)
    return record(y, (x, lambda grad: rowwise(lambda grad, y: grad * (1 - y * y), grad, y)))


def logistic(x: np.ndarray) -> np.ndarray:
    """1 / (1 + e^-x) for an array."""
    with np.errstate(over="ignore"):  # 1 / infinity is 0, which is right
        return 1 / (1 + np.exp(-x))


def sigmoid(x: TensorLike) -> Tensor:
    """y = 1 / (1 + e^-x), so dx = dy y (1 - y).

    >>> sigmoid([-1000.0, 0.0, 1000.0])
    Tensor([0. , 0.5, 1. ])
    """
    y = rowwise(logistic, as_tensor(x).data)
    return record(y, (x, lambda grad: rowwise(lambda grad, y: grad * y * (1 - y), grad, y)))


def softplus(x: TensorLike) -> Tensor:
    """y = ln(1 + e^x), so dx = dy sigmoid(x). Taking max(x, 0) out keeps exp finite."""
    x = as_tensor(x)
    y = rowwise(lambda x: x.clip(0, np.inf) + np.log1p(np.exp(-np.abs(x))), x.data)
    return record(y, (x, lambda grad: rowwise(lambda grad, x: grad * logistic(x), grad, x.data)))


def log_softmax(x: TensorLike, dim: int = -1) -> Tensor:
    """y = x - ln sum(e^x), so dx = dy - e^y sum(dy). Subtracting max(x) first keeps exp finite."""
    x = as_tensor(x)
    shifted = x.data - x.data.max(dim, keepdims=True)
    y = shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))
    return record(y, (x, lambda grad: grad - np.exp(y) * grad.sum(dim, keepdims=True)), dim=dim)


def softmax(x: TensorLike, dim: int = -1) -> Tensor:
    """y = e^x / sum(e^x).

    >>> softmax([1000.0, 1000.0])
    Tensor([0.5, 0.5])
    """
    return log_softmax(x, dim).exp()


def dropout(x: TensorLike, p: float = 0.5, training: bool = True, rng: Seed = None) -> TensorLike:
    """Zero each entry with probability p, and divide the rest by 1 - p to keep the mean.

    A sparse x stays sparse, because dropping a zero changes nothing.

    >>> sorted(set(dropout(np.ones(100), 0.5).numpy().tolist()))
    [0.0, 2.0]
    """
    if not 0 <= p <= 1:
        raise ValueError(f"the dropout probability must lie between 0 and 1, not {p}")
    if not training or p == 0:
        return x if issparse(x) else as_tensor(x)
    scale = 1 / (1 - p) if p < 1 else 0.0
    if issparse(x):
        rows = x.tocsr()
        kept = np.flatnonzero(_coin_flips(rows.nnz, p, rng))
        values = as_tensor(rows.data.take(kept)).data * float(scale)
        starts = np.searchsorted(kept, rows.indptr).astype(rows.indptr.dtype)
        return csr_array((values, rows.indices.take(kept), starts), rows.shape)
    x = as_tensor(x)
    keep = _coin_flips(x.data.size, p, rng).reshape(x.shape)

    def mask(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
        values = values * keep
        values *= scale
        return values

    return record(rowwise(mask, x.data, keep), (x, lambda grad: rowwise(mask, grad, keep)))


def _coin_flips(count: int, p: float, rng: Seed) -> np.ndarray:
    """`count` booleans, each False with probability p, rounded to a multiple of 1 / 65,536."""
    seed, flips = int(generator(rng).integers(2**63)), np.empty(count, bool)
    bits = 8 if p * 256 % 1 == 0 else 16  # one 64-bit draw decides four or eight entries

    def fill(block: slice) -> None:  # each block has its own stream, so threads can share the work
        size = block.stop - block.start
        draws = np.random.SFC64(seed + block.start).random_raw(size * bits // 64 + 1)
        np.greater_equal(draws.view(f"uint{bits}")[:size], round(p * 2**bits), out=flips[block])

    for_blocks(fill, count, 1)
    return flips
