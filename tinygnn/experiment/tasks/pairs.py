"""What the tasks about pairs of nodes share."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinygnn import io, models, nn
from tinygnn.autograd import no_grad
from tinygnn.experiment.networks import pair_encoder, pair_head
from tinygnn.experiment.predictor import Predictor
from tinygnn.experiment.problem import Problem
from tinygnn.experiment.settings import Settings
from tinygnn.experiment.tasks.base import Answers, TaskSpec, graph_column, user_ids
from tinygnn.graph import Graph


def id_prefixes(predictor: Predictor) -> list[str]:
    """What keeps the ids of a source and a target apart, inside the graph."""
    ends = getattr(getattr(predictor, "schema", None), "ends", None)
    return (ends or io.roles.Ends()).prefixes


class PairTask(TaskSpec):
    takes_pairs = True

    def build(self, s: Settings, inputs: int, outputs: int, edge_dim: int) -> nn.Module:
        return models.EdgePredictor(pair_encoder(s, inputs, edge_dim), pair_head(s, outputs))

    def output(self, model: nn.Module, prepared: Graph, graph: Graph, pairs: Any) -> np.ndarray:
        return model(prepared.x, prepared, pairs).data

    @no_grad()
    def embeddings(self, predictor: Predictor, graph: Graph) -> np.ndarray:
        model: Any = predictor.model.eval()
        prepared = predictor.preparation(graph.replace(y=None))
        return model.encode(prepared.x, prepared).data[: graph.num_nodes]  # without a virtual node

    def usual_pairs(self, predictor: Predictor, problem: Problem, top: int) -> np.ndarray:
        """(2, k): the pairs to answer for if the user lists none."""
        raise NotImplementedError

    def answers(self, predictor: Predictor, problem: Problem, pairs: Any, top: int) -> Answers:
        graph, ids = problem.graph, user_ids(problem.graph)
        asked = self.usual_pairs(predictor, problem, top) if pairs is None else pairs
        owner = graph_column(problem, graph.batch[asked[0]]) if graph.num_graphs > 1 else {}
        ends = {"source": ids[asked[0]], "target": ids[asked[1]]}
        for end, prefix in zip(ends, id_prefixes(predictor)):
            if prefix:
                ends[end] = np.array([key.removeprefix(prefix) for key in ends[end]], object)
        return owner | ends | predictor.predict(graph, asked)
