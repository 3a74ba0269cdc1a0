"""Limit the gradients between `backward` and `step`, so that one bad batch does little harm."""

from collections.abc import Iterable

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.optim._groups import listed


def clip_grad_norm_(parameters: Iterable[Tensor], max_norm: float, norm_type: float = 2) -> float:
    """Shrink all gradients alike to a joint length of at most `max_norm`; return the old length.

    The gradients are those of `parameters`, and the length is the `norm_type`-norm of all their
    entries.
    """
    grads = [p.grad for p in listed(parameters) if p.grad is not None]
    entries = np.concatenate([[0], *grads], axis=None, dtype=np.float64)
    norm = float(np.linalg.norm(entries, norm_type))
    if norm > max_norm:
        for grad in grads:
            grad *= max_norm / norm
    return np.float64(norm)  # which has .item(), as a tensor does


def clip_grad_value_(parameters: Iterable[Tensor], clip_value: float) -> None:
    """Hold every entry of the gradients of `parameters` within [-clip_value, clip_value]."""
    for p in listed(parameters):
        if p.grad is not None:
            p.grad.clip(-clip_value, clip_value, out=p.grad)
