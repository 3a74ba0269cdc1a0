"""Graph augmentation for predicting node labels: GAug-M, GAug-O, DropEdge, AdaEdge and BGCN.

`fit` runs any of them with any model. Read `gaug_m` with `profiles`, then `gaug_o` with `sampler`.
"""

from tinygnn.augment.baselines import class_edits
from tinygnn.augment.bgcn import BlockModel
from tinygnn.augment.diagnostics import (
    CurvePoint,
    EditCounts,
    count_edits,
    edit_curves,
    ideal_graph,
    random_edits,
)
from tinygnn.augment.gaug_m import edge_embedding, learned_edits
from tinygnn.augment.pairs import nearest_non_edges
from tinygnn.augment.profiles import feature_profiles
from tinygnn.augment.sampler import relaxed_bernoulli, sample_graph
from tinygnn.augment.search import METHODS, fit, trials
from tinygnn.augment.trainer import Result, Trainer

__all__ = [
    "METHODS",
    "BlockModel",
    "CurvePoint",
    "EditCounts",
    "Result",
    "Trainer",
    "class_edits",
    "count_edits",
    "edge_embedding",
    "edit_curves",
    "feature_profiles",
    "fit",
    "ideal_graph",
    "learned_edits",
    "nearest_non_edges",
    "random_edits",
    "relaxed_bernoulli",
    "sample_graph",
    "trials",
]
