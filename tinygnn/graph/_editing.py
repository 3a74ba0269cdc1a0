"""A Graph's bookkeeping: its sizes, how it is put together, and how changed copies are made."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse

from tinygnn.graph import _checks
from tinygnn.graph._checks import frozen
from tinygnn.graph.fields import EDGE_FIELDS, FIELDS, NODE_FIELDS, padded, rows
from tinygnn.sparse.indexing import sort

if TYPE_CHECKING:
    from tinygnn.graph.core import Graph

_STRUCTURE = {"edge_index", "num_nodes", "edge_weight", "ptr"}  # what cached values may depend on
_EMPTY = dict.fromkeys([*FIELDS, "y_level", "whole", "whole_nodes"])


class Editing:
    sender_ptr: np.ndarray  # of a bipartite batch, whose `ptr` is the receivers'
    whole: Graph | None  # for a sample, the graph that it was cut from,
    whole_nodes: np.ndarray | None  # and the number there of each of its nodes (or senders)

    @property
    def num_nodes(self: Any) -> int:
        if self.is_bipartite:
            raise ValueError(
                f"this needs one kind of node, but the graph is bipartite: it has num_senders "
                f"{self.num_senders} and num_receivers {self.num_receivers}"
            )
        return self.num_receivers

    @property
    def size(self: Any) -> Any:
        """`num_nodes`, or for a bipartite graph (num_senders, num_receivers)."""
        return (self.num_senders, self.num_receivers) if self.is_bipartite else self.num_receivers

    @property
    def num_edges(self: Any) -> int:
        return self.edge_index.shape[1]

    @property
    def num_graphs(self: Any) -> int:
        return len(self.ptr) - 1

    @property
    def num_features(self: Any) -> Any:
        """The numbers in a row of x; a pair, if x is one."""
        sides = self.x if isinstance(self.x, tuple) else [self.x]
        widths = tuple(0 if x is None else math.prod(x.shape[1:]) for x in sides)
        return widths if len(widths) == 2 else widths[0]

    def _build(self, edge_index: Any, size: Any, ptr: Any, **fields: Any) -> None:
        weight = fields.pop("edge_weight")
        structure = _checks.structure(edge_index, size, fields["x"], weight, ptr)
        vars(self).update(_EMPTY, **structure, _cache={})
        self._attach(fields)

    def _attach(self, fields: dict[str, Any]) -> None:
        """Set fields on which no cached value depends."""
        if (gate := fields.pop("edge_gate", None)) is not None:
            fields["edge_mask"] = gate
        if "y" in fields or "y_level" in fields:
            y, level = fields.pop("y", vars(self)["y"]), fields.pop("y_level", None)
            vars(self).update(_checks.labels(self, y, level))
        for name, value in fields.items():
            if name not in FIELDS:
                raise TypeError(f"a Graph has no field {name!r}: it has {', '.join(FIELDS)}")
            vars(self)[name] = _checks.field(self, name, value)

    @classmethod
    def _unchecked(cls, **attributes: Any) -> Any:
        graph = object.__new__(cls)
        vars(graph).update(_EMPTY | {"_cache": {}} | attributes)
        return graph

    def _arguments(self: Any) -> dict[str, Any]:
        ptr = (self.sender_ptr, self.ptr) if self.is_bipartite else self.ptr
        fields = {name: getattr(self, name) for name in ("edge_index", "y_level", *FIELDS)}
        return {"num_nodes": self.size, "ptr": ptr, **fields}

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Graph never changes: use graph = graph.replace({name}=...)")

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments() | {"whole": self.whole, "whole_nodes": self.whole_nodes}

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        origin = {name: state.pop(name, None) for name in ("whole", "whole_nodes")}
        self.__init__(**state)
        vars(self).update(origin)

    def __repr__(self: Any) -> str:
        def outline(value: Any) -> str:
            if isinstance(value, tuple):
                return f"({', '.join(map(outline, value))})"
            shown = list(value.shape) if np.ndim(value) else value
            return f"{shown}{' sparse' * issparse(value)}"

        parts = [f"num_graphs={self.num_graphs}"] * (self.num_graphs != 1)
        parts += [f"num_nodes={self.size}", f"num_edges={self.num_edges}"]
        for name in ("x", "pos", "y", "edge_weight", "edge_attr"):
            if (value := getattr(self, name)) is not None:
                parts.append(f"{name}={outline(value)}")
        return f"Graph({', '.join(parts)})"

    def replace(self: Any, **changes: Any) -> Graph:
        """A copy with `changes` to its fields. With the same edges, it shares this one's cache."""
        if "edge_gate" in changes:  # the whole product, and so both of its factors
            changes = {"edge_mask": changes.pop("edge_gate"), "edge_count": None} | changes
        same_rows = self.y is not None and changes.keys().isdisjoint(("num_nodes", "ptr"))
        if same_rows and "y" in changes and np.shape(changes["y"]) == self.y.shape:
            changes = {"y_level": self.y_level} | changes  # new values for the same things
        if _STRUCTURE.isdisjoint(changes):
            graph = self._unchecked(**vars(self))
            graph._attach(changes)
            return graph
        arguments = self._arguments()
        if "num_nodes" in changes and self.num_graphs == 1:
            arguments["ptr"] = None  # by default, it stays one graph
        if "y" in changes:
            arguments["y_level"] = None
        return type(self)(**arguments | changes)

    def select_edges(self: Any, which: Any) -> Graph:
        """The same nodes with only these edges (numbers or a mask), weights and features too."""
        if not isinstance(which, np.ndarray):
            which = np.arange(self.num_edges)[which]
        if which.ndim != 1:
            raise ValueError("select_edges takes a list of edge numbers, or a mask over the edges")
        if which.dtype == bool:
            which = np.flatnonzero(_checks.rows("the mask", which, self.num_edges, "edge"))
        index = frozen(self.edge_index.take(which, axis=1))  # faster than [:, which]
        fields = self.edge_fields(which)
        if "edge_weight" in fields:
            frozen(fields["edge_weight"])
        fresh = {"edge_index": index, "_cache": {}, "whole": None, "whole_nodes": None}
        return self._unchecked(**vars(self) | fields | fresh)

    def edge_fields(self, which: np.ndarray) -> dict[str, Any]:
        """All that these edges carry, as arguments for a new Graph."""
        given = {name: getattr(self, name) for name in EDGE_FIELDS}
        return {name: value[which] for name, value in given.items() if value is not None}

    def node_fields(self: Any, which: np.ndarray) -> dict[str, Any]:
        """All that these nodes carry, and any labels of whole graphs, likewise."""
        self.num_nodes  # noqa: B018  (refuses a bipartite graph)
        fields = {name: rows(getattr(self, name), which) for name in NODE_FIELDS}
        y = rows(self.y, which) if self.y_level == "node" else self.y
        return fields | {"y": y, "y_level": self.y_level}

    def cut_from(self: Any, whole: Graph, nodes: np.ndarray) -> Graph:
        """This graph as a sample of `whole`, in which its node i is `nodes[i]`."""
        cache = {"edges": self.edges}  # the rest may depend on degrees, which are now the whole's
        return self._unchecked(
            **vars(self) | {"whole": whole, "whole_nodes": nodes, "_cache": cache}
        )

    def block(self: Any, count: int) -> Graph:
        """The bipartite graph from all nodes to the first `count`, in which every edge must end.

        A layer then computes no row for the others. The fields of the nodes are left behind.

        >>> from tinygnn import Graph
        >>> Graph([[1, 2], [0, 0]]).block(1)
        Graph(num_nodes=(3, 1), num_edges=2)
        """

        def build() -> Graph:
            if not self.receivers.max(initial=-1) < count <= self.num_nodes:
                raise ValueError(f"a block's edges must all end in its first {count} nodes")
            kept = "edge_index", "num_senders", "sender_ptr", "edge_weight", "whole", "whole_nodes"
            return self._unchecked(
                **{name: getattr(self, name) for name in kept},
                num_receivers=count,
                is_bipartite=True,
                ptr=frozen(self.ptr.clip(max=count)),
            )

        fields = {name: getattr(self, name) for name in EDGE_FIELDS if name != "edge_weight"}
        return self.cached(("block", count), build).replace(**fields)

    def _with_edges(self: Any, edge_index: np.ndarray) -> Graph:
        """The same nodes with other edges, which are known to be valid, and no fields."""
        kept = "num_senders", "num_receivers", "is_bipartite", "sender_ptr", "ptr"
        return self._unchecked(edge_index=frozen(edge_index), **{n: getattr(self, n) for n in kept})

    def _pass_gates(self: Any, looped: Graph, origin: np.ndarray) -> Graph:
        """`looped` with this graph's gates on the edges that came from it. Loops are always on."""
        if self.edge_mask is None and self.edge_count is None:
            return looped
        origin = np.where(looped.senders == looped.receivers, self.num_edges, origin)
        names = "edge_mask", "edge_count"
        return looped.replace(**{n: rows(padded(getattr(self, n), 1, 1), origin) for n in names})

    def is_undirected(self: Any) -> bool:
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

        return not self.is_bipartite and self.cached("undirected", compare)
