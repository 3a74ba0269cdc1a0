"""Tasks on a heterogeneous graph. The model is called with dicts by type."""

from typing import Any

import numpy as np

from tinygnn.graph import HeteroGraph
from tinygnn.splits import Split
from tinygnn.train.objectives import Objective
from tinygnn.train.tasks import NodeTask


class TypedNodeTask(NodeTask):
    """Predict `graph.y[target]`, for the nodes of that type which `split` lists.

    The model is called as `model(graph.x, graph)`, and returns a dict by type. The `objective`
    follows from the labels, unless it is given.
    """

    def __init__(
        self, graph: HeteroGraph, target: str, split: Split, objective: Objective | None = None
    ) -> None:
        super().__init__(graph[target], split, objective)
        self.whole, self.target = graph, target

    def inputs(self, batch: np.ndarray) -> tuple[Any, ...]:
        return self.whole.x, self.whole

    def select(self, output: Any, batch: np.ndarray) -> Any:
        return super().select(output[self.target], batch)
