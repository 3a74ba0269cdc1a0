"""The GPS graph transformer (Rampasek et al. 2022), https://arxiv.org/abs/2205.12454."""

from tinygnn import nn
from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.models.layers import LayerOptions, layer_spec
from tinygnn.randomness import Seed, seeded


class GPS(nn.Module):
    """out = MLP(readout(h)), where h = Linear(x) has passed `num_layers` of `nn.GPSConv`.

    Attention does not see the edges, so some of the `in_channels` of x should say where a node is:
    see `features.random_walk_encoding` and `laplacian_encoding`. h has `hidden_channels`, and each
    graph gets `out_channels`. `layer` names the local layer in `LAYERS`, which reads `edge_dim`
    edge features. `heads`, `dropout`, `act`, `norm` and `max_distance` go to `nn.GPSConv`.
    `readout` is "sum", "mean" or "max", and `rng` seeds the weights.

    Rampášek et al. 2022, https://arxiv.org/abs/2205.12454

    >>> GPS("gin", 1, 8, 5)([[1], [2], [3]], Graph([[0], [1]], 3, ptr=[0, 2, 3])).shape
    (2, 5)
    """

    def __init__(
        self,
        layer: str,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        *,
        num_layers: int = 4,
        heads: int = 4,
        dropout: float = 0.0,
        act: str = "relu",
        norm: str | None = "batch_norm",
        max_distance: int | None = None,
        edge_dim: int | None = None,
        readout: str = "sum",
        rng: Seed = None,
    ) -> None:
        self.readout, width = readout, hidden_channels
        local = LayerOptions(False, width, heads=heads, edge_dim=edge_dim)
        with seeded(rng):
            self.node_encoder = nn.Linear(in_channels, width)
            convs = [layer_spec(layer)(width, width, local) for _ in range(num_layers)]
            self.layers = [
                nn.GPSConv(width, conv, heads, dropout, act, norm=norm, max_distance=max_distance)
                for conv in convs
            ]
            self.head = nn.MLP([width, width, out_channels], norm=None)

    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, in_channels) -> (graphs, out_channels)."""
        h = self.node_encoder(x)
        for layer in self.layers:
            h = layer(h, graph)
        return self.head(nn.readout(h, graph, self.readout))
