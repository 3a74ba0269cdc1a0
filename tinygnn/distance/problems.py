"""The two things that the search minimises, each with its bound."""

import numpy as np

from tinygnn.distance.bitsets import single, size, union
from tinygnn.distance.branching import Children, Subproblems
from tinygnn.distance.pairs import NOTHING, Pairs


class EditDistance(Subproblems):
    """The cost of a map is the number of labels and edges that differ under it.

    What is still open falls into groups that can only be matched within themselves: the nodes of
    each label, the edges that leave each mapped node, and the edges between unmapped nodes. Where
    g has more of a group than h, or fewer, the surplus must be edited:

        bound = cost so far + the surplus of every group

    So a mismatch that uses up a surplus is already paid for, and only the others raise the bound.
    This is the bound LSa of Chang et al. (2020).
    """

    def __init__(self, pairs: Pairs) -> None:
        super().__init__(pairs)

        def from_k_on(table: np.ndarray) -> np.ndarray:
            """[p, k, v] -> [k, v, p], summed over the nodes k, k + 1, ... of g."""
            table = table.transpose(1, 2, 0).astype(size(self.nodes).dtype, order="C")
            for k in range(self.n - 2, -1, -1):
                table[k] += table[k + 1]
            return table

        self.open_edges = from_k_on(self.g)  # [k, w]: edges from w to unmapped nodes
        # [k, w] and [k, v]: g's unmapped nodes with the label of w in g, or of v in h
        self.open_like_g = from_k_on(self.g_labels[:, :, None] == self.g_labels[:, None])
        self.open_like_h = from_k_on(self.g_labels[:, :, None] == pairs.h_labels[:, None])
        own = np.arange(self.n)
        self.inner_edges = self.open_edges[own, own][::-1].cumsum(axis=0)[::-1]
        unmatched = self.open_like_g[own, own] > size(self.fitting)
        self.root = unmatched.sum(axis=0) + abs(self.inner_edges[0] - pairs.h.sum((1, 2)) // 2)

    def children(self, pair: np.ndarray, image: np.ndarray, bound: np.ndarray) -> Children:
        k, count = image.shape
        taken = single(image, self.n)
        free = ~union(taken)
        neighbours = self.neighbours.take(pair, -1)
        degree = size(neighbours & free)  # (n, S) edges to free nodes

        # Edges from mapped nodes. Each mismatch without a surplus leaves another one for later.
        open_in_g = self.open_edges[k, : k + 1].take(pair, -1)
        surplus = open_in_g[:k] - degree.take(image * np.intp(count) + np.arange(count))
        joined = self.joined[k, :k].take(pair, -1)
        needed = union(taken * (joined & (surplus <= 0)))
        unwanted = union(taken * (~joined & (surplus >= 0)))
        edges = size((neighbours ^ needed) & (needed | unwanted))

        # The edges from k and from v leave the inner group, and form a group of their own.
        is_free = (self.nodes & free).any(axis=0)
        inner = self.inner_edges[k].take(pair) - (degree * is_free).sum(0, np.int32) // 2
        inner = inner.clip(-self.n, self.n).astype(degree.dtype)
        own = open_in_g[k] - degree
        edges += np.maximum(0, np.maximum(own - inner.clip(min=0), inner.clip(max=0) - own))

        # Labels. If they differ, each of the two loses a match unless it has nodes to spare.
        fitting = self.fitting[:, k : k + 1].take(pair, -1) & free
        k_scarce = self.open_like_g[k, k].take(pair) <= size(fitting)
        v_scarce = size(self.alike.take(pair, -1) & free) <= self.open_like_h[k].take(pair, -1)
        differ = ~(fitting & self.nodes).any(axis=0)
        rise = 2 * edges.astype(np.int16) + (differ & k_scarce) + (differ & v_scarce)
        return self.untried(pair, free), rise


class CommonSubgraph(Subproblems):
    """The cost is the number of g's nodes that are left out; choice n leaves a node out.

    A node's candidates have its label, and its edges and non-edges to the mapped nodes. When more
    nodes share a set of candidates than the set has members, the extra ones are lost. This is the
    bound of McSplit (McCreesh, Prosser and Trimble 2017).
    """

    def __init__(self, pairs: Pairs) -> None:
        super().__init__(pairs)
        self.root = (self.g_labels == NOTHING).sum(axis=1)
        self.fitting *= self.g_labels.T != NOTHING

    @staticmethod
    def work(n: int) -> int:
        return Subproblems.work(n) * (1 + n // 8)

    def children(self, pair: np.ndarray, image: np.ndarray, bound: np.ndarray) -> Children:
        k, left_out = len(image), image == self.n
        free = ~union(single(image, self.n))
        candidates = self.fitting[:, k:].take(pair, -1) & free  # (words, n - k, S)
        for w in range(k):
            near = self.neighbours[:, None, np.minimum(image[w], self.n - 1), pair]
            agreeing = np.where(self.joined[w, k:].take(pair, -1), near, ~near)
            np.bitwise_and(candidates, agreeing, out=candidates, where=~left_out[w])

        sharing = np.zeros(candidates.shape[1:], np.int16)  # this node and the later ones
        for u in range(self.n - k):
            sharing[: u + 1] += (candidates[:, : u + 1] == candidates[:, u : u + 1]).all(axis=0)
        lost = sharing > size(candidates)

        allowed = np.ones((self.n + 1, len(pair)), bool)
        allowed[:-1] = self.untried(pair, free) & (candidates[:, :1] & self.nodes).any(axis=0)
        rise = np.empty(allowed.shape, np.int16)
        rise[:] = left_out.sum(axis=0) + lost.sum(axis=0) - bound
        rise[-1] += ~lost[0]
        return allowed, rise
