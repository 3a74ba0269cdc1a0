"""Reductions beyond sum, mean and max. `dim` names the axes, and `keepdim` keeps them at size 1."""

import math

import numpy as np

from tinygnn.autograd import ops
from tinygnn.autograd.tensor import Axes, Tensor, TensorLike, as_tensor, record
from tinygnn.sparse import axis_sum


def norm(x: TensorLike, p: float | str = 2, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """y = (sum of |x|^p)^(1/p), so dx = dy sign(x) (|x| / y)^(p - 1), and 0 where y is 0.

    >>> x = Tensor([[3.0, 4.0], [0.0, 0.0]], requires_grad=True)
    >>> norm(x, dim=1).sum().backward()
    >>> x.grad
    array([[0.6, 0.8],
           [0. , 0. ]], dtype=float32)
    """
    x, n = as_tensor(x), 2 if p == "fro" else p
    if isinstance(n, str) or not n >= 1:
        raise ValueError(f"p must be 1 or more, not {p!r}; an axis is given as dim=")
    if n in (1, math.inf):
        return (ops.sum if n == 1 else ops.amax)(ops.abs(x), dim, keepdim)
    X = x.data
    Y = axis_sum(X * X if n == 2 else np.abs(X) ** n, dim) ** (1 / n)

    def backward(grad: np.ndarray) -> np.ndarray:
        grad, length = grad.reshape(Y.shape), np.where(Y == 0, np.inf, Y)
        return X * (grad / length) if n == 2 else grad * np.sign(X) * np.abs(X / length) ** (n - 1)

    return record(Y if keepdim else Y.squeeze(dim), (x, backward), op="norm", p=p, dim=dim)


def logsumexp(x: TensorLike, dim: Axes, keepdim: bool = False) -> Tensor:
    """y = ln sum(e^x), so dx = dy e^(x - y). Taking max(x) out first keeps exp finite.

    >>> logsumexp([1000.0, -np.inf], 0)
    Tensor(1000.)
    """
    X = as_tensor(x).data
    top = np.nan_to_num(X.max(dim, keepdims=True), posinf=0, neginf=0)
    exp = np.exp(X - top)
    total = axis_sum(exp, dim)
    with np.errstate(divide="ignore"):  # ln 0 is -infinity, which is right
        Y = top + np.log(total)
    return record(
        Y if keepdim else Y.squeeze(dim),
        (x, lambda grad: exp * (grad.reshape(total.shape) / np.where(total == 0, 1, total))),
        op="logsumexp",
        dim=dim,
    )


def var(
    x: TensorLike,
    dim: Axes = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """sum((x - mean)^2) / (n - correction). The correction is 1 if `unbiased`, and 0 otherwise.

    >>> var([1.0, 3.0]), var([1.0, 3.0], unbiased=False)
    (Tensor(2.), Tensor(1.))
    """
    centred, count = _centred(x, dim, unbiased if correction is None else correction)
    return ops.sum(centred * centred, dim, keepdim) / count


def std(
    x: TensorLike,
    dim: Axes = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The square root of `var`, with the same arguments. Where it is 0, so is its gradient."""
    centred, count = _centred(x, dim, unbiased if correction is None else correction)
    return norm(centred, 2, dim, keepdim) / math.sqrt(count)


def _centred(x: TensorLike, dim: Axes, correction: float) -> tuple[Tensor, float]:
    if isinstance(dim, bool):
        raise TypeError(f"the first argument is the axis: write unbiased={dim}")
    x = as_tensor(x)
    count = x.numel() if dim is None else np.take(x.shape, dim).prod()
    return x - ops.mean(x, dim, True), float(max(count - correction, 0))


def cumsum(x: TensorLike, dim: int) -> Tensor:
    """y[i] = x[0] + ... + x[i] along an axis, so dx[i] = dy[i] + ... + dy[-1]."""
    return record(
        as_tensor(x).data.cumsum(dim),
        (x, lambda grad: np.flip(np.flip(grad, dim).cumsum(dim), dim)),
        op="cumsum",
        dim=dim,
    )


def prod(x: TensorLike, dim: Axes = None, keepdim: bool = False) -> Tensor:
    """The product over some axes. The slope by each factor is the product of the others."""
    X = as_tensor(x).data
    Y = X.prod(dim, keepdims=True)

    def backward(grad: np.ndarray) -> np.ndarray:
        is_zero = X == 0
        factors, other_zeros = X + is_zero, is_zero.sum(dim, keepdims=True) - is_zero
        others = factors.prod(dim, keepdims=True) / factors * (other_zeros == 0)
        return grad.reshape(Y.shape) * others

    return record(Y if keepdim else Y.squeeze(dim), (x, backward), op="prod", dim=dim)
