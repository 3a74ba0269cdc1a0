"""What training keeps: each epoch's figures, and the weights of the best one."""

import math
from dataclasses import dataclass, field

import numpy as np

from tinygnn.nn import Module


@dataclass(frozen=True)
class Evaluation:
    """A model's loss and score on one stage, with each example's `output` and `target`."""

    loss: float
    score: float
    output: np.ndarray = field(repr=False)
    target: np.ndarray = field(repr=False)


@dataclass(repr=False)
class History:
    """One entry for each epoch. `best_epoch`, counted from 0, gave the weights that were kept.

    `train_loss`, `val_loss` and `val_score` are the lists. `metric` names the score, and
    `higher_is_better` says which way it improves.
    """

    metric: str
    train_loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_score: list[float] = field(default_factory=list)
    best_epoch: int = 0
    higher_is_better: bool = True

    def validation_key(self, epoch: int | None = None) -> tuple[float, float]:
        """How epochs and models are compared on validation: by the score, and then by the loss.

        The larger key is the better one. By default it is that of the best epoch.
        """
        epoch = self.best_epoch if epoch is None else epoch
        return self.signed(self.val_score[epoch]), -self.val_loss[epoch]

    def signed(self, score: float) -> float:
        """The score with the sign that makes more better."""
        return score if self.higher_is_better else -score

    def __repr__(self) -> str:
        summary = f"{len(self.train_loss)} epochs, kept epoch {self.best_epoch}"
        if self.val_score:
            summary += f", val {self.metric} {self.val_score[self.best_epoch]:.4f}"
        return f"History({summary})"


class EarlyStopping:
    """Keeps the weights of the best epoch so far, and counts the epochs since anything improved."""

    def __init__(self) -> None:
        self.best_weights: dict[str, np.ndarray] | None = None
        self.lowest_loss, self.idle_epochs = math.inf, 0

    def update(self, history: History, model: Module) -> None:
        """Judge the latest epoch. A falling loss is progress, even while the score stands still."""
        epoch, loss = len(history.val_loss) - 1, history.val_loss[-1]
        is_best = epoch == 0 or history.validation_key(epoch) > history.validation_key()
        if is_best:
            history.best_epoch, self.best_weights = epoch, model.state_dict()
        self.idle_epochs = 0 if is_best or loss < self.lowest_loss else self.idle_epochs + 1
        self.lowest_loss = min(self.lowest_loss, loss)
