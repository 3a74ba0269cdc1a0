"""The usual network for molecules (Hu et al. 2020), https://arxiv.org/abs/2005.00687."""

from typing import Any

from tinygnn import nn
from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.models.gnn import GNN
from tinygnn.randomness import Seed, seeded


class MoleculeGNN(nn.Module):
    """out = MLP(readout(GNN(atom_encoder(x))))

    x has `in_channels` one-hot columns, so the atom encoder, a Linear layer, sums one embedding of
    `hidden_channels` for each of the atom's properties. With `layer` "gine", each layer has a bond
    encoder of the same kind. `readout` is "sum", "mean" or "max", the MLP gives `out_channels`,
    `rng` seeds the weights, and the other `options` go to `GNN`.

    Hu et al. 2020, https://arxiv.org/abs/2005.00687

    >>> water_and_neon = Graph.from_edges([(0, 1), (0, 2)], 4).replace(ptr=[0, 3, 4])
    >>> x = [[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]
    >>> MoleculeGNN("gin", 3, 8, 1)(x, water_and_neon).shape
    (2, 1)
    """

    def __init__(
        self,
        layer: str,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        *,
        readout: str = "sum",
        rng: Seed = None,
        **options: Any,
    ) -> None:
        self.readout = readout
        with seeded(rng):
            self.atom_encoder = nn.Linear(in_channels, hidden_channels)
            self.encoder = GNN(layer, hidden_channels, hidden_channels, **options)
            sizes = [self.encoder.out_channels, hidden_channels, out_channels]
            self.head = nn.MLP(sizes, norm=None)

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, in_channels) -> (graphs, out_channels)."""
        h = self.encoder(self.atom_encoder(x), graph)
        return self.head(nn.readout(h, graph, self.readout))
