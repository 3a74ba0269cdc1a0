"""Link prediction for one relation of a heterogeneous graph, and the leaks that types bring."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tinygnn.graph import EdgeType, Graph, HeteroGraph
from tinygnn.randomness import Seed
from tinygnn.splits.leaks import STAGES, Leak, _among, _found
from tinygnn.splits.links import link_split
from tinygnn.splits.stages import LinkStage, Stages
from tinygnn.splits.typed import Triples


@dataclass(frozen=True, eq=False, repr=False)
class TypedLinkStage(LinkStage):
    """`graph` is a HeteroGraph, and the pairs are (sender, receiver) of its `relation`."""

    graph: Any
    relation: EdgeType = field(kw_only=True)
    plain: LinkStage = field(kw_only=True)  # the relation alone, with receivers after senders
    shift: np.ndarray = field(kw_only=True)  # from these numbers to those

    def draw_negatives(self, count: int | None = None, *, rng: Seed = None) -> np.ndarray:
        return self.plain.draw_negatives(count, rng=rng) - self.shift


def typed_link_split(
    graph: HeteroGraph,
    relation: EdgeType | str,
    val: float = 0.05,
    test: float = 0.1,
    supervision: float = 0.0,
    *,
    negatives: float = 1.0,
    rng: Seed = None,
) -> Stages:
    """`link_split` for one `relation` of `graph`, whose other arguments it shares.

    `val` and `test` are the fractions held out, with `negatives` non-edges for each edge. With
    `supervision=0`, every training edge is both input and target. Nodes without features have a
    learnt vector each, which would soon learn a smaller set of targets by heart.

    An edge that a stage may not see is gone from the reverse relation too, or the model would
    read the answer there. All other relations stay whole. A negative joins the right two types.

    >>> buys = [[0, 0, 1, 1, 2], [0, 1, 1, 2, 3]]
    >>> shop = HeteroGraph({("user", "buys", "item"): buys}).with_reverses()
    >>> split = typed_link_split(shop, "buys", val=0.2, test=0.2)
    >>> [(s.graph["buys"].num_edges, s.graph["rev_buys"].num_edges) for s in split]
    [(3, 3), (3, 3), (4, 4)]
    """
    relation = graph.edge_type(relation)
    own, sides = graph[relation], None
    shift, plain = np.zeros((2, 1), int), own
    if own.is_bipartite:
        shift[1], sides = own.num_senders, np.repeat([0, 1], own.size)
        edges = own.edge_index + shift
        plain = Graph(np.hstack([edges, edges[::-1]]), len(sides))
    stages, reverses = [], _reverses(graph, relation)
    for stage in link_split(
        plain, val, test, supervision, negatives=negatives, sides=sides, rng=rng
    ):
        hidden = own.edge_index[:, ~_among(own.edge_index + shift, stage.graph.edge_index, True)]
        relations = dict(graph.relations)
        for key, gone in ({relation: hidden} | dict.fromkeys(reverses, hidden[::-1])).items():
            relations[key] = graph[key].select_edges(~_among(graph[key].edge_index, gone, True))
        pairs = stage.positive - shift, stage.negative - shift
        seen, more = graph.replace(relations=relations), {"plain": stage, "shift": shift}
        stages.append(TypedLinkStage(seen, *pairs, stage.directed, relation=relation, **more))
    return Stages(*stages)


def _reverses(graph: HeteroGraph, relation: EdgeType) -> list[EdgeType]:
    """The other relations that are named as its reverse, or that hold all its edges backwards."""
    (sender, name, receiver), edges = relation, graph[relation].edge_index
    return [
        key
        for key, other in graph.relations.items()
        if key != relation and (key[0], key[2]) == (receiver, sender)
        if f"rev_{name}" == key[1]
        or f"rev_{key[1]}" == name
        or (edges.size and _among(edges[::-1], other.edge_index, True).all())
    ]


def is_typed(part: Any) -> bool:
    first = part[0] if isinstance(part, tuple) and part else getattr(part, "graph", None)
    return isinstance(first, HeteroGraph)


def labelled_type(data: Any) -> Any:
    """Of a HeteroGraph, the nodes that have labels. Anything else stays as it is."""
    if not isinstance(data, HeteroGraph):
        return data
    if len(data.y) != 1:
        raise ValueError(f"say whose nodes are split, as data=graph[{data.node_types[0]!r}]")
    return data[next(iter(data.y))]


def in_typed_stages(parts: list[Any]) -> Iterator[Leak]:
    """Each part is a `TypedLinkStage`, or (graph, relation, positive) with or without negative."""
    graphs, positive, negative = {}, {}, {}
    for name, part in zip(STAGES, parts):
        if isinstance(part, TypedLinkStage):
            part = part.graph, part.relation, part.positive, part.negative
        graphs[name], relation = part[0], part[0].edge_type(part[1])
        size = part[0][relation].size
        positive[name] = Graph(part[2], size).edge_index
        negative[name] = Graph(part[3] if len(part) > 3 else [], size).edge_index
    is_directed = relation[0] != relation[2] or not graphs["test"][relation].is_undirected()

    for early, late in combinations_with_replacement(STAGES, 2):
        graph, edges = graphs[early], positive[late]
        if late == "train":  # training edges may be both input and target
            continue
        seen = _among(edges, graph[relation].edge_index, relation[0] != relation[2])
        what = f"{late} edges, {{}}, carry messages in the {early} graph"
        yield from _found("edge-seen", late, edges.T[seen], what)
        for key in _reverses(graph, relation):
            back = _among(edges[::-1], graph[key].edge_index, True) & ~seen
            name = key[1].replace("{", "{{").replace("}", "}}")
            what = f"{late} edges, {{}}, carry messages backwards as {name} in the {early} graph"
            yield from _found("reverse-edge", late, edges.T[back], what)
    for early, late in combinations(STAGES, 2):
        twice = positive[late].T[_among(positive[late], positive[early], is_directed)]
        yield from _found("overlap", late, twice, f"{late} edges, {{}}, are {early} targets too")
    known = np.hstack([*positive.values(), *(g[relation].edge_index for g in graphs.values())])
    for name in STAGES[1:]:
        wrong = negative[name].T[_among(negative[name], known, is_directed)]
        yield from _found("false-negative", name, wrong, f"{name} negatives, {{}}, are edges")


def in_triples(data: Triples) -> Iterator[Leak]:
    """A held-out fact is no test of reasoning if training has it backwards under an inverse name.

    Relation s is taken for an inverse of r if over half of r's training facts are s's backwards.
    A symmetric relation is its own.
    """
    train, n = data.train, data.num_entities
    pairs, number = np.unique(train[:, 0] * n + train[:, 2], return_inverse=True)
    has = csr_array(
        (np.ones(len(train)), (number, train[:, 1])), (len(pairs) + 1, data.num_relations)
    )

    def backwards(rows: np.ndarray) -> csr_array:
        """[i, s] is 1 if training has (tail, s, head) of row i."""
        keys = rows[:, 2] * n + rows[:, 0]
        at = pairs.searchsorted(keys)
        return has[np.where(np.append(pairs, -1)[at] == keys, at, len(pairs))]

    own = csr_array(
        (np.ones(len(train)), (train[:, 1], np.arange(len(train)))), (has.shape[1], len(train))
    )
    is_inverse = (own @ backwards(train)).multiply(
        1 / own.sum(axis=1).clip(1)[:, None]
    ).tocsr() > 0.5
    for stage in STAGES[1:]:
        rows = getattr(data, stage)
        given_away = backwards(rows).multiply(is_inverse[rows[:, 1]]).sum(axis=1) > 0
        what = (
            f"{stage} facts, {{}}, stand backwards in train, under an inverse or the same relation"
        )
        yield from _found("reverse-edge", stage, rows[given_away], what)
