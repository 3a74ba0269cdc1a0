"""What training keeps: each epoch's figures, and the weights of the best one."""

import math
from dataclasses import dataclass, field

import numpy as np

from tinygnn.nn import Module


@dataclass(frozen=True)
class Evaluation:
    """A model's loss and score on one stage, with the outputs and targets behind them."""

    loss: float
    score: float
    output: np.ndarray = field(repr=False)
    target: np.ndarray = field(repr=False)


@dataclass(repr=False)
class History:
    """One entry for each epoch. `best_epoch`, counted from 0, gave the weights that were kept."""

    metric: str
    train_loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_score: list[float] = field(default_factory=list)
    best_epoch: int = 0

    def __repr__(self) -> str:
        summary = f"{len(self.train_loss)} epochs, kept epoch {self.best_epoch}"
        if self.val_score:
            summary += f", val {self.metric} {self.val_score[self.best_epoch]:.4f}"
        return f"History({summary})"


class EarlyStopping:
    """Keeps the weights of the best epoch so far, and counts the epochs since anything improved."""

    def __init__(self, higher_is_better: bool) -> None:
        self.sign = 1 if higher_is_better else -1
        self.best_merit, self.lowest_loss = (-math.inf, -math.inf), math.inf
        self.best_weights: dict[str, np.ndarray] | None = None
        self.best_epoch = self.idle_epochs = 0

    def update(self, epoch: int, model: Module, val: Evaluation) -> None:
        """Take note of an epoch. A falling loss is progress, even while the score stands still."""
        merit = self.sign * val.score, -val.loss  # tuples compare by score first, then by loss
        is_best = merit > self.best_merit
        if is_best:
            self.best_merit, self.best_epoch, self.best_weights = merit, epoch, model.state_dict()
        self.idle_epochs = 0 if is_best or val.loss < self.lowest_loss else self.idle_epochs + 1
        self.lowest_loss = min(self.lowest_loss, val.loss)
