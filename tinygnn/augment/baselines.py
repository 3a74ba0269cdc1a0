"""DropEdge and AdaEdge, which edit a graph at random and by the model's own predictions."""

import numpy as np

from tinygnn import transforms
from tinygnn.augment.pairs import edit, links, pairs_within, share_of, unlinked
from tinygnn.augment.trainer import (
    Redrawn,
    Result,
    Trainer,
    is_multi_label,
    on_graph,
    probabilities,
)
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator


def dropedge(trainer: Trainer, p: float = 0.2) -> Result:
    """Each training step drops a random share p of the edges (Rong et al. 2020)."""
    return trainer.train(Redrawn(trainer.task, lambda: transforms.drop_edges(trainer.graph, p)))


def adaedge(
    trainer: Trainer, remove: float = 0.5, add: float = 0.5, trusted: float = 0.5, rounds: int = 3
) -> Result:
    """Edit by the predictions and train anew, while validation improves (Chen et al. 2020).

    Only the `trusted` share of the nodes, those with the most confident predictions, is edited.
    """
    if rounds < 1 or not 0 < trusted <= 1:
        raise ValueError(f"rounds is at least 1 and trusted in (0, 1], not {rounds} and {trusted}")
    last, results = trainer.plain, []
    for _ in range(rounds):
        p = probabilities(last)
        if is_multi_label(last):  # two nodes agree if they have the same set of labels
            classes = np.unique(p > 0.5, axis=0, return_inverse=True)[1].ravel()
            confidence = np.maximum(p, 1 - p).mean(axis=1)
        else:
            classes, confidence = p.argmax(axis=1), p.max(axis=1)
        # A share, not a fixed level, because models differ widely in how confident they get.
        sure = confidence >= np.quantile(confidence, 1 - trusted)
        graph = class_edits(last.graph, np.where(sure, classes, -1), remove, add)
        results.append(trainer.train(on_graph(trainer.task, graph)))
        if results[-1].signed_val <= last.signed_val:
            break
        last = results[-1]
    return max(results, key=lambda result: result.signed_val)


def class_edits(
    graph: Graph, classes: np.ndarray, remove: float = 0.0, add: float = 0.0, *, rng: Seed = None
) -> Graph:
    """Cut random edges between classes, and join random pairs within them.

    `remove` and `add` are the most that is done, as shares of the linked pairs. Nodes of class -1
    are left alone. With the true labels, these are the "ideal" edits.

    >>> path = Graph.from_edges([(0, 1), (1, 2)])
    >>> links(class_edits(path, [0, 1, 0], remove=1, add=1)).pairs.T.tolist()
    [[0, 2]]
    """
    rng, classes, old = generator(rng), np.asarray(classes), links(graph).pairs
    if classes.shape != (graph.num_nodes,) or classes.dtype.kind not in "biu":
        raise ValueError(f"classes needs an integer for each of the {graph.num_nodes} nodes")
    cuts, joins = share_of(graph, remove, "remove", 1), share_of(graph, add, "add", 100)
    classes = classes.astype(np.int64)
    ends = classes[old]
    between = old[:, (ends[0] != ends[1]) & (ends.min(axis=0) >= 0)]

    # Some of the pairs drawn are linked already, so draw more than are needed.
    within = unlinked(graph, pairs_within(graph, classes, 1.1 * joins + old.shape[1] + 30, rng))
    cut, joined = rng.permutation(between, axis=1), rng.permutation(within, axis=1)
    return edit(graph, cut[:, :cuts], joined[:, :joins])
