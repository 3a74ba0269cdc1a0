"""UGraphEmb (Bai et al. 2019): one vector for each graph, from attention at every scale."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from tinygnn import io, nn
from tinygnn.autograd import Tensor, no_grad
from tinygnn.graph import DataLoader, Graph
from tinygnn.graph.batching import check_graphs
from tinygnn.io.writing import FilePath
from tinygnn.models import GNN
from tinygnn.nn import functional as F
from tinygnn.randomness import Seed, seeded

POOLINGS = ("attention", "sum", "mean")
DEGREE_STEPS = np.arange(1, 5)  # a node's input says which of these its degree reaches


class AttentionPool(nn.Module):
    """pooled = sum over v of gate[v] u[v], with gate[v] = sigmoid(u[v] . relu(theta mean(u)))

    The gates are no softmax: they need not add up to 1, so a larger graph keeps a larger sum. u is
    (N, `channels`), and each graph gets one row of that width.

    Bai et al. 2019, https://arxiv.org/abs/1904.01098

    >>> pool = AttentionPool(1)
    >>> pool.theta.weight.data[:] = 0  # every gate is sigmoid(0) = 1/2
    >>> pool(Tensor([[2.0], [4.0]]), Graph([], 2)).item()
    3.0
    """

    def __init__(self, channels: int, *, rng: Seed = None) -> None:
        self.theta = nn.Linear(channels, channels, bias=False, rng=rng)

    def gates(self, u: Tensor, graph: Graph) -> Tensor:
        """u (N, channels) -> (N, 1)."""
        context = F.relu(self.theta(nn.readout(u, graph, "mean")))
        return F.sigmoid((u * context[graph.batch]).sum(1, keepdim=True))

    def forward(self, u: Tensor, graph: Graph) -> Tensor:
        return nn.readout(self.gates(u, graph) * u, graph)


class UGraphEmb(nn.Module):
    """z = scale Linear(sum(u0) || pool1(u1) || ... || poolK(uK)), where uk is layer k's output.

    u0 is each node's row of x, with its degree. The embedding reads labels and edges only, as edit
    distance does: not weights, and not edge features.

    layer        the node encoder: one of `models.LAYERS`
    pooling      "attention", or a plain "sum" or "mean"
    multi_scale  False pools the last layer only
    columns      which columns of x to read; by default all
    compare      how two embeddings are meant to be compared: "distance" or "product"

    K is `num_layers`, and z is (graphs, out_channels).

    Bai et al. 2019, https://arxiv.org/abs/1904.01098

    >>> UGraphEmb(in_channels=0, out_channels=8).embed([Graph([], 1), Graph([], 5)]).shape
    (2, 8)
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int = 64,
        out_channels: int = 256,
        *,
        num_layers: int = 4,
        layer: str = "gin-0",
        pooling: str = "attention",
        multi_scale: bool = True,
        columns: Sequence[int] | None = None,
        compare: str = "distance",
        rng: Seed = None,
    ) -> None:
        if pooling not in POOLINGS:
            raise ValueError(f"unknown pooling {pooling!r}: choose from {', '.join(POOLINGS)}")
        if compare not in ("distance", "product") or out_channels < 1:
            raise ValueError("an embedding needs a dimension, and compares by distance or product")
        self.columns = list(range(in_channels) if columns is None else map(int, columns))
        self.in_channels, self.hidden_channels = in_channels, hidden_channels
        self.out_channels, self.num_layers, self.layer = out_channels, num_layers, layer
        self.pooling, self.multi_scale, self.compare = pooling, multi_scale, compare
        self.about: dict[str, Any] = {}  # any JSON; it is saved with the weights

        inputs = len(self.columns) + len(DEGREE_STEPS) + 1
        scales = num_layers if multi_scale else 1
        with seeded(rng):
            self.encoder = GNN(
                layer, inputs, hidden_channels, num_layers=num_layers, norm="batch_norm", skip="sum"
            )
            attended = scales if pooling == "attention" else 0
            self.pools = [AttentionPool(hidden_channels) for _ in range(attended)]
            self.output = nn.Linear(multi_scale * inputs + scales * hidden_channels, out_channels)
        self.scale = np.ones(1, np.float32)  # fits the first outputs to the size of the distances
        self.register_buffer("scale", self.scale)

    def states(self, x: Any, graph: Graph) -> list[Any]:
        """u0 to uK, each (N, width)."""
        x = dense_rows(x, graph.num_nodes)
        if x.shape[1] != self.in_channels:
            raise ValueError(
                f"the model reads {self.in_channels} features for each node, but these graphs "
                f"have {x.shape[1]}: encode them as the training graphs were"
            )
        x, degree = x[:, self.columns], graph.in_degree[:, None]
        u = np.hstack([x, degree >= DEGREE_STEPS, np.log1p(degree)], dtype=self.scale.dtype)
        unweighted = graph if graph.edge_weight is None else graph.replace(edge_weight=None)
        return [u, *self.encoder.states(u, unweighted)]

    def forward(self, x: Any, graph: Graph) -> Tensor:
        """x (N, in_channels) or None -> (graphs, out_channels)."""
        first, *later = self.states(x, graph)
        later = later if self.multi_scale else later[-1:]
        plain = "mean" if self.pooling == "mean" else "sum"
        pooled = [nn.readout(first, graph, plain)] if self.multi_scale else []
        if self.pools:
            pooled += [pool(u, graph) for pool, u in zip(self.pools, later)]
        else:
            pooled += [nn.readout(u, graph, plain) for u in later]
        return self.output(F.cat(pooled, dim=1)) * self.scale

    @no_grad()
    def embed(self, graphs: Graph | Iterable[Graph]) -> np.ndarray:
        """(graphs, out_channels), for any graphs with the x of the training graphs."""
        self.eval()
        graphs = [graphs] if isinstance(graphs, Graph) else graphs
        rows = [self.forward(b.x, b).data for b in DataLoader(list(map(bare, graphs)), 256)]
        return np.concatenate([np.zeros((0, self.out_channels), self.scale.dtype), *rows])

    def distances(self, gs: Iterable[Graph], hs: Iterable[Graph]) -> np.ndarray:
        """[i, j] is the smaller, the nearer hs[j] is to gs[i]: |z - z'|, or else -z . z'."""
        from scipy.spatial.distance import cdist

        a, b = self.embed(gs), self.embed(hs)
        return cdist(a, b) if self.compare == "distance" else -a @ b.T

    @no_grad()
    def attention(self, graph: Graph) -> np.ndarray:
        """(scales, N): each node's gate at each pooled layer, from 0 to 1."""
        if not self.pools:
            raise ValueError(f"this model pools by {self.pooling}, so it has no attention")
        states = self.eval().states(graph.x, graph)[-len(self.pools) :]
        return np.stack([pool.gates(u, graph).data[:, 0] for pool, u in zip(self.pools, states)])

    def save(self, path: FilePath) -> None:
        """Write the settings, the weights and `about` to one .npz file at `path`."""
        names = "in_channels hidden_channels out_channels num_layers layer pooling multi_scale"
        options = {name: getattr(self, name) for name in [*names.split(), "columns", "compare"]}
        io.save_arrays(path, "embedding", self.state_dict(), {"options": options, **self.about})

    @classmethod
    def load(cls, path: FilePath) -> UGraphEmb:
        """The model that `save` wrote to `path`, in evaluation mode."""
        arrays, about = io.load_arrays(path, "embedding")
        try:
            model = cls(**about.pop("options"), rng=0).to(arrays["scale"].dtype)
            model.load_state_dict(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a usable embedding file ({error})") from None
        model.about = about
        return model.eval()


def bare(graph: Graph) -> Graph:
    """Only what an embedding reads, so that any graphs can share a batch."""
    check_graphs([graph])
    return Graph(graph.edge_index, graph.num_nodes, graph.x, ptr=graph.ptr)


def dense_rows(x: Any, nodes: int) -> np.ndarray:
    """x as (nodes, features) numbers. No x is no features."""
    x = np.zeros((nodes, 0)) if x is None else x.toarray() if issparse(x) else np.asarray(x)
    if x.dtype.kind not in "biuf" or not np.isfinite(x).all():
        raise ValueError("an embedding needs finite numbers in x: one-hot rows suit node labels")
    return x.reshape(nodes, math.prod(x.shape[1:]))
