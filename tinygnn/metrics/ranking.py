"""Scores for how well positives are ranked above negatives. Tied scores are never told apart."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.metrics.inputs import as_array, averaged, paired

SCORES = 2**22  # held at once by those who rank everything for every query


def roc_curve(
    y_true: ArrayLike, y_score: ArrayLike, drop_intermediate: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(false positive rate, true positive rate, threshold), for "positive if score >= threshold".

    `drop_intermediate` leaves out points in the middle of equal steps, which no plot would show.

    >>> [part.tolist() for part in roc_curve([0, 1, 1], [0.2, 0.2, 0.9])]
    [[0.0, 0.0, 1.0], [0.0, 0.5, 1.0], [inf, 0.9, 0.2]]
    """
    tp, fp, thresholds = _counts_by_threshold(y_true, y_score)
    if not (tp[-1] and fp[-1]):
        raise ValueError("the ROC curve and its AUC are undefined when y_true has only one class")
    if drop_intermediate and len(tp) > 2:
        bends = np.r_[True, (np.diff(tp, 2) != 0) | (np.diff(fp, 2) != 0), True]
        tp, fp, thresholds = tp[bends], fp[bends], thresholds[bends]
    return np.r_[0, fp / fp[-1]], np.r_[0, tp / tp[-1]], np.r_[np.inf, thresholds]


def roc_auc(y_true: ArrayLike, y_score: ArrayLike, average: str | None = "macro") -> Any:
    """The area under the ROC curve: the chance that a positive outscores a negative, ties half.

    With a column of scores for each class or label, each is scored against the rest, and
    `average` is "macro", "weighted", "micro" or None.

    >>> roc_auc([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9])
    0.875
    """

    def area(true: np.ndarray, score: np.ndarray) -> float:
        fpr, tpr, _ = roc_curve(true, score, drop_intermediate=False)
        return float(np.trapezoid(tpr, fpr))

    return _by_column(area, y_true, y_score, average)


def average_precision(y_true: ArrayLike, y_score: ArrayLike, average: str | None = "macro") -> Any:
    """The mean, over the positives, of the precision at their score. `average` is as for `roc_auc`.

    >>> average_precision([1, 0, 0, 1], [0.9, 0.8, 0.7, 0.6])  # (1/1 + 2/4) / 2
    0.75
    """

    def area(true: np.ndarray, score: np.ndarray) -> float:
        tp, fp, _ = _counts_by_threshold(true, score)
        if not tp[-1]:
            raise ValueError("average precision is undefined when y_true has no positive")
        return float((np.diff(tp, prepend=0) * tp / (tp + fp)).sum() / tp[-1])

    return _by_column(area, y_true, y_score, average)


def ranks(y_true: ArrayLike, y_score: ArrayLike) -> np.ndarray:
    """Each positive's rank among the negatives: 1 + those above it + half of those tied with it.

    Other positives do not count against it. In a matrix, each row is a query with its own
    negatives. Counting ties as half keeps a model that scores everything alike from ranking first.

    >>> ranks([1, 0, 0, 1], [0.9, 0.8, 0.5, 0.5]).tolist()
    [1.0, 2.5]
    """
    true, score = paired(y_true, y_score)
    positive = _positives(true, score)
    if not positive.any() or positive.all():
        raise ValueError("ranks are undefined when y_true has only one class")
    if true.ndim == 2 and (positive.sum(axis=1) == 1).all():  # the usual case needs no sorting
        own = score[positive][:, None]
        return 1 + ((score > own).sum(axis=1) + (score >= own).sum(axis=1) - 1) / 2

    return np.concatenate(list(map(_ranks_in_query, *np.atleast_2d(positive, score))))


def _ranks_in_query(positive: np.ndarray, score: np.ndarray) -> np.ndarray:
    rivals = np.sort(score.compress(~positive))
    # Searching for scores in sorted order is several times as fast, and `where` undoes the order.
    own, where = np.unique(score.compress(positive), return_inverse=True)
    below = (rivals.searchsorted(own, "left") + rivals.searchsorted(own, "right")) / 2
    return (1 + len(rivals) - below)[where]


def hits_at_k(y_true: ArrayLike, y_score: ArrayLike, k: int = 10) -> float:
    """The fraction of positives whose rank is at most k; see `ranks`.

    >>> hits_at_k([1, 0, 0, 1], [0.9, 0.8, 0.5, 0.5], k=2)
    0.5
    """
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    return float(np.mean(ranks(y_true, y_score) <= k))


def mrr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The mean reciprocal rank of the positives; see `ranks`.

    >>> mrr([1, 0, 0, 1], [0.9, 0.8, 0.5, 0.5])  # (1 / 1 + 1 / 2.5) / 2
    0.7
    """
    return float(np.mean(1 / ranks(y_true, y_score)))


def top_k(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """(columns, scores) of each row's k largest, best first. A tie goes to the earlier column.

    >>> top_k(np.array([[0.1, 0.7, 0.3, 0.7]]), 3)[0]
    array([[1, 3, 2]])
    """
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    (count, width), k = scores.shape, min(k, scores.shape[1])
    # Deal the columns into groups. The kth largest of the groups' maxima is reached by k scores
    # or more, and by few others, so only those few have to be sorted.
    groups = min(max(16 * k, 512), width)
    dealt = scores[:, : width - width % groups].reshape(count, width // groups, groups)
    least = np.partition(dealt.max(axis=1), -k, axis=1)[:, [-k]]
    if np.isnan(scores.max(initial=0)):
        raise ValueError("the scores hold NaN, which has no rank")
    row, column = np.divmod(np.flatnonzero(scores >= least), width)
    order = np.lexsort((-scores[row, column], row))
    best = column[order][row.searchsorted(np.arange(count))[:, None] + np.arange(k)]
    return best, np.take_along_axis(scores, best, axis=1)


def recall_at_k(is_hit: ArrayLike, num_relevant: ArrayLike) -> np.ndarray:
    """For each query, the share of its `num_relevant` items that are in its list of k.

    `is_hit` (queries, k) says which places of each list hold a relevant item.

    >>> recall_at_k([[True, False, True]], [4])
    array([0.5])
    """
    return np.sum(is_hit, axis=1) / np.asarray(num_relevant)


def ndcg_at_k(is_hit: ArrayLike, num_relevant: ArrayLike) -> np.ndarray:
    """As `recall_at_k`, but a hit in place p gains 1 / log2(p + 1), and the best list scores 1.

    `is_hit` is (queries, k). `num_relevant` and the result are (queries,).

    >>> ndcg_at_k([[False, False, True]], [1])  # (1 / log2(4)) / (1 / log2(2))
    array([0.5])
    """
    gain = 1 / np.log2(np.arange(np.shape(is_hit)[1]) + 2)
    return np.asarray(is_hit) @ gain / gain.cumsum()[np.minimum(num_relevant, len(gain)) - 1]


def _positives(true: np.ndarray, score: np.ndarray) -> np.ndarray:
    positive = true == 1
    if not ((positive | (true == 0)).all() or (positive | (true == -1)).all()):
        raise ValueError("y_true must hold 0 and 1 (or -1 and 1), with 1 for a positive")
    if score.dtype.kind not in "biuf":
        raise ValueError(f"y_score must hold numbers, not {score.dtype}")
    return positive


def _counts_by_threshold(
    y_true: ArrayLike, y_score: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """True and false positives as the threshold falls through each distinct score."""
    true, score = paired(y_true, y_score)
    if true.ndim != 1:
        raise ValueError(f"a curve takes one score for each example, not shape {score.shape}")
    positive = _positives(true, score)
    thresholds, counts = np.unique(score, return_counts=True)
    tp = positive.sum() - np.searchsorted(np.sort(score[positive]), thresholds)[::-1]
    return tp, np.cumsum(counts[::-1]) - tp, thresholds[::-1]


def _by_column(
    metric: Callable[[np.ndarray, np.ndarray], float],
    y_true: ArrayLike,
    y_score: ArrayLike,
    average: str | None,
) -> Any:
    true, score = as_array(y_true, "y_true"), as_array(y_score, "y_score")
    if score.ndim == 1:
        return metric(true, score)
    if true.ndim == 1:  # one class each: a column for each class, in sorted order
        true = true[:, None] == np.unique(true)
    if true.shape != score.shape:
        raise ValueError(f"y_true's classes need scores of shape {true.shape}, not {score.shape}")
    if average == "micro":
        return metric(true.ravel(), score.ravel())
    scores = np.array([metric(t, s) for t, s in zip(true.T, score.T)])
    return averaged(scores, (true == 1).sum(axis=0), average)
