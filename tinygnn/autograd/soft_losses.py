"""Losses against a distribution over the classes."""

import numpy as np

from tinygnn.autograd._targets import matched, reduced
from tinygnn.autograd.activations import log_softmax
from tinygnn.autograd.creation import one_hot
from tinygnn.autograd.tensor import Tensor, TensorLike, as_tensor


def kl_div(
    log_q: TensorLike, target: TensorLike, *, reduction: str = "mean", log_target: bool = False
) -> Tensor:
    """loss = p (ln p - log_q), where p is the target, or e^target if `log_target`.

    reduction="batchmean" gives the mean divergence of the rows; "mean" averages all entries.

    >>> round(kl_div(np.log([[0.5, 0.5]]), [[1, 0]], reduction="batchmean").item(), 4)  # ln 2
    0.6931
    """
    log_q, target = matched(log_q, target)
    p, log_p = (target.exp(), target) if log_target else (target, (target + (target == 0)).log())
    loss = p * (log_p - log_q)
    return loss.sum() / len(loss) if reduction == "batchmean" else reduced(loss, reduction)


def soft_cross_entropy(
    logits: TensorLike, target: TensorLike, weight: TensorLike, reduction: str, smoothing: float
) -> Tensor:
    """loss[i] = -sum over c of weight[c] p[i, c] ln softmax(logits[i])[c].

    p is the target, as probabilities or as class numbers, mixed with `smoothing` of the uniform.
    """
    logits = as_tensor(logits)
    if logits.ndim != 2 or not 0 <= smoothing <= 1:
        raise ValueError(
            f"expected logits (n, classes), and label_smoothing in [0, 1]: {logits.shape}"
        )
    classes, is_soft = logits.shape[1], np.ndim(target) == 2
    logits, p = matched(logits, target if is_soft else one_hot(target, classes), True)
    weight = as_tensor(np.ones(classes) if weight is None else weight).astype(logits.dtype)
    loss = -(((1 - smoothing) * p + smoothing / classes) * weight * log_softmax(logits)).sum(1)
    if reduction == "mean" and not is_soft:  # as in `cross_entropy`, the weights average 1
        return reduced(loss, reduction) / (p @ weight).mean()
    return reduced(loss, reduction)
