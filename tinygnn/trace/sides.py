"""Who a layer's senders and receivers are, and what its edges are called."""

from itertools import count
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from tinygnn.autograd import Tensor
from tinygnn.graph import Graph, HeteroGraph
from tinygnn.graph._hetero import EdgeType
from tinygnn.nn import RGCNConv
from tinygnn.nn._typed import edge_types
from tinygnn.trace.layer import Layer


def relation_of(graphs: list[Graph], typed: HeteroGraph | None) -> EdgeType | None:
    """The relation of `typed` that is one of these `graphs`."""
    relations = {} if typed is None else typed.relations
    return next((key for key, x in relations.items() if any(x is g for g in graphs)), None)


def name_relation(layer: Layer, relation: EdgeType, graphs: list[HeteroGraph]) -> None:
    """`graphs` are the running modules'. One of metapaths leaves the ids to the model's own."""
    sender, name, receiver = relation
    is_path = name.startswith(f"{sender} ") and name.endswith(f" {receiver}")  # names its own ends
    layer.relation, layer.sides = name if is_path else " ".join(relation), (sender, receiver)
    sizes = layer.graph.num_senders, layer.graph.num_receivers
    layer.sender_ids, layer.node_ids = (
        next(g[kind].node_ids for g in graphs if g.num_nodes.get(kind) == size)
        for kind, size in zip(layer.sides, sizes)
    )


def name_edges(layer: Layer, arguments: tuple[Any, ...], typed: HeteroGraph | None) -> None:
    """R-GCN runs all relations as one graph, which may be `typed.to_homogeneous()`."""
    if not isinstance(layer.module, RGCNConv):
        return
    names = [f"relation {r}" for r in range(layer.module.num_relations)]
    if typed is not None and layer.graph.size == sum(typed.num_nodes.values()):
        names[: len(typed.edge_types)] = [name for _, name, _ in typed.edge_types]
        layer.sender_ids = layer.node_ids = [
            f"{kind} {name}"
            for kind, nodes in typed.nodes.items()
            for name in (range(nodes.num_nodes) if nodes.node_ids is None else nodes.node_ids)
        ]
    given = arguments[0] if arguments else None
    layer.edge_names = np.array(names, object)[edge_types(layer.graph, given, len(names))]


def name_nodes(layer: Layer, graphs: list[Graph], rows: Any, earlier: list[Layer]) -> None:
    """`graphs` are the layer's and the running modules', and `rows` the pair that it was given."""
    graph = layer.graph
    is_one_type = not graph.is_bipartite or graph.whole is not None or _begins_with(*rows)
    if not is_one_type:
        layer.sides = _sides(graph, earlier)
    # A graph that was derived from another, by adding loops or as a block, has lost its ids.
    sizes = {graph.size, graph.num_senders} if is_one_type else {graph.size}
    known = (_ids(g) for g in graphs if g.size in sizes)
    ids = next((ids for ids in known if ids is not None), None)
    layer.sender_ids, layer.node_ids = ids if isinstance(ids, tuple) else (ids, ids)


def _ids(graph: Graph) -> Any:
    """A sample's nodes go by the names that they have in the whole graph."""
    if graph.whole is None:
        return graph.node_ids
    ids = graph.whole.node_ids
    return graph.whole_nodes if ids is None else ids[graph.whole_nodes]


def _begins_with(*pair: Any) -> bool:
    """Whether the receivers' rows are `x[:count]` of the senders' x, as on a block."""
    sent, own = (x.data if isinstance(x, Tensor) else x for x in pair)
    if sent is own:
        return False
    if issparse(sent) and issparse(own):
        start = csr_array(sent)[: own.shape[0]]
        return start.shape == own.shape and not (start != own).nnz
    is_dense = isinstance(sent, np.ndarray) and isinstance(own, np.ndarray)
    return is_dense and sent.ctypes.data == own.ctypes.data


def _sides(graph: Graph, earlier: list[Layer]) -> tuple[str, str]:
    """Letters for the sides of a bipartite graph. A side of a known size keeps its letter."""
    sizes: dict[str, int] = {}
    for layer in earlier:
        if layer.graph.size == graph.size[::-1] and layer.graph.num_edges == graph.num_edges:
            is_reversed = np.array_equal(layer.graph.edge_index[::-1], graph.edge_index)
            if is_reversed and not np.array_equal(graph.senders, graph.receivers):
                return layer.sides[1], layer.sides[0]
        sizes |= zip(layer.sides, (layer.graph.num_senders, layer.graph.num_receivers))
    sides: list[str] = []
    for size in graph.size:
        letters = (chr(ord("A") + i) for i in count())
        fitting = (x for x in [*sizes, *sides] if sizes.get(x) == size and x not in sides)
        sides.append(next(fitting, None) or next(x for x in letters if x not in [*sizes, *sides]))
    return sides[0], sides[1]
