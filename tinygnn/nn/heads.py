"""Heads turn node embeddings h (N, in_channels) into predictions for nodes, pairs or graphs.

An edge head is called as `head(h, pairs)`, with `pairs` (2, k), and gives (k, out_channels).
"""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn.basic import MLP, Linear
from tinygnn.nn.message_passing import edge_dot, readout, source, target
from tinygnn.nn.module import Module, glorot, zeros
from tinygnn.randomness import Seed, generator


def _as_graph(pairs: ArrayLike, num_nodes: int) -> Graph:
    """The pairs as edges, so that the message-passing functions can fetch their two ends."""
    pairs = np.asarray(pairs)
    if pairs.size and pairs.shape[:-1] != (2,):
        raise ValueError(f"pairs must have shape (2, k), with a pair in each column: {pairs.shape}")
    return Graph(pairs, num_nodes)


class NodeHead(MLP):
    """y[v] = Linear(h[v]), or an MLP of `num_layers`: depth that does not widen what v sees."""

    def __init__(
        self, in_channels: int, out_channels: int, num_layers: int = 1, *, rng: Seed = None
    ) -> None:
        super().__init__([in_channels] * num_layers + [out_channels], norm=None, rng=rng)


class DotHead(Module):
    """y[u, v] = h[u] . h[v]: one score, the same in both directions, and nothing to learn.

    >>> DotHead()([[1, 2], [3, 4]], [[0], [1]])
    Tensor([[11.]])
    """

    def forward(self, h: TensorLike, pairs: ArrayLike) -> Tensor:
        """h (N, channels), pairs (2, k) -> (k, 1)"""
        h = as_tensor(h)
        return edge_dot(_as_graph(pairs, len(h)), h, h).unsqueeze(1)


class BilinearHead(Module):
    """y[u, v, c] = h[u]^T weights[c] h[v] + bias[c]: a learnt dot product for each class c.

    >>> head = BilinearHead(2, 1)
    >>> head.weights[0].data[:] = [[0, 1], [0, 0]]
    >>> head([[1, 2], [3, 4]], [[0, 1], [1, 0]])[:, 0]  # 1 * 4, and backwards 3 * 2
    Tensor([4., 6.], requires_grad=True)
    """

    def __init__(self, in_channels: int, out_channels: int = 1, *, rng: Seed = None) -> None:
        rng = generator(rng)
        self.weights = [glorot(in_channels, in_channels, rng) for _ in range(out_channels)]
        self.bias = zeros(out_channels)

    def forward(self, h: TensorLike, pairs: ArrayLike) -> Tensor:
        """h (N, in_channels), pairs (2, k) -> (k, out_channels)"""
        h = as_tensor(h, self.bias)
        asked = _as_graph(pairs, len(h))
        return F.stack([edge_dot(asked, h @ w, h) for w in self.weights], dim=1) + self.bias

    def extra_repr(self) -> str:
        return f"{len(self.weights[0])}, {len(self.weights)}"


class ConcatHead(Module):
    """y[u, v] = Linear(h[u] || h[v]), which is sender(h[u]) + receiver(h[v]).

    In that form the matrices run once for each node, not for each pair. It also shows a weakness:
    every u ranks all v alike. With `hidden_channels`, a ReLU and a second Linear follow to cure it.

    >>> head = ConcatHead(1, 1)
    >>> head.sender.weight.data[:], head.receiver.weight.data[:] = 10, 1
    >>> head.sender.bias.data[:] = 0
    >>> head([[1], [2]], [[0, 1], [1, 0]])[:, 0]
    Tensor([12., 21.], requires_grad=True)
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int = 1,
        hidden_channels: int | None = None,
        *,
        rng: Seed = None,
    ) -> None:
        rng, width = generator(rng), hidden_channels or out_channels
        self.sender = Linear(in_channels, width, rng=rng)
        self.receiver = Linear(in_channels, width, bias=False, rng=rng)
        self.output = Linear(width, out_channels, rng=rng) if hidden_channels else None

    def forward(self, h: TensorLike, pairs: ArrayLike) -> Tensor:
        """h (N, in_channels), pairs (2, k) -> (k, out_channels)"""
        sent, received = self.sender(h), self.receiver(h)
        asked = _as_graph(pairs, len(sent))
        y = source(asked, sent) + target(asked, received)
        return y if self.output is None else self.output(F.relu(y))


class GraphHead(Module):
    """y[g] = Linear(the sum, mean or max of h[v] over the nodes of graph g).

    `reduce` chooses which. The output is (graphs, out_channels).
    """

    def __init__(
        self, in_channels: int, out_channels: int, reduce: str = "sum", *, rng: Seed = None
    ) -> None:
        self.reduce, self.output = reduce, Linear(in_channels, out_channels, rng=rng)

    def forward(self, h: TensorLike, graph: Graph) -> Tensor:
        return self.output(readout(h, graph, self.reduce))
