"""The few functions in which every layer states its equation.

Edge e runs from sender u to receiver v. A graph has N nodes and E edges. No function here reads
`graph.edge_weight`: a layer that wants it passes it as `weight`.
"""

from typing import Any

from tinygnn.autograd import Tensor, TensorLike, edge_ops
from tinygnn.autograd._hooks import traceable
from tinygnn.graph import Graph
from tinygnn.nn import _inputs, gates
from tinygnn.nn._constants import kept_for_constants
from tinygnn.nn._inputs import edge_rows, edge_weights, graph_layer, receiver_rows, sender_rows
from tinygnn.nn.module import Module
from tinygnn.sparse import Edges


def pair(graph: Graph, x: Any) -> tuple[Any, Any]:
    """(the senders' rows, the receivers' rows): x twice, unless x is such a pair already."""
    return _inputs.both_sides(graph, x)


def source(graph: Graph, x: TensorLike) -> Tensor:
    """out[e] = x[u]: what each edge's sender holds. (N, ...) -> (E, ...)

    >>> source(Graph([[0, 0], [1, 2]]), [5, 7, 9])
    Tensor([5., 5.])
    """
    x = sender_rows(graph, x)
    return edge_ops.gather(graph.edges.reversed, x)


def target(graph: Graph, x: TensorLike) -> Tensor:
    """out[e] = x[v]: what each edge's receiver holds. (N, ...) -> (E, ...)"""
    x = receiver_rows(graph, x)
    return edge_ops.gather(graph.edges, x)


@traceable
def aggregate(graph: Graph, messages: TensorLike, reduce: str = "sum") -> Tensor:
    """out[v] = the sum, mean or max of the messages that reach v, or 0. (E, ...) -> (N, ...)

    `reduce` is "sum", "mean" or "max".

    >>> aggregate(Graph([[1, 2, 3], [0, 0, 2]]), [-5, -1, 4], "max")
    Tensor([-1.,  0.,  4.,  0.])
    """
    messages = edge_rows(graph, messages, "messages")
    return _reduce(graph.edges.incoming, messages, reduce, gate=graph.edge_gate)


@traceable
@kept_for_constants
def propagate(
    graph: Graph, x: TensorLike, weight: TensorLike = None, reduce: str = "sum"
) -> Tensor:
    """`aggregate(graph, weight * source(graph, x), reduce)`, without the E rows in between.

    weight is (E,); or (E, heads), for x of shape (N, heads, features).

    >>> propagate(Graph([[0], [1]]), [5, 7])
    Tensor([0., 5.])
    """
    x = sender_rows(graph, x)
    weight = edge_weights(graph, weight, x)
    if reduce == "max" and weight is not None:  # the one case that has to build its messages
        return aggregate(graph, edge_ops.as_rows(weight, x) * source(graph, x), reduce)
    return _reduce(graph.edges, x, reduce, weight, graph.edge_gate)


@traceable
def edge_softmax(graph: Graph, scores: TensorLike) -> Tensor:
    """Attention: scores (E, ...) become positive and sum to 1 over the edges into each node.

    >>> edge_softmax(Graph([[1, 2, 0], [0, 0, 1]]), [3, 3, -8])
    Tensor([0.5, 0.5, 1. ])
    """
    scores = edge_rows(graph, scores, "scores")
    if (gate := graph.edge_gate) is not None:
        return gates.softmax(graph.edges, scores, gate)
    return edge_ops.segment_softmax(graph.edges, scores)


def edge_dot(graph: Graph, a: TensorLike, b: TensorLike) -> Tensor:
    """out[e] = a[u] . b[v]. (N, features) -> (E,), or (N, heads, features) -> (E, heads)"""
    a, b = _inputs.dot_operands(graph, a, b)
    return edge_ops.edge_dot(graph.edges, a, b)


@traceable
def readout(x: TensorLike, graph: Graph, reduce: str = "sum") -> Tensor:
    """One row for each graph of a batch: the sum, mean or max over its nodes.

    `reduce` is "sum", "mean" or "max".

    >>> readout([1, 2, 10], Graph([], 3, ptr=[0, 2, 3]), "mean")
    Tensor([ 1.5, 10. ])
    """
    x = receiver_rows(graph, x)
    return _reduce(graph.members, x, reduce)


def _reduce(edges: Edges, x: Tensor, reduce: str, weight: Any = None, gate: Any = None) -> Tensor:
    if reduce not in ("sum", "add", "mean", "max"):  # "add" is PyG's name for the sum
        raise ValueError(f"reduce must be 'sum', 'mean' or 'max', not {reduce!r}")
    if gate is not None:
        return gates.reduce(edges, x, reduce, weight, gate)
    if reduce == "max":
        return edge_ops.neighbour_max(edges, x)
    if reduce == "mean":
        return edge_ops.neighbour_mean(edges, x, weight)
    return edge_ops.neighbour_sum(edges, x, weight)


class MessagePassing(Module, _inputs.CustomLayer):
    """The lecture's three steps as methods. Override those that your layer changes.

    h'[v] = update(aggregate of the messages that reach v, h[v])

    `aggr` is "sum", "mean" or "max".

    Gilmer et al. 2017, https://arxiv.org/abs/1704.01212

    >>> class Contrast(MessagePassing):
    ...     def message(self, x, graph):
    ...         return source(graph, x) - target(graph, x)
    >>> Contrast("mean")([1, 2, 7], Graph.from_edges([(0, 1), (1, 2)]))
    Tensor([ 1.,  2., -5.])
    """

    aggr = "sum"

    def __init__(self, aggr: str = "sum") -> None:
        self.aggr = aggr

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        x = _inputs.tensors(graph, x)
        messages = self.message(x, graph)
        return self.update(self.aggregate(messages, graph), pair(graph, x)[1])

    def message(self, x: Any, graph: Graph) -> Tensor:
        """One row for each edge, from one row for each node. x is a pair if the layer got one."""
        return source(graph, x)

    def aggregate(self, messages: Tensor, graph: Graph) -> Tensor:
        """One row for each receiver, from one row for each edge."""
        return aggregate(graph, messages, self.aggr)

    def update(self, aggregated: Tensor, x: Tensor) -> Tensor:
        """Each receiver's new state, from its `aggregated` messages and its old state x."""
        return aggregated
