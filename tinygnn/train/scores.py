"""The one table of metrics: what `--metric` takes. The metric also chooses the best epoch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tinygnn import metrics
from tinygnn.nn import functional as F
from tinygnn.train.objectives import Objective

Score = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    score: Score  # of (y_true, y_pred)
    kinds: tuple[str, ...]  # of target: "class", "multi-label", "value" or "link"
    higher_is_better: bool = True
    ranks: bool = False  # whether y_pred is how sure the model is, and not its answer


def _each_against_rest(area: Score, true: np.ndarray, score: np.ndarray) -> float:
    """The mean area over the classes or labels. One that is always or never true has none."""
    if true.ndim == score.ndim == 1 and true.max() <= 1:
        return area(true, score)
    score = score.reshape(len(true), -1)
    if true.ndim == 1:
        true = true[:, None] == np.arange(max(score.shape[1], true.max() + 1))
    score, mixed = np.broadcast_to(score, true.shape), true.any(axis=0) & ~true.all(axis=0)
    if not mixed.any():
        raise ValueError("a ranking metric is undefined where all the labels are the same")
    return area(true[:, mixed], score[:, mixed])


def _ranking(area: Score) -> Metric:
    return Metric(partial(_each_against_rest, area), (*_LABELS, "link"), ranks=True)


_LABELS = "class", "multi-label"
METRICS: dict[str, Metric] = {
    "accuracy": Metric(metrics.accuracy, _LABELS),
    "micro-f1": Metric(partial(metrics.f1, average="micro"), _LABELS),
    "macro-f1": Metric(partial(metrics.f1, average="macro"), _LABELS),
    "roc-auc": _ranking(metrics.roc_auc),
    "average-precision": _ranking(metrics.average_precision),
    "mrr": Metric(metrics.mrr, ("link",), ranks=True),
    **{
        f"hits@{k}": Metric(partial(metrics.hits_at_k, k=k), ("link",), ranks=True)
        for k in (10, 20, 50, 100)
    },
    "rmse": Metric(metrics.rmse, ("value",), higher_is_better=False),
    "mae": Metric(metrics.mae, ("value",), higher_is_better=False),
}


def scored_by(metric: str, objective: Objective, kind: str) -> Objective:
    """The same loss with another score.

    metric     a key of `METRICS`
    objective  gives the loss, and turns outputs into answers
    kind       of the targets: "class", "multi-label", "value" or "link"

    >>> from tinygnn import train
    >>> scored_by("mae", train.REGRESSION, "value").score([0, 0], [1, 3])
    2.0
    """
    name = metric.replace("-", "_")
    if name == objective.metric:
        return objective
    row = METRICS.get(metric.replace("_", "-"))
    if row is None or kind not in row.kinds:
        suitable = [key for key, other in METRICS.items() if kind in other.kinds]
        choices = ", ".join(suitable or [objective.metric])
        raise ValueError(f"{metric!r} is no metric for {kind} targets: choose from {choices}")
    confidence = _class_confidence if kind == "class" else np.asarray
    return replace(
        objective,
        metric=name,
        predict=confidence if row.ranks else objective.predict,
        score=row.score,
        higher_is_better=row.higher_is_better,
    )


def _class_confidence(logits: np.ndarray) -> np.ndarray:
    """Of two classes, the log-odds of the second. Probabilities would round to 1, and tie."""
    if logits.shape[1] == 2:
        return logits[:, 1] - logits[:, 0]
    return F.log_softmax(logits.astype(np.float64), dim=1).data
