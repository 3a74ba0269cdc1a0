"""Losses for choosing one class of several."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd._targets import class_numbers, reduced, weighted
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record
from tinygnn.sparse import column_sum, shifted


def cross_entropy(
    logits: TensorLike, target: ArrayLike, weight: ArrayLike | None = None, reduction: str = "mean"
) -> Tensor:
    """loss[i] = -ln softmax(logits[i])[target[i]], whose gradient is softmax - one_hot(target).

    logits is (n, classes), target (n,) holds class numbers, and weight (classes,) scales each
    class's losses.

    >>> round(cross_entropy([[0.0, 0.0]], [1]).item(), 4)  # ln 2
    0.6931
    """
    logits = as_tensor(logits)
    classes = class_numbers(target, logits.shape)
    z, right = shifted(logits.data, 1), (np.arange(len(classes)), classes)
    exp = np.exp(z)
    total = column_sum(exp.T)

    def backward(grad: np.ndarray) -> np.ndarray:
        dz = exp * (grad / total)[:, None]  # softmax
        dz[right] -= grad  # minus one_hot(target)
        return dz

    losses = np.log(total, dtype=float) - z[right]  # in float64, because the two nearly cancel
    loss = record(losses.clip(0).astype(z.dtype), (logits, backward), op="cross_entropy")
    return reduced(weighted(loss, weight, classes, logits.shape[1], reduction), reduction)


def nll_loss(
    log_probabilities: TensorLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    reduction: str = "mean",
) -> Tensor:
    """loss[i] = -log_probabilities[i, target[i]]: after `log_softmax`, this is `cross_entropy`.

    `weight` (classes,) scales each class's losses.

    >>> nll_loss([[-1.0, -2.0]], [1]).item()
    2.0
    """
    ln_p = as_tensor(log_probabilities)
    classes = class_numbers(target, ln_p.shape)
    loss = -ln_p[np.arange(len(classes)), classes]
    return reduced(weighted(loss, weight, classes, ln_p.shape[1], reduction), reduction)
