"""Gradient descent with momentum, and Adam."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygnn.optim.base import Group, Optimizer


class SGD(Optimizer):
    """velocity = momentum velocity + grad + weight_decay value;  value -= lr velocity

    >>> from tinygnn import Tensor
    >>> x = Tensor([1.0], requires_grad=True)
    >>> (x * x).backward()
    >>> SGD([x], lr=0.25).step()
    >>> x.item()
    0.5
    """

    averages = 1

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, momentum=momentum, weight_decay=weight_decay, nesterov=nesterov
        )

    def change(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: Any, group: Group
    ) -> np.ndarray:
        grad = grad + group["weight_decay"] * value
        (velocity,), momentum = state, group["momentum"]
        velocity[:] = momentum * velocity + grad
        return group["lr"] * (grad + momentum * velocity if group["nesterov"] else velocity)


class Adam(Optimizer):
    """value -= lr mean / (sqrt(square) + eps)  (Kingma and Ba 2015)

    mean and square are running averages of grad and grad^2, corrected for starting at zero.
    Weight decay adds weight_decay value to the gradient.
    """

    averages = 2
    decoupled = False

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        if max(betas) >= 1:
            raise ValueError(f"betas must be below 1, not {betas}")
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)

    def change(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: Any, group: Group
    ) -> np.ndarray:
        lr, (beta1, beta2), decay = group["lr"], group["betas"], group["weight_decay"]
        if decay and self.decoupled:
            value *= 1 - lr * decay
        elif decay:
            grad += decay * value
        mean, square = state
        mean *= beta1
        mean += (1 - beta1) * grad
        square *= beta2
        square += (1 - beta2) * grad**2
        size = np.sqrt(square / (1 - beta2**t))
        return lr / (1 - beta1**t) * mean / (size + group["eps"])


class AdamW(Adam):
    """Adam whose weight decay shrinks the value itself (Loshchilov and Hutter 2019)."""

    decoupled = True

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)
