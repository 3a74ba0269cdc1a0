"""Scores, by hand. Each takes `(y_true, y_pred)`, with scikit-learn's options and results.

`classification`, `ranking` and `regression` stand alone; `inputs` has the checks that they share.
"""

from tinygnn.metrics.classification import accuracy, confusion_matrix, f1, precision, recall
from tinygnn.metrics.ranking import (
    average_precision,
    hits_at_k,
    mrr,
    ndcg_at_k,
    ranks,
    recall_at_k,
    roc_auc,
    roc_curve,
    top_k,
)
from tinygnn.metrics.regression import mae, rmse

__all__ = [
    "accuracy",
    "average_precision",
    "confusion_matrix",
    "f1",
    "hits_at_k",
    "mae",
    "mrr",
    "ndcg_at_k",
    "precision",
    "ranks",
    "recall",
    "recall_at_k",
    "rmse",
    "roc_auc",
    "roc_curve",
    "top_k",
]
