"""The few words in which every layer states its equation.

Edge e runs from sender u to receiver v. A graph has N nodes and E edges. None of the words reads
`graph.edge_weight`: a layer that wants it passes it as `weight`. All of them count an edge
`graph.edge_gate` times, if the graph has gates.
"""

from tinygnn.autograd import Tensor, TensorLike, as_tensor, edge_ops
from tinygnn.autograd.tape import announce
from tinygnn.graph import Graph
from tinygnn.nn.module import Module
from tinygnn.nn.reductions import as_rows, gated_softmax, reduce_along


def source(graph: Graph, x: TensorLike) -> Tensor:
    """out[e] = x[u]: what each edge's sender holds. (N, ...) -> (E, ...)

    >>> source(Graph([[0, 0], [1, 2]]), [5, 7, 9])
    Tensor([5., 5.])
    """
    x = _per_node(graph, x)
    return edge_ops.gather(graph.edges.reversed, x)


def target(graph: Graph, x: TensorLike) -> Tensor:
    """out[e] = x[v]: what each edge's receiver holds. (N, ...) -> (E, ...)

    >>> target(Graph([[0, 0], [1, 2]]), [5, 7, 9])
    Tensor([7., 9.])
    """
    x = _per_node(graph, x)
    return edge_ops.gather(graph.edges, x)


def aggregate(graph: Graph, messages: TensorLike, reduce: str = "sum") -> Tensor:
    """out[v] = the sum, mean or max of the messages that reach v, or 0. (E, ...) -> (N, ...)

    >>> aggregate(Graph([[1, 2, 3], [0, 0, 2]]), [-5, -1, 4], "max")
    Tensor([-1.,  0.,  4.,  0.])
    """
    messages = _per_edge(graph, messages, "messages")
    out = reduce_along(graph.edges.incoming, messages, reduce, gate=graph.edge_gate)
    announce("aggregate", graph, messages, reduce, out)
    return out


def propagate(
    graph: Graph, x: TensorLike, weight: TensorLike = None, reduce: str = "sum"
) -> Tensor:
    """`aggregate(graph, weight * source(graph, x), reduce)`, without the E rows in between.

    weight is (E,); or (E, heads), for x of shape (N, heads, features). Only a weighted max has to
    build its messages.

    >>> propagate(Graph([[0], [1]]), [5, 7])
    Tensor([0., 5.])
    """
    x = _per_node(graph, x)
    if weight is not None:
        weight = _per_edge(graph, as_tensor(weight, x), "weight").astype(x.dtype)
        while weight.ndim > 1 and weight.shape[-1] == 1:  # shaped to broadcast over features
            weight = weight.squeeze(-1)
        if weight.shape[1:] != x.shape[1 : weight.ndim]:
            raise ValueError(
                f"weight {weight.shape} does not fit x {x.shape}: "
                "for weights (E, heads), x must be (N, heads, features)"
            )
        if reduce == "max":
            return aggregate(graph, as_rows(weight, x) * source(graph, x), reduce)
    out = reduce_along(graph.edges, x, reduce, weight, graph.edge_gate)
    announce("propagate", graph, x, weight, reduce, out)
    return out


def edge_softmax(graph: Graph, scores: TensorLike) -> Tensor:
    """Attention: scores (E, ...) become positive and sum to 1 over the edges into each node.

    On a graph with gates, it is gate * attention that sums to 1.

    >>> edge_softmax(Graph([[1, 2, 0], [0, 0, 1]]), [3, 3, -8])
    Tensor([0.5, 0.5, 1. ])
    """
    scores = _per_edge(graph, scores, "scores")
    if graph.edge_gate is None:
        attention = edge_ops.segment_softmax(graph.edges, scores)
    else:
        attention = gated_softmax(graph.edges, scores, as_tensor(graph.edge_gate))
    announce("softmax", graph, scores, attention)
    return attention


def edge_dot(graph: Graph, a: TensorLike, b: TensorLike) -> Tensor:
    """out[e] = a[u] . b[v]. (N, features) -> (E,), or (N, heads, features) -> (E, heads)

    >>> edge_dot(Graph([[0], [1]]), [[1, 2], [0, 0]], [[0, 0], [3, 4]])
    Tensor([11.])
    """
    a, b = _per_node(graph, a), _per_node(graph, b)
    if a.shape != b.shape or a.ndim < 2:
        raise ValueError(f"edge_dot takes two arrays (N, features), not {a.shape} and {b.shape}")
    return edge_ops.edge_dot(graph.edges, a, b)


def readout(x: TensorLike, graph: Graph, reduce: str = "sum") -> Tensor:
    """One row for each graph of a batch: the sum, mean or max over its nodes.

    >>> readout([1, 2, 10], Graph([], 3, ptr=[0, 2, 3]), "mean")
    Tensor([ 1.5, 10. ])
    """
    x = _per_node(graph, x)
    return reduce_along(graph.members, x, reduce)


class MessagePassing(Module):
    """The lecture's three steps as methods. Override those that your layer changes.

    h'[v] = update(aggregate of the messages that reach v, h[v])

    >>> class Contrast(MessagePassing):
    ...     def message(self, x, graph):
    ...         return source(graph, x) - target(graph, x)
    >>> Contrast("mean")([1, 2, 7], Graph.from_edges([(0, 1), (1, 2)]))
    Tensor([ 1.,  2., -5.])
    """

    aggr = "sum"

    def __init__(self, aggr: str = "sum") -> None:
        self.aggr = aggr

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        x = _per_node(graph, x)
        messages = self.message(x, graph)
        aggregated = self.aggregate(messages, graph)
        announce("aggregate", graph, messages, "custom", aggregated)
        return self.update(aggregated, x)

    def message(self, x: Tensor, graph: Graph) -> Tensor:
        """One row for each edge, from one row for each node."""
        return source(graph, x)

    def aggregate(self, messages: Tensor, graph: Graph) -> Tensor:
        """One row for each node, from one row for each edge."""
        return aggregate(graph, messages, self.aggr)

    def update(self, aggregated: Tensor, x: Tensor) -> Tensor:
        """Each node's new state, from what it received and its old state."""
        return aggregated


def check_graph(graph: Graph) -> None:
    if not isinstance(graph, Graph):
        raise TypeError(
            f"expected a Graph, not {type(graph).__name__}: layers take (x, graph), the "
            "message-passing words take (graph, x), and Graph(edge_index, num_nodes) makes one"
        )


def _per_node(graph: Graph, x: TensorLike) -> Tensor:
    check_graph(graph)
    x = as_tensor(x)
    if x.shape[:1] != (graph.num_nodes,):
        raise ValueError(f"x needs a row for each of the {graph.num_nodes} nodes, not {x.shape}")
    return x


def _per_edge(graph: Graph, x: TensorLike, name: str) -> Tensor:
    check_graph(graph)
    x = as_tensor(x)
    if x.shape[:1] != (graph.num_edges,):
        raise ValueError(
            f"{name} needs a row for each of the {graph.num_edges} edges, not {x.shape}; "
            "source(graph, x) turns rows of nodes into rows of edges"
        )
    return x
