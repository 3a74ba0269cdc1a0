"""The GPS graph transformer layer (Rampasek et al. 2022), https://arxiv.org/abs/2205.12454."""

from tinygnn.autograd import Tensor, TensorLike
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn._inputs import graph_layer, sender_rows
from tinygnn.nn.basic import ACTIVATIONS, NORMS, Dropout, LayerNorm, Linear, choose
from tinygnn.nn.containers import Sequential
from tinygnn.nn.message_passing import readout
from tinygnn.nn.module import Module
from tinygnn.nn.self_attention import SelfAttention
from tinygnn.randomness import Seed, seeded


class GPSConv(Module):
    """A local layer and attention over the whole graph, side by side, and then an MLP:

        s = norm1(h + conv(h)) + norm2(h + attn(h))
        h' = norm3(s + mlp(s))

    `conv` is any graph layer from `channels` to `channels`; None leaves a plain transformer layer.
    `heads` and `max_distance` go to `SelfAttention`. `dropout` follows conv, attn and both layers
    of the MLP, whose activation is `act`. `norm` is "batch_norm", None, or "layer_norm", which as
    in PyG's GPSConv standardises all numbers of one graph together. `rng` seeds the weights.

    Rampášek et al. 2022, https://arxiv.org/abs/2205.12454

    >>> from tinygnn.nn import GCNConv
    >>> GPSConv(2, GCNConv(2, 2), heads=2)([[1, 0], [0, 1], [1, 1]], Graph([[0], [1]], 3)).shape
    (3, 2)
    """

    def __init__(
        self,
        channels: int,
        conv: Module | None,
        heads: int = 1,
        dropout: float = 0.0,
        act: str = "relu",
        *,
        norm: str | None = "batch_norm",
        max_distance: int | None = None,
        rng: Seed = None,
    ) -> None:
        self.conv, self.dropout = conv, dropout
        with seeded(rng):
            self.attn = SelfAttention(channels, heads, max_distance)
            self.mlp = Sequential(
                Linear(channels, 2 * channels),
                choose("activation", act, ACTIVATIONS)(),
                Dropout(dropout),
                Linear(2 * channels, channels),
                Dropout(dropout),
            )
        self.norm1, self.norm2, self.norm3 = (choose("norm", norm, NORMS)(channels) for _ in "123")

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, channels) -> (N, channels)."""
        x = sender_rows(graph, x)
        far = F.dropout(self.attn(x, graph), self.dropout, self.training)
        s = _normalise(self.norm2, x + far, graph)
        if self.conv is not None:
            near = F.dropout(self.conv(x, graph), self.dropout, self.training)
            s = s + _normalise(self.norm1, x + near, graph)
        return _normalise(self.norm3, s + self.mlp(s), graph)


def _normalise(norm: Module, h: Tensor, graph: Graph) -> Tensor:
    if not isinstance(norm, LayerNorm):
        return norm(h)

    def graph_mean(values: Tensor) -> Tensor:
        return readout(values.mean(1, keepdim=True), graph, "mean")[graph.batch]

    centred = h - graph_mean(h)
    return centred / (graph_mean(centred * centred) + norm.eps).sqrt() * norm.weight + norm.bias
