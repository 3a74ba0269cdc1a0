"""The Graph: an edge list that never changes, so whatever is derived from it can be kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph._checks import frozen
from tinygnn.graph._convert import Conversions
from tinygnn.graph._editing import Editing
from tinygnn.sparse import Edges

Derived = TypeVar("Derived")


class Graph(Editing, Conversions):
    """N nodes and E directed edges, kept exactly as given. `replace` makes a changed copy.

    edge_index   (2, E): senders, then receivers. An undirected edge is stored in both directions.
    num_nodes    N; or (num_senders, num_receivers) for a bipartite graph, whose two sides are
                 numbered apart, and whose x, pos, node_ids and ptr are then pairs
    x, pos       (N, ...) node features, dense or SciPy sparse; and positions
    y, y_level   labels, and whether they belong to each "node" or each "graph". Left out, the level
                 is "node" for N rows, and "graph" otherwise.
    edge_weight  (E,)
    edge_attr    (E, ...) edge features, which may be a Tensor
    edge_mask    (E,) 0 switches an edge off in every layer. As a Tensor, it gets a gradient.
    edge_count   (E,) how many edges each stands for, as in a sample or a pooled graph
    node_ids     (N,) what the user calls each node
    ptr          in a batch, graph i has the nodes ptr[i] to ptr[i + 1] - 1

    The fields that the signature does not list are given by name, as `more`.

    >>> Graph.from_edges([(0, 1), (1, 2)]).in_degree
    array([1, 2, 1])
    """

    edge_index: np.ndarray
    num_senders: int
    num_receivers: int
    is_bipartite: bool
    x: Any
    pos: Any
    y: Any
    y_level: str | None
    edge_weight: np.ndarray | None
    edge_attr: Any
    edge_mask: Any
    edge_count: Any
    node_ids: Any
    ptr: np.ndarray
    _cache: dict[Hashable, Any]

    def __init__(
        self,
        edge_index: ArrayLike,
        num_nodes: int | tuple[int, int] | None = None,
        x: Any = None,
        y: ArrayLike | None = None,
        edge_weight: ArrayLike | None = None,
        edge_attr: Any = None,
        *,
        ptr: Any = None,
        **more: Any,
    ) -> None:
        fields = {"x": x, "y": y, "edge_weight": edge_weight, "edge_attr": edge_attr}
        self._build(edge_index, num_nodes, ptr, **fields, **more)

    def cached(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """`compute()`, once for this graph. It may depend on the edges and their weights only.

        The result is kept under `key`, which must tell it from all others.
        """
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    @property
    def senders(self) -> np.ndarray:
        return self.edge_index[0]

    @property
    def receivers(self) -> np.ndarray:
        return self.edge_index[1]

    @property
    def edges(self) -> Edges:
        """The edges as the kernels take them."""
        counts = self.num_senders, self.num_receivers
        return self.cached("edges", lambda: Edges(self.senders, self.receivers, *counts))

    @property
    def in_degree(self) -> np.ndarray:
        """How many edges reach each node. Repeats count each time, and a loop once."""
        return frozen(self.edges.degree)

    @property
    def out_degree(self) -> np.ndarray:
        return frozen(self.edges.reversed.degree)

    @property
    def edge_gate(self) -> Any:
        """(E,) how often each edge counts in a layer: edge_mask * edge_count. None means once."""
        mask, count = self.edge_mask, self.edge_count
        return count if mask is None else mask if count is None else mask * count

    @property
    def batch(self) -> np.ndarray:
        """(N,) which graph of the batch each node belongs to."""
        return self.members.receivers

    @property
    def members(self) -> Edges:
        """From each node to its graph in the batch."""

        def build() -> Edges:
            graph_of_node = np.arange(self.num_graphs).repeat(np.diff(self.ptr))
            return Edges.segments(frozen(graph_of_node), self.num_graphs)

        return self.cached("members", build)

    def with_loops(self) -> tuple[Graph, np.ndarray]:
        """The edges of A + I, without features, and for each the number of the edge that it was.

        The other edges keep their order, and each node's one loop follows. A new loop has the
        number E, one past the end.

        >>> looped, origin = Graph([[0, 1], [1, 1]]).with_loops()
        >>> looped.edge_index.tolist(), origin.tolist()
        ([[0, 0, 1], [1, 0, 1]], [0, 2, 1])
        """

        def build() -> tuple[Graph, np.ndarray]:
            others, loops = np.flatnonzero(self.senders != self.receivers), self.loops()
            nodes = np.arange(len(loops))
            edge_index = np.hstack([self.edge_index.take(others, axis=1), [nodes, nodes]])
            return self._with_edges(edge_index), np.concatenate([others, loops])

        looped, origin = self.cached("with loops", build)
        return self._pass_gates(looped, origin), origin

    def loops(self) -> np.ndarray:
        """The number of each node's loop: its last if it has several, and E if it has none."""
        found = np.flatnonzero(self.senders == self.receivers)
        loops = np.full(min(self.num_senders, self.num_receivers), self.num_edges)
        loops[self.senders[found]] = found
        return loops
