"""What the losses share: checks of their targets, class weights, and the final mean or sum."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor


def class_numbers(target: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    classes = np.asarray(target)
    if len(shape) != 2 or classes.shape != shape[:1]:
        raise ValueError(
            "this loss takes scores (n, classes) and targets (n,), "
            f"not shapes {shape} and {classes.shape}"
        )
    if classes.size and classes.dtype.kind not in "iub":
        raise TypeError(f"targets must be integer class numbers, not {classes.dtype}")
    wrong = (classes < 0) | (classes >= shape[1])
    if wrong.any():
        raise ValueError(
            f"target {classes[wrong][0]} is not one of the classes 0 to {shape[1] - 1}"
        )
    return classes.astype(np.intp)  # a copy, which the caller cannot change before backward


def weighted(
    losses: Tensor, weight: ArrayLike | None, classes: np.ndarray, count: int, reduction: str
) -> Tensor:
    """Each loss times its class's weight. For a mean, the weights are scaled to average 1."""
    if weight is None or not len(classes):
        return losses
    if np.shape(weight) != (count,):
        raise ValueError(
            f"weight needs a number for each of {count} classes, not {np.shape(weight)}"
        )
    scale = np.asarray(weight, losses.dtype)[classes]
    return losses * (scale / scale.mean() if reduction == "mean" else scale)


def matched(
    prediction: TensorLike, target: TensorLike, probabilities: bool = False
) -> tuple[Tensor, Tensor]:
    prediction = as_tensor(prediction)
    target = as_tensor(target, prediction).astype(prediction.dtype)
    if prediction.shape != target.shape:
        raise ValueError(
            f"predictions have shape {prediction.shape} and targets {target.shape}: reshape one "
            "to match, or broadcasting would compare every prediction with every target"
        )
    if probabilities and ((target < 0) | (target > 1)).any():
        raise ValueError("binary targets must lie between 0 and 1")
    return prediction, target


def reduced(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    if reduction == "mean" and not losses.data.size:
        raise ValueError("there is no mean loss over zero examples: is the selection empty?")
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()
