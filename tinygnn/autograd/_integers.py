"""Indices, labels and masks: NumPy arrays, since they have no gradient."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class IndexArray(np.ndarray):
    """An array of integers or booleans that also has PyTorch's methods, as in `mask.float()`."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        array = np.asarray(array)
        if array.ndim == 0:
            return array[()]
        return array.view(IndexArray) if array.dtype.kind in "biu" else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def as_indices(index: ArrayLike, count: int) -> np.ndarray:
    """`index` as integers, after checking that each is one of 0 to count - 1."""
    index = np.asarray(index)
    if index.size and index.dtype.kind not in "iu":
        raise TypeError(f"an index holds integers, not {index.dtype}: convert it with .long()")
    if index.size and not 0 <= index.min() <= index.max() < count:
        wrong = index.min() if index.min() < 0 else index.max()
        raise IndexError(f"the index {wrong} is not one of 0 to {count - 1}")
    return index.astype(np.intp, copy=False)
