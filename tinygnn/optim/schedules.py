"""Learning rates that change from epoch to epoch.

Each schedule works on the rate as it is now. So it respects a rate that was set by hand, and
several schedules combine, as in PyTorch.
"""

import math
from collections.abc import Callable, Iterable

from tinygnn.optim._saved import SavedSchedule
from tinygnn.optim.methods import Optimizer


class LRScheduler(SavedSchedule):
    """Sets a group's learning rate to `next_rate(its rate, its first)`. Step after each epoch.

    The groups are the `param_groups` of `optimizer`.
    """

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer, self.last_epoch = optimizer, 0
        self.base_lrs = self.get_last_lr()

    def next_rate(self, lr: float, base_lr: float) -> float:
        """The rate for epoch `self.last_epoch`, from the present `lr` and the first, `base_lr`."""
        raise NotImplementedError

    def step(self) -> None:
        self.last_epoch += 1
        for group, base_lr in zip(self.optimizer.param_groups, self.base_lrs):
            group["lr"] = self.next_rate(group["lr"], base_lr)

    def get_last_lr(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]


class StepLR(LRScheduler):
    """Multiplies the rate of `optimizer` by gamma every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        super().__init__(optimizer)
        self.step_size, self.gamma = step_size, gamma

    def next_rate(self, lr: float, base_lr: float) -> float:
        return lr if self.last_epoch % self.step_size else lr * self.gamma


class CosineAnnealingLR(LRScheduler):
    """Lowers the rate of `optimizer` to `eta_min` along half a cosine, over `T_max` epochs.

    Loshchilov and Hutter 2017, https://arxiv.org/abs/1608.03983
    """

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        super().__init__(optimizer)
        self.T_max, self.eta_min = T_max, eta_min

    def next_rate(self, lr: float, base_lr: float) -> float:
        epochs = self.last_epoch - 1, self.last_epoch
        before, now = ((1 + math.cos(math.pi * epoch / self.T_max)) / 2 for epoch in epochs)
        if epochs[0] % (2 * self.T_max) == self.T_max:  # from the bottom, no factor leads up again
            return lr + (base_lr - self.eta_min) * now
        return self.eta_min + (lr - self.eta_min) * now / before


class MultiStepLR(LRScheduler):
    """Multiplies the rate of `optimizer` by gamma at each of the epochs in `milestones`."""

    def __init__(self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1) -> None:
        super().__init__(optimizer)
        self.milestones, self.gamma = list(milestones), gamma
        for group in optimizer.param_groups:
            group["lr"] = self.next_rate(group["lr"], group["lr"])  # epoch 0 may be a milestone

    def next_rate(self, lr: float, base_lr: float) -> float:
        return lr * self.gamma ** self.milestones.count(self.last_epoch)


class ExponentialLR(StepLR):
    """Multiplies the rate of `optimizer` by gamma every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float) -> None:
        super().__init__(optimizer, 1, gamma)


class LambdaLR(LRScheduler):
    """Sets the rate to the first one times lr_lambda(epoch), from epoch 0, as for a warm-up.

    The rate is that of each group of `optimizer`.
    """

    def __init__(self, optimizer: Optimizer, lr_lambda: Callable[[int], float]) -> None:
        super().__init__(optimizer)
        self.lr_lambda, self.last_epoch = lr_lambda, -1
        self.step()

    def next_rate(self, lr: float, base_lr: float) -> float:
        return base_lr * self.lr_lambda(self.last_epoch)
