"""The two kinds of graph that sampling hands to a layer."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinygnn.graph import Graph
from tinygnn.sparse import Edges


class Part(Graph):
    """A graph that was cut out of `whole`, where its node i is `nodes[i]`.

    The cut leaves its nodes fewer edges, so GCN looks their degrees up in `whole`.
    """

    whole: Graph
    nodes: np.ndarray

    def __init__(self, graph: Graph, whole: Graph, nodes: np.ndarray) -> None:
        vars(self).update(vars(graph), whole=whole, nodes=nodes)

    def degree_in_whole(self, loop_weight: float | None) -> np.ndarray:
        """The weight into each node there: after `add_self_loops`, unless `loop_weight` is None."""
        whole = self.whole

        def degree() -> np.ndarray:
            total = np.bincount(whole.receivers, whole.edge_weight, whole.num_nodes).astype(float)
            if loop_weight is None:
                return total
            loops = whole.select_edges(whole.senders == whole.receivers)
            own = np.full(whole.num_nodes, float(loop_weight))
            own[loops.senders] = 1 if loops.edge_weight is None else loops.edge_weight
            return total - np.bincount(loops.senders, loops.edge_weight, whole.num_nodes) + own

        return whole.cached(("degree", loop_weight), degree)[self.nodes]

    def replace(self, **changes: Any) -> Graph:
        """Still a part of `whole`, unless the edges or their weights change."""
        graph = super().replace(**changes)
        return Part(graph, self.whole, self.nodes) if graph._cache is self._cache else graph

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (super().replace(), self.whole, self.nodes)


class Block(Graph):
    """A graph whose edges all end in its first `count` nodes. The others only send.

    A sum over its edges has `count` rows, so a layer does no more work on the others.

    >>> Block(Graph([[1, 2], [0, 0]]), 1).edges.degree
    array([2])
    """

    count: int

    def __init__(self, graph: Graph, count: int) -> None:
        vars(self).update(vars(graph), count=count, _cache={})

    @property
    def edges(self) -> Edges:
        ends = self.senders, self.receivers
        return self.cached("edges", lambda: Edges(*ends, self.num_nodes, self.count))

    def replace(self, **changes: Any) -> Graph:
        """Still a block, unless the edges or their weights change."""
        graph = super().replace(**changes)
        return Block(graph, self.count) if graph._cache is self._cache else graph

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (super().replace(), self.count)


def first_rows(x: Any, count: int) -> Any:
    """The rows of the nodes that receive: all of x, except on a `Block`."""
    return x if np.shape(x)[0] == count else x[:count]
