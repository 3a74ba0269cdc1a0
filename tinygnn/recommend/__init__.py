"""Recommendation: link prediction between users and items, judged by the top of each user's list.

Read `lightgcn`, then `training` for the BPR loss and `ranking` for the lists.
"""

from tinygnn.recommend.lightgcn import LightGCN, MatrixFactorization, MostPopular
from tinygnn.recommend.ranking import scores_at_k, top_items
from tinygnn.recommend.training import RecommendationTask, bpr_loss
from tinygnn.splits.typed import Interactions

__all__ = [
    "Interactions",
    "LightGCN",
    "MatrixFactorization",
    "MostPopular",
    "RecommendationTask",
    "bpr_loss",
    "scores_at_k",
    "top_items",
]
