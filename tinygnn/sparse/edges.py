"""Summing over neighbours is a product with the adjacency matrix. Plain arrays in and out."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from tinygnn.sparse._adjacency import Adjacency
from tinygnn.sparse._layouts import Layouts


class Edges(Layouts):
    """Edge e carries row u = `senders[e]` of an input to row v = `receivers[e]` of an output.

    Senders and receivers need not be the same things. Nodes send to nodes in a layer, edges to
    nodes when messages are summed, and nodes to graphs in a readout: one product serves all three.
    The input has `num_senders` rows, and the output `num_receivers`.
    """

    def __init__(
        self, senders: np.ndarray, receivers: np.ndarray, num_senders: int, num_receivers: int
    ) -> None:
        self.senders, self.receivers = senders, receivers
        self.num_senders, self.num_receivers = num_senders, num_receivers

    @classmethod
    def segments(cls, index: np.ndarray, count: int) -> Edges:
        """Row i goes to segment `index[i]`, one of `count`."""
        edges = cls(np.arange(len(index), dtype=np.int32), index, len(index), count)
        edges.is_segments = True
        return edges

    def adjacency(self, weight: np.ndarray | None = None) -> Adjacency:
        """The sparse matrix A with A[v, u] = weight[e], or 1. Weights (E, heads) give several."""
        return Adjacency(self, weight)

    @cached_property
    def reversed(self) -> Edges:
        """The same edges pointing back, which is the way that gradients flow: A transposed."""
        back = Edges(self.receivers, self.senders, self.num_receivers, self.num_senders)
        back.is_lookup = self.is_segments
        return back

    @cached_property
    def incoming(self) -> Edges:
        """From each edge to its receiver, for arrays with one row for each edge."""
        return Edges.segments(self.receivers, self.num_receivers)

    @cached_property
    def degree(self) -> np.ndarray:  # type: ignore[override]
        """How many edges reach each receiver."""
        return np.bincount(self.receivers, minlength=self.num_receivers)


def neighbour_sum(edges: Edges, x: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """out[v] = sum over e of weight[e] x[u]. (senders, ...) -> (receivers, ...)

    `edges` says which u and v each e joins. Without `weight` (E,), every edge counts once.

    >>> edges = Edges(np.array([0, 1]), np.array([2, 2]), 3, 3)
    >>> neighbour_sum(edges, np.array([5.0, 7.0, 9.0]), np.array([1.0, 10.0]))
    array([ 0.,  0., 75.])
    """
    return edges.adjacency(weight) @ x
