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
    """A new kind of task sets `objective`, and writes `batches`, `inputs` and `select`."""

    objective: Objective

    def batches(self, stage: str) -> Iterable[Any]:
        """One epoch of "train", "val" or "test". A batch is whatever the methods below take."""
        raise NotImplementedError

    def inputs(self, batch: Any) -> tuple[Any, ...]:
        """The arguments with which the model is called on a `batch`, such as (x, graph)."""
        raise NotImplementedError(f"{type(self).__name__} needs the methods inputs and select")

    def select(self, output: Tensor, batch: Any) -> tuple[Tensor, np.ndarray]:
        """The rows of the model's output that are the batch's examples, and their targets."""
        raise NotImplementedError

    def forward(self, model: Module, batch: Any) -> tuple[Tensor, np.ndarray]:
        """The output of `model` for the examples of `batch`, and their targets."""
        return self.select(model(*self.inputs(batch)), batch)

    def loss(self, model: Any, batch: Any) -> Tensor:
        """What a step on `batch` minimises: the objective's loss, plus the model's own, if any.

        A model with a loss of its own has a method `with_penalty`, which takes what `forward`
        takes and returns (output, penalty).
        """
        if not hasattr(model, "with_penalty"):
            return self.objective.loss(*self.forward(model, batch))
        output, penalty = model.with_penalty(*self.inputs(batch))
        return self.objective.loss(*self.select(output, batch)) + penalty


class NodeTask(Task):
    """Predict `graph.y`. The model sees the whole graph; only the labels are split.

    `split` divides the nodes. `objective` is by default `objective_for` the training labels.
    """

    def __init__(self, graph: Graph, split: Split, objective: Objective | None = None) -> None:
        if graph.y_level != "node" and np.shape(graph.y)[:1] != (graph.num_nodes,):
            raise ValueError("a node task needs a graph whose y has one row for each node")
        self.graph, self.split = graph, checked_split(split, graph.num_nodes)
        self.objective = objective or objective_for(graph.y[self.split.train])

    def batches(self, stage: str) -> Iterable[np.ndarray]:
        nodes = getattr(self.split, stage)
        return [nodes] if len(nodes) else []

    def inputs(self, batch: np.ndarray) -> tuple[Any, ...]:
        return self.graph.x, self.graph

    def select(self, output: Tensor, batch: np.ndarray) -> tuple[Tensor, np.ndarray]:
        if len(output) < self.graph.num_nodes:
            raise ValueError(f"a node task needs an output for each node, not {output.shape}")
        return output[batch], self.graph.y[batch]


class GraphTask(Task):
    """Predict each graph's `y`, in shuffled batches.

    `split` divides the `graphs`, of which a batch has `batch_size`. `objective` is by default
    `objective_for` the training labels. The model is called as `model(x, batch)`.
    """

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
        if any(np.shape(g.y)[:1] != (g.num_receivers,) for g in graphs):  # so y is not per node
            graphs = [g if g.y_level == "graph" else g.replace(y_level="graph") for g in graphs]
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

    def inputs(self, batch: Graph) -> tuple[Any, ...]:
        return batch.x, batch

    def select(self, output: Tensor, batch: Graph) -> tuple[Tensor, np.ndarray]:
        return output, batch.y
