"""What the metrics share: the checks on their inputs, and the average over classes."""

from typing import Any

import numpy as np


def as_array(values: Any, name: str) -> np.ndarray:
    """A non-empty array without NaN. A Tensor gives its numbers; one column becomes a vector."""
    array = np.asarray(values.numpy() if hasattr(values, "numpy") else values)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{name} must be a non-empty vector or matrix, not of shape {array.shape}")
    if array.dtype.kind == "f" and np.isnan(array.min()):  # NaN wins every minimum
        raise ValueError(f"{name} holds NaN")
    return array[:, 0] if array.shape[1:] == (1,) else array


def paired(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays of one shape."""
    true, pred = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
    if true.shape != pred.shape:
        hint = "; for class scores, take .argmax(1) first" if pred.shape[:-1] == true.shape else ""
        raise ValueError(f"y_true has shape {true.shape} and y_pred {pred.shape}{hint}")
    return true, pred


def averaged(scores: np.ndarray, support: np.ndarray, average: str | None) -> Any:
    """The scores of the classes: all of them, their mean, or their mean weighted by class size."""
    if average is None:
        return scores
    if average not in ("macro", "weighted"):
        raise ValueError(f"unknown average {average!r}: try 'micro', 'macro', 'weighted' or None")
    by_size = average == "weighted" and support.any()
    return float(np.average(scores, weights=support if by_size else None))
