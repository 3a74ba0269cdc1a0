"""How good an embedding is: at ranking graphs, and as the input of a linear classifier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tinygnn import distance, nn, optim, train, wl
from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.metrics.inputs import as_array, paired
from tinygnn.splits import Split


class Ranking(NamedTuple):
    """Means over the queries: Kendall's tau-b, Spearman's rho, and precision at k."""

    tau: float
    rho: float
    precision: float


def precision_at_k(true: ArrayLike, found: ArrayLike, k: int = 10) -> float:
    """The share of the k nearest by `found` that are among the k nearest by `true`.

    Both are (queries, graphs) distances. A graph that ties with the true k-th counts as right.
    Where `found` ties at the k-th place, the result is the mean over all ways to break the tie.

    >>> precision_at_k([[1, 2, 2, 3]], [[0, 9, 5, 5]], k=2)  # graph 0, then graph 2 or 3
    0.75
    """
    true, found = np.atleast_2d(*paired(true, found))
    if not 1 <= k <= true.shape[1]:
        raise ValueError(f"k must be from 1 to the number of graphs, {true.shape[1]}, not {k}")
    right = true <= np.sort(true, axis=1)[:, k - 1 : k]
    last = np.sort(found, axis=1)[:, k - 1 : k]
    sure, tied = found < last, found == last
    share = (k - sure.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    return float((right * (sure + tied * share)).sum(axis=1).mean() / k)


def ranking(true: ArrayLike, found: ArrayLike, k: int = 10) -> Ranking:
    """Compare two (queries, graphs) matrices of distances, row by row.

    Tau-b leaves tied pairs out of its denominators, and rho gives ties their mean rank. A row in
    which either side is constant has no order, and scores 0 on both.

    >>> [round(score, 3) for score in ranking([[1, 2, 3]], [[1, 3, 2]], k=1)]
    [0.333, 0.5, 1.0]
    """
    from scipy.stats import kendalltau, spearmanr

    rows = zip(*np.atleast_2d(*paired(true, found)))
    scores = [
        (kendalltau(a, b)[0], spearmanr(a, b)[0]) if np.ptp(a) and np.ptp(b) else (0, 0)
        for a, b in rows
    ]
    tau, rho = np.mean(scores, axis=0).tolist()
    return Ranking(tau, rho, precision_at_k(true, found, k))


def classify(z: ArrayLike, y: ArrayLike, split: Split) -> float:
    """The test accuracy of logistic regression on frozen embeddings z (graphs, D).

    The inputs are whitened on the training part. The validation loss chooses how far the weak
    directions are stretched.
    """
    z, classes = as_array(z, "z").astype(np.float64), np.unique(y, return_inverse=True)[1]
    if z.ndim != 2 or classes.shape != (len(z),):
        raise ValueError(f"z {z.shape} needs one row for each class in y {classes.shape}")
    z = z - z[split.train].mean(axis=0)
    variance, axes = np.linalg.eigh(z[split.train].T @ z[split.train] / len(z[split.train]))
    tried = []
    for floor in (1e-2, 1e-4, 1e-6, 1e-8):
        x = z @ axes / np.sqrt(abs(variance) + floor * (variance[-1] or 1))
        # Each graph is one node here, in a graph without edges.
        task = train.NodeTask(Graph([], x=x.astype(np.float32), y=classes), split)
        model = _Linear(x.shape[1], classes.max() + 1, rng=0)  # convex: any start will do
        optimizer = optim.Adam(model.parameters(), 0.05, weight_decay=0.01)
        train.fit(model, task, optimizer, epochs=150, validate=False, progress=False)
        tried.append((train.evaluate(model, task, "val").loss, model, task))
    _, model, task = min(tried, key=lambda attempt: attempt[0])
    return train.evaluate(model, task, "test").score


class _Linear(nn.Linear):
    """A Linear layer that a task can call as model(x, graph)."""

    def forward(self, x: TensorLike, graph: Graph | None = None) -> Tensor:
        return super().forward(x)


def seen_before(test: Sequence[Graph], training: Sequence[Graph]) -> np.ndarray:
    """For each test graph, the first training graph that is isomorphic to it, or -1.

    Such a graph tests memory, not generalisation. Labels count. WL finds the candidates, and an
    edit distance of 0 proves each.

    >>> seen_before([Graph([], 2), Graph([], 3)], [Graph([], 1), Graph([], 2)]).tolist()
    [1, -1]
    """
    test, training = list(test), list(training)
    classes = wl.graph_classes(test + training).tolist()
    candidates: dict[int, list[int]] = {}
    for j, kind in enumerate(classes[len(test) :]):
        candidates.setdefault(kind, []).append(j)

    def twin(graph: Graph, kind: int) -> int:
        return next((j for j in candidates.get(kind, []) if _isomorphic(graph, training[j])), -1)

    return np.array([twin(graph, kind) for graph, kind in zip(test, classes)], int)


def _isomorphic(g: Graph, h: Graph) -> bool:
    try:
        return distance.ged(g, h, limit=10**7) == 0
    except distance.WorkLimitError as stop:
        if stop.lower == 0:
            raise
        return False
