"""Models for whole graphs: one that classifies a graph, and one that compares two."""

from typing import Any

import numpy as np

from tinygnn import nn
from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.models.gnn import GNN
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, seeded


class GraphClassifier(nn.Module):
    """logits = Linear(readout(x) || readout(h1) || ... || readout(hK)), as in the GIN paper.

    Early layers see small patterns and late ones large patterns, so all are kept. `dropout` acts on
    the graph vector, and the other `options` go to the `GNN` that computes h1 to hK. Without
    `every_layer`, or with the option `jk`, only that GNN's output is read out. `layer` is one of
    `LAYERS`. The logits are (graphs, out_channels).

    Xu et al. 2019, https://arxiv.org/abs/1810.00826

    >>> two_graphs = Graph([[0], [1]], 3, ptr=[0, 2, 3])
    >>> GraphClassifier("gin", 1, 8, out_channels=5)([[1], [2], [3]], two_graphs).shape
    (2, 5)
    """

    def __init__(
        self,
        layer: str,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        *,
        readout: str = "sum",
        every_layer: bool = True,
        dropout: float = 0.0,
        rng: Seed = None,
        **options: Any,
    ) -> None:
        self.readout, self.dropout = readout, dropout
        self.every_layer = every_layer and not options.get("jk")
        with seeded(rng):
            self.encoder = GNN(layer, in_channels, hidden_channels, **options)
            width = sum(self.encoder.widths) if self.every_layer else self.encoder.out_channels
            self.output = nn.Linear(width, out_channels)

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, in_channels) -> (graphs, out_channels)."""
        states = self.encoder.states(x, graph)
        states = [x, *states] if self.every_layer else [self.encoder.finish(states)]
        vector = F.cat([nn.readout(h, graph, self.readout) for h in states], dim=1)
        return self.output(F.dropout(vector, self.dropout, self.training))


class Siamese(nn.Module):
    """logit that g and h are isomorphic = bias - ln(1 + |encoder(g) - encoder(h)|_1)

    `encoder` gives one row for each graph, as `GraphClassifier` does. In a batch, graphs 2i and
    2i + 1 are pair i. Isomorphic graphs get one embedding from any GNN, trained or not, so what
    training teaches is to move the others apart.

    >>> Siamese(nn.readout)([[1], [2], [3]], Graph([], 3, ptr=[0, 2, 3]))  # 1 + 2 against 3
    Tensor([1.], requires_grad=True)
    """

    def __init__(self, encoder: nn.Module) -> None:
        self.encoder, self.bias = encoder, nn.Parameter(np.ones(1, np.float32))

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """(pairs,)"""
        if graph.num_graphs % 2:
            raise ValueError(f"a batch of pairs cannot hold {graph.num_graphs} graphs")
        z = self.encoder(x, graph)
        return self.bias - (1 + abs(z[0::2] - z[1::2]).sum(1)).log()
