"""Undo NumPy's broadcasting on the way back."""

from typing import Any

import numpy as np

from tinygnn.sparse import axis_sum, column_sum


def unbroadcast(grad: np.ndarray, node: Any, op: str) -> np.ndarray:
    """An input that broadcasting used many times gets the sum over those uses, in its own dtype."""
    if type(grad) is np.ndarray and grad.dtype is node.dtype:  # the usual two cases
        if grad.shape == node.shape:
            return grad
        if grad.shape[1:] == node.shape:
            return np.asarray(column_sum(grad))
    grad = np.asarray(grad)
    if grad.shape != node.shape:
        extra = grad.ndim - len(node.shape)
        if extra < 0 or any(n not in (1, m) for n, m in zip(node.shape, grad.shape[extra:])):
            raise ValueError(
                f"a backward function of {op} returned a gradient of shape {grad.shape} "
                f"for an input of shape {node.shape}"
            )
        for _ in range(extra):
            grad = column_sum(grad)
        for axis, size in enumerate(node.shape):
            if size != grad.shape[axis]:
                grad = column_sum(grad)[None] if axis == 0 else axis_sum(grad, axis)
    return grad.astype(node.dtype, copy=False)
