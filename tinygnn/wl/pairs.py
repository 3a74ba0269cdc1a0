"""The folklore 2-WL test (2-FWL), which colours pairs of nodes. It is as strong as 3-WL.

    new[u, v] = number of (colours[u, v], multiset over w of (colours[u, w], colours[w, v]))

A pair sees every triangle that it is part of, so the test counts short cycles, which 1-WL cannot.
"""

from itertools import pairwise

import numpy as np

from tinygnn.graph import Graph
from tinygnn.sparse import Edges, for_blocks
from tinygnn.wl.inputs import first_colours
from tinygnn.wl.palette import first_equal, number, recolour, words
from tinygnn.wl.refinement import until_stable

MAX_NODES = 512  # in one graph: a round costs N^3
MAX_PAIRS = 2**24  # in all the graphs of one size


def pair_classes(graphs: Graph, rounds: int | None) -> np.ndarray:
    """One number for each graph of a batch, equal where 2-FWL sees no difference."""
    sizes, nodes = np.diff(graphs.ptr), first_colours(graphs)
    classes = np.zeros(len(sizes), np.int64)
    for n, how_many in zip(*np.unique(sizes, return_counts=True)):
        if how_many == 1 or n == 0:  # its size alone tells it from the others
            continue
        if n > MAX_NODES or how_many * n * n > MAX_PAIRS:
            raise ValueError(
                f"2-FWL takes graphs of up to {MAX_NODES} nodes, and {MAX_PAIRS:,} pairs of nodes "
                f"at a time, not {how_many:,} graphs of {n:,} nodes"
            )
        which = np.flatnonzero(sizes == n)
        classes[which] = _classes(_first_pair_colours(graphs, which, n, nodes), rounds)
    return number(sizes, classes)


def _first_pair_colours(graphs: Graph, which: np.ndarray, n: int, nodes: np.ndarray) -> np.ndarray:
    """(graphs, n, n): the number of edges each way, and on the diagonal the node's colour."""
    members = graphs.ptr[which, None] + np.arange(n)
    row = np.full(graphs.num_nodes, -1)  # of each member, with these graphs' matrices stacked
    row[members.ravel()] = np.arange(members.size)
    u, v = row[graphs.edge_index[:, row[graphs.senders] >= 0]]
    edges = np.bincount(u * n + v % n, minlength=members.size * n).reshape(-1, n, n)
    diagonal = np.eye(n, dtype=np.int64) * (1 + nodes[members][:, None])
    return number(edges.ravel(), edges.mT.ravel(), diagonal.ravel()).reshape(edges.shape)


def _classes(start: np.ndarray, rounds: int | None) -> np.ndarray:
    """One number for each graph, from the first colours of its pairs, (graphs, n, n)."""
    count, n, _ = start.shape
    pairs_to_graphs = Edges.segments(np.arange(count).repeat(n * n), count)
    rng = np.random.default_rng(0)

    def step(colours: np.ndarray) -> np.ndarray:
        # If the message (a, b) stands for word[a] * other_word[b], the sums over w that `recolour`
        # would form are one matrix product, and the n^3 messages need never be written down.
        sums = words(colours, rng) @ words(colours, rng)
        return number(colours.ravel(), sums.ravel()).reshape(colours.shape)

    while True:  # again only after a coincidence, with new words
        history: list[np.ndarray] = []
        for colours in until_stable(step, start, rounds):
            classes = recolour(np.zeros(count, np.int64), pairs_to_graphs, colours.ravel())
            if classes.max() == count - 1:  # unequal sums prove a difference, with no check
                return classes
            history = [colours] if rounds is None else [*history, colours]

        # Equal sums may be a coincidence, so the graphs that are still tied are checked. If their
        # colours are stable, checking that one fact proves all the rounds before it.
        is_stable = rounds is None or len(history) <= rounds
        checks = [(colours, colours)] if is_stable else pairwise(history)
        tied = np.bincount(classes)[classes] > 1
        if all(_same_triangles(old[tied], new[tied]) for old, new in checks):
            return classes


def _same_triangles(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether pairs with one `new` colour really have the same multiset of `old` ones."""
    n, twin = old.shape[1], first_equal(new.ravel())
    rows, columns = (old << 32).reshape(-1, n), old.mT.reshape(-1, n)
    repeats = np.flatnonzero(twin != np.arange(len(twin)))

    def messages(pairs: np.ndarray) -> np.ndarray:
        """(old[u, w], old[w, v]) for every w, each packed into one integer, in sorted order."""
        graph, u, v = np.unravel_index(pairs, old.shape)
        return np.sort(rows[graph * n + u] | columns[graph * n + v])

    def agree(block: slice) -> bool:
        return np.array_equal(messages(repeats[block]), messages(twin[repeats[block]]))

    return all(for_blocks(agree, len(repeats), 4 * n))
