"""Graph attention (Velickovic et al. 2018), https://arxiv.org/abs/1710.10903."""

import numpy as np

from tinygnn.autograd import Tensor, TensorLike
from tinygnn.autograd._heads import dot
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn._inputs import edge_features, graph_layer, sizes
from tinygnn.nn.message_passing import aggregate, edge_softmax, pair, propagate, source, target
from tinygnn.nn.module import Module, glorot, zeros
from tinygnn.randomness import Seed, generator


class GATConv(Module):
    """For each head, with z = weight h:

        score[u, v] = leaky_relu(sender_attention . z[u] + receiver_attention . z[v])
        h'[v] = sum over u in N(v) and v itself of softmax(score)[u, v] z[u]

    The heads are concatenated, or averaged if not `concat`. `dropout` drops attention weights.
    With `edge_dim`, `graph.edge_attr` adds a third term to the score, and a loop's features are
    `fill_value`: a number, or a reduction of the node's other edges. `residual` adds a linear map
    of h[v]. Edge weights are not used.

    With a pair as `in_channels`, the receivers of a bipartite graph have a matrix of their own. As
    in PyG, a loop there joins sender i to receiver i: turn loops off if the sides are unrelated.

    `negative_slope` is that of leaky_relu. Without `add_self_loops`, v itself is left out, and
    `bias` adds a learnt vector. The output is (N, heads * out_channels), or (N, out_channels) if
    averaged.

    Veličković et al. 2018, https://arxiv.org/abs/1710.10903

    >>> layer = GATConv(1, 1)
    >>> layer.weight.data[:], layer.sender_attention.data[:] = 1, 0  # every sender scores alike
    >>> layer([[1], [2], [3]], Graph([[0, 1], [2, 2]]))[:, 0]  # (1 + 2 + 3) / 3
    Tensor([1., 2., 2.], requires_grad=True)
    """

    def __init__(
        self,
        in_channels: int | tuple[int, int],
        out_channels: int,
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
        add_self_loops: bool = True,
        edge_dim: int | None = None,
        fill_value: float | str = "mean",
        bias: bool = True,
        residual: bool = False,
        *,
        rng: Seed = None,
    ) -> None:
        self.in_channels, self.out_channels, self.heads = in_channels, out_channels, heads
        self.concat, self.negative_slope, self.dropout = concat, negative_slope, dropout
        self.add_self_loops, self.edge_dim, self.fill_value = add_self_loops, edge_dim, fill_value
        rng, width = generator(rng), heads * out_channels if concat else out_channels
        sent, own = sizes(in_channels)
        self.weight = glorot(heads * out_channels, sent, rng)
        is_pair = isinstance(in_channels, tuple | list)
        self.receiver_weight = glorot(heads * out_channels, own, rng) if is_pair else None
        self.sender_attention = glorot(heads, out_channels, rng)
        self.receiver_attention = glorot(heads, out_channels, rng)
        if edge_dim is not None:
            self.edge_map = glorot(heads * out_channels, edge_dim, rng)
            self.edge_attention = glorot(heads, out_channels, rng)
        self.residual = glorot(width, own, rng) if residual else None
        self.bias = zeros(width) if bias else None

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph) -> Tensor:
        """x (N, in_channels) or a pair -> (N, heads * out_channels), or (N, out_channels)."""
        sent, own = pair(graph, x)
        looped = graph.with_loops()[0] if self.add_self_loops else graph
        z = self._heads(sent, self.weight)  # (N, heads, out_channels)
        score = source(looped, dot(z, self.sender_attention))  # (E, heads)
        if own is not None:
            weight = self.weight if self.receiver_weight is None else self.receiver_weight
            own_z = z if own is sent and weight is self.weight else self._heads(own, weight)
            score = score + target(looped, dot(own_z, self.receiver_attention))
        if self.edge_dim is not None:
            edge_z = self._heads(self._edge_features(graph), self.edge_map)
            score = score + dot(edge_z, self.edge_attention).astype(z.dtype)
        score = F.leaky_relu(score, self.negative_slope)
        attention = F.dropout(edge_softmax(looped, score), self.dropout, self.training)

        h = propagate(looped, z, attention)
        joined = self.concat or self.heads == 1
        h = h.reshape(len(h), self.heads * self.out_channels) if joined else h.mean(dim=1)
        if self.residual is not None and own is not None:
            h = h + F.linear(own, self.residual)
        return h if self.bias is None else h + self.bias

    def _heads(self, x: TensorLike, weight: Tensor) -> Tensor:
        z = F.linear(x, weight)
        return z.reshape(len(z), self.heads, self.out_channels)

    def _edge_features(self, graph: Graph) -> Tensor:
        """A row for each edge of the looped graph: the other edges' own, and then the loops'."""
        if not self.add_self_loops:
            return edge_features(graph, "GATConv")
        others, loops = graph.select_edges(graph.senders != graph.receivers), len(graph.loops())
        features = edge_features(others, "GATConv")
        if isinstance(self.fill_value, str):
            return F.cat([features, aggregate(others, features, self.fill_value)[:loops]])
        return F.cat(
            [features, np.full((loops, features.shape[1]), self.fill_value, features.dtype)]
        )

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, heads={self.heads}"
