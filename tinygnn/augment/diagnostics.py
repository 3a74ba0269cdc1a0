"""Why an edit helped or hurt: did it join nodes of one class, and part those of different ones?"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tinygnn import splits
from tinygnn.augment.gaug_m import edge_embedding, learned_edits
from tinygnn.augment.pairs import edit, links, pairs_within, share_of, unlinked
from tinygnn.augment.trainer import Trainer, on_graph
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator, seeded

MAX_IDEAL_PAIRS = 5_000_000


class EditCounts(NamedTuple):
    """Linked pairs, within a class ("intra") or between classes ("inter").

    `intra_added` and `inter_added` count the new ones, and `intra_removed` and `inter_removed`
    those that are gone.
    """

    intra_added: int
    inter_added: int
    intra_removed: int
    inter_removed: int


class CurvePoint(NamedTuple):
    """`kind` is "learned" or "random". `share` is the amount added or, if negative, removed.

    `counts` says which edges that changed, and `score` is that of a model trained on the result.
    """

    kind: str
    share: float
    counts: EditCounts
    score: float


def count_edits(before: Graph, after: Graph) -> EditCounts:
    """What differs in `after`, by the classes in `before.y`. Nodes of class -1 are left out.

    >>> before = Graph.from_edges([(0, 1), (1, 2)], y=[0, 1, 0])
    >>> count_edits(before, Graph.from_edges([(0, 1), (0, 2)]))
    EditCounts(intra_added=1, inter_added=0, intra_removed=0, inter_removed=1)
    """
    if before.num_nodes != after.num_nodes:
        raise ValueError(f"the graphs have {before.num_nodes} and {after.num_nodes} nodes")
    classes, counts = _classes(before), []
    for old, new in (before, after), (after, before):
        u, v = classes[unlinked(old, links(new).pairs)]
        same = (u == v)[(u >= 0) & (v >= 0)]
        counts += [int(same.sum()), int((~same).sum())]
    return EditCounts(*counts)


def random_edits(graph: Graph, remove: float = 0.0, add: float = 0.0, *, rng: Seed = None) -> Graph:
    """As many edits as `learned_edits` makes, but blind.

    `remove` and `add` are fractions of the number of edges.
    """
    rng, cuts = generator(rng), share_of(graph, remove, "remove", 1)
    joins = min(share_of(graph, add, "add", 100), splits.num_non_edges(graph, directed=False))
    new = splits.negative_edges(graph, joins, directed=False, rng=rng)
    return edit(graph, rng.permutation(links(graph).pairs, axis=1)[:, :cuts], new)


def ideal_graph(graph: Graph) -> Graph:
    """One clique for each class, and no other edge. It reads every label, so it only explains.

    >>> links(ideal_graph(Graph([], 4, y=[0, 1, 1, 0]))).pairs.T.tolist()
    [[0, 3], [1, 2]]
    """
    classes = _classes(graph)
    sizes = np.unique(classes[classes >= 0], return_counts=True)[1]
    if (count := int((sizes * (sizes - 1) // 2).sum())) > MAX_IDEAL_PAIRS:
        raise ValueError(
            f"the cliques would have {count:,} edges; the limit is {MAX_IDEAL_PAIRS:,}"
        )
    empty = Graph([], graph.num_nodes, graph.x, graph.y, node_ids=graph.node_ids, ptr=graph.ptr)
    return edit(empty, add=pairs_within(graph, classes))


def edit_curves(
    trainer: Trainer,
    shares: Iterable[float] = (-0.4, -0.2, -0.1, 0.0, 0.2, 0.4, 0.8),
    stage: str = "val",
) -> list[CurvePoint]:
    """Train once for each amount of learned and of random editing, for `viz.draw_edit_curves`.

    `trainer` is a `Trainer`. Each of the `shares` is an amount of edges to add or, if negative, to
    remove, as a fraction of those that there are.
    """
    graph, points = trainer.graph, []
    _classes(graph)
    z = edge_embedding(graph, progress=trainer.progress, rng=trainer.seed)
    for share in shares:
        amounts = max(-share, 0), max(share, 0)
        edits = {
            "learned": learned_edits(graph, z, *amounts),
            "random": random_edits(graph, *amounts, rng=trainer.seed),
        }
        for kind, edited in edits.items():
            with seeded(trainer.seed):
                result = trainer.train(on_graph(trainer.task, edited)) if share else trainer.plain
            points.append(CurvePoint(kind, share, count_edits(graph, edited), result.score(stage)))
    return points


def _classes(graph: Graph) -> np.ndarray:
    if graph.y is None or graph.y.shape != (graph.num_nodes,) or graph.y.dtype.kind not in "biu":
        raise ValueError("this needs a graph whose y has one class number for each node")
    return graph.y.astype(np.int64)
