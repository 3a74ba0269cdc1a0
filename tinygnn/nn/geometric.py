"""Layers on points in space. They read positions only through differences and their lengths.

A length does not change when the points are rotated, reflected or moved: it is invariant under the
group E(n). A difference turns with the points: it is equivariant.
"""

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.graph import Graph
from tinygnn.nn import functional as F
from tinygnn.nn._inputs import edge_features, graph_layer, sender_rows
from tinygnn.nn.basic import Linear
from tinygnn.nn.message_passing import aggregate, source, target
from tinygnn.nn.module import Module
from tinygnn.randomness import Seed, seeded

# A square root is infinitely steep at 0, so two atoms in one place would give a NaN gradient.
EPSILON = 1e-8


def _positions(graph: Graph, pos: TensorLike) -> Tensor:
    if pos is None and graph.pos is None:
        raise ValueError("this layer reads positions, but the graph has no pos")
    pos = as_tensor(graph.pos if pos is None else pos)
    if pos.ndim != 2 or len(pos) != graph.num_nodes:
        raise ValueError(f"pos must be ({graph.num_nodes} nodes, dimensions), not {pos.shape}")
    return pos


def _differences(graph: Graph, pos: Tensor) -> tuple[Tensor, Tensor]:
    """For each edge, pos[v] - pos[u] (E, n), and its squared length (E, 1)."""
    difference = target(graph, pos) - source(graph, pos)
    return difference, (difference * difference).sum(1, keepdim=True)


class SchNetConv(Module):
    """An invariant layer (Schuett et al. 2017), https://arxiv.org/abs/1706.08566.

        d[u, v] = |pos[v] - pos[u]|
        filter[u, v] = MLP(gaussians(d)) (1 - (d / cutoff)^2)^2, or 0 beyond the cutoff
        h'[v] = lin2(sum over u in N(v) of filter[u, v] lin1(h[u]))

    `num_gaussians` bumps, evenly spaced from 0 to `cutoff`, are a smooth one-hot code of d. The
    filter fades out, so nothing jumps when an atom leaves a `radius_graph` of that cutoff. lin1
    takes `in_channels` to `out_channels`, and `rng` seeds the weights.

    >>> layer, pair = SchNetConv(1, 4), Graph([[0], [1]], 2)
    >>> along_x = layer([[1], [2]], pair, pos=[[0, 0], [3, 0]])
    >>> np.allclose(along_x.data, layer([[1], [2]], pair, pos=[[5, 5], [5, 2]]).data)
    True
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_gaussians: int = 16,
        cutoff: float = 5.0,
        *,
        rng: Seed = None,
    ) -> None:
        if num_gaussians < 2 or not 0 < cutoff < np.inf:
            raise ValueError("SchNetConv needs at least 2 gaussians and a finite cutoff above 0")
        self.num_gaussians, self.cutoff = num_gaussians, cutoff
        with seeded(rng):
            self.filter1 = Linear(num_gaussians, out_channels)
            self.filter2 = Linear(out_channels, out_channels)
            self.lin1 = Linear(in_channels, out_channels, bias=False)
            self.lin2 = Linear(out_channels, out_channels)

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph, pos: TensorLike = None) -> Tensor:
        """x (N, in_channels) -> (N, out_channels). pos (N, n) is `graph.pos` unless it is given."""
        z = self.lin1(x)
        squared = _differences(graph, _positions(graph, pos))[1].astype(z.dtype)
        centres, gap = np.linspace(0, self.cutoff, self.num_gaussians, retstep=True, dtype=z.dtype)
        gaussians = F.exp(-0.5 * (((squared + EPSILON).sqrt() - centres) / float(gap)) ** 2)
        fading = F.relu(1 - squared / self.cutoff**2) ** 2
        filters = self.filter2(F.silu(self.filter1(gaussians))) * fading
        return self.lin2(aggregate(graph, filters * source(graph, z)))


class EGNNConv(Module):
    """An equivariant layer (Satorras et al. 2021), https://arxiv.org/abs/2102.09844.

        m[u, v] = MLP(h[u], h[v], |pos[v] - pos[u]|^2, edge_attr[u, v])
        h'[v] = MLP(h[v], sum over u in N(v) of m[u, v])
        pos'[v] = pos[v] + mean over u in N(v) of (pos[v] - pos[u]) MLP(m[u, v])

    h' is invariant, and pos' moves with the points. h has `in_channels`, and m and h' have
    `out_channels`. `edge_dim` is the width of `graph.edge_attr`, which is not read without it.
    `rng` seeds the weights.

    >>> h, pos = EGNNConv(1, 4)([[1], [2]], Graph([[0], [1]], 2), pos=[[0, 0], [3, 0]])
    >>> h.shape, pos[0].tolist(), float(pos[1, 1])  # node 1 can only move along the edge
    ((2, 4), [0.0, 0.0], 0.0)
    """

    def __init__(
        self, in_channels: int, out_channels: int, edge_dim: int | None = None, *, rng: Seed = None
    ) -> None:
        self.edge_dim = edge_dim
        with seeded(rng):
            # The message's first layer, in three parts so that two of them run on nodes, not edges.
            self.sender = Linear(in_channels, out_channels, bias=False)
            self.receiver = Linear(in_channels, out_channels)
            self.edge = Linear(1 + (edge_dim or 0), out_channels, bias=False)
            self.message = Linear(out_channels, out_channels)
            self.update1 = Linear(in_channels + out_channels, out_channels)
            self.update2 = Linear(out_channels, out_channels)
            self.push1 = Linear(out_channels, out_channels)
            self.push2 = Linear(out_channels, 1, bias=False)

    @graph_layer
    def forward(self, x: TensorLike, graph: Graph, pos: TensorLike = None) -> tuple[Tensor, Tensor]:
        """x (N, in_channels) -> h' (N, out_channels) and the next layer's pos (N, n)."""
        x, pos = sender_rows(graph, x), _positions(graph, pos)
        difference, edge = _differences(graph, pos)
        if self.edge_dim:
            edge = F.cat([edge, edge_features(graph, "EGNNConv")], dim=1)
        m = source(graph, self.sender(x)) + target(graph, self.receiver(x))
        m = F.silu(self.message(F.silu(m + self.edge(edge.astype(m.dtype)))))
        h = self.update2(F.silu(self.update1(F.cat([x, aggregate(graph, m)], dim=1))))
        return h, pos + aggregate(graph, difference * self.push2(F.silu(self.push1(m))), "mean")
