"""One training loop, `fit`, for every task.

Read `objectives`, `tasks` and `loop`. More tasks follow in `staged` (edges, links, unseen nodes),
`sampled` and `selfsupervised`. `history` has early stopping, and `finite` explains a NaN loss.
"""

from tinygnn.train.history import Evaluation, History
from tinygnn.train.loop import evaluate, fit
from tinygnn.train.objectives import (
    CLASSIFICATION,
    LINKS,
    MULTI_LABEL,
    REGRESSION,
    Objective,
    objective_for,
)
from tinygnn.train.sampled import SampledTask, infer
from tinygnn.train.scores import METRICS, scored_by
from tinygnn.train.selfsupervised import IsomorphismTask, NodeStatisticsTask
from tinygnn.train.staged import EdgeTask, InductiveNodeTask, LinkTask
from tinygnn.train.tasks import GraphTask, NodeTask, Task
from tinygnn.train.typed import TypedLinkTask, TypedNodeTask

__all__ = [
    "CLASSIFICATION",
    "LINKS",
    "METRICS",
    "MULTI_LABEL",
    "REGRESSION",
    "EdgeTask",
    "Evaluation",
    "GraphTask",
    "History",
    "InductiveNodeTask",
    "IsomorphismTask",
    "LinkTask",
    "NodeStatisticsTask",
    "NodeTask",
    "Objective",
    "SampledTask",
    "Task",
    "TypedLinkTask",
    "TypedNodeTask",
    "evaluate",
    "fit",
    "infer",
    "objective_for",
    "scored_by",
]
