"""Self-loops: how a node gets to hear itself."""

import numpy as np

from tinygnn.autograd.shapes import cat
from tinygnn.graph import Graph
from tinygnn.graph.core import frozen


def with_one_loop_each(graph: Graph) -> tuple[Graph, np.ndarray]:
    """The edges of A + I, without features, and for each the edge that it came from.

    The other edges keep their order, and one loop for each node follows. A node's existing loop
    is reused (the last, if it has several). A new loop comes from "edge E", one past the end.
    """

    def build() -> tuple[Graph, np.ndarray]:
        is_loop, nodes = graph.senders == graph.receivers, np.arange(graph.num_nodes)
        others, loops = np.flatnonzero(~is_loop), np.full(graph.num_nodes, graph.num_edges)
        loops[graph.senders[is_loop]] = np.flatnonzero(is_loop)
        kept = graph.edge_index.take(others, axis=1) if is_loop.any() else graph.edge_index
        edge_index = frozen(np.hstack([kept, [nodes, nodes]]))
        return Graph(edge_index, graph.num_nodes, ptr=graph.ptr), np.concatenate([others, loops])

    looped, origin = graph.cached("one loop each", build)
    if graph.edge_gate is not None:  # loops are always on
        is_loop = looped.senders == looped.receivers
        gates = cat([graph.edge_gate, [1]])[np.where(is_loop, graph.num_edges, origin)]
        looped = looped.replace(edge_gate=gates)
    return looped, origin


def add_self_loops(graph: Graph, fill_value: float = 1.0) -> Graph:
    """Exactly one loop at each node. New ones weigh `fill_value`; their features are 0.

    >>> add_self_loops(Graph([[0, 1], [1, 1]], 2)).edge_index.tolist()
    [[0, 0, 1], [1, 0, 1]]
    """
    looped, origin = with_one_loop_each(graph)
    weight, attr = graph.edge_weight, graph.edge_attr
    if weight is None and fill_value != 1:
        weight = np.ones(graph.num_edges)
    if weight is not None:
        weight = np.append(weight, weight.dtype.type(fill_value))[origin]
    if attr is not None:
        attr = np.concatenate([attr, np.zeros((1, *attr.shape[1:]), attr.dtype)])[origin]
    return graph.replace(
        edge_index=looped.edge_index, edge_weight=weight, edge_attr=attr, edge_gate=looped.edge_gate
    )
