"""What a model is trained to minimise, and how it is scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tinygnn import metrics
from tinygnn.autograd import Tensor
from tinygnn.nn import functional as F


@dataclass(frozen=True)
class Objective:
    """loss(output, target) is differentiable; score(target, predict(output)) is reported.

    `metric` names the score, and `higher_is_better` says which way it improves.
    """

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


def regression(mean: np.ndarray, std: np.ndarray, absolute: bool = False) -> Objective:
    """The model learns (y - mean) / std, and is scored in the units of y.

    The loss is the squared error, or with `absolute` the absolute error, which outliers sway less.
    A target that is NaN is left out of it.

    >>> regression(np.array([10.0]), np.array([2.0]), True).loss(Tensor([[0.0]]), np.array([16.0]))
    Tensor(3.)
    """

    def loss(output: Tensor, target: np.ndarray) -> Tensor:
        standard = ((target.reshape(output.shape) - mean) / std).astype(output.dtype)
        return _on_known(F.l1_loss if absolute else F.mse_loss, output, standard)

    return replace(REGRESSION, loss=loss, predict=lambda output: output * std + mean)


def _on_known(loss: Callable[..., Tensor], output: Tensor, target: np.ndarray) -> Tensor:
    """The mean loss over the targets that are not NaN. The others get no gradient."""
    known = ~np.isnan(target)
    return loss(output[known], target[known])


MASKED_LABELS = replace(MULTI_LABEL, loss=partial(_on_known, MULTI_LABEL.loss))


def by_column(objective: Objective) -> Objective:
    """The same loss, for targets (items, columns) in which NaN is a missing label.

    The score is the mean of each column's own, over the columns that have one: an area under a
    curve needs both answers. Micro-F1 pools all labels instead, as its name says.

    >>> by_column(REGRESSION).score(np.array([[1, np.nan], [1, 5]]), np.array([[1, 9], [1, 1]]))
    2.0
    """
    needs_both = objective.metric in ("roc_auc", "average_precision")

    def score(true: np.ndarray, predicted: np.ndarray) -> float:
        known = ~np.isnan(true)
        if objective.metric == "micro_f1":
            return _micro_f1(true[known], predicted[known])
        columns = [(t[k], p[k]) for t, p, k in zip(true.T, predicted.T, known.T) if k.any()]
        scores = [objective.score(t, p) for t, p in columns if np.ptp(t) or not needs_both]
        return float(np.mean(scores))

    return replace(objective, score=score)


def objective_for(y: np.ndarray | None) -> Objective:
    """In y, integers are classes, a 0/1 matrix is several labels, and other numbers are regressed.

    >>> [objective_for(np.array(y)).metric for y in ([0, 2], [[0, 1], [1, 1]], [0.0, 2.5])]
    ['accuracy', 'micro_f1', 'rmse']
    """
    if y is None or y.dtype.kind not in "biuf":
        raise ValueError("training needs numeric labels in y: class numbers, 0/1 columns or values")
    if y.ndim == 2 and np.isin(y, (0, 1)).all():
        return MULTI_LABEL
    return CLASSIFICATION if y.ndim == 1 and y.dtype.kind != "f" else REGRESSION
