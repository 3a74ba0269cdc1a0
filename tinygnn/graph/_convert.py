"""A Graph from and to lists of pairs, SciPy matrices and NetworkX."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from tinygnn.autograd._devices import check_device
from tinygnn.autograd._left_out import GRAPHS, leave_out
from tinygnn.graph import _networkx

if TYPE_CHECKING:
    from tinygnn.graph.core import Graph


class Conversions:
    @classmethod
    def from_edges(
        cls: Any, pairs: Any, num_nodes: Any = None, directed: bool = False, **fields: Any
    ) -> Graph:
        """From (u, v) pairs. Unless `directed`, the reverse of each follows, except for loops.

        `edge_weight` and `edge_attr` have one row for each pair. A bipartite graph is directed.
        `fields` are the other arguments of `Graph`.

        >>> from tinygnn import Graph
        >>> Graph.from_edges([(0, 1), (2, 2)]).edge_index.tolist()
        [[0, 2, 1], [1, 2, 0]]
        """
        pairs = np.asarray(pairs if isinstance(pairs, np.ndarray) else list(pairs))
        if pairs.size and pairs.shape[1:] != (2,):
            raise ValueError(f"pairs must have shape (E, 2), not {pairs.shape}")
        graph = cls(pairs.reshape(-1, 2).T, num_nodes, **fields)
        if directed or graph.is_bipartite:
            return graph
        back = np.flatnonzero(graph.senders != graph.receivers)
        return graph.replace(
            edge_index=np.hstack([graph.edge_index, graph.edge_index.take(back, axis=1)[::-1]]),
            **graph.edge_fields(np.concatenate([np.arange(graph.num_edges), back])),
        )

    @classmethod
    def from_scipy(cls: Any, matrix: Any, bipartite: bool = False, **fields: Any) -> Graph:
        """From a square matrix, sparse or dense: entry [u, v] is the weight of the edge u -> v.

        With `bipartite=True` its rows are the senders and its columns the receivers, of any number.
        `fields` are the other arguments of `Graph`, such as x.
        """
        matrix = coo_array(matrix)
        if matrix.ndim != 2 or not (bipartite or matrix.shape[0] == matrix.shape[1]):
            raise ValueError(
                f"an adjacency matrix must be square, not of shape {matrix.shape}, "
                "unless bipartite=True"
            )
        weight = None if (matrix.data[matrix.data != 0] == 1).all() else matrix.data
        size = matrix.shape if bipartite else matrix.shape[0]
        graph = cls(np.stack(matrix.coords), size, edge_weight=weight)
        return graph.select_edges(matrix.data != 0).replace(**fields)

    def to(self: Any, device: Any) -> Graph:
        """The graph itself, for programs that move their data to the device "cpu"."""
        check_device(device)
        return self

    def to_scipy(self: Any) -> csr_array:
        """The adjacency matrix: entry [u, v] sums the weights of the edges u -> v."""
        weight = np.ones(self.num_edges) if self.edge_weight is None else self.edge_weight
        shape = self.num_senders, self.num_receivers
        return csr_array((weight, (self.senders, self.receivers)), shape=shape)

    @classmethod
    def from_networkx(cls: Any, network: Any, weight: str | None = "weight") -> Graph:
        """From a NetworkX `network`, with its nodes in their order and their names in `node_ids`.

        The attributes "x", "y" and "edge_attr" become those fields. `weight=None` drops weights.
        """
        return cls.from_edges(**_networkx.from_networkx(network, weight))

    def to_networkx(self: Any) -> Any:
        """As the simplest NetworkX class that holds every edge. Nodes are named by `node_ids`."""
        return _networkx.to_networkx(self)


leave_out(Conversions, GRAPHS)
