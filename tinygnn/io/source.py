"""What a user's files say, and how it becomes a Graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tinygnn.graph import Graph
from tinygnn.io import columns
from tinygnn.io.columns import Column
from tinygnn.io.numerals import is_numeric
from tinygnn.io.schema import LEVELS, Attributes, Schema, usual_label, usual_weight

_PARTS = (("train", "training"), ("val", "valid", "validation"), ("test",))


@dataclass(frozen=True)
class Source:
    """One graph or several, as read: nodes and edges are numbered, and attributes still text.

    `pairs` (2, rows) are the edges as listed. Graph i is called `names[i]`, and has the nodes
    `ptr[i]` to `ptr[i + 1] - 1`. `attributes` has the keys "node", "edge" and "graph".
    """

    ids: np.ndarray
    pairs: np.ndarray
    directed: bool
    names: list[str]
    ptr: np.ndarray
    attributes: dict[str, Attributes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        counts = {"node": len(self.ids), "edge": self.pairs.shape[1], "graph": len(self.names)}
        for level in counts.keys() - self.attributes.keys():
            self.attributes[level] = Attributes.of(self.names[0], {}, counts[level])

    def schema(
        self,
        label: str | int | None = None,
        label_type: str | None = None,
        weight: str | int | None = None,
        level: str | None = None,
        ignore: Sequence[str] = (),
    ) -> Schema:
        """Choose the label and the weight. Every other column, but for `ignore`, is a feature.

        `level` is where to look for the label: "node", "edge", "graph", or "link" for nowhere.
        """
        for key in ignore:
            if not any(each.find(key) for each in self.attributes.values()):
                raise ValueError(f"there is no column {key!r} to ignore")
        kept = {at: each.without("split", *ignore) for at, each in self.attributes.items()}
        is_link = level == "link"
        level, target = (None, None) if is_link else self._label(kept, label, label_type, level)
        nodes, edges = kept["node"], kept["edge"]
        weights = usual_weight(edges) if weight is None else edges.table.column(weight)
        if is_link:  # a column that is called a label is no input either
            nodes = nodes.without(str(label or "label"))
        elif target and level == "node":
            nodes = nodes.without(target.name)
        elif target and level == "edge":
            edges = edges.without(target.name)
            weights = None if weights == target.name else weights  # or messages carry the answer
        features = columns.feature_columns(nodes.table, nodes.names)
        if target and level == "node":
            features = columns.without_copies(nodes.table, features, target)
        others = [name for name in edges.names if name != weights]
        return Schema(
            features, columns.feature_columns(edges.table, others), weights, target, level
        )

    def _label(
        self,
        kept: dict[str, Attributes],
        key: str | int | None,
        kind: str | None,
        level: str | None,
    ) -> tuple[str | None, Column | None]:
        """The first level that has a label, and its column."""
        levels = [level] if level else list(LEVELS if len(self.names) > 1 else LEVELS[1:])
        if key is None and len(self.names) > 1:  # a node's label is then an input, such as its atom
            del levels[1:]
        for at in levels:
            table = kept[at].table
            if (
                name := usual_label(at, kept[at], bool(level))
                if key is None
                else kept[at].find(key)
            ):
                column = columns.label_column(table, name, kind)
                if at == "edge" and column.kind == "class" and is_numeric(table, name):
                    kind = "class"  # on an edge, -1 is a sign rather than a missing label
                    column = columns.label_column(table, name, kind)
                columns.check_label(column, is_guessed=kind is None)
                return at, column
        if key is not None:
            known = ", ".join([name for at in levels for name in kept[at].names][:20])
            others = f"only {known}" if known else "nor any other: give them with --nodes FILE"
            raise ValueError(f"there is no column {key!r} to predict, {others}")
        return None, None

    def labels(self, schema: Schema) -> np.ndarray | None:
        """One for each node, listed edge or graph. What is missing is NaN, or class -1."""
        if schema.label is None or schema.level is None:
            return None
        return self.attributes[schema.level].read(schema.label)

    def split(self, level: str) -> list[np.ndarray] | None:
        """The nodes or graphs whose column "split" says train, val and test, if there is one."""
        each = self.attributes[level]
        if (name := each.find("split")) is None:
            return None
        column = columns.label_column(each.table, name, "class")
        words, codes = [word.lower() for word in column.classes], each.read(column)
        if odd := set(words).difference(*_PARTS):
            raise ValueError(f"{each.table.path}: a split is train, val or test, not {min(odd)!r}")
        parts = ([i for i, word in enumerate(words) if word in part] for part in _PARTS)
        return [np.flatnonzero(np.isin(codes, part)) for part in parts]

    def graph(self, schema: Schema | None = None) -> Graph:
        """The Graph, which is a batch if there are several.

        Where edges have labels, its first edges are the listed ones, in order.
        """
        schema = schema or self.schema()
        nodes, edges = self.attributes["node"], self.attributes["edge"]
        if not self.pairs.size:  # a graph without edges has no columns for them either
            names = [column.name for column in schema.edge_features] + [schema.weight or "weight"]
            edges = Attributes.of(edges.table.path, dict.fromkeys(names, ()), 0)
        weight = None
        if schema.weight is not None:
            weight = np.nan_to_num(edges.read(Column(schema.weight)), nan=1.0)
        (u, v), n = self.pairs, len(self.ids)
        forth, back = np.arange(len(u)), np.arange(0)
        if not self.directed and schema.level == "edge":  # u -> v and v -> u may differ in label
            back = np.flatnonzero(~np.isin(v * n + u, u * n + v))
        elif not self.directed:
            forth = np.flatnonzero(_one_direction(self.pairs, n, weight))
            back = forth[(u != v)[forth]]
        pairs = np.hstack([self.pairs.take(forth, axis=1), self.pairs.take(back, axis=1)[::-1]])
        rows = np.concatenate([forth, back])
        return Graph(
            pairs,
            n,
            x=columns.feature_matrix(nodes.table, schema.features, nodes.rows),
            y=self.labels(schema) if schema.level != "edge" else None,
            edge_weight=None if weight is None else weight[rows],
            edge_attr=columns.feature_matrix(edges.table, schema.edge_features, rows),
            node_ids=self.ids,
            ptr=self.ptr,
        )


def _one_direction(pairs: np.ndarray, n: int, weight: np.ndarray | None) -> np.ndarray:
    """Which rows to keep so that the undirected graph is max(A, A^T).

    Many files list each edge both ways, and that is still one edge.
    """
    u, v = pairs
    backward, keys = u > v, np.minimum(u, v) * n + np.maximum(u, v)
    ordered, keep = np.sort(keys), np.ones(len(keys), bool)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if repeated.size:
        pair = np.searchsorted(repeated[:-1], keys)
        rows = np.flatnonzero(repeated[pair] == keys)
        size = 1 if weight is None else np.abs(weight[rows], dtype=float) + 1e-9
        surplus = np.bincount(pair[rows], np.where(backward[rows], size, -size))
        keep[rows] = backward[rows] == (surplus > 0)[pair[rows]]
    return keep
