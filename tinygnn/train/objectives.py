"""What a model is trained to minimise, and how it is scored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tinygnn import metrics
from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F


@dataclass(frozen=True)
class Objective:
    """loss(output, target) is differentiable; score(target, predict(output)) is reported."""

    metric: str
    loss: Callable[[Tensor, np.ndarray], Tensor]
    predict: Callable[[np.ndarray], np.ndarray]
    score: Callable[[np.ndarray, np.ndarray], float]
    higher_is_better: bool = True


def _best_class(logits: np.ndarray) -> np.ndarray:
    return logits.argmax(axis=1)


def _likely_labels(logits: np.ndarray) -> np.ndarray:
    return logits > 0


def _micro_f1(true: np.ndarray, predicted: np.ndarray) -> float:
    return metrics.f1(true.ravel(), predicted.ravel())


def _squared_error(output: Tensor, target: np.ndarray) -> Tensor:
    target = target[:, None] if target.ndim < output.ndim else target
    if target.shape != output.shape:
        raise ValueError(
            f"the labels {target.shape} are regressed, but the output has shape {output.shape}: "
            "to classify, give y as a vector of integers"
        )
    return F.mse_loss(output, target)


def _link_loss(logits: Tensor, is_edge: np.ndarray) -> Tensor:
    # Binary cross-entropy in three ops: -ln sigmoid(z) for an edge, -ln sigmoid(-z) otherwise.
    return F.softplus(logits * (1 - 2 * is_edge)).mean()


CLASSIFICATION = Objective("accuracy", F.cross_entropy, _best_class, metrics.accuracy)
MULTI_LABEL = Objective("micro_f1", F.binary_cross_entropy_with_logits, _likely_labels, _micro_f1)
REGRESSION = Objective("rmse", _squared_error, np.asarray, metrics.rmse, higher_is_better=False)
LINKS = Objective("roc_auc", _link_loss, np.asarray, metrics.roc_auc)


def objective_for(y: np.ndarray | None) -> Objective:
    """Integers are classes, a 0/1 matrix is several labels, and other numbers are regressed.

    >>> [objective_for(np.array(y)).metric for y in ([0, 2], [[0, 1], [1, 1]], [0.0, 2.5])]
    ['accuracy', 'micro_f1', 'rmse']
    """
    if y is None or y.dtype.kind not in "biuf":
        raise ValueError("training needs numeric labels in y: class numbers, 0/1 columns or values")
    if y.ndim == 2 and np.isin(y, (0, 1)).all():
        return MULTI_LABEL
    return CLASSIFICATION if y.ndim == 1 and y.dtype.kind != "f" else REGRESSION
