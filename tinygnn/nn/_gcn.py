"""Around GCN's coefficients: keeping them, a sample's degrees, and the checks."""

from functools import wraps
from typing import Any, cast

import numpy as np

from tinygnn.autograd import Tensor, TensorLike, as_tensor, ops
from tinygnn.autograd._hooks import Function
from tinygnn.graph import Graph, frozen


def kept_with_graph(norm: Function) -> Function:
    """Compute `gcn_norm` once for a graph, unless passed weights or gates can change it."""

    @wraps(norm)
    def call(
        graph: Graph,
        edge_weight: TensorLike = None,
        loop_weight: float | None = 1.0,
        normalize: bool | str = True,
        dtype: Any = np.float32,
        degree: Any = None,
    ) -> tuple[Graph, Tensor]:
        is_constant = edge_weight is None and degree is None and graph.edge_gate is None

        def compute() -> tuple[Graph, Tensor]:
            arguments = graph, edge_weight, loop_weight, normalize, dtype
            return norm(*arguments, _known_degree(*arguments) if degree is None else degree)

        def constant() -> tuple[Graph | None, np.ndarray]:
            looped, a = compute()
            return None if looped is graph else looped, frozen(a.data.copy())

        if not is_constant:
            return compute()
        looped, a = graph.cached(("gcn", loop_weight, normalize, np.dtype(dtype)), constant)
        return looped or graph, Tensor(a)

    return cast(Function, call)


def _known_degree(
    graph: Graph, passed: Any, loop_weight: float | None, normalize: bool | str, dtype: Any
) -> Any:
    """A sample has lost edges, so its nodes take the degrees that they have in the whole graph."""
    whole = graph.whole
    if whole is None or not normalize:
        if graph.is_bipartite and whole is None and (normalize is True or loop_weight):
            raise ValueError(
                "GCN's loops and symmetric normalisation need one kind of node: on a bipartite "
                "graph, use SAGEConv, or normalize='mean' with add_self_loops=False"
            )
        return None
    if passed is not None:
        raise ValueError(
            "on a sample, GCN normalises by the degrees in the whole graph, which a passed "
            "edge_weight does not give: set the weights on the whole graph before sampling"
        )

    def degree() -> np.ndarray:
        w = np.ones(whole.num_edges, np.float32) if whole.edge_weight is None else whole.edge_weight
        gated = w if gate is None else w * as_tensor(gate).data
        if loop_weight is None:
            return np.bincount(whole.receivers, gated, whole.num_nodes)
        others = np.bincount(
            whole.receivers, gated * (whole.senders != whole.receivers), whole.num_nodes
        )
        return others + np.append(w, loop_weight)[whole.loops()]  # loops are always on

    gate = whole.edge_gate  # graphs with different gates share one cache
    found = whole.cached(("degree", loop_weight), degree) if gate is None else degree()
    found = found[graph.whole_nodes].astype(dtype)
    return Tensor(found), Tensor(found[: graph.num_receivers])


def weights(graph: Graph, passed: TensorLike, dtype: Any) -> Tensor:
    """The weights that were passed, or else the graph's own, or else ones."""
    given = graph.edge_weight if passed is None else passed
    w = as_tensor(np.ones(graph.num_edges, dtype) if given is None else given).astype(dtype)
    if w.shape != (graph.num_edges,):
        raise ValueError(f"edge_weight must have shape ({graph.num_edges},), not {w.shape}")
    return w


def inverse(degree: Any, power: float = 1) -> Any:
    """1 / degree^power, and 0 for a node without edges."""
    if isinstance(degree, tuple):
        return tuple(inverse(side, power) for side in degree)
    if (negative := np.flatnonzero(degree < 0)).size:
        raise ValueError(
            f"the weights into node {negative[0]} sum to {degree.data[negative[0]]:g}, and GCN "
            "cannot normalise by a negative degree: use weights >= 0, or normalize=False"
        )
    return ops.where(degree > 0, degree, 1) ** -power * (degree > 0)
