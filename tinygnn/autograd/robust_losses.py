"""Losses for regression that are square near 0 and straight beyond, so outliers pull less."""

from tinygnn.autograd._targets import matched, reduced
from tinygnn.autograd.entry_losses import l1_loss
from tinygnn.autograd.tensor import Tensor, TensorLike


def huber_loss(
    prediction: TensorLike, target: TensorLike, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """loss = e^2 / 2 for an error e up to delta, and delta (e - delta / 2) beyond.

    e = |prediction - target|, entry by entry.

    >>> huber_loss([1.0, 3.0], [0, 0], "none")
    Tensor([0.5, 2.5])
    """
    if not delta > 0:
        raise ValueError(f"delta must be positive, not {delta}")
    prediction, target = matched(prediction, target)
    error = abs(prediction - target)
    near = error.clamp(max=delta)
    return reduced(near * (error - near / 2), reduction)


def smooth_l1_loss(
    prediction: TensorLike, target: TensorLike, *, reduction: str = "mean", beta: float = 1.0
) -> Tensor:
    """`huber_loss` with delta = beta, divided by beta. At beta = 0 it is `l1_loss`.

    `prediction` and `target` have one shape.
    """
    if beta == 0:
        return l1_loss(prediction, target, reduction)
    return huber_loss(prediction, target, reduction, beta) / beta
