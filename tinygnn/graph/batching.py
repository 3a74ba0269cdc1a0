"""A batch is one graph whose parts share no edge, so every layer works on it unchanged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from tinygnn.graph.core import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.sparse.edges import stable_order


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
    if any(graph.edge_gate is not None for graph in graphs):
        raise ValueError("set edge_gate on the batch, not on its graphs")
    offsets = np.cumsum([0] + [graph.num_nodes for graph in graphs])
    edge_index = np.concatenate([graph.edge_index for graph in graphs], axis=1)
    edge_index += offsets[:-1].repeat([graph.num_edges for graph in graphs])
    ptr = offsets
    if any(len(graph.ptr) != 2 for graph in graphs):  # some are batches themselves
        ptr = np.concatenate([[0], *(g.ptr[1:] + at for g, at in zip(graphs, offsets))])

    weights = [graph.edge_weight for graph in graphs]
    if any(weight is not None for weight in weights):
        weights = [np.ones(g.num_edges, "f4") if w is None else w for g, w in zip(graphs, weights)]
    with_edges = [graph for graph in graphs if graph.num_edges] or graphs[:1]
    ids = [graph.node_ids for graph in graphs]
    return Graph(
        edge_index,
        offsets[-1],
        x=_join("x", [graph.x for graph in graphs]),
        y=_join("y", _label_rows(graphs)),
        edge_weight=_join("edge_weight", weights),
        edge_attr=_join("edge_attr", [g.edge_attr for g in with_edges]),
        node_ids=None if any(i is None for i in ids) else _join("node_ids", ids),
        ptr=ptr,
    )


def check_graphs(graphs: list[Any]) -> None:
    for kind in set(map(type, graphs)):
        if not issubclass(kind, Graph):
            raise TypeError(
                f"expected tinygnn Graphs, not {kind.__module__}.{kind.__name__}: "
                "Graph.from_networkx and Graph.from_edges make them"
            )


def _label_rows(graphs: list[Graph]) -> list[Any]:
    """Each graph's labels as rows. One number, or a vector that is not per node, is one row."""
    labels = [graph.y for graph in graphs]
    are_rows = all(
        g.y is None or (g.y.ndim and len(g.y) in (g.num_nodes, g.num_graphs)) for g in graphs
    )
    if are_rows:
        return labels
    return [g.y if g.y is None or g.num_graphs != 1 else g.y[None] for g in graphs]


def _join(name: str, parts: list[Any]) -> Any:
    missing = [part is None for part in parts]
    if all(missing):
        return None
    if any(missing):
        raise ValueError(f"some graphs of the batch have {name} and some do not")
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise ValueError(f"the rows of {name} differ in shape between graphs: {sorted(shapes)}")
    if csr_array in map(type, parts):
        return vstack([csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def unbatch(graph: Graph) -> list[Graph]:
    """The graphs of a batch. Labels with one row for each graph count as graph labels."""
    owner = graph.batch[graph.senders]
    if (owner != graph.batch[graph.receivers]).any():
        raise ValueError("cannot take this batch apart: an edge joins two of its graphs")
    ends = np.cumsum(np.bincount(owner, minlength=graph.num_graphs))
    labels = graph.y
    per_graph = labels is not None and labels.shape[:1] == (graph.num_graphs,)

    def rows(values: Any, which: Any) -> Any:
        return None if values is None else values[which]

    def part(i: int, edges: np.ndarray) -> Graph:
        nodes = slice(graph.ptr[i], graph.ptr[i + 1])
        if per_graph:
            y = labels[i] if labels.ndim == 1 else labels[i : i + 1]
        else:
            y = labels if graph.num_graphs == 1 else rows(labels, nodes)
        return Graph(
            graph.edge_index[:, edges] - nodes.start,
            nodes.stop - nodes.start,
            rows(graph.x, nodes),
            y,
            rows(graph.edge_weight, edges),
            rows(graph.edge_attr, edges),
            node_ids=rows(graph.node_ids, nodes),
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
