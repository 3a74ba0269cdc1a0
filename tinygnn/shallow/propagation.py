"""Spread the known labels along the edges. Nothing is trained; neighbours are assumed alike."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.features.adjacency import inverse, scaled, weighted
from tinygnn.graph import Graph
from tinygnn.transforms.subgraphs import node_numbers


def label_propagation(
    graph: Graph, y: ArrayLike, known: ArrayLike, alpha: float = 0.9, steps: int = 50
) -> np.ndarray:
    """(N, classes) scores, whose largest is the prediction. From h = start, `steps` times:

        h = alpha D^-1/2 A D^-1/2 h + (1 - alpha) start

    graph  its weights count, and its directions do not
    y      (N,) classes or (N, k) numbers. Only the rows of `known` are read.
    known  the training nodes, as numbers or a mask. `start` is their y, one-hot, and 0 elsewhere.
    alpha  how much comes from the neighbours

    A node that no label reaches keeps a row of 0.
    Zhou et al. 2003, "Learning with Local and Global Consistency".

    >>> path = Graph.from_edges([(0, 1), (1, 2), (2, 3)])
    >>> label_propagation(path, [0, -1, -1, 1], known=[0, 3]).argmax(axis=1)
    array([0, 0, 1, 1])
    """
    known, labels = _known_labels(graph, y, known)
    start = np.zeros((graph.num_nodes, labels.shape[1]))
    start[known] = labels
    return _spread(graph, start, alpha, steps)


def correct(
    graph: Graph,
    guess: ArrayLike,
    y: ArrayLike,
    known: ArrayLike,
    alpha: float = 0.8,
    steps: int = 50,
) -> np.ndarray:
    """guess + its errors on the known nodes, spread: a model errs alike on neighbouring nodes.

    `guess` is (N, classes) probabilities; `y`, `known`, `alpha` and `steps` are as for
    `label_propagation`. Each node's correction is scaled to the mean size of a known error, the
    paper's "autoscale".

    >>> correct(Graph.from_edges([(0, 1)]), [[0.6, 0.4], [0.5, 0.5]], [0, -1], known=[0])
    array([[1. , 0. ],
           [0.9, 0.1]])
    """
    guess = np.asarray(guess, np.float64)
    if guess.ndim != 2 or len(guess) != graph.num_nodes or not np.allclose(guess.sum(1), 1, 0.01):
        raise ValueError("guess needs a row of probabilities for each node: apply softmax first")
    known, labels = _known_labels(graph, y, known, guess.shape[1])
    error = np.zeros_like(guess)
    error[known] = labels - guess[known]
    spread = _spread(graph, error, alpha, steps)
    scale = abs(error).sum() / len(known) * inverse(abs(spread).sum(axis=1, keepdims=True))
    return guess + np.where(scale > 1000, 1, scale) * spread  # a faint trace is not blown up


def correct_and_smooth(
    graph: Graph,
    guess: ArrayLike,
    y: ArrayLike,
    known: ArrayLike,
    correction_alpha: float = 0.8,
    smoothing_alpha: float = 0.8,
    steps: int = 50,
) -> np.ndarray:
    """(N, classes) scores: `correct` the guess, put in the known labels, and spread the result.

    `y`, `known` and `steps` are as for `correct`. The first stage has `correction_alpha` as its
    alpha, and the second `smoothing_alpha`. Huang et al. 2021, https://arxiv.org/abs/2010.13993

    >>> guess = [[0.6, 0.4], [0.3, 0.7]]
    >>> correct_and_smooth(Graph.from_edges([(0, 1)]), guess, [0, -1], [0]).argmax(axis=1)
    array([0, 0])
    """
    start = correct(graph, guess, y, known, correction_alpha, steps)
    known, labels = _known_labels(graph, y, known, start.shape[1])
    start[known] = labels
    return _spread(graph, start, smoothing_alpha, steps)


def _spread(graph: Graph, start: np.ndarray, alpha: float, steps: int) -> np.ndarray:
    if not 0 <= alpha <= 1 or not 0 <= steps <= 10**5:
        raise ValueError(f"alpha is from 0 to 1 and steps from 0 to 100,000, not {alpha}, {steps}")
    adjacency = weighted(graph)
    adjacency = (adjacency + adjacency.T).tocsr()
    root = np.sqrt(inverse(adjacency.sum(axis=1)))
    step, h, restart = scaled(adjacency, alpha * root, root), start, (1 - alpha) * start
    for _ in range(steps):
        h = step @ h + restart
    return h


def _known_labels(
    graph: Graph, y: ArrayLike, known: ArrayLike, classes: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The known nodes' numbers, and a row for each: its class as a one-hot row, or its numbers."""
    known, y = node_numbers(graph, known), np.asarray(y)
    if y.shape[:1] != (graph.num_nodes,) or not len(known):
        raise ValueError(f"y needs a row for each of the {graph.num_nodes} nodes, and one known")
    labels, are_classes = y[known], y.ndim == 1 and y.dtype.kind in "biu"
    if labels.min() < 0 if are_classes else not np.isfinite(labels).all():
        raise ValueError("a known node has no label: its y is negative or NaN")
    if are_classes:
        labels = labels[:, None] == np.arange(classes or int(y.max()) + 1)
    return known, labels.reshape(len(known), -1).astype(np.float64)
