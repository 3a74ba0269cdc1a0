"""What the layers for typed graphs are given, checked; and R-GCN's grouping of edges."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tinygnn.graph import EdgeType, Graph, HeteroGraph
from tinygnn.sparse import Edges


def key_of(relation: EdgeType) -> str:
    """What a relation is called in the names of weights."""
    if not isinstance(relation, tuple) or len(relation) != 3:
        raise TypeError(f"name a relation (sender type, name, receiver type), not {relation!r}")
    return "__".join(relation)


def present(relations: Iterable[EdgeType], x: Any, graph: Any) -> list[EdgeType]:
    """Those of a layer's relations that the graph has, after checking that x covers their types."""
    if not isinstance(graph, HeteroGraph) or not isinstance(x, Mapping):
        raise TypeError(
            "this layer takes a dict of features by node type and a HeteroGraph, not "
            f"{type(x).__name__} and {type(graph).__name__}"
        )
    found = [relation for relation in relations if relation in graph.relations]
    if not found:
        raise ValueError(f"the layer has none of the graph's relations, {graph.edge_types}")
    for kind in (kind for relation in found for kind in relation[::2] if x.get(kind) is None):
        raise ValueError(f"x has nothing for {kind!r}: models.TypedInput gives it an embedding")
    return found


def check_no_loops(relation: EdgeType, layer: Any) -> None:
    has_loops = getattr(layer, "add_self_loops", False) or getattr(layer, "loop_weight", None)
    if has_loops and relation[0] != relation[2]:
        raise ValueError(
            f"a loop in {relation} would join {relation[0]} i to {relation[2]} i, which have "
            "nothing to do with each other: build its layer with add_self_loops=False"
        )


class Grouping(NamedTuple):
    """A graph's edges, arranged so that each W[r] h[u] is computed once."""

    senders: Edges  # from each distinct (r, u), sorted by r, to its node u
    sizes: np.ndarray  # how many of those each relation has
    graph: Graph  # the same edges in the same order, each sent by its (r, u)
    slots: Edges  # from each edge to its (r, v)
    share: np.ndarray  # 1 / |N_r(v)| for each edge


def edge_types(graph: Graph, edge_type: Any, num_relations: int) -> np.ndarray:
    """The number of each edge's relation: as given, or else from `graph.edge_attr`."""
    given = graph.edge_attr if edge_type is None else edge_type
    if given is None and graph.num_edges and num_relations > 1:
        raise ValueError("give each edge's relation, as edge_type or in the graph's edge_attr")
    types = np.zeros(graph.num_edges, int) if given is None else np.asarray(given)
    if types.ndim == 2 and np.isin(types, (0, 1)).all() and (types.sum(axis=1) == 1).all():
        types = types.argmax(axis=1) if types.shape[1] > 1 or num_relations == 1 else types
    types = types[:, 0] if types.shape[1:] == (1,) else types
    if types.shape != (graph.num_edges,) or (types.dtype.kind == "f" and (types % 1).any()):
        raise ValueError(
            f"edge_type needs a whole number or a one-hot row for each of the {graph.num_edges} "
            f"edges, not these {types.dtype} of shape {types.shape}"
        )
    if len(types) and not 0 <= types.min() <= types.max() < num_relations:
        wrong = types.min() if types.min() < 0 else types.max()
        raise ValueError(f"edge_type has {wrong}, but the {num_relations} relations count from 0")
    return types.astype(np.min_scalar_type(num_relations))


def grouping(graph: Graph, edge_type: Any, num_relations: int) -> Grouping:
    types = edge_types(graph, edge_type, num_relations)

    def build() -> Grouping:
        r, width = types.astype(np.int64), max(graph.num_senders, graph.num_receivers, 1)
        sent, sender = np.unique(r * width + graph.senders, return_inverse=True)
        _, slot, size = np.unique(r * width + graph.receivers, False, True, True)
        return Grouping(
            Edges.segments(sent % width, graph.num_senders),
            np.bincount(sent // width, minlength=num_relations),
            Graph([sender, graph.receivers], (len(sent), graph.num_receivers)),
            Edges.segments(slot, len(size)),
            1 / size[slot],
        )

    found = graph.cached(("relations", num_relations, types.tobytes()), build)
    gates = {name: getattr(graph, name) for name in ("edge_mask", "edge_count")}
    return found._replace(graph=found.graph.replace(**gates))
