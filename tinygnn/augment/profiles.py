"""What each node is about, in a few numbers, so that nodes which are alike can be joined.

An auto-encoder learns the edges that the classifier has already, so its new ones tell it little.
A profile draws on the features and on the classifier's own guesses. This is not in the paper.
"""

import numpy as np
from scipy.sparse import diags_array, issparse

from tinygnn import nn
from tinygnn.augment.pairs import simple_graph
from tinygnn.augment.predictor import scaled_features
from tinygnn.augment.trainer import Trainer, probabilities
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn.gcn import gcn_norm
from tinygnn.randomness import Seed, generator

HOPS, RESTART = 8, 0.1  # of the smoothing
POWER_STEPS = 3
NOTE = "the edits came from node profiles, which are tinygnn's addition and not the paper's method"


def feature_profiles(graph: Graph, channels: int = 64, *, rng: Seed = None) -> np.ndarray:
    """The rows of S x v at length 1, (N, at most `channels`), so a dot product is a cosine.

    S smooths over the graph, as personalised PageRank does: h <- 0.9 A_hat h + 0.1 x.
    v holds the main directions of S x, found by power iteration. S x itself is never built.

    >>> z = feature_profiles(Graph.from_edges([(0, 1), (2, 3)]))
    >>> (z @ z[0]).round(1).clip(0).tolist()  # node 0 is like node 1, and unlike 2 and 3
    [1.0, 1.0, 0.0, 0.0]
    """
    x, (looped, a_hat) = scaled_features(graph), gcn_norm(simple_graph(graph))
    if issparse(x):  # a bag of words, in which the rare ones say most: tf-idf
        x = x @ diags_array(np.log((graph.num_nodes + 1) / (x != 0).sum(axis=0).clip(1)))
        x = (diags_array((x * x).sum(axis=1).clip(1e-30) ** -0.5) @ x).astype(np.float32)

    def smooth(start: np.ndarray) -> np.ndarray:
        h = start
        for _ in range(HOPS):
            h = (1 - RESTART) * nn.propagate(looped, h, a_hat).data + RESTART * start
        return h

    v = generator(rng).standard_normal((x.shape[1], channels), np.float32)
    for _ in range(POWER_STEPS):
        v = np.linalg.qr(x.T @ smooth(smooth(x @ v))).Q  # S is symmetric
    return F.normalize(smooth(x @ v)).data


def profiles(trainer: Trainer) -> np.ndarray:
    """Each node's feature profile, followed by the plain model's probability for each class.

        z[u] . z[v] = the cosine of their smoothed features + P(they have the same class)

    The second term is highest where the model is sure of v, so doubtful nodes get sure neighbours.
    """
    z = trainer.shared("profiles", lambda: feature_profiles(trainer.graph))
    if not trainer.has_classes:
        return z
    p = probabilities(trainer.plain)
    longest = np.linalg.norm(p, axis=1).max()  # above 1 only if a node can have several labels
    return np.hstack([z, p / max(longest, 1)], dtype=np.float32)
