"""Tasks in which each stage has its own graph, made by a function of `tinygnn.splits`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.nn import Module
from tinygnn.splits import EdgeStage, LinkStage, NodeStage, Stages
from tinygnn.train.objectives import LINKS, Objective, objective_for
from tinygnn.train.tasks import Task


def _checked(split: Stages, kind: type, maker: str) -> Stages:
    if not isinstance(split, Stages) or not all(isinstance(stage, kind) for stage in split):
        raise TypeError(f"this task takes three {kind.__name__}s, as splits.{maker} returns them")
    return split


class InductiveNodeTask(Task):
    """Predict `y` for nodes that training never saw. The model is called as `model(x, graph)`.

    `split` comes from `splits.inductive_node_split`. `objective` is by default `objective_for` the
    training labels.
    """

    def __init__(self, split: Stages, objective: Objective | None = None) -> None:
        self.split = _checked(split, NodeStage, "inductive_node_split")
        self.objective = objective or objective_for(split.train.graph.y[split.train.nodes])

    def batches(self, stage: str) -> Iterable[NodeStage]:
        part = getattr(self.split, stage)
        return [part] if len(part.nodes) else []

    def inputs(self, batch: NodeStage) -> tuple[Any, ...]:
        return batch.graph.x, batch.graph

    def select(self, output: Tensor, batch: NodeStage) -> tuple[Tensor, np.ndarray]:
        return output[batch.nodes], batch.graph.y[batch.nodes]


class EdgeTask(Task):
    """Predict the labels of edges. The model is called as `model(x, graph, pairs)`.

    `split` comes from `splits.edge_split`. `objective` is by default `objective_for` the labels.
    """

    def __init__(self, split: Stages, objective: Objective | None = None) -> None:
        self.split = _checked(split, EdgeStage, "edge_split")
        self.objective = objective or objective_for(split.train.labels)

    def batches(self, stage: str) -> Iterable[Any]:
        part = getattr(self.split, stage)
        return [part] if len(part.labels) else []

    def inputs(self, batch: Any) -> tuple[Any, ...]:
        return batch.graph.x, batch.graph, batch.pairs

    def select(self, output: Tensor, batch: Any) -> tuple[Tensor, np.ndarray]:
        return output, batch.labels


class LinkTask(EdgeTask):
    """Tell edges from non-edges, with one logit for each pair and new negatives in every epoch.

    `split` comes from `splits.link_split`. `objective` gives the loss and the score.
    """

    def __init__(self, split: Stages, objective: Objective = LINKS) -> None:
        self.split, self.objective = _checked(split, LinkStage, "link_split"), objective

    def loss(self, model: Module, batch: LinkStage) -> Tensor:
        """The loss on the positive pairs of `batch`, and on newly drawn negatives."""
        count = batch.negative.shape[1] or batch.positive.shape[1]
        return super().loss(model, replace(batch, negative=batch.draw_negatives(count)))

    def select(self, output: Tensor, batch: LinkStage) -> tuple[Tensor, np.ndarray]:
        logits, is_edge = output, batch.labels
        if logits.data.size != len(is_edge):
            raise ValueError(f"link prediction takes one logit for each pair, not {logits.shape}")
        return logits.reshape(-1), is_edge
