"""Losses. Each takes (prediction, target), and refuses shapes that would broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd.activations import softplus
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor, record
from tinygnn.sparse import column_sum, rowwise
from tinygnn.sparse.kernels import exp_is_safe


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
    classes = _class_numbers(target, logits.shape)
    z, right = logits.data, (np.arange(len(classes)), classes)
    if not exp_is_safe(z):
        z = z - z.max(axis=1, keepdims=True)  # changes no softmax
    exp = rowwise(np.exp, z)
    total = column_sum(exp.T)

    def rule(grad: np.ndarray) -> np.ndarray:
        dz = rowwise(np.multiply, exp, (grad / total)[:, None])
        dz[right] -= grad
        return dz

    losses = np.log(total, dtype=float) - z[right]  # in float64, because the two nearly cancel
    loss = record(losses.clip(0).astype(z.dtype), (logits, rule))
    return _reduce(_weighted(loss, weight, classes, logits.shape[1], reduction), reduction)


def nll_loss(
    log_probabilities: TensorLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    reduction: str = "mean",
) -> Tensor:
    """loss[i] = -log_probabilities[i, target[i]]: after `log_softmax`, this is `cross_entropy`.

    >>> nll_loss([[-1.0, -2.0]], [1]).item()
    2.0
    """
    ln_p = as_tensor(log_probabilities)
    classes = _class_numbers(target, ln_p.shape)
    loss = -ln_p[np.arange(len(classes)), classes]
    return _reduce(_weighted(loss, weight, classes, ln_p.shape[1], reduction), reduction)


def binary_cross_entropy_with_logits(
    logits: TensorLike, target: TensorLike, *, reduction: str = "mean", pos_weight: TensorLike = 1
) -> Tensor:
    """loss = -pos_weight t ln sigmoid(z) - (1 - t) ln(1 - sigmoid(z)), finite for any logit z.

    It uses -ln sigmoid(z) = softplus(-z), and -ln(1 - sigmoid(z)) = softplus(-z) + z.

    >>> binary_cross_entropy_with_logits([1000.0, -1000.0], [0, 0]).item()
    500.0
    """
    z, t = _pair(logits, target, probabilities=True)
    positive, negative = t * as_tensor(pos_weight, z).astype(z.dtype), 1 - t
    if positive.shape != t.shape:
        raise ValueError(f"pos_weight is a number, or one for each column of the logits {z.shape}")
    return _reduce((positive + negative) * softplus(-z) + negative * z, reduction)


def binary_cross_entropy(
    probability: TensorLike, target: TensorLike, *, reduction: str = "mean"
) -> Tensor:
    """loss = -t ln p - (1 - t) ln(1 - p). Prefer the form with logits: p = 0 has no gradient."""
    p, t = _pair(probability, target, probabilities=True)
    if ((p < 0) | (p > 1)).any():
        raise ValueError("probabilities must lie in [0, 1]; use binary_cross_entropy_with_logits")
    ln_p, ln_q = p.clamp(min=1e-30).log(), (1 - p).clamp(min=1e-30).log()
    return _reduce(-t * ln_p - (1 - t) * ln_q, reduction)


def mse_loss(prediction: TensorLike, target: TensorLike, reduction: str = "mean") -> Tensor:
    """loss = (prediction - target)^2."""
    prediction, target = _pair(prediction, target)
    return _reduce((prediction - target) ** 2, reduction)


def l1_loss(prediction: TensorLike, target: TensorLike, reduction: str = "mean") -> Tensor:
    """loss = |prediction - target|."""
    prediction, target = _pair(prediction, target)
    return _reduce(abs(prediction - target), reduction)


def _class_numbers(target: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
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
    return classes.astype(np.intp, copy=False)


def _weighted(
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


def _pair(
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


def _reduce(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    if reduction == "mean" and not losses.data.size:
        raise ValueError("there is no mean loss over zero examples: is the selection empty?")
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()
