"""PyTorch's further options for the losses, kept out of the files that hold their formulas."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from tinygnn.autograd._targets import reduced
from tinygnn.autograd.soft_losses import soft_cross_entropy
from tinygnn.autograd.tensor import Tensor, as_tensor


def with_soft_targets(cross_entropy: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Adds `label_smoothing`, and targets that are rows of probabilities."""

    @wraps(cross_entropy)
    def call(
        logits: Any,
        target: Any,
        weight: Any = None,
        reduction: str = "mean",
        *,
        label_smoothing: float = 0.0,
    ) -> Tensor:
        if label_smoothing or (np.ndim(target) == 2 and np.shape(target)[1] > 1):
            return soft_cross_entropy(logits, target, weight, reduction, label_smoothing)
        return cross_entropy(logits, target, weight, reduction)

    return call


def with_ignore_index(loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Adds `ignore_index`: rows of that class do not count, and have the loss 0."""

    @wraps(loss)
    def call(scores: Any, target: Any, *args: Any, ignore_index: Any = None, **options: Any) -> Any:
        if ignore_index is None:
            return loss(scores, target, *args, **options)
        kept = np.asarray(target) != ignore_index
        losses = loss(as_tensor(scores)[kept], np.asarray(target)[kept], *args, **options)
        if not losses.ndim:
            return losses
        return losses.new_zeros(len(kept)).index_add(0, np.flatnonzero(kept), losses)

    return call


def with_entry_weights(loss: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Adds `weight`, which multiplies the loss of each entry."""

    @wraps(loss)
    def call(
        scores: Any, target: Any, weight: Any = None, *, reduction: str = "mean", **options: Any
    ) -> Tensor:
        options = {name: value for name, value in options.items() if value is not None}
        if weight is None:
            return loss(scores, target, reduction=reduction, **options)
        losses = loss(scores, target, reduction="none", **options)
        return reduced(losses * as_tensor(weight, losses).broadcast_to(losses.shape), reduction)

    return call
