"""The relational GCN (Schlichtkrull et al. 2018), https://arxiv.org/abs/1703.06103."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.autograd.edge_ops import gather, neighbour_sum
from tinygnn.autograd.grouped import grouped_matmul
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn._inputs import graph_layer, sender_rows, sizes
from tinygnn.nn._typed import grouping
from tinygnn.nn.message_passing import pair, propagate
from tinygnn.nn.module import Module, glorot, uniform, zeros
from tinygnn.randomness import Seed, generator


class RGCNConv(Module):
    """h'[v] = h[v] root + bias + sum over relations r of (aggr over u in N_r(v) of h[u] W[r])

    in_channels     the width of h; for a bipartite graph, the senders' and the receivers'
    out_channels    the width of h'
    num_relations   W is (num_relations, in_channels, out_channels): many weights, unless
    num_bases       each W[r] = sum over b of comp[r, b] weight[b], a mix of shared matrices; or
    num_blocks      each W[r] is block-diagonal, with the blocks weight[r, 0], weight[r, 1], ...
    aggr            "mean" or "sum", within each relation
    root_weight     whether there is a `root`, and likewise `bias`. `rng` draws the weights.

    Schlichtkrull et al. 2018, https://arxiv.org/abs/1703.06103

    >>> layer = RGCNConv(1, 1, num_relations=2, root_weight=False)
    >>> layer.weight.data[:, 0, 0] = 1, 100
    >>> star = Graph([[1, 2, 3], [0, 0, 0]])
    >>> layer([[0], [2], [4], [5]], star, edge_type=[0, 0, 1])[0]  # (2 + 4) / 2 + 100 * 5
    Tensor([503.], requires_grad=True)
    """

    def __init__(
        self,
        in_channels: int | tuple[int, int],
        out_channels: int,
        num_relations: int,
        num_bases: int | None = None,
        num_blocks: int | None = None,
        aggr: str = "mean",
        root_weight: bool = True,
        *,
        bias: bool = True,
        rng: Seed = None,
    ) -> None:
        rng, (sent, own), blocks = generator(rng), sizes(in_channels), num_blocks or 1
        if aggr not in ("mean", "sum", "add"):
            raise ValueError(f"aggr must be 'mean' or 'sum', not {aggr!r}")
        if num_bases is not None and num_blocks is not None:
            raise ValueError("give either num_bases or num_blocks, not both")
        if any(n is not None and n < 1 for n in (num_relations, num_bases, num_blocks)):
            raise ValueError("num_relations, num_bases and num_blocks must be at least 1")
        if sent % blocks or out_channels % blocks:
            raise ValueError(f"{blocks} blocks do not divide the widths {sent} and {out_channels}")
        self.in_channels, self.out_channels = in_channels, out_channels
        self.num_relations, self.aggr = num_relations, aggr
        count = (num_relations, num_blocks) if num_blocks else (num_bases or num_relations,)
        shape = sent // blocks, out_channels // blocks
        self.weight = uniform(np.sqrt(6 / sum(shape)), *count, *shape, rng=rng)  # as `glorot`
        self.comp = glorot(num_relations, num_bases, rng) if num_bases else None
        self.root = glorot(own, out_channels, rng) if root_weight else None
        self.bias = zeros(out_channels) if bias else None

    def matrices(self) -> Tensor:
        """W, with a matrix, or the blocks of one, for each relation."""
        if self.comp is None:
            return self.weight
        mixed = self.comp @ self.weight.reshape(len(self.weight), -1)
        return mixed.reshape(self.num_relations, *self.weight.shape[1:])

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph, edge_type: ArrayLike | None = None) -> Tensor:
        """x (N, in_channels) or a pair -> (N, out_channels).

        edge_type (E,) numbers each edge's relation. By default `graph.edge_attr` holds those
        numbers, or one-hot rows.
        """
        sent, own = pair(graph, x)
        sent = sender_rows(graph, as_tensor(sent, self.weight))
        if sent.shape[1:] != sizes(self.in_channels)[:1]:
            raise ValueError(f"x has shape {sent.shape}, but in_channels is {self.in_channels}")
        # A node sends one message for each relation, however many edges carry it. So the cost
        # grows with the edges, and not with nodes times relations.
        by = grouping(graph, edge_type, self.num_relations)
        messages = grouped_matmul(gather(by.senders, sent), self.matrices(), by.sizes)
        share: TensorLike = by.share  # 1 / |N_r(v)|
        if graph.edge_gate is not None:  # an edge that is switched off is no neighbour
            count = neighbour_sum(by.slots, as_tensor(graph.edge_gate, sent))
            share = 1 / gather(by.slots, count + (count <= 0))
        h = propagate(by.graph, messages, share if self.aggr == "mean" else None)
        if self.root is not None and own is not None:
            return h + F.linear(own, self.root.T, self.bias)
        return h if self.bias is None else h + self.bias

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, num_relations={self.num_relations}"
