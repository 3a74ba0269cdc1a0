"""The graph convolution of Kipf and Welling (2017)."""

from typing import Any

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, as_tensor
from tinygnn.graph import Graph
from tinygnn.graph.core import frozen
from tinygnn.nn import functional as F
from tinygnn.nn.message_passing import aggregate, check_graph, propagate, source, target
from tinygnn.nn.module import Module, glorot, zeros
from tinygnn.randomness import Seed
from tinygnn.transforms.loops import with_one_loop_each
from tinygnn.transforms.parts import Part


class GCNConv(Module):
    """h'[v] = weight (sum over u in N(v) and v itself of a[u, v] h[u]) + bias

    with a[u, v] = w[u, v] / sqrt(degree[u] degree[v]), where w is the edge weight (1 by default)
    and degree sums the weights into a node, its loop included.

    `normalize="mean"` gives the lecture's a[u, v] = w[u, v] / degree[v], and `False` gives w.
    `improved` gives new loops the weight 2. `cached` changes nothing: the graph always caches.

    >>> layer = GCNConv(1, 1)
    >>> layer.weight.data[:] = 1
    >>> layer([[1], [2], [3]], Graph([[0, 1], [2, 2]]))[:, 0]  # (1 + 2) / sqrt(3) + 3 / 3
    Tensor([1.    , 2.    , 2.7321], requires_grad=True)
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        improved: bool = False,
        cached: bool = False,
        add_self_loops: bool | None = None,
        normalize: bool | str = True,
        bias: bool = True,
        *,
        rng: Seed = None,
    ) -> None:
        if normalize not in (True, False, "mean"):
            raise ValueError(f"normalize must be True, False or 'mean', not {normalize!r}")
        self.in_channels, self.out_channels, self.normalize = in_channels, out_channels, normalize
        loops = normalize if add_self_loops is None else add_self_loops
        self.loop_weight = (2.0 if improved else 1.0) if loops else None
        self.weight = glorot(out_channels, in_channels, rng)
        self.bias = zeros(out_channels) if bias else None

    def forward(self, x: TensorLike, graph: Graph, edge_weight: TensorLike = None) -> Tensor:
        """x (N, in_channels) -> (N, out_channels). `edge_weight` overrides the graph's own."""
        check_graph(graph)
        # The sum and the matrix commute, so the sum runs on whichever side is narrower.
        widens = self.in_channels < self.out_channels
        h = as_tensor(x, self.weight) if widens else F.linear(x, self.weight)
        looped, a = gcn_norm(graph, edge_weight, self.loop_weight, self.normalize, h.dtype)
        h = propagate(looped, h, a)
        if widens:
            return F.linear(h, self.weight, self.bias)
        return h if self.bias is None else h + self.bias

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}"


def gcn_norm(
    graph: Graph,
    edge_weight: TensorLike = None,
    loop_weight: float | None = 1.0,
    normalize: bool | str = True,
    dtype: Any = np.float32,
) -> tuple[Graph, Tensor]:
    """The graph with its loops, and GCN's coefficient a for each of its edges.

    >>> gcn_norm(Graph.from_edges([(0, 1), (1, 2)]))[1]  # 1 / sqrt(2 * 3), then the loops
    Tensor([0.4082, 0.4082, 0.4082, 0.4082, 0.5   , 0.3333, 0.5   ])
    """
    looped, origin = (graph, None) if loop_weight is None else with_one_loop_each(graph)

    def coefficients(given: TensorLike) -> Tensor:
        w = as_tensor(np.ones(graph.num_edges, dtype) if given is None else given).astype(dtype)
        if w.shape != (graph.num_edges,):
            raise ValueError(f"edge_weight must have shape ({graph.num_edges},), not {w.shape}")
        if origin is not None:
            w = F.cat([w, np.array([loop_weight], dtype)])[origin]  # origin E is a new loop
        if not normalize:
            return w
        if isinstance(graph, Part):  # a sample of a graph cuts its degrees short
            if edge_weight is not None:
                raise ValueError(
                    "on a sample, GCN normalises by the degrees in the whole graph, which a passed "
                    "edge_weight does not give: set the weights on the whole graph before sampling"
                )
            degree = Tensor(graph.degree_in_whole(loop_weight).astype(dtype))
        else:
            degree = aggregate(looped, w)
        if (negative := np.flatnonzero(degree < 0)).size:
            raise ValueError(
                f"the weights into node {negative[0]} sum to {degree.data[negative[0]]:g}, and GCN "
                "cannot normalise by a negative degree: use weights >= 0, or normalize=False"
            )
        power = -1 if normalize == "mean" else -0.5
        scale = F.where(degree > 0, degree, 1) ** power * (degree > 0)  # 0 if it has no edges
        a = w * target(looped, scale)
        return a if normalize == "mean" else a * source(looped, scale)

    if edge_weight is not None or graph.edge_gate is not None:  # these change from step to step
        return looped, coefficients(graph.edge_weight if edge_weight is None else edge_weight)
    key = "gcn", loop_weight, normalize, np.dtype(dtype)
    return looped, Tensor(graph.cached(key, lambda: frozen(coefficients(graph.edge_weight).data)))
