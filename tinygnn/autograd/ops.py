"""Arithmetic, products and reductions, each with its derivative.

dx is the derivative of the loss by x. A rule gets that of the op's output as `grad`.
`rowwise(f, a, b)` means `f(a, b)` and `sparse.matmul(a, b)` means `a @ b`, on all cores.
"""

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse

from tinygnn import sparse
from tinygnn.autograd.tensor import Axes, Tensor, TensorLike, as_tensor, record
from tinygnn.sparse import rowwise

# Arithmetic. The tape undoes broadcasting, so no rule has to.


def add(a: Tensor, b: Tensor) -> Tensor:
    """c = a + b, so da = dc and db = dc."""
    return record(rowwise(np.add, a.data, b.data), (a, lambda grad: grad), (b, lambda grad: grad))


def subtract(a: Tensor, b: Tensor) -> Tensor:
    """c = a - b, so da = dc and db = -dc."""
    c = rowwise(np.subtract, a.data, b.data)
    return record(c, (a, lambda grad: grad), (b, lambda grad: rowwise(np.negative, grad)))


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """c = a b, so da = dc b and db = dc a."""
    return record(
        rowwise(np.multiply, a.data, b.data),
        (a, lambda grad: rowwise(np.multiply, grad, b.data)),
        (b, lambda grad: rowwise(np.multiply, grad, a.data)),
    )


def divide(a: Tensor, b: Tensor) -> Tensor:
    """c = a / b, so da = dc / b and db = -dc c / b."""
    c = rowwise(np.divide, a.data, b.data)
    return record(
        c,
        (a, lambda grad: rowwise(np.divide, grad, b.data)),
        (b, lambda grad: -grad * c / b.data),
    )


def power(x: Tensor, exponent: float) -> Tensor:
    """y = x^n for a constant n, so dx = dy n x^(n - 1)."""
    if not np.isscalar(exponent):
        raise TypeError("the exponent must be a number; for a tensor, write (y * x.log()).exp()")
    n = float(exponent)  # type: ignore[arg-type]
    return record(x.data**n, (x, lambda grad: grad * n * x.data ** (n - 1 if n else 0)), n=n)


def exp(x: TensorLike) -> Tensor:
    """y = e^x, so dx = dy y."""
    y = rowwise(np.exp, as_tensor(x).data)
    return record(y, (x, lambda grad: grad * y))


def log(x: TensorLike) -> Tensor:
    """y = ln x, so dx = dy / x."""
    x = as_tensor(x)
    return record(np.log(x.data), (x, lambda grad: grad / x.data))


def absolute(x: Tensor) -> Tensor:
    """y = |x|, so dx = dy sign(x)."""
    return record(np.abs(x.data), (x, lambda grad: grad * np.sign(x.data)))


def clamp(x: Tensor, low: float | None, high: float | None) -> Tensor:
    """y = x held within [low, high]; the gradient passes where x was left alone."""
    y = np.clip(x.data, low, high).astype(x.dtype, copy=False)
    return record(y, (x, lambda grad: grad * (y == x.data)), min=low, max=high)


def where(condition: np.ndarray, a: TensorLike, b: TensorLike) -> Tensor:
    """c = a where the condition holds and b elsewhere; the gradient goes to the one chosen."""
    like = a if isinstance(a, Tensor) else as_tensor(b)
    return record(
        np.where(condition, as_tensor(a, like).data, as_tensor(b, like).data),
        (a, lambda grad: np.where(condition, grad, 0)),
        (b, lambda grad: np.where(condition, 0, grad)),
    )


def astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    """x in float32 or float64. The tape converts the gradient back."""
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"a Tensor holds float32 or float64, not {np.dtype(dtype)}")
    return x if x.dtype == dtype else record(x.data.astype(dtype), (x, lambda grad: grad))


# Products


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """C = A B, so dA = dC B^T and dB = A^T dC. Leading axes are a batch of matrices.

    >>> w = Tensor([[1.0], [1.0]], requires_grad=True)
    >>> ([[2.0, 3.0]] @ w).backward()
    >>> w.grad.tolist()
    [[2.0], [3.0]]
    """
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"cannot multiply shapes {a.shape} and {b.shape}: the inner sizes differ")
    if b.ndim == 1:  # a vector is a matrix with one column, or with one row
        return matmul(a, b.unsqueeze(1)).squeeze(-1)
    if a.ndim == 1:
        return matmul(a.unsqueeze(0), b).squeeze(-2)
    return record(
        sparse.matmul(a.data, b.data),
        (a, lambda grad: sparse.matmul(grad, b.data.mT)),
        (b, lambda grad: sparse.matmul(a.data.mT, grad)),
    )


def linear(x: TensorLike, weight: TensorLike, bias: TensorLike = None) -> Tensor:
    """Y = X W^T + b, with W of shape (out, in). A sparse X, such as a bag of words, stays sparse.

    >>> linear([[1.0, 2.0]], Tensor([[10.0, 1.0]]), Tensor([0.5]))
    Tensor([[12.5]])
    """
    weight = as_tensor(weight)
    x = x if issparse(x) else as_tensor(x, weight)
    if x.shape[-1:] != weight.shape[1:]:
        raise ValueError(
            f"the input has shape {x.shape}, but a weight of shape {weight.shape} takes rows of "
            f"{weight.shape[1]} features: make the layer's input size match the input's last axis"
        )
    if x.ndim != 2:
        return linear(x.reshape(-1, x.shape[-1]), weight, bias).reshape(*x.shape[:-1], len(weight))
    rows = x.data if isinstance(x, Tensor) else x
    rows = rows if rows.dtype.kind == "f" else rows.astype(weight.dtype)  # sparse word counts
    y = sparse.matmul(rows, weight.data.T)
    if bias is not None:
        y += as_tensor(bias, weight).data
    return record(
        y,
        (x, lambda grad: sparse.matmul(grad, weight.data)),
        (weight, lambda grad: sparse.matmul(grad.T, rows)),
        (bias, lambda grad: grad),
    )


# Reductions


def total(x: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """The sum over some axes; every term gets the whole gradient."""
    y, shape = x.data.sum(dim, keepdims=True), x.shape
    kept = y.shape
    return record(
        y if keepdim else y.squeeze(dim),
        (x, lambda grad: np.broadcast_to(grad.reshape(kept), shape)),
        dim=dim,
    )


def mean(x: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """The sum over some axes, divided by the number of terms."""
    terms = x.data.size if dim is None else np.take(x.shape, dim).prod()
    return total(x, dim, keepdim) / terms


def largest(x: Tensor, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """The maximum over some axes; the entries that reach it share the gradient."""
    y = x.data.max(dim, keepdims=True)

    def to_winners(grad: np.ndarray) -> np.ndarray:
        won = x.data == y
        return won * (grad.reshape(y.shape) / won.sum(dim, keepdims=True, dtype=grad.dtype))

    return record(y if keepdim else y.squeeze(dim), (x, to_winners), dim=dim)
