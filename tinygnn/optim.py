"""Optimisers, learning-rate schedules and gradient clipping, with PyTorch's arguments."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.sparse import for_blocks

Group = dict[str, Any]  # "params", and the settings that apply to them


def _listed(params: Any) -> list[Any]:
    """A lone Tensor is a list of one. Iterating over it would give copies of its rows."""
    return [params] if isinstance(params, Tensor) else list(params)


class Optimizer:
    """Moves parameters against their gradients. A subclass writes `change`.

    `params` may also be a list of dicts, each with its own "params" and settings.

    The parameters of a group are joined into one long vector for the update: a network has dozens
    of small arrays, and a NumPy call costs more than the arithmetic on one of them.
    """

    averages = 0  # how many running averages the method keeps for each number

    def __init__(self, params: Iterable[Any], **defaults: Any) -> None:
        given = _listed(params)
        if not given:
            raise ValueError("the optimiser got no parameters: are they attributes of the model?")
        groups = given if isinstance(given[0], dict) else [{"params": given}]
        self.param_groups = [{**defaults, **g, "params": _listed(g["params"])} for g in groups]
        everything = [p for group in self.param_groups for p in group["params"]]
        if not all(isinstance(p, Tensor) for p in everything):
            raise TypeError("an optimiser takes Tensors, such as model.parameters()")
        if not all(p.is_leaf for p in everything):
            raise ValueError(
                "a parameter was computed from another tensor, so no gradient would reach it: "
                "write Tensor(0.1 * array, requires_grad=True), not 0.1 * Tensor(...)"
            )
        if len(set(map(id, everything))) < len(everything):
            raise ValueError("a parameter is listed twice, and would be moved twice")
        for group in self.param_groups:
            if unknown := group.keys() - defaults.keys() - {"params"}:
                raise ValueError(f"unknown settings in a parameter group: {sorted(unknown)}")
            for name in defaults:
                if not np.min(group[name]) >= 0:
                    raise ValueError(f"{name} must not be negative, but is {group[name]}")

    def zero_grad(self) -> None:
        """Forget the gradients, which `backward` would otherwise add to."""
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def step(self) -> None:
        """Update every parameter that has a gradient. The others keep their values and averages."""
        for group in self.param_groups:
            everyone = group["params"]
            live = [p.grad is not None for p in everyone]
            params = [p for p, has_grad in zip(everyone, live) if has_grad]
            if not params:
                continue
            value = np.concatenate([p.data for p in params], axis=None)
            grad = np.concatenate([p.grad for p in params], axis=None)
            sizes = [p.data.size for p in everyone]
            if "steps" not in group:
                group["steps"] = np.zeros(len(everyone), int)
                group["state"] = np.zeros((self.averages, sum(sizes)), value.dtype)
            steps = group["steps"] = group["steps"] + live

            if all(live) and steps.min() == steps.max():
                self._move(value, grad, group["state"], int(steps[0]), group)
            else:
                mine = np.repeat(live, sizes)
                state = group["state"][:, mine]
                value -= self.change(value, grad, state, steps.repeat(sizes)[mine], group)
                group["state"][:, mine] = state

            at = 0
            for p in params:
                p.data[...] = value[at : at + p.data.size].reshape(p.data.shape)
                at += p.data.size

    def _move(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: int, group: Group
    ) -> None:
        def move(block: slice) -> None:  # a dozen passes over a block that stays in the cache
            value[block] -= self.change(value[block], grad[block], state[:, block], t, group)

        for_blocks(move, len(value), 4)

    def change(
        self, value: np.ndarray, grad: np.ndarray, state: np.ndarray, t: Any, group: Group
    ) -> np.ndarray:
        """What to subtract from `value` at step t = 1, 2, ... It may write into all three."""
        raise NotImplementedError


class SGD(Optimizer):
    """velocity = momentum velocity + grad + weight_decay value;  value -= lr velocity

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
        square += (1 - beta2) * np.square(grad, out=grad)
        root = (1 - beta2**t) ** 0.5  # the corrections are applied to numbers, not to the arrays
        return lr * root / (1 - beta1**t) * mean / (np.sqrt(square, out=grad) + root * group["eps"])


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


class LRScheduler:
    """Sets the learning rate to `rate(first rate, epoch)`. Call `step` after each epoch."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer, self.epoch = optimizer, 0
        self.first_rates = self.get_last_lr()

    def rate(self, first: float, epoch: int) -> float:
        raise NotImplementedError

    def step(self) -> None:
        self.epoch += 1
        for group, first in zip(self.optimizer.param_groups, self.first_rates):
            group["lr"] = self.rate(first, self.epoch)

    def get_last_lr(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]


class StepLR(LRScheduler):
    """Multiplies the rate by gamma every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        super().__init__(optimizer)
        self.step_size, self.gamma = step_size, gamma

    def rate(self, first: float, epoch: int) -> float:
        return first * self.gamma ** (epoch // self.step_size)


class CosineAnnealingLR(LRScheduler):
    """Lowers the rate to `eta_min` along half a cosine, over `T_max` epochs."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        super().__init__(optimizer)
        self.T_max, self.eta_min = T_max, eta_min

    def rate(self, first: float, epoch: int) -> float:
        remaining = (1 + math.cos(math.pi * epoch / self.T_max)) / 2
        return self.eta_min + (first - self.eta_min) * remaining


def clip_grad_norm_(parameters: Iterable[Tensor], max_norm: float) -> float:
    """Shrink all gradients alike to a joint length of at most `max_norm`; return the old length."""
    grads = [p.grad for p in _listed(parameters) if p.grad is not None]
    norm = math.sqrt(sum(np.square(grad, dtype=np.float64).sum() for grad in grads))
    if norm > max_norm:
        for grad in grads:
            grad *= max_norm / norm
    return norm


def clip_grad_value_(parameters: Iterable[Tensor], clip_value: float) -> None:
    """Hold every entry of every gradient within [-clip_value, clip_value]."""
    for p in _listed(parameters):
        if p.grad is not None:
            p.grad.clip(-clip_value, clip_value, out=p.grad)
