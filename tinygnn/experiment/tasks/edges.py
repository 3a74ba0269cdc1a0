"""Predict a label for each listed edge."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from tinygnn import io, splits, train
from tinygnn.experiment.networks import reads_edge_features
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import Preparation
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.settings import Settings
from tinygnn.experiment.setups import Setup, edge_options, objective_of
from tinygnn.experiment.tasks.base import own_file_defaults
from tinygnn.experiment.tasks.pairs import PairTask


class EdgeLabels(PairTask):
    name = "edge"
    options = ("head_layers",)

    def defaults(self, problem: Problem, model: str) -> dict[str, Any]:
        return {"head": "concat"} | own_file_defaults(problem, skip=model in ("gcn", "gat"))

    def set_up(self, problem: Problem, s: Settings, seed: int, number: int) -> Setup:
        graph, y = problem.graph.replace(y=None), cast(np.ndarray, problem.y)
        # The listed edges come first. Their reverses, after them, only carry messages.
        reverses = graph.num_edges - len(y)
        labels = np.concatenate([y, y[-1:].repeat(reverses, axis=0)])
        labelled = np.pad(problem.known, (0, reverses))
        # Where a model can read an edge's own columns, it must not be asked about that edge.
        reads_features = reads_edge_features(s) and graph.edge_attr is not None
        supervision = 0.3 if reads_features or graph.edge_weight is not None else 0.0
        stages = splits.edge_split(
            graph, labels, supervision=supervision, labelled=labelled, **edge_options(problem, s)
        )
        preparation = Preparation.fit(s, stages.train.graph)
        stages = stages.transformed(preparation)
        task = train.EdgeTask(stages, objective_of(problem.kind, stages.train.labels))
        return Setup(problem, task, preparation, stages.train.graph, stages.train.labels)

    def listed_labels(self, source: io.Source) -> np.ndarray | None:
        return np.full(source.pairs.shape[1], np.nan)

    def usual_pairs(self, predictor: Predictor, problem: Problem, top: int) -> np.ndarray:
        return problem.graph.edge_index[:, : None if problem.y is None else len(problem.y)]
