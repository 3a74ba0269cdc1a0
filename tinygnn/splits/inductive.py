"""Inductive splits: the held-out nodes, with their features and edges, are absent from training."""

from dataclasses import replace

import numpy as np

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.splits.indices import Split, checked_split, random_split
from tinygnn.splits.links import link_split
from tinygnn.splits.stages import NodeStage, Stages
from tinygnn.transforms import subgraph


def inductive_node_split(graph: Graph, split: Split, grow: bool = False) -> Stages:
    """Three graphs that share no node: the edges between the parts of `split` are cut.

    Nodes in no part join the training graph, unlabelled. With `grow`, the validation nodes arrive
    in the training graph and the test nodes after them, edges and all, as in the GraphSAGE paper.

    >>> path = Graph.from_edges([(0, 1), (1, 2), (2, 3)], y=[0, 0, 1, 1])
    >>> for grow in False, True:
    ...     stages = inductive_node_split(path, Split([0, 1], [2], [3]), grow)
    ...     [stage.origin.tolist() for stage in stages]
    [[0, 1], [2], [3]]
    [[0, 1], [0, 1, 2], [0, 1, 2, 3]]
    """
    if graph.y is None or graph.y.shape[:1] != (graph.num_nodes,):
        raise ValueError("a node split needs a graph whose y has one row for each node")
    split, arrives = checked_split(split, graph.num_nodes), np.zeros(graph.num_nodes, int)
    arrives[split.val], arrives[split.test] = 1, 2
    stages = []
    for time, nodes in enumerate(split):
        seen = np.flatnonzero(arrives <= time if grow else arrives == time)
        stages.append(NodeStage(subgraph(graph, seen), np.searchsorted(seen, nodes), origin=seen))
    return Stages(*stages)


def inductive_link_split(
    graph: Graph,
    val: float = 0.2,
    test: float = 0.2,
    supervision: float = 0.3,
    *,
    sides: np.ndarray | None = None,
    rng: Seed = None,
) -> Stages:
    """Three graphs that share no node, each with a fraction `supervision` of its edges to predict.

    `val` and `test` are fractions of the graphs of a batch, or else of the nodes. A random fifth
    of the nodes keeps only a twenty-fifth of the edges. `sides` is as for `link_split`.

    >>> from tinygnn import batch
    >>> ring = Graph.from_edges([(i, (i + 1) % 10) for i in range(10)])
    >>> [stage.positive.shape[1] for stage in inductive_link_split(batch([ring] * 5))]
    [9, 3, 3]
    """
    if not (0 < supervision < 1 and val > 0 and test > 0):
        raise ValueError("val, test and supervision must each lie strictly between 0 and 1")
    rng, stages = generator(rng), []
    owner = graph.batch if graph.num_graphs > 1 else np.arange(graph.num_nodes)
    parts = random_split(int(owner.max(initial=0)) + 1, val, test, rng=rng)
    for name, part in zip(Split._fields, parts):
        nodes = np.flatnonzero(np.isin(owner, part))
        try:
            kinds = None if sides is None else sides[nodes]
            own = link_split(subgraph(graph, nodes), 0, 0, supervision, sides=kinds, rng=rng).train
        except ValueError as error:
            raise ValueError(f"among the {len(nodes)} {name} nodes, {error}") from None
        if not own.negative.size:
            raise ValueError(f"the {len(nodes)} {name} nodes have no pair without an edge")
        stages.append(replace(own, origin=nodes))
    return Stages(*stages)
