"""One search for beam and exact answers: branch and bound, level by level, on many pairs at once.

A state at level k has chosen the images in h of the nodes 0 .. k - 1 of g. Its bound is a cost that
no way of finishing it can beat. States whose bound reaches the best cost known are dropped, and of
the rest only the `width` most promising go on. If no state that was cut for width could have
beaten the answer, the answer is exact.
"""

from typing import NamedTuple

import numpy as np

from tinygnn.distance import bitsets
from tinygnn.distance.pairs import NOTHING, Pairs, renumbered
from tinygnn.sparse.indexing import stable_order

UNKNOWN = 2**30  # a cost above any real one
CHILDREN = 2**19  # scored in one go: enough to hide Python's overhead, few enough for the cache

Children = tuple[np.ndarray, np.ndarray]


class Solution(NamedTuple):
    """For each pair, lower <= the least cost <= upper, and a map of nodes that costs `upper`."""

    lower: np.ndarray
    upper: np.ndarray
    image: np.ndarray


class Subproblems:
    """What to minimise over the one-to-one maps from g to h, for each of P pairs."""

    root: np.ndarray  # (P,) the bound before anything is chosen

    @staticmethod
    def work(n: int) -> int:
        """Roughly how many sets a beam of width 1 looks at, between graphs of n nodes."""
        return n * n * (1 + n // 64)

    def __init__(self, pairs: Pairs) -> None:
        self.n = pairs.h.shape[1]
        self.levels = int((pairs.g_labels != NOTHING).sum(axis=1).max())
        self.order = _connected_order(pairs)
        self.g = renumbered(pairs.g, self.order)
        self.joined = self.g.transpose(1, 2, 0).copy()  # [k, w]: is there an edge k-w in g?
        self.g_labels = np.take_along_axis(pairs.g_labels, self.order, 1)

        # Sets of nodes of h, one for each node: {v}, v's neighbours, those with the label of node
        # k of g, and those with v's label.
        self.nodes = bitsets.single(np.arange(self.n)[:, None], self.n)
        self.neighbours = bitsets.pack(pairs.h)
        self.fitting = bitsets.pack(self.g_labels[:, :, None] == pairs.h_labels[:, None])
        same_label = pairs.h_labels[:, :, None] == pairs.h_labels[:, None]
        self.alike = bitsets.pack(same_label)
        # Two nodes with the same label and neighbours can swap, so try only the first free one.
        differ = (self.neighbours[:, :, None] ^ self.neighbours[:, None]) & ~self.nodes[:, :, None]
        twins = bitsets.size(differ & ~self.nodes[:, None]).T == 0
        self.earlier_twins = bitsets.pack(twins & same_label & np.tri(self.n, k=-1, dtype=bool))

    def children(self, pair: np.ndarray, image: np.ndarray, bound: np.ndarray) -> Children:
        """For S states, `image` (k, S): may node k go to v, and how much does the bound rise?

        Both answers have a row for each choice v and a column for each state.
        """
        raise NotImplementedError

    def untried(self, pair: np.ndarray, free: np.ndarray) -> np.ndarray:
        """(n, S) whether v is free and has no free twin before it."""
        mine = self.earlier_twins.take(pair, -1) | self.nodes
        return ((mine & free) == self.nodes).all(axis=0)


def _connected_order(pairs: Pairs) -> np.ndarray:
    """g's nodes, each with the most edges to those before it, so that mistakes show early."""
    count, n = pairs.g_labels.shape
    priority = np.where(pairs.g_labels == NOTHING, -1, pairs.g.sum(axis=2))
    order, each = np.empty((count, n), int), np.arange(count)
    for k in range(n):
        order[:, k] = chosen = priority.argmax(axis=1)
        priority += n * pairs.g[each, chosen]
        priority[each, chosen] = -UNKNOWN
    return order


def beam(problem: Subproblems, pair: np.ndarray, width: int, best: Solution) -> None:
    """Search these pairs once, keeping `width` states for each, and improve `best` in place."""
    # A state is one entry of `pair` (whose it is), one of `bound`, and one column of `image`.
    searched, bound = pair, problem.root[pair]
    image = np.empty((0, len(pair)), np.int16)
    lowest_cut = np.full(len(best.upper), UNKNOWN)  # the best bound that was cut for width
    for _ in range(problem.levels):
        # Branch, and keep the children that could still beat the best map known.
        allowed, rise = problem.children(pair, image, bound)
        slack = (best.upper[pair] - bound).clip(max=np.iinfo(rise.dtype).max).astype(rise.dtype)
        child = np.flatnonzero(allowed & (rise < slack))
        choice, parent = np.divmod(child, len(pair))
        pair, bound = pair[parent], bound[parent] + rise.take(child)

        # Of those, keep each pair's `width` best.
        counts = np.bincount(pair, minlength=len(lowest_cut))
        if counts.max() > width:
            ranked, starts = _by_pair_and_bound(pair, bound), np.cumsum(counts) - counts
            full = counts > width
            lowest_cut[full] = np.minimum(lowest_cut[full], bound[ranked[starts[full] + width]])
            kept = ranked[np.arange(len(pair)) < np.repeat(starts + width, counts)]
            pair, bound, choice, parent = pair[kept], bound[kept], choice[kept], parent[kept]
        if not len(pair):
            break
        image = np.vstack([image.take(parent, 1), choice], dtype=np.int16)
    else:  # these maps are complete, so each bound is a cost, and below the best one known
        ranked = _by_pair_and_bound(pair, bound)
        winner = ranked[np.diff(pair[ranked], prepend=-1) > 0]
        won = pair[winner]
        best.upper[won] = bound[winner]
        best.image[won[:, None], problem.order[won, : problem.levels]] = image[:, winner].T
    proven = np.minimum(best.upper, lowest_cut)
    best.lower[searched] = np.maximum(best.lower, proven)[searched]


def _by_pair_and_bound(pair: np.ndarray, bound: np.ndarray) -> np.ndarray:
    """np.lexsort((bound, pair)), several times as fast as that."""
    return stable_order(pair * np.int64(bound.max() + 1) + bound)


def solve(problem: Subproblems, width: int, give_up: bool = False) -> Solution:
    """Search with beams that widen up to `width`, each time only the pairs that are still open.

    A narrow beam settles the easy pairs, and gives the others a cost to prune against. With
    `give_up`, the search stops as soon as the widest beam leaves a pair open.
    """
    widths = [narrow for narrow in (8**i for i in range(1, 10)) if 4 * narrow <= width] + [width]
    count = len(problem.root)
    best = Solution(problem.root.copy(), np.full(count, UNKNOWN), np.full((count, problem.n), -1))

    def settle(pair: np.ndarray, widths: list[int]) -> bool:
        """Take each chunk through all widths before the next, to give up early. False if so."""
        pair = pair[best.lower[pair] < best.upper[pair]]
        if not widths:
            return not (give_up and len(pair))
        step = max(1, CHILDREN // (widths[0] * problem.n))
        for at in range(0, len(pair), step):
            beam(problem, pair[at : at + step], widths[0], best)
            if not settle(pair[at : at + step], widths[1:]):
                return False
        return True

    settle(np.arange(count), widths)
    return best
