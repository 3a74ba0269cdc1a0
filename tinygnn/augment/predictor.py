"""The edge predictors: graph auto-encoders, which learn to tell edges from other pairs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import diags_array, eye_array, issparse

from tinygnn import models, nn, splits, train
from tinygnn.augment.pairs import links, simple_graph
from tinygnn.autograd import Tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.randomness import generator

MAX_EXAMPLES = 30_000  # edges in one step; a larger graph shows a fresh sample each time
FEATURE_LENGTH = 4.0  # that of a 0/1 row with 16 words


class Reconstruction(train.Task):
    """Tell a graph's edges from as many non-edges: the edge predictor's loss, L_ep.

    The paper sums over all N x N pairs and weighs edges and non-edges equally. Sampling the
    non-edges estimates that without bias.
    """

    objective = train.objectives.LINKS

    def __init__(self, graph: Graph, x: Any = None) -> None:
        """The predictor reads `x`, or else the graph's own features."""
        x = scaled_features(graph) if x is None else x
        self.pairs, self.graph = links(graph).pairs, simple_graph(graph).replace(x=x)

    def batches(self, stage: str) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        return [self.examples()]

    def examples(self) -> tuple[np.ndarray, np.ndarray]:
        """Edges and non-edges, (2, k), and which of them are edges, (k,)."""
        edges = self.pairs
        if edges.shape[1] > MAX_EXAMPLES:
            edges = edges[:, generator().integers(edges.shape[1], size=MAX_EXAMPLES)]
        count = min(edges.shape[1], splits.num_non_edges(self.graph))
        pairs = np.hstack([edges, splits.negative_edges(self.graph, count)])
        return pairs, (np.arange(pairs.shape[1]) < edges.shape[1]).astype(np.float32)

    def inputs(self, batch: tuple) -> tuple[Any, ...]:
        return self.graph.x, self.graph, batch[0]

    def select(self, output: Tensor, batch: tuple) -> tuple[Tensor, np.ndarray]:
        return output.squeeze(1), batch[1]

    def embed(self, predictor: models.GAE) -> Tensor:
        """z, (N, channels). The higher z[u] . z[v], the likelier an edge."""
        return predictor.encode(self.graph.x, self.graph)

    def fit(self, predictor: models.GAE, epochs: int, progress: bool = False) -> models.GAE:
        """Train `predictor`, unless there is no edge to learn from."""
        if epochs and self.pairs.size:
            train.fit(predictor, self, epochs=epochs, validate=False, progress=progress)
        return predictor.eval()


class NonNegative(nn.Module):
    """z = relu(GCN(GCN(x))), so that every z[u] . z[v] is at least 0: GAug-O's encoder."""

    def __init__(self, in_channels: int, hidden: int = 128, channels: int = 32) -> None:
        self.gnn = models.GNN("gcn", in_channels, hidden, channels, act="identity")

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        return F.relu(self.gnn(x, graph))


def scaled_features(graph: Graph) -> Any:
    """The features on one scale, whichever the classifier wants them on.

    From rows that sum to 1, the predictor learns little but the degrees, and joins hubs. Dividing
    each row by its largest entry turns a normalised bag of words back into 0s and 1s.
    """
    if not graph.num_nodes:
        raise ValueError("an edge predictor needs a graph with at least one node")
    if not graph.num_features:
        return eye_array(graph.num_nodes, dtype=np.float32, format="csr")
    x = graph.x.astype(np.float64)
    if not np.isfinite(x.data if issparse(x) else x).all():
        raise ValueError("the features have NaN or infinite values")
    if issparse(x):
        largest = abs(x).max(axis=1).toarray().ravel()
    else:
        x = x.reshape(len(x), -1)
        x = x - x.mean(axis=0)
        largest = abs(x).max(axis=1)
    x = diags_array(1 / np.where(largest > 0, largest, 1)) @ x
    length = np.sqrt((x * x).sum() / graph.num_nodes)  # of a typical row
    return (x * (FEATURE_LENGTH / (length or 1))).astype(np.float32)
