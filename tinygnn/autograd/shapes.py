"""Ops that move numbers without changing them. Each gradient moves them back."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from tinygnn import sparse
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record


def reshape(x: Tensor, shape: int | Sequence[int]) -> Tensor:
    """The same numbers in another shape; the gradient gets the old shape back."""
    before = x.shape
    return record(x.data.reshape(shape), (x, lambda grad: grad.reshape(before)))


def transpose(x: Tensor, first: int, second: int) -> Tensor:
    """Two axes swapped; the gradient swaps them back."""
    return record(x.data.swapaxes(first, second), (x, lambda grad: grad.swapaxes(first, second)))


def index(x: Tensor, key: Any) -> Tensor:
    """y = x[key], as in NumPy. An entry that is picked twice gets both gradients.

    >>> x = Tensor([1.0, 2.0, 3.0], requires_grad=True)
    >>> x[[0, 0, 2]].sum().backward()
    >>> x.grad.tolist()
    [2.0, 0.0, 1.0]
    """
    shape, size = x.shape, x.data.size
    # Copies, since the caller may reuse a mask or a list before the backward pass reads it.
    parts = tuple(map(copy, key if isinstance(key, tuple) else (key,)))
    key = parts if isinstance(key, tuple) else parts[0]
    only_slices = all(p is None or p is ... or isinstance(p, slice | int) for p in parts)
    rows = _picked_rows(parts, shape)

    def put_back(grad: np.ndarray) -> np.ndarray:
        if only_slices or (rows is not None and _ascend(rows)):  # nothing is picked twice
            out = np.zeros(shape, grad.dtype)
            out[key] = grad
            return out
        if rows is not None:  # whole rows add up far faster than single entries
            picks = sparse.Edges.segments(np.arange(shape[0])[rows.ravel()], shape[0])
            return sparse.neighbour_sum(picks, grad.reshape(rows.size, *shape[1:]))
        entries = sparse.Edges.segments(np.arange(size).reshape(shape)[key].ravel(), size)
        return sparse.neighbour_sum(entries, grad.ravel()).reshape(shape)

    # `take` copies rows faster than indexing does.
    return record(x.data[key] if rows is None else x.data.take(rows, 0), (x, put_back), key=key)


def _picked_rows(parts: tuple[Any, ...], shape: tuple[int, ...]) -> np.ndarray | None:
    """The row numbers, if the key is x[rows] or x[rows, :] with numbers or a mask; else None."""
    if not (0 < len(parts) <= len(shape) and isinstance(parts[0], np.ndarray | list)):
        return None
    if not all(isinstance(part, slice) and part == slice(None) for part in parts[1:]):
        return None
    rows = np.asarray(parts[0])
    if rows.dtype == bool and rows.shape == shape[:1]:
        return np.flatnonzero(rows)
    return rows if rows.dtype.kind == "i" else None


def _ascend(rows: np.ndarray) -> bool:
    return rows.ndim == 1 and bool((np.diff(rows, prepend=-1) > 0).all())


def cat(tensors: Sequence[TensorLike], dim: int = 0) -> Tensor:
    """Tensors joined along an axis; each gets its own stretch of the gradient."""
    arrays = [as_tensor(x).data for x in tensors]
    joined = np.concatenate(arrays, dim)
    ends = np.cumsum([0] + [array.shape[dim] for array in arrays])
    before = (slice(None),) * (dim % joined.ndim)
    stretches = [(*before, slice(start, end)) for start, end in pairwise(ends)]
    return record(joined, *[(x, lambda grad, s=s: grad[s]) for x, s in zip(tensors, stretches)])


def stack(tensors: Sequence[TensorLike], dim: int = 0) -> Tensor:
    """Tensors of one shape, joined along a new axis."""
    return cat([as_tensor(x).unsqueeze(dim) for x in tensors], dim)


def split(x: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """The rows of x in consecutive pieces of these sizes.

    The gradient of a slice is as large as what it was cut from, so this cuts in halves: k pieces
    then cost log k passes over x, not k.
    """
    if np.ndim(sizes) != 1 or sum(sizes) != len(x):
        raise ValueError(f"sizes must be a list that adds up to the {len(x)} rows, not {sizes}")
    if len(sizes) < 2:
        return [x] * len(sizes)
    half = len(sizes) // 2
    middle = int(np.sum(sizes[:half]))
    return split(x[:middle], sizes[:half]) + split(x[middle:], sizes[half:])
