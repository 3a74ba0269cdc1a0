"""Who a layer's senders and receivers are: their types and their ids."""

from itertools import count
from typing import Any

import numpy as np
from scipy.sparse import issparse

from tinygnn.autograd import Tensor
from tinygnn.graph import Graph
from tinygnn.trace.layer import Layer


def name_nodes(layer: Layer, graphs: list[Graph], rows: Any, earlier: list[Layer]) -> None:
    """`graphs` are those of the running modules, and `rows` the pair that the innermost got."""
    graph = layer.graph
    is_one_type = not graph.is_bipartite or graph.whole is not None or _begins_with(*rows)
    if not is_one_type:
        layer.sides = _sides(graph, earlier)
    # A graph that was derived from another, by adding loops or as a block, has lost its ids.
    sizes = {graph.size, graph.num_senders} if is_one_type else {graph.size}
    known = (_ids(g) for g in [graph, *graphs[::-1]] if g.size in sizes)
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
        start = sent.tocsr()[: own.shape[0]]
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
