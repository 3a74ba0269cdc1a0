"""R-GCN in front of an embedding model (Schlichtkrull et al. 2018), arxiv.org/abs/1703.06103."""

from tinygnn import nn
from tinygnn.autograd import Tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, generator


class RGCNEncoder(nn.Module):
    """h' = h + RGCNConv(h), `num_layers` times with a ReLU between: an entity sees its neighbours.

    graph           the training facts, from `Triples.graph()`, and no others
    num_relations   without their inverses
    channels        the real numbers in an entity's vector
    num_bases       see `nn.RGCNConv`
    edge_dropout    the share of the edges that each training step hides. A training fact is an
                    edge too, and without this the model would learn to read it off.
    rng             draws the weights

    Schlichtkrull et al. 2018, https://arxiv.org/abs/1703.06103

    >>> from tinygnn.knowledge import DistMult, Triples
    >>> data = Triples.from_names([("a", "r", "b"), ("b", "r", "c")])
    >>> DistMult(3, 1, 8, encoder=RGCNEncoder(data.graph(), 1, 8))([0], [0]).shape
    (1, 3)
    """

    def __init__(
        self,
        graph: Graph,
        num_relations: int,
        channels: int,
        num_layers: int = 1,
        num_bases: int | None = None,
        edge_dropout: float = 0.5,
        *,
        rng: Seed = None,
    ) -> None:
        self.graph, self.edge_dropout, rng = graph, edge_dropout, generator(rng)
        self.layers = nn.ModuleList(
            nn.RGCNConv(channels, channels, 2 * num_relations, num_bases, rng=rng)
            for _ in range(num_layers)
        )

    def forward(self, h: Tensor) -> Tensor:
        """(entities, channels) -> the same shape."""
        graph = self.graph
        if self.training:
            graph = graph.replace(
                edge_mask=generator().random(graph.num_edges) >= self.edge_dropout
            )
        for i, layer in enumerate(self.layers):
            h = h + layer(F.relu(h) if i else h, graph)
        return h
