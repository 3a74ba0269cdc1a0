"""Train on only the part of a graph that the labelled nodes can see.

After L layers, a node's output depends on the nodes within L hops and on no other. With few labels
that is a small part of the graph: the training loss of two layers on PubMed needs 4,400 messages of
177,000. The loss and its gradients are those of the whole graph.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tinygnn.autograd import Tensor
from tinygnn.graph import Graph, frozen
from tinygnn.graph.fields import FIELDS, rows
from tinygnn.models import GNN
from tinygnn.sampling import NeighbourSampler
from tinygnn.train.tasks import NodeTask, Task

WORTHWHILE = 0.8  # of the whole graph's work; nearer to 1, the blocks' own costs eat the gain


class Plan(NamedTuple):
    """What to compute for one set of nodes. Without `hops`, it is the whole graph."""

    x: Any
    hops: list[tuple[Graph, int]]  # for each layer, its graph and how many rows it has to give


def pruned(task: Task, model: Any) -> Task:
    """`task`, doing no more work for this model than its loss and scores need."""
    if type(task) is not NodeTask or type(model) is not GNN or not model.is_local:
        return task
    fields = [getattr(task.graph, name) for name in FIELDS]
    if task.graph.x is None or any(isinstance(field, Tensor) for field in fields):
        return task  # what is learnt changes from step to step, so it cannot be cut out once
    return PrunedTask(task)


class PrunedTask(Task):
    """A `NodeTask` for the length of one `fit`, in which the graph is taken not to change."""

    def __init__(self, whole: NodeTask) -> None:
        self.whole, self.graph, self.objective = whole, whole.graph, whole.objective
        self.plans: dict[bytes, Plan] = {}

    @cached_property
    def x(self) -> Any:
        return _constant(self.graph.x)

    def batches(self, stage: str) -> Iterable[np.ndarray]:
        return self.whole.batches(stage)

    def forward(self, model: Any, batch: np.ndarray) -> tuple[Tensor, np.ndarray]:
        if self.whole.graph is not self.graph:  # `on_epoch` has put another in its place
            return self.whole.forward(model, batch)
        if (key := batch.tobytes()) not in self.plans:
            self.plans[key] = self._plan(batch, len(model.layers))
        x, hops = self.plans[key]
        if not hops:
            return self.whole.select(model(x, self.graph), batch)
        return model.forward_hops(x, hops), self.graph.y[batch]

    def _plan(self, nodes: np.ndarray, depth: int) -> Plan:
        graph = self.graph
        if len(np.unique(nodes)) < len(nodes):
            return Plan(self.x, [])
        sample = NeighbourSampler(graph, [-1] * depth).sample(nodes)
        work = sum(n + e for n, e in sample.hops[1:])
        if work > WORTHWHILE * depth * (graph.num_nodes + graph.num_edges):
            return Plan(self.x, [])
        return Plan(_constant(rows(graph.x, sample.nodes)), sample.layers())


def _constant(x: Any) -> Any:
    """Dense features as a read-only copy, whose sum over neighbours the first layer then keeps."""
    is_dense = isinstance(x, np.ndarray) and x.dtype.kind == "f"
    return frozen(x.copy()) if is_dense else x
