"""Self-loops, which let a node aggregate its own features."""

import numpy as np

from tinygnn.graph import Graph
from tinygnn.graph.fields import padded, rows


def add_self_loops(graph: Graph, fill_value: float = 1.0) -> Graph:
    """Exactly one loop at each node. New ones weigh `fill_value`; their features are 0.

    >>> add_self_loops(Graph([[0, 1], [1, 1]], 2)).edge_index.tolist()
    [[0, 0, 1], [1, 0, 1]]
    """
    looped, origin = graph.with_loops()
    weight = graph.edge_weight
    if weight is None and fill_value != 1:
        weight = np.ones(graph.num_edges)
    return graph.replace(
        edge_index=looped.edge_index,
        edge_weight=rows(padded(weight, 1, fill_value), origin),
        edge_attr=rows(padded(graph.edge_attr, 1, 0), origin),
        edge_mask=looped.edge_mask,
        edge_count=looped.edge_count,
    )
