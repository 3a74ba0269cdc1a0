"""The standard layers, and the usual ways of getting them wrong, as dense matrices.

Each layer computes g(a node's aggregate), or g(its own features, its aggregate). The weights,
biases and activations all sit in g, so a layer is told by its aggregates.

Here a[v, u] is 1 for an edge u -> v. A row of NaN stands for "anything", as where a wrong layer
divides by a degree of 0 and may have patched that in any way.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Matrix = Callable[[np.ndarray], np.ndarray]  # a -> how much of x[u] node v receives


class Variant(NamedTuple):
    matrix: Matrix | None  # None is the maximum over the neighbours, which no matrix gives
    name: str = ""  # of the mistake; a right variant has none
    advice: str = ""

    def receives(self, a: np.ndarray, x: np.ndarray) -> np.ndarray:
        if self.matrix is not None:
            return self.matrix(a) @ x
        return np.array([x[row > 0].max(0) if row.any() else 0 * x[0] for row in a])


class Equation(NamedTuple):
    text: str
    keeps_own: bool  # whether g also takes the node's own features
    variants: list[Variant]  # the right one first


def looped(a: np.ndarray, times: int = 1) -> np.ndarray:
    return a + times * np.eye(len(a))


def total(a: np.ndarray) -> np.ndarray:
    return a


def mean(a: np.ndarray) -> np.ndarray:
    return a / np.maximum(a.sum(1, keepdims=True), 1)


def scaled(a: np.ndarray, receiver: np.ndarray, sender: np.ndarray | None = None) -> np.ndarray:
    """a[v, u] / sqrt(receiver[v] sender[u]), for two vectors of degrees."""
    product = np.outer(receiver, receiver if sender is None else sender)
    return np.where(a > 0, a / np.sqrt(np.where(product > 0, product, np.nan)), 0)


def symmetric(a: np.ndarray) -> np.ndarray:
    """D^-1/2 A D^-1/2

    >>> symmetric(looped(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])))[1].round(4)
    array([0.4082, 0.3333, 0.4082])
    """
    return scaled(a, a.sum(1))


MISSING = "self-loops missing", "each node must count itself too. Add one loop to every node."
DOUBLED = "self-loops doubled", "a node counts itself twice. Add the loop or the self term once."
UNWANTED = "self-loops added", "in this layer, a node is not one of its own neighbours."
EARLY = "degrees taken before self-loops", "add the loops first, and then count the degrees."
MEAN = "mean in place of sum", "add the messages up; do not divide by how many there are."
SUM = "sum in place of mean", "divide the sum by the number of messages that reach the node."
RAW = "no normalisation", "the messages are added up without being scaled by the degrees."
SENDERS = "degrees of the senders", "a node's degree counts the edges that reach it."
UNDIRECTED = "direction ignored", "an undirected Graph already holds both directions: add none."
REVERSED = (
    "edges reversed",
    "an edge u->v carries a message from u to v. `source` gives the sender's row, and in a dense "
    "A @ x, the receiver is the row of A.",
)
UNNORMALISED = (
    "attention does not sum to 1",
    "the attention must sum to 1 over the edges that reach each node, as after edge_softmax.",
)

GCN = [
    Variant(lambda a: symmetric(looped(a))),
    # DGL's convention. It differs from the one above only on directed graphs.
    Variant(lambda a: scaled(looped(a), a.sum(1) + 1, a.sum(0) + 1)),
    Variant(lambda a: scaled(looped(a), a.sum(0) + 1), *SENDERS),
    Variant(lambda a: scaled(looped(a), a.sum(1)), *EARLY),
    Variant(symmetric, *MISSING),
    Variant(lambda a: scaled(a, a.sum(1) + 1), *MISSING),
    Variant(lambda a: symmetric(looped(a, 2)), *DOUBLED),
    Variant(lambda a: scaled(looped(a, 2), a.sum(1) + 1), *DOUBLED),
    Variant(lambda a: looped(symmetric(looped(a))), *DOUBLED),
    Variant(lambda a: symmetric(looped(a)) / (a.sum(1, keepdims=True) + 1), *MEAN),
    Variant(
        lambda a: mean(looped(a)),
        MEAN[0],
        "GCN sums the messages, each divided by sqrt(degree[u] degree[v]). For the layer that "
        'takes their plain mean, use like="gcn-mean".',
    ),
    Variant(
        lambda a: scaled(looped(a), (a.sum(1) + 1) ** 2),
        "square root missing",
        "divide by sqrt(degree[u] degree[v]), not by the product itself.",
    ),
    Variant(looped, *RAW),
]
GCN_MEAN = [
    Variant(lambda a: mean(looped(a))),
    Variant(lambda a: scaled(looped(a), a.sum(1) ** 2, np.ones(len(a))), *EARLY),
    Variant(mean, *MISSING),
    Variant(lambda a: mean(looped(a, 2)), *DOUBLED),
    Variant(lambda a: mean(looped(a).T).T, *SENDERS),
    Variant(looped, *SUM),
]
SAGE = [
    Variant(mean),
    Variant(total, *SUM),
    Variant(None, "max in place of mean", 'average the neighbours, or use like="sage-max".'),
    Variant(lambda a: mean(looped(a)), *UNWANTED),
    Variant(
        lambda a: a / (a.sum(1, keepdims=True) + 1),
        "degree off by one",
        "divide by max(degree, 1), not by degree + 1.",
    ),
    Variant(lambda a: mean(a.T).T, *SENDERS),
    Variant(lambda a: a / np.maximum(a.sum(0), 1)[:, None], *SENDERS),
]
SAGE_MAX = [
    Variant(None),
    Variant(mean, "mean in place of max", "take the largest value of each feature."),
    Variant(total, "sum in place of max", "take the largest value of each feature."),
]
GIN = [
    Variant(total),
    Variant(mean, *MEAN),
    Variant(None, "max in place of sum", "a maximum forgets how many neighbours there are."),
]


def _attention(edges: Matrix, wrong_loops: list[Variant]) -> list[Variant]:
    """GAT while all its scores are equal. `gat.py` looks at the scores."""
    advice = UNNORMALISED[1]
    return [
        Variant(lambda a: mean(edges(a))),
        *wrong_loops,
        Variant(lambda a: mean(edges(a).T).T, "softmax over senders", advice),
        Variant(lambda a: edges(a) / max(edges(a).sum(), 1), "softmax over all edges", advice),
        Variant(edges, *UNNORMALISED),
        Variant(lambda a: mean(edges(a)) ** 2, MEAN[0], "the softmax has already divided: add."),
    ]


GAT = _attention(looped, [Variant(mean, *MISSING), Variant(lambda a: mean(looped(a, 2)), *DOUBLED)])
GAT_NO_LOOPS = _attention(total, [Variant(lambda a: mean(looped(a)), *UNWANTED)])


def misdirected(right: Variant) -> list[Variant]:
    """The right layer on the wrong edges."""
    if (matrix := right.matrix) is None:
        return []
    return [
        Variant(lambda a: matrix(a.T), *REVERSED),
        Variant(lambda a: matrix(np.maximum(a, a.T)), *UNDIRECTED),
        Variant(lambda a: matrix(a + a.T), *UNDIRECTED),
    ]


EQUATIONS = {
    "gcn": Equation("W (sum over N(v) and v of h[u] / sqrt(degree[u] degree[v]))", False, GCN),
    "gcn-mean": Equation("W (mean over N(v) and v of h[u])", False, GCN_MEAN),
    "sage": Equation("W1 h[v] + W2 (mean over N(v) of h[u])", True, SAGE),
    "sage-max": Equation("W1 h[v] + W2 (max over N(v) of h[u])", True, SAGE_MAX),
    "gat": Equation("sum over N(v) and v of softmax(score)[u, v] W h[u]", True, GAT),
    "gat-no-loops": Equation("sum over N(v) of softmax(score)[u, v] W h[u]", True, GAT_NO_LOOPS),
    "gin": Equation("MLP((1 + eps) h[v] + sum over N(v) of h[u])", False, GIN),
}
