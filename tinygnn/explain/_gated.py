"""One prediction of a trained model, as a function of a gate on each edge."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import index

import numpy as np

from tinygnn.autograd import Tensor, no_grad
from tinygnn.explain.explanation import Explanation
from tinygnn.graph import Graph
from tinygnn.nn import Module
from tinygnn.transforms.pairs import linked_pairs


class Gated:
    """`gated(gates)` is the (1, outputs) row of the node or graph; `output` has all gates open."""

    def __init__(self, model: Module, graph: Graph, node: int | None, target: int | None) -> None:
        if node is not None and not 0 <= index(node) < graph.num_nodes:
            raise ValueError(f"there is no node {node} in a graph of {graph.num_nodes} nodes")
        self.model, self.graph, self.node = model, graph, None if node is None else index(node)
        self.num_gates = graph.num_edges
        with no_grad():
            self.output = self(Tensor(np.ones(self.num_gates, np.float32))).data
        if not np.isfinite(self.output).all():
            raise ValueError("the model's output is not finite: look for NaN in the features")
        self.target = int(self.output.argmax()) if target is None else index(target)
        if not 0 <= self.target < self.output.shape[1]:
            raise ValueError(f"target must be below {self.output.shape[1]}, not {target}")

    def __call__(self, gates: Tensor) -> Tensor:
        graph, mask = self.graph, gates
        if graph.edge_mask is not None:
            mask = mask * graph.edge_mask
        output = self.model(graph.x, graph.replace(edge_mask=mask))
        wanted = 1 if self.node is None else graph.num_nodes
        if len(output) != wanted:
            raise ValueError(
                f"the model gives {len(output)} rows, not {wanted}: give `node` for a model of "
                "nodes, and one graph without `node` for a model of graphs"
            )
        if gates.requires_grad and self.num_gates and not output.requires_grad:
            raise ValueError(
                "the output does not depend on graph.edge_mask: the model ignores the edges, or "
                "reads them without a graph layer; or this runs under no_grad"
            )
        return output[[self.node or 0]].reshape(1, -1)

    def slopes(self, weights: np.ndarray) -> np.ndarray:
        """(num_gates,) the gradient of weights . output, where all gates are open."""
        gates = Tensor(np.ones(self.num_gates, np.float32), requires_grad=True)
        if self.num_gates:
            (self(gates) * weights).sum().backward()
        return np.zeros(self.num_gates) if gates.grad is None else gates.grad

    def explanation(self, importance: np.ndarray) -> Explanation:
        """The two directions of an undirected edge get their mean."""
        if self.num_gates and self.graph.is_undirected():
            _, pair = linked_pairs(self.graph, directed=False)
            importance = (np.bincount(pair, importance) / np.bincount(pair))[pair]
        return Explanation(self.graph, importance, self.node, self.target)


@contextmanager
def gated(model: Module, graph: Graph, node: int | None, target: int | None) -> Iterator[Gated]:
    """Meanwhile the model evaluates, and its weights are constants that collect no gradient."""
    modes = [(module, module.training) for module in model.modules()]
    leaves = [(weight, weight.node) for weight in model.parameters()]
    try:
        for weight, _ in leaves:
            weight.node = None
        yield Gated(model.eval(), graph, node, target)
    finally:
        for weight, leaf in leaves:
            weight.node = leaf
        for module, training in modes:
            module.training = training
