"""GAug-M (Zhao et al. 2021): modify the graph once, then train and predict on the result."""

from dataclasses import replace

import numpy as np

from tinygnn import models, sparse
from tinygnn.augment.pairs import edit, links, nearest_non_edges, share_of, top_non_edges, unlinked
from tinygnn.augment.predictor import Reconstruction
from tinygnn.augment.profiles import NOTE, profiles
from tinygnn.augment.trainer import Result, Trainer, on_graph
from tinygnn.autograd import no_grad
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, seeded


def edge_embedding(
    graph: Graph,
    epochs: int = 200,
    hidden: int = 128,
    channels: int = 64,
    *,
    progress: bool = False,
    rng: Seed = None,
) -> np.ndarray:
    """z, (N, channels), from a variational auto-encoder: M[u, v] = sigmoid(z[u] . z[v]).

    Its encoder is a two-layer GCN of width `hidden`, trained for `epochs`.
    """
    task = Reconstruction(graph)
    with seeded(rng):
        encoder = models.GNN("gcn", task.graph.num_features, hidden, 2 * channels, act="elu")
        predictor = task.fit(models.VGAE(encoder), epochs, progress)
    with no_grad():
        return task.embed(predictor).data.copy()


def learned_edits(graph: Graph, z: np.ndarray, remove: float = 0.0, add: float = 0.0) -> Graph:
    """Cut the edges with the lowest z[u] . z[v], and join the non-edges with the highest.

    `remove` and `add` are shares of the original number of linked pairs.

    Zhao et al. 2021, https://arxiv.org/abs/2006.06830

    >>> z = np.array([[1.0], [1.0], [-1.0], [-1.0]])  # 0 and 1 are alike, and so are 2 and 3
    >>> links(learned_edits(Graph.from_edges([(0, 1), (1, 2)], 4), z, 0.5, 0.5)).pairs.T.tolist()
    [[0, 1], [2, 3]]
    """
    cuts, joins = share_of(graph, remove, "remove", 1), share_of(graph, add, "add", 100)
    new = top_non_edges(graph, z, joins)
    pairs, n, z = links(graph).pairs, graph.num_nodes, np.asarray(z, np.result_type(z, np.float32))
    scores = sparse.edge_dot(sparse.Edges(pairs[0], pairs[1], n, n), z, z)
    return edit(graph, pairs[:, np.argsort(scores, kind="stable")[:cuts]], new)


def gaug_m(
    trainer: Trainer,
    remove: float = 0.0,
    add: float = 0.0,
    predictor_epochs: int = 200,
    neighbours: int = 0,
) -> Result:
    """Train on an edited graph.

    `remove` and `add` are the paper's `learned_edits`. With `neighbours`, each node is also joined
    to that many others, those whose `profiles` score highest with its own.
    """
    graph = edited = trainer.graph
    if remove or add:
        z = trainer.shared(
            ("vgae", predictor_epochs),
            lambda: edge_embedding(graph, predictor_epochs, progress=trainer.progress),
        )
        edited = learned_edits(graph, z, remove, add)
    if neighbours:
        nearest = nearest_non_edges(graph, profiles(trainer), neighbours)
        edited = edit(edited, add=unlinked(edited, nearest))
    result = trainer.train(on_graph(trainer.task, edited))
    return replace(result, note=NOTE) if neighbours else result
