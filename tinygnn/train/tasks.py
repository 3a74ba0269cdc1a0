"""A task tells the training loop what the examples are, and how to run a model on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.graph import DataLoader, Graph, batch
from tinygnn.nn import Module
from tinygnn.splits import Split
from tinygnn.splits.indices import checked_split
from tinygnn.train.objectives import Objective, objective_for


class Task:
    """A new kind of task sets `objective`, and writes `batches` and `forward`."""

    objective: Objective

    def batches(self, stage: str) -> Iterable[Any]:
        """One epoch of "train", "val" or "test". A batch is whatever `forward` takes."""
        raise NotImplementedError

    def forward(self, model: Module, batch: Any) -> tuple[Tensor, np.ndarray]:
        """The model's output for a batch, and its target, with one row for each example."""
        raise NotImplementedError

    def loss(self, model: Module, batch: Any) -> Tensor:
        """What one training step minimises: the objective's loss, plus the model's own, if any.

        A model with a loss of its own has a method `with_penalty`, which takes what `forward`
        takes and returns (output, penalty).
        """
        if not hasattr(model, "with_penalty"):
            return self.objective.loss(*self.forward(model, batch))
        penalised = _Penalised(model)
        return self.objective.loss(*self.forward(penalised, batch)) + penalised.penalty


class _Penalised(Module):
    """Gives a model's output, as every task's `forward` expects, and sets its penalty aside."""

    def __init__(self, model: Any) -> None:
        self.model, self.penalty = model, 0

    def forward(self, *inputs: Any) -> Tensor:
        output, penalty = self.model.with_penalty(*inputs)
        self.penalty += penalty
        return output


class NodeTask(Task):
    """Predict `graph.y`. The model sees the whole graph; only the labels are split."""

    def __init__(self, graph: Graph, split: Split, objective: Objective | None = None) -> None:
        if graph.y is None or graph.y.shape[:1] != (graph.num_nodes,):
            raise ValueError("a node task needs a graph whose y has one row for each node")
        self.graph, self.split = graph, checked_split(split, graph.num_nodes)
        self.objective = objective or objective_for(graph.y[self.split.train])

    def batches(self, stage: str) -> Iterable[np.ndarray]:
        nodes = getattr(self.split, stage)
        return [nodes] if len(nodes) else []

    def forward(self, model: Module, batch: np.ndarray) -> tuple[Tensor, np.ndarray]:
        output = model(self.graph.x, self.graph)
        if len(output) < self.graph.num_nodes:
            raise ValueError(f"a node task needs an output for each node, not {output.shape}")
        return output[batch], self.graph.y[batch]


class GraphTask(Task):
    """Predict each graph's `y`, in shuffled batches."""

    def __init__(
        self,
        graphs: Sequence[Graph],
        split: Split,
        batch_size: int = 32,
        objective: Objective | None = None,
    ) -> None:
        if isinstance(graphs, Graph):
            raise TypeError("a graph task takes a list of graphs: for a batch, use unbatch")
        self.split = checked_split(split, len(graphs))
        graphs = _with_label_rows(graphs)
        train, val, test = ([graphs[i] for i in part.tolist()] for part in self.split)
        self.objective = objective or objective_for(batch(train).y)
        self.stages: dict[str, Iterable[Graph]] = {
            "train": DataLoader(train, batch_size, shuffle=True),
            # Evaluation never shuffles, so its batches are built once and keep their caches.
            "val": list(DataLoader(val, 4 * batch_size)),
            "test": list(DataLoader(test, 4 * batch_size)),
        }

    def batches(self, stage: str) -> Iterable[Graph]:
        return self.stages[stage]

    def forward(self, model: Module, batch: Graph) -> tuple[Tensor, np.ndarray]:
        return model(batch.x, batch), batch.y


def _with_label_rows(graphs: Sequence[Graph]) -> Sequence[Graph]:
    """Each vector of k targets as a (1, k) row, unless every vector has a label for each node.

    Only the whole set can settle that: one batch may happen to hold only graphs of k nodes.
    """
    vectors = [graph for graph in graphs if np.ndim(graph.y) == 1]
    if all(len(graph.y) in (graph.num_nodes, graph.num_graphs) for graph in vectors):
        return graphs
    return [graph.replace(y=graph.y[None]) if np.ndim(graph.y) == 1 else graph for graph in graphs]
