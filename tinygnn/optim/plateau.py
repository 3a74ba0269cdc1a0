"""A schedule that follows the validation score, and not the clock."""

import math
from typing import Any

from tinygnn.optim.methods import Optimizer
from tinygnn.optim.schedules import LRScheduler


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once more than `patience` epochs have brought no progress.

    Call `step(score)` after each epoch. `mode` is "min" for a loss and "max" for an accuracy.
    Progress is beating the best score by `threshold`: a share of it, or with threshold_mode="abs"
    an amount. After a cut, `cooldown` epochs are not counted. The rate stays at least `min_lr`, and
    a cut of less than `eps` is not made. `train.fit` steps it with what `watched` picks.

    The rate is that of each group of `optimizer`.

    >>> from tinygnn import Tensor, optim
    >>> schedule = ReduceLROnPlateau(optim.SGD([Tensor(0.0, True)], lr=1.0), patience=1)
    >>> for loss in 5, 4, 4, 4:
    ...     schedule.step(loss)
    >>> schedule.get_last_lr()
    [0.1]
    """

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0.0,
        eps: float = 1e-8,
    ) -> None:
        if mode not in ("min", "max") or threshold_mode not in ("rel", "abs") or not factor < 1:
            raise ValueError(
                "mode is 'min' or 'max', threshold_mode 'rel' or 'abs', factor below 1"
            )
        super().__init__(optimizer)
        self.mode, self.factor, self.patience = mode, factor, patience
        self.threshold, self.threshold_mode = threshold, threshold_mode
        self.cooldown, self.min_lr, self.eps = cooldown, min_lr, eps
        self.best = math.inf if mode == "min" else -math.inf
        self.num_bad_epochs = self.cooldown_counter = 0

    def step(self, metrics: Any = None) -> None:
        """End an epoch, whose score is `metrics`."""
        if metrics is None:
            raise TypeError("this schedule needs step(score), as with the validation loss")
        score, sign = float(metrics), -1 if self.mode == "min" else 1
        gain = sign * self.threshold
        goal = self.best * (1 + gain) if self.threshold_mode == "rel" else self.best + gain
        self.num_bad_epochs += 1
        if sign * score > sign * goal:
            self.best, self.num_bad_epochs = score, 0
        if self.cooldown_counter:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        super().step()
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0

    def watched(self, history: Any) -> float:
        """The latest validation loss for "min", or else training loss; the score for "max".

        `history` is that of `train.fit`.
        """
        if self.mode == "min":
            return (history.val_loss or history.train_loss)[-1]
        if not (history.val_score and history.higher_is_better):
            raise ValueError("mode='max' needs a validation score that should rise: use 'min'")
        return history.val_score[-1]

    def next_rate(self, lr: float, base_lr: float) -> float:
        lower = max(lr * self.factor, self.min_lr)
        return lower if self.num_bad_epochs > self.patience and lr - lower > self.eps else lr
