"""Predict a label for each graph of a set."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from tinygnn import models, nn, train, transforms
from tinygnn.experiment.networks import gnn_options
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.preparation import Preparation
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.settings import Settings
from tinygnn.experiment.setups import Setup, objective_of, split_labelled
from tinygnn.experiment.tasks.base import Answers, TaskSpec, graph_column
from tinygnn.graph import DataLoader, Graph, unbatch

FOLDS = 10

# The GIN paper's, whatever the layer. Its 350 epochs of 50 batches are 150 passes over NCI1.
_DEFAULTS: dict[str, Any] = {
    "hidden": 32,
    "layers": 4,
    "norm": "batch_norm",
    "input_dropout": 0.0,
    "weight_decay": 0.0,
    "epochs": 150,
    "halve_lr_every": 25,
}


class GraphLabels(TaskSpec):
    name = "graph"
    options = "folds", "inductive"

    def defaults(self, problem: Problem, model: str) -> dict[str, Any]:
        return _DEFAULTS

    def check_virtual_nodes(self) -> None:
        pass

    def num_folds(self, problem: Problem, s: Settings) -> int | None:
        """Graphs are few, so they are cross-validated unless another split is given."""
        if s.folds or s.val or s.test or problem.split:
            return s.folds
        return min(FOLDS, int(problem.known.sum()))

    def set_up(self, problem: Problem, s: Settings, seed: int, number: int) -> Setup:
        split = split_labelled(problem, s, self.num_folds(problem, s), seed, number)
        graphs, y = problem.graph.replace(y=None), cast(np.ndarray, problem.y)
        training_nodes = np.flatnonzero(np.isin(graphs.batch, split.train))
        preparation = Preparation.fit(s, transforms.subgraph(graphs, training_nodes))
        graphs = preparation(graphs).replace(y=y, y_level="graph")
        objective = objective_of(problem.kind, y[split.train])
        task = train.GraphTask(unbatch(graphs), split, s.batch_size, objective)
        return Setup(problem, task, preparation, graphs, y[split.train], split)

    def build(self, s: Settings, inputs: int, outputs: int, edge_dim: int) -> nn.Module:
        options = gnn_options(s, edge_dim, "readout")
        return models.GraphClassifier(s.layer or s.model, inputs, s.hidden, outputs, **options)

    def output(self, model: nn.Module, prepared: Graph, graph: Graph, pairs: Any) -> np.ndarray:
        return np.vstack([model(b.x, b).data for b in DataLoader(unbatch(prepared), 256)])

    def answers(self, predictor: Predictor, problem: Problem, pairs: Any, top: int) -> Answers:
        names = graph_column(problem, np.arange(problem.graph.num_graphs))
        return names | predictor.predict(problem.graph, pairs)
