"""A batch is one graph whose parts share no edge, so every layer works on it unchanged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tinygnn.graph._checks import frozen
from tinygnn.graph.core import Graph
from tinygnn.graph.fields import EDGE_FIELDS, FIELDS, NODE_FIELDS, join, rows
from tinygnn.randomness import Seed, generator
from tinygnn.sparse.indexing import stable_order


def batch(graphs: Iterable[Graph]) -> Graph:
    """The graphs side by side, with the nodes of each numbered after those before it.

    >>> both = batch([Graph([[0], [1]], 3, y=1), Graph([[0], [1]], 2, y=0)])
    >>> both.edge_index.tolist(), both.batch.tolist(), both.y.tolist()
    ([[0, 3], [1, 4]], [0, 0, 0, 1, 1], [1, 0])
    """
    graphs = list(graphs)
    check_graphs(graphs)
    if not graphs:
        return Graph([], 0, ptr=[0])
    if len({graph.is_bipartite for graph in graphs}) > 1:
        raise ValueError("some graphs of the batch are bipartite and some are not")
    bipartite, num_edges = graphs[0].is_bipartite, [graph.num_edges for graph in graphs]
    senders = receivers = _number_on([graph.ptr for graph in graphs])
    if bipartite:
        senders = _number_on([graph.sender_ptr for graph in graphs])
    edge_index = np.concatenate([graph.edge_index for graph in graphs], axis=1)
    edge_index += np.array([senders[0], receivers[0]]).repeat(num_edges, axis=1)

    fields = {name: _node_field(name, [vars(g)[name] for g in graphs]) for name in NODE_FIELDS}
    fields |= {name: _edge_field(name, graphs) for name in EDGE_FIELDS}
    if fields["edge_weight"] is not None:
        frozen(fields["edge_weight"])
    return Graph._unchecked(  # graphs that are valid apart are valid side by side
        edge_index=frozen(edge_index),
        num_senders=int(senders[1][-1]),
        num_receivers=int(receivers[1][-1]),
        is_bipartite=bipartite,
        sender_ptr=senders[1],
        ptr=receivers[1],
        **fields,
        **_labels(graphs),
    )


def _number_on(ptrs: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """What is added to the node numbers of each part, and the `ptr` of them all."""
    lengths, joined = np.array(list(map(len, ptrs))), np.concatenate(ptrs)
    sizes = joined[lengths.cumsum() - 1]
    offsets = sizes.cumsum() - sizes
    ends = np.delete(joined + offsets.repeat(lengths), lengths.cumsum() - lengths)
    return offsets, frozen(np.concatenate([[0], ends]))


def check_graphs(graphs: list[Any]) -> None:
    for kind in set(map(type, graphs)):
        if not issubclass(kind, Graph):
            raise TypeError(
                f"expected tinygnn Graphs, not {kind.__module__}.{kind.__name__}: "
                "Graph.from_networkx and Graph.from_edges make them"
            )


def _node_field(name: str, parts: list[Any]) -> Any:
    if name == "node_ids" and any(part is None for part in parts):
        return None
    if isinstance(parts[0], tuple) and all(parts):
        return tuple(_node_field(name, list(side)) for side in zip(*parts))
    return _joined(name, parts)


def _edge_field(name: str, graphs: list[Graph]) -> Any:
    parts, field = [vars(graph)[name] for graph in graphs], FIELDS[name]
    if all(part is None for part in parts):
        return None
    if field.implied:
        filled = (np.full(graph.num_edges, field.fill, np.float32) for graph in graphs)
        return join([default if part is None else part for part, default in zip(parts, filled)])
    return _joined(name, [part for part, g in zip(parts, graphs) if g.num_edges] or parts[:1])


def _labels(graphs: list[Graph]) -> dict[str, Any]:
    labels = [graph.y for graph in graphs]
    if any(y is None for y in labels):
        return {"y": _joined("y", labels)}
    # Where each graph has one node, the two levels are the same.
    levels = {g.y_level for g in graphs if g.num_receivers != g.num_graphs} or {graphs[0].y_level}
    if len(levels) > 1:
        raise ValueError(
            "y belongs to the nodes in some graphs of the batch, and to the graph in others: "
            "say which it is with y_level='node' or y_level='graph'"
        )
    if (level := levels.pop()) == "graph":  # one number or one vector becomes a row
        labels = [g.y if g.y.shape[:1] == (g.num_graphs,) else g.y[None] for g in graphs]
    return {"y": _joined("y", [np.atleast_1d(y) for y in labels]), "y_level": level}


def _joined(name: str, parts: list[Any]) -> Any:
    missing = [part is None for part in parts]
    if all(missing):
        return None
    if any(missing):
        raise ValueError(f"some graphs of the batch have {name} and some do not")
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise ValueError(f"the rows of {name} differ in shape between graphs: {sorted(shapes)}")
    return join(parts)


def unbatch(graph: Graph) -> list[Graph]:
    """The graphs of a batch."""
    owner = graph.batch[graph.receivers]
    ends = np.cumsum(np.bincount(owner, minlength=graph.num_graphs))

    def part(i: int, edges: np.ndarray) -> Graph:
        sides = [slice(*ptr[i : i + 2].tolist()) for ptr in (graph.sender_ptr, graph.ptr)]
        senders, receivers = (side.stop - side.start for side in sides)
        fields = graph.edge_fields(edges)
        for name in NODE_FIELDS:
            value = getattr(graph, name)
            is_pair = isinstance(value, tuple)
            fields[name] = tuple(map(rows, value, sides)) if is_pair else rows(value, sides[1])
        y = graph.y
        if graph.y_level == "node":
            y = y[sides[1]]
        elif y is not None and y.shape[:1] == (graph.num_graphs,):
            y = y[i] if y.ndim == 1 else y[i : i + 1]
        return Graph(
            graph.edge_index[:, edges] - [[side.start] for side in sides],
            (senders, receivers) if graph.is_bipartite else receivers,
            y=y,
            y_level=graph.y_level,
            **fields,
        )

    return [part(i, edges) for i, edges in enumerate(np.split(stable_order(owner), ends)[:-1])]


class DataLoader:
    """Iterates over batches of `batch_size` graphs, in a new order each time if `shuffle`.

    >>> [b.num_graphs for b in DataLoader([Graph([], 1)] * 5, batch_size=2)]
    [2, 2, 1]
    >>> [b.num_graphs for b in DataLoader([Graph([], 1)] * 5, batch_size=2, drop_last=True)]
    [2, 2]
    """

    def __init__(
        self,
        dataset: Sequence[Graph],
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        drop_last: bool = False,
        rng: Seed = None,
    ) -> None:
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}")
        self.dataset, self.batch_size = dataset, batch_size
        self.shuffle, self.drop_last = shuffle, drop_last
        # A seed starts one stream for all epochs.
        self.rng = None if rng is None else generator(rng)

    def __len__(self) -> int:
        full, rest = divmod(len(self.dataset), self.batch_size)
        return full + (rest > 0 and not self.drop_last)

    def __iter__(self) -> Iterator[Graph]:
        count, size = len(self.dataset), self.batch_size
        order = generator(self.rng).permutation(count) if self.shuffle else np.arange(count)
        for at in range(0, len(self) * size, size):
            yield batch(self.dataset[i] for i in order[at : at + size].tolist())
