"""Activations and dropout, each with its derivative."""

import numpy as np
from scipy.sparse import issparse

from tinygnn.autograd._elementwise import elementwise, in_blocks
from tinygnn.autograd._random import coin_flips, sparse_dropout
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record
from tinygnn.randomness import Seed
from tinygnn.sparse import axis_sum


def relu(x: TensorLike) -> Tensor:
    """y = max(x, 0); the gradient passes where y > 0.

    >>> relu([-1.0, 2.0])
    Tensor([0., 2.])
    """
    return elementwise("relu", x, lambda x: x.clip(0, np.inf), lambda grad, y: grad * (y > 0))


def leaky_relu(x: TensorLike, negative_slope: float = 0.01) -> Tensor:
    """y = x for x > 0, and negative_slope * x otherwise."""
    X = as_tensor(x).data
    positive, low, rest = X > 0, X.dtype.type(negative_slope), X.dtype.type(1 - negative_slope)

    def times_slope(values: np.ndarray) -> np.ndarray:
        return in_blocks(
            lambda values, positive: values * (low + rest * positive), values, positive
        )

    return record(times_slope(X), (x, times_slope), op="leaky_relu", slope=negative_slope)


def prelu(x: TensorLike, weight: Tensor) -> Tensor:
    """A leaky ReLU whose slope, `weight`, is learnt: one in all, or one for each column."""
    positive = relu(x)
    return positive + weight * (x - positive)


def elu(x: TensorLike, alpha: float = 1.0) -> Tensor:
    """y = x for x > 0, and alpha (e^x - 1) otherwise, where the slope is y + alpha."""
    a = float(alpha)
    return elementwise(
        "elu",
        x,
        lambda x: (np.exp(x.clip(-np.inf, 0)) - 1) * a + x.clip(0, np.inf),
        lambda grad, y: (y.clip(-np.inf, 0) + 1 if a == 1 else np.where(y > 0, 1, y + a)) * grad,
    )


def tanh(x: TensorLike) -> Tensor:
    """y = tanh x, so dx = dy (1 - y^2)."""
    return elementwise("tanh", x, np.tanh, lambda grad, y: grad * (1 - y * y))


def logistic(x: np.ndarray) -> np.ndarray:
    """1 / (1 + e^-x) for an array."""
    with np.errstate(over="ignore"):  # 1 / infinity is 0, which is right
        return 1 / (1 + np.exp(-x))


def sigmoid(x: TensorLike) -> Tensor:
    """y = 1 / (1 + e^-x), so dx = dy y (1 - y)."""
    return elementwise("sigmoid", x, logistic, lambda grad, y: grad * y * (1 - y))


def softplus(x: TensorLike) -> Tensor:
    """y = ln(1 + e^x), so dx = dy sigmoid(x). Taking max(x, 0) out keeps exp finite."""
    X = as_tensor(x).data
    Y = X.clip(0, np.inf) + np.log1p(np.exp(-np.abs(X)))
    return record(Y, (x, lambda grad: grad * logistic(X)), op="softplus")


def log_softmax(x: TensorLike, dim: int = -1) -> Tensor:
    """y = x - ln sum(e^x), so dx = dy - e^y sum(dy). Subtracting max(x) first keeps exp finite.

    The sum runs along `dim`.
    """
    X = as_tensor(x).data
    shifted = X - X.max(dim, keepdims=True)
    Y = shifted - np.log(axis_sum(np.exp(shifted), dim))
    return record(
        Y, (x, lambda grad: grad - np.exp(Y) * axis_sum(grad, dim)), op="log_softmax", dim=dim
    )


def softmax(x: TensorLike, dim: int = -1) -> Tensor:
    """y = e^x / sum(e^x), along `dim`.

    >>> softmax([1000.0, 1000.0])
    Tensor([0.5, 0.5])
    """
    return log_softmax(x, dim).exp()


def dropout(x: TensorLike, p: float = 0.5, training: bool = True, rng: Seed = None) -> TensorLike:
    """Zero each entry with probability p, and divide the rest by 1 - p to keep the mean.

    Unless `training`, x passes unchanged.

    >>> sorted(set(dropout(np.ones(100), 0.5).numpy().tolist()))
    [0.0, 2.0]
    """
    if not 0 <= p <= 1:
        raise ValueError(f"the dropout probability must lie between 0 and 1, not {p}")
    if not training or p == 0:
        return x if issparse(x) else as_tensor(x)
    scale = float(1 / (1 - p) if p < 1 else 0)
    if issparse(x):
        return sparse_dropout(x, p, scale, rng)
    X = as_tensor(x).data
    keep = coin_flips(X.size, p, rng).reshape(X.shape)

    def mask(values: np.ndarray) -> np.ndarray:
        return in_blocks(lambda values, keep: values * keep * scale, values, keep)

    return record(mask(X), (x, mask), op="dropout")
