"""Sum, mean, max and softmax along edges, where a gate may say how many times each edge counts."""

import numpy as np

from tinygnn import sparse
from tinygnn.autograd import Tensor, TensorLike, as_tensor, edge_ops
from tinygnn.sparse import Edges


def reduce_along(
    edges: Edges, x: Tensor, reduce: str, weight: Tensor | None = None, gate: TensorLike = None
) -> Tensor:
    """out[v] = the sum, mean or max over e of weight[e] x[u], with e counted gate[e] times."""
    if reduce not in ("sum", "add", "mean", "max"):  # "add" is PyG's name for the sum
        raise ValueError(f"reduce must be 'sum', 'mean' or 'max', not {reduce!r}")
    if gate is not None:
        return _reduce_gated(edges, x, reduce, weight, as_tensor(gate).astype(x.dtype))
    if reduce == "max":
        return edge_ops.neighbour_max(edges, x)
    total = edge_ops.neighbour_sum(edges, x, weight)
    if reduce != "mean":
        return total
    return total / as_rows(as_tensor(np.maximum(edges.degree, 1), x), x)


def _reduce_gated(
    edges: Edges, x: Tensor, reduce: str, weight: Tensor | None, gate: Tensor
) -> Tensor:
    if reduce == "max":  # among the edges that are on; counting one twice changes no max
        on = np.flatnonzero(gate > 0)
        messages = x[edges.senders[on]] * as_rows(gate[on].clamp(max=1), x)
        return reduce_along(
            Edges.segments(edges.receivers[on], edges.num_receivers), messages, "max"
        )
    total = reduce_along(
        edges, x, "sum", gate if weight is None else weight * as_rows(gate, weight)
    )
    if reduce != "mean":
        return total
    count = reduce_along(edges.incoming, gate, "sum")
    return total / as_rows(count + (count <= 0), x)


def gated_softmax(edges: Edges, scores: Tensor, gate: Tensor) -> Tensor:
    """exp(score) / the sum of gate * exp(score): only the edges that are on share the total."""
    if scores.numel() and np.ptp(scores.data) > 20:
        # An edge that is off must not outscore those that are on so far that their exp underflows.
        on = np.where(as_rows(gate, scores) != 0, scores.data, scores.data.min())
        best = sparse.neighbour_max(edges.incoming, on)[edges.receivers]
        scores = scores - np.maximum(scores.data - best - 20, 0)
    share = edge_ops.segment_softmax(edges, scores)
    total = reduce_along(edges.incoming, share, "sum", gate=gate)
    return share / edge_ops.gather(edges, total + (total <= 0))


def as_rows(values: Tensor, like: Tensor) -> Tensor:
    """`values` with axes added at the end, so that they scale the rows of `like`."""
    return values.reshape(values.shape + (1,) * (like.ndim - values.ndim))
