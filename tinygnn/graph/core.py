"""The Graph: an edge list that never changes, so whatever is derived from it can be kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, issparse

from tinygnn.graph import checks, convert
from tinygnn.sparse import Edges
from tinygnn.sparse.indexing import sort

Derived = TypeVar("Derived")

_STRUCTURE = ("edge_index", "num_nodes", "edge_weight", "ptr")  # what cached values may depend on
_FIELDS = (*_STRUCTURE, "x", "y", "edge_attr", "edge_gate", "node_ids")


class Graph:
    """N nodes and E directed edges, kept exactly as given: order, repeats and loops.

    edge_index   (2, E): senders, then receivers. An undirected edge is stored in both directions.
    x            (N, ...) node features, dense or SciPy sparse
    y            labels: a row for each node; or, for the whole graph, a number or a (1, k) row
    edge_weight  (E,)
    edge_attr    (E, ...) edge features
    edge_gate    (E,) how many times each edge counts in every layer; 0 switches it off. It may be
                 a Tensor, which lets a loss reach the structure of the graph.
    node_ids     (N,) what the user calls each node
    ptr          in a batch, graph i has the nodes ptr[i] to ptr[i + 1] - 1

    >>> path = Graph.from_edges([(0, 1), (1, 2)])
    >>> path
    Graph(num_nodes=3, num_edges=4)
    >>> path.in_degree
    array([1, 2, 1])
    """

    edge_index: np.ndarray
    num_nodes: int
    x: Any
    y: Any
    edge_weight: np.ndarray | None
    edge_attr: np.ndarray | None
    edge_gate: Any
    node_ids: np.ndarray | None
    ptr: np.ndarray
    _cache: dict[Hashable, Any]

    def __init__(
        self,
        edge_index: ArrayLike,
        num_nodes: int | None = None,
        x: Any = None,
        y: ArrayLike | None = None,
        edge_weight: ArrayLike | None = None,
        edge_attr: ArrayLike | None = None,
        *,
        edge_gate: Any = None,
        node_ids: ArrayLike | None = None,
        ptr: ArrayLike | None = None,
    ) -> None:
        index, n = checks.edges(edge_index, num_nodes, x)
        vars(self).update(
            edge_index=frozen(index),
            num_nodes=n,
            edge_weight=None if edge_weight is None else frozen(checks.weights(edge_weight, index)),
            ptr=frozen(checks.ptr(ptr, n)),
            _cache={},
        )
        self._attach(x, y, edge_attr, edge_gate, node_ids)

    def _attach(self, x: Any, y: Any, edge_attr: Any, edge_gate: Any, node_ids: Any) -> None:
        """Set the fields on which no cached value depends."""
        if edge_gate is not None and getattr(edge_gate, "shape", None) != (self.num_edges,):
            raise ValueError(f"edge_gate must be an array or a Tensor of shape ({self.num_edges},)")
        vars(self).update(
            x=checks.rows("x", x, self.num_nodes, "node"),
            y=None if y is None else np.asarray(y),
            edge_attr=checks.rows("edge_attr", edge_attr, self.num_edges, "edge"),
            edge_gate=edge_gate,
            node_ids=checks.rows("node_ids", node_ids, self.num_nodes, "node"),
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Graph never changes: use graph = graph.replace({name}=...)")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}  # without the cache

    def __setstate__(self, fields: dict[str, Any]) -> None:
        Graph.__init__(self, **fields)

    def __repr__(self) -> str:
        parts = [f"num_nodes={self.num_nodes}", f"num_edges={self.num_edges}"]
        if self.num_graphs != 1:
            parts.insert(0, f"num_graphs={self.num_graphs}")
        for name in ("x", "y", "edge_weight", "edge_attr"):
            if (value := getattr(self, name)) is not None:
                shown = list(value.shape) if value.ndim else value
                parts.append(f"{name}={shown}{' sparse' * issparse(value)}")
        return f"Graph({', '.join(parts)})"

    def replace(self, **changes: Any) -> Graph:
        """A graph with some fields changed. With the same edges, it shares this one's cache."""
        fields = {**self.__getstate__(), **changes}
        if "num_nodes" in changes and self.num_graphs == 1:
            fields["ptr"] = changes.get("ptr")  # by default, it stays one graph
        if any(name in _STRUCTURE for name in changes):
            return Graph(**fields)
        graph = object.__new__(Graph)
        vars(graph).update({name: fields.pop(name) for name in _STRUCTURE}, _cache=self._cache)
        graph._attach(**fields)
        return graph

    def cached(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """`compute()`, once for this graph. It may depend on the edges and their weights only."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    # What follows from the edges

    @property
    def num_edges(self) -> int:
        return self.edge_index.shape[1]

    @property
    def num_graphs(self) -> int:
        return len(self.ptr) - 1

    @property
    def num_features(self) -> int:
        return 0 if self.x is None else int(np.prod(self.x.shape[1:]))

    @property
    def senders(self) -> np.ndarray:
        return self.edge_index[0]

    @property
    def receivers(self) -> np.ndarray:
        return self.edge_index[1]

    @property
    def edges(self) -> Edges:
        """The edges as the kernels take them."""
        n = self.num_nodes
        return self.cached("edges", lambda: Edges(self.senders, self.receivers, n, n))

    @property
    def members(self) -> Edges:
        """From each node to its graph in the batch, as the kernels take it."""
        return self.cached("members", lambda: Edges.segments(self.batch, self.num_graphs))

    @property
    def batch(self) -> np.ndarray:
        """(N,) which graph of the batch each node belongs to."""
        graphs = np.arange(self.num_graphs)
        return self.cached("batch", lambda: frozen(graphs.repeat(np.diff(self.ptr))))

    @property
    def in_degree(self) -> np.ndarray:
        """(N,) how many edges reach each node. Repeats count each time, and a loop once."""
        return frozen(self.edges.degree)

    @property
    def out_degree(self) -> np.ndarray:
        return frozen(self.edges.reversed.degree)

    def is_undirected(self) -> bool:
        """Whether every edge has a reverse of its own, with the same weight."""

        def listed(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
            """The edges on which `first` is the lower end, sorted: a key for each, and weights."""
            edges = np.flatnonzero(first < second)
            keys = (first * self.num_nodes + second).take(edges)
            if self.edge_weight is None:
                return [sort(keys)]
            order = np.lexsort((self.edge_weight[edges], keys))
            return [keys[order], self.edge_weight[edges[order]]]

        def compare() -> bool:
            u, v = self.edge_index
            return all(map(np.array_equal, listed(u, v), listed(v, u)))

        return self.cached("undirected", compare)

    # Conversion

    @classmethod
    def from_edges(
        cls, pairs: Any, num_nodes: int | None = None, directed: bool = False, **fields: Any
    ) -> Graph:
        """From (u, v) pairs. Unless `directed`, the reverse of each follows, except for loops.

        `edge_weight` and `edge_attr` have one row for each pair.

        >>> Graph.from_edges([(0, 1), (2, 2)]).edge_index.tolist()
        [[0, 2, 1], [1, 2, 0]]
        """
        pairs = np.asarray(pairs if isinstance(pairs, np.ndarray) else list(pairs))
        if pairs.size and pairs.shape[1:] != (2,):
            raise ValueError(f"pairs must have shape (E, 2), not {pairs.shape}")
        graph = cls(pairs.reshape(-1, 2).T, num_nodes, **fields)
        if directed:
            return graph
        back = np.flatnonzero(graph.senders != graph.receivers)
        return graph.replace(
            edge_index=np.hstack([graph.edge_index, graph.edge_index.take(back, axis=1)[::-1]]),
            **graph.edge_fields(np.concatenate([np.arange(graph.num_edges), back])),
        )

    def select_edges(self, which: Any) -> Graph:
        """The same nodes with only these edges (numbers or a mask), weights and features too."""
        if not isinstance(which, np.ndarray):
            which = np.arange(self.num_edges)[which]
        if which.ndim != 1:
            raise ValueError("select_edges takes a list of edge numbers, or a mask over the edges")
        if which.dtype == bool:
            which = np.flatnonzero(checks.rows("the mask", which, self.num_edges, "edge"))
        index = self.edge_index.take(which, axis=1)  # several times as fast as [:, which]
        return self.replace(edge_index=frozen(index), **self.edge_fields(which))

    def edge_fields(self, which: np.ndarray) -> dict[str, Any]:
        """The weights, features and gates of these edges, as arguments for a new Graph."""
        fields = {name: getattr(self, name) for name in ("edge_weight", "edge_attr", "edge_gate")}
        return {name: value[which] for name, value in fields.items() if value is not None}

    @classmethod
    def from_scipy(cls, matrix: Any, **fields: Any) -> Graph:
        """From a square matrix, sparse or dense: entry [u, v] is the weight of the edge u -> v."""
        matrix = coo_array(matrix)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
        weight = None if (matrix.data[matrix.data != 0] == 1).all() else matrix.data
        graph = cls(np.stack(matrix.coords), matrix.shape[0], edge_weight=weight)
        return graph.select_edges(matrix.data != 0).replace(**fields)

    def to_scipy(self) -> csr_array:
        """The adjacency matrix: entry [u, v] sums the weights of the edges u -> v."""
        weight = np.ones(self.num_edges) if self.edge_weight is None else self.edge_weight
        return csr_array((weight, (self.senders, self.receivers)), shape=(self.num_nodes,) * 2)

    @classmethod
    def from_networkx(cls, network: Any, weight: str | None = "weight") -> Graph:
        """From any NetworkX graph, with its nodes in their order and their names in `node_ids`.

        The attributes "x", "y" and "edge_attr" become those fields. `weight=None` drops weights.
        """
        return cls.from_edges(**convert.from_networkx(network, weight))

    def to_networkx(self) -> Any:
        """As the simplest NetworkX class that holds every edge. Nodes are named by `node_ids`."""
        return convert.to_networkx(self)


def frozen(array: np.ndarray) -> np.ndarray:
    """The array, made read-only, so that no caller can spoil what a graph has cached."""
    array.flags.writeable = False
    return array
