"""What layers and the message-passing functions are given, checked and made into Tensors."""

import inspect
from functools import wraps
from typing import Any, cast

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.autograd._hooks import Function, traceable
from tinygnn.graph import Graph
from tinygnn.graph._checks import is_pair
from tinygnn.nn._edge_index import call_with_edge_index


def check_graph(graph: Graph) -> None:
    if not isinstance(graph, Graph):
        raise TypeError(
            f"expected a Graph, not {type(graph).__name__}: layers take (x, graph), the "
            "message-passing functions take (graph, x), and Graph(edge_index, num_nodes) makes one"
        )


def graph_layer(forward: Function) -> Function:
    """For the `forward(x, graph, ...)` of a graph layer, which then takes PyG's arguments too."""

    @wraps(forward)
    def call(layer: Any, x: Any, graph: Any = None, *args: Any, **kwargs: Any) -> Any:
        if isinstance(graph, Graph):
            return forward(layer, x, graph, *args, **kwargs)
        edge_index = kwargs.pop("edge_index", None) if graph is None else graph
        return call_with_edge_index(forward, layer, x, edge_index, args, kwargs)

    return cast(Function, call)


def both_sides(graph: Graph, x: Any) -> tuple[Any, Any]:
    if not is_pair(x) and graph.num_senders != graph.num_receivers:
        raise ValueError(
            f"on a bipartite graph, give x as a pair: the rows of the {graph.num_senders} senders, "
            f"and those of the {graph.num_receivers} receivers"
        )
    sides = x if is_pair(x) else (x, x)
    if sides[1] is not None:
        _check_rows(getattr(sides[1], "shape", None) or np.shape(sides[1]), graph, 1)
    return sides


def sender_side(x: Any) -> Any:
    return x[0] if is_pair(x) else x


def tensors(graph: Graph, x: Any) -> Any:
    """x as a Tensor, or as a pair of them."""
    if not is_pair(x):
        return sender_rows(graph, both_sides(graph, x))
    return sender_rows(graph, x), None if x[1] is None else receiver_rows(graph, x)


def sender_rows(graph: Graph, x: TensorLike) -> Tensor:
    return _node_rows(graph, x, 0)


def receiver_rows(graph: Graph, x: TensorLike) -> Tensor:
    return _node_rows(graph, x, 1)


def _node_rows(graph: Graph, x: TensorLike, side: int) -> Tensor:
    check_graph(graph)
    x = as_tensor(x[side] if is_pair(x) else x)
    _check_rows(x.shape, graph, side)
    return x


def _check_rows(shape: tuple[int, ...], graph: Graph, side: int) -> None:
    count = graph.num_receivers if side else graph.num_senders
    if shape[:1] != (count,):
        each = ("senders", "receivers")[side] if graph.is_bipartite else "nodes"
        raise ValueError(f"x needs a row for each of the {count} {each}, not {shape}")


def edge_rows(graph: Graph, x: TensorLike, name: str) -> Tensor:
    check_graph(graph)
    x = as_tensor(x)
    if x.shape[:1] != (graph.num_edges,):
        raise ValueError(
            f"{name} needs a row for each of the {graph.num_edges} edges, not {x.shape}; "
            "source(graph, x) turns rows of nodes into rows of edges"
        )
    return x


def edge_weights(graph: Graph, weight: TensorLike, x: Tensor) -> Tensor | None:
    """`propagate`'s weights as (E,) or (E, heads), in the dtype of x."""
    if weight is None:
        return None
    weight = edge_rows(graph, as_tensor(weight, x), "weight").astype(x.dtype)
    while weight.ndim > 1 and weight.shape[-1] == 1:  # shaped to broadcast over features
        weight = weight.squeeze(-1)
    if weight.shape[1:] != x.shape[1 : weight.ndim]:
        raise ValueError(
            f"weight {weight.shape} does not fit x {x.shape}: "
            "for weights (E, heads), x must be (N, heads, features)"
        )
    return weight


def edge_features(graph: Graph, layer: str) -> Tensor:
    """`graph.edge_attr` with at least two axes."""
    if graph.edge_attr is None:
        raise ValueError(f"this {layer} reads edge features, but the graph has no edge_attr")
    features = as_tensor(graph.edge_attr)
    return features.unsqueeze(1) if features.ndim == 1 else features


def dot_operands(graph: Graph, a: TensorLike, b: TensorLike) -> tuple[Tensor, Tensor]:
    a, b = sender_rows(graph, a), receiver_rows(graph, b)
    if a.shape[1:] != b.shape[1:] or a.ndim < 2:
        raise ValueError(f"edge_dot takes two arrays (N, features), not {a.shape} and {b.shape}")
    return a, b


def sizes(in_channels: int | tuple[int, int]) -> tuple[int, int]:
    """The widths of the senders' rows and of the receivers'."""
    first, second = in_channels if isinstance(in_channels, tuple | list) else (in_channels,) * 2
    return first, second


class CustomLayer:
    """For subclasses of `MessagePassing`: observers are told of an `aggregate` of their own."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        wanted = inspect.signature(cls.message).parameters  # type: ignore[attr-defined]
        if any(name.endswith(("_i", "_j")) for name in wanted):
            raise TypeError(
                "here, message takes (x, graph), and x_j is nn.source(graph, x). For PyG's "
                "protocol, subclass tinygnn.interop.MessagePassing"
            )
        if (own := vars(cls).get("aggregate")) and CustomLayer not in cls.__bases__:

            def custom_aggregate(*args: Any, **kwargs: Any) -> Any:
                return own(*args, **kwargs)

            cls.aggregate = wraps(own)(traceable(custom_aggregate))  # type: ignore[attr-defined]
