"""Between Graph's fields and NetworkX."""

from collections import Counter
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy.sparse import issparse


def from_networkx(network: Any, weight: str | None) -> dict[str, Any]:
    """The arguments of `Graph.from_edges` for a NetworkX graph."""
    number = {node: i for i, node in enumerate(network)}
    nodes = [data for _, data in network.nodes(data=True)]
    pairs, edges = _edges(network, number)
    present = set(chain.from_iterable(filter(None, edges)))  # the names of their attributes
    weights = [data.get(weight, 1) for data in edges] if weight and weight in present else None
    labels = _attribute(nodes, "y", "node")
    named = list(number) != list(range(len(number)))
    return {
        "pairs": pairs,
        "num_nodes": len(number),
        "directed": network.is_directed(),
        "x": _attribute(nodes, "x", "node"),
        "y": network.graph.get("y") if labels is None else labels,
        "y_level": "graph" if labels is None else "node",
        "pos": _positions(nodes),
        "edge_weight": weights,
        "edge_attr": _attribute(edges, "edge_attr", "edge") if "edge_attr" in present else None,
        "node_ids": np.fromiter(number, object, len(number)) if named else None,
    }


def _edges(network: Any, number: dict[Any, int]) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """The (E, 2) pairs of `network.edges` and their attributes, without a Python step for each."""
    rows = list(map(dict(network.adjacency()).__getitem__, number))  # {neighbour: attributes}
    u = np.arange(len(rows)).repeat([len(row) for row in rows])
    v = np.fromiter(map(number.__getitem__, chain.from_iterable(rows)), np.int64, len(u))
    listed = (u <= v) | network.is_directed()  # an undirected edge is in the rows of both ends
    pairs = np.stack([u, v], axis=1).compress(listed, axis=0)
    edges = list(compress(chain.from_iterable(row.values() for row in rows), listed.tolist()))
    if network.is_multigraph():  # each pair has {key: attributes}
        pairs = pairs.repeat([len(repeats) for repeats in edges], axis=0)
        edges = [data for repeats in edges for data in repeats.values()]
    return pairs, edges


def _attribute(items: list[dict[str, Any]], name: str, each: str) -> np.ndarray | None:
    values = [data[name] for data in items if name in data]
    if 0 < len(values) < len(items):
        raise ValueError(f"only {len(values)} of {len(items)} {each}s have the attribute {name!r}")
    return np.array(values) if values else None


def _positions(nodes: list[dict[str, Any]]) -> np.ndarray | None:
    """Drawing programs also call text "pos", as in "3,4!". That is no position for a model."""
    are_numbers = all(np.ndim(data.get("pos", 0)) == 1 for data in nodes)
    return _attribute(nodes, "pos", "node") if are_numbers else None


def to_networkx(graph: Any) -> Any:
    """A Graph, DiGraph, MultiGraph or MultiDiGraph, with the attributes read above."""
    import networkx as nx

    names = range(graph.num_nodes) if graph.node_ids is None else graph.node_ids.tolist()
    if len(set(names)) < graph.num_nodes:  # the graphs of a batch may use the same ids
        names = range(graph.num_nodes)
    directed = not graph.is_undirected() or not _symmetric_features(graph)
    if not directed:
        graph = graph.select_edges(graph.senders <= graph.receivers)
    pairs = [(names[u], names[v]) for u, v in graph.edge_index.T.tolist()]
    if len(set(pairs)) < len(pairs):
        network = nx.MultiDiGraph() if directed else nx.MultiGraph()
    else:
        network = nx.DiGraph() if directed else nx.Graph()

    node_labels = graph.y_level == "node"
    if graph.y is not None and not node_labels:
        network.graph["y"] = graph.y.item() if graph.y.ndim == 0 else graph.y
    x = graph.x.toarray() if issparse(graph.x) else graph.x
    nodes = _dictionaries(graph.num_nodes, x=x, pos=graph.pos, y=graph.y if node_labels else None)
    edges = _dictionaries(graph.num_edges, weight=graph.edge_weight, edge_attr=graph.edge_attr)
    network.add_nodes_from(zip(names, nodes))
    network.add_edges_from((u, v, data) for (u, v), data in zip(pairs, edges))
    return network


def _symmetric_features(graph: Any) -> bool:
    if graph.edge_attr is None:
        return True
    features = [repr(row) for row in graph.edge_attr.tolist()]
    u, v = graph.edge_index.tolist()
    return Counter(zip(u, v, features)) == Counter(zip(v, u, features))


def _dictionaries(count: int, **columns: np.ndarray | None) -> list[dict[str, Any]]:
    given = {name: c.tolist() if c.ndim == 1 else c for name, c in columns.items() if c is not None}
    return [{name: column[i] for name, column in given.items()} for i in range(count)]
