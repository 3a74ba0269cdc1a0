"""Scores for predicted classes: a vector of them, or a 0/1 matrix with a column for each label."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.metrics.inputs import averaged, paired


def accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The fraction of examples that are right; with several labels, right in all of them.

    >>> accuracy([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    true, pred = _labels(y_true, y_pred)
    return float((true == pred).reshape(len(true), -1).all(axis=1).mean())


def confusion_matrix(y_true: ArrayLike, y_pred: ArrayLike) -> np.ndarray:
    """Entry [i, j] counts the examples of class i that were predicted as j, in sorted class order.

    >>> confusion_matrix([0, 0, 1], [0, 1, 1]).tolist()
    [[1, 1], [0, 1]]
    """
    true, pred = _labels(y_true, y_pred)
    if true.ndim == 2:
        raise ValueError("a confusion matrix needs one label for each example, not several")
    classes, true, pred = _numbered(true, pred)
    k = len(classes)
    return np.bincount(true * k + pred, minlength=k * k).reshape(k, k)


def precision(
    y_true: ArrayLike, y_pred: ArrayLike, average: str | None = "binary", pos_label: Any = 1
) -> Any:
    """TP / (TP + FP): how many of the predicted positives are real. 0 if there are none.

    `average` is "binary" (the class `pos_label`), "micro" (counts pooled over classes), "macro"
    (the mean over classes), "weighted" (by class size), "samples" (the mean over examples with
    several labels), or None (each class).

    >>> precision([1, 1, 1, 0], [1, 0, 0, 1])
    0.5
    """
    hits, actual, predicted = _counts(y_true, y_pred, average, pos_label)
    return _ratio(hits, predicted, actual, average)


def recall(
    y_true: ArrayLike, y_pred: ArrayLike, average: str | None = "binary", pos_label: Any = 1
) -> Any:
    """TP / (TP + FN): how many of the real positives were found. Options as for `precision`.

    `average` chooses how classes are combined, and `pos_label` which one is positive.

    >>> recall([1, 1, 1, 1], [1, 0, 0, 0])
    0.25
    """
    hits, actual, _ = _counts(y_true, y_pred, average, pos_label)
    return _ratio(hits, actual, actual, average)


def f1(
    y_true: ArrayLike, y_pred: ArrayLike, average: str | None = "binary", pos_label: Any = 1
) -> Any:
    """2 TP / (2 TP + FP + FN): the harmonic mean of the two. Options as for `precision`.

    `average` chooses how classes are combined, and `pos_label` which one is positive.

    >>> f1([1, 1, 1, 0], [1, 0, 0, 1])
    0.4
    """
    hits, actual, predicted = _counts(y_true, y_pred, average, pos_label)
    return _ratio(2 * hits, actual + predicted, actual, average)


def _labels(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    true, pred = paired(y_true, y_pred)
    for name, labels in ("y_true", true), ("y_pred", pred):
        if labels.dtype.kind == "f" and (labels != labels.round()).any():
            raise ValueError(f"{name} holds scores, not classes: threshold them or take the argmax")
        if labels.ndim == 2 and ((labels != 0) & (labels != 1)).any():
            raise ValueError(f"with several labels, {name} must hold only 0 and 1")
    if isinstance(true.flat[0], str) != isinstance(pred.flat[0], str):
        raise ValueError("one of y_true and y_pred holds text and the other numbers")
    return true, pred


def _numbered(true: np.ndarray, pred: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes that occur, and both vectors as positions among them."""
    if true.dtype.kind in "ib" and pred.dtype.kind in "ib" and min(true.min(), pred.min()) >= 0:
        size = int(max(true.max(), pred.max())) + 1
        if size <= len(true):  # small class numbers can be counted, with no sorting or searching
            occurs = (np.bincount(true, minlength=size) + np.bincount(pred, minlength=size)) > 0
            position = np.cumsum(occurs) - 1
            return np.flatnonzero(occurs), position.take(true), position.take(pred)
    classes = np.union1d(true, pred)
    return classes, np.searchsorted(classes, true), np.searchsorted(classes, pred)


def _counts(
    y_true: ArrayLike, y_pred: ArrayLike, average: str | None, pos_label: Any
) -> np.ndarray:
    """Three rows, TP, TP + FN and TP + FP, with a column for each thing that is averaged."""
    true, pred = _labels(y_true, y_pred)
    if true.ndim == 2:
        if average == "binary":
            raise ValueError("with several labels, choose average='micro', 'macro' or 'samples'")
        true, pred = true != 0, pred != 0
        counts = np.stack([true & pred, true, pred]).sum(axis=2 if average == "samples" else 1)
    else:
        classes, true, pred = _numbered(true, pred)
        seen = true[true == pred], true, pred
        counts = np.stack([np.bincount(labels, minlength=len(classes)) for labels in seen])
        if average == "samples":
            raise ValueError("average='samples' is for examples with several labels")
        if average == "binary":
            if len(classes) > 2:
                raise ValueError(f"for {len(classes)} classes, choose average='micro' or 'macro'")
            if len(classes) == 2 and pos_label not in classes.tolist():
                raise ValueError(f"pos_label={pos_label!r} is not one of {classes.tolist()}")
            counts = counts[:, [label == pos_label for label in classes.tolist()]]
    return counts.sum(axis=1, keepdims=True) if average in ("binary", "micro") else counts


def _ratio(top: np.ndarray, bottom: np.ndarray, support: np.ndarray, average: str | None) -> Any:
    plain_mean = average in ("binary", "micro", "samples")
    return averaged(top / np.maximum(bottom, 1), support, "macro" if plain_mean else average)
