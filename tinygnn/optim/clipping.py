"""Limit the gradients between `backward` and `step`, so that one bad batch does little harm."""

import math
from collections.abc import Iterable

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.optim._groups import listed


def clip_grad_norm_(parameters: Iterable[Tensor], max_norm: float) -> float:
    """Shrink all gradients alike to a joint length of at most `max_norm`; return the old length."""
    grads = [p.grad for p in listed(parameters) if p.grad is not None]
    norm = math.sqrt(sum(np.square(grad, dtype=np.float64).sum() for grad in grads))
    if norm > max_norm:
        for grad in grads:
            grad *= max_norm / norm
    return norm


def clip_grad_value_(parameters: Iterable[Tensor], clip_value: float) -> None:
    """Hold every entry of every gradient within [-clip_value, clip_value]."""
    for p in listed(parameters):
        if p.grad is not None:
            p.grad.clip(-clip_value, clip_value, out=p.grad)
