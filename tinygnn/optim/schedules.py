"""Learning rates that change from epoch to epoch."""

import math

from tinygnn.optim.base import Optimizer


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
