"""What each aggregator keeps of the colours that reach a node.

Each function has the arguments of `wl.recolour`, and calls it on what is left of the messages.
"""

from collections.abc import Callable

import numpy as np

from tinygnn import wl
from tinygnn.sparse import Edges

Aggregator = Callable[[np.ndarray, Edges, np.ndarray], np.ndarray]


def by_set(colours: np.ndarray, edges: Edges, messages: np.ndarray) -> np.ndarray:
    """A max keeps which colours arrive, and forgets how often.

    >>> edges = Edges.segments(np.array([0, 0, 1, 1, 1]), 2)
    >>> by_set(np.zeros(2, int), edges, np.array([0, 1, 0, 0, 1]))  # {a, b} and {a, a, b}
    array([0, 0])
    """
    distinct, message, _ = _tally(edges, messages)
    return wl.recolour(colours, distinct, message)


def by_proportions(colours: np.ndarray, edges: Edges, messages: np.ndarray) -> np.ndarray:
    """A mean keeps the counts only up to a common factor.

    >>> edges = Edges.segments(np.array([0, 0, 1, 1, 1, 1]), 2)
    >>> by_proportions(np.zeros(2, int), edges, np.array([0, 1, 0, 0, 1, 1]))  # ab and aabb
    array([0, 0])
    """
    distinct, message, count = _tally(edges, messages)
    has_edges = distinct.degree > 0
    factor = np.gcd.reduceat(count, distinct.start[:-1][has_edges]).repeat(
        distinct.degree[has_edges]
    )
    return wl.recolour(colours, distinct, wl.number(message, count // factor))


def _tally(edges: Edges, messages: np.ndarray) -> tuple[Edges, np.ndarray, np.ndarray]:
    """An edge for each distinct (receiver, message), in that order; its message; and its count."""
    size = messages.max(initial=0) + 1
    keys, count = np.unique(edges.receivers * size + messages[edges.senders], return_counts=True)
    return Edges.segments(keys // size, edges.num_receivers), keys % size, count


AGGREGATORS: dict[str, Aggregator] = {"sum": wl.recolour, "mean": by_proportions, "max": by_set}
KEEPS = {"sum": "multiset", "mean": "proportions", "max": "set"}


def pooled(reduce: str, edges: Edges, messages: np.ndarray) -> np.ndarray:
    """One colour for each receiver, from its messages alone: a readout, for example."""
    if reduce not in AGGREGATORS:
        raise ValueError(f"an aggregator or a readout is 'sum', 'mean' or 'max', not {reduce!r}")
    return AGGREGATORS[reduce](np.zeros(edges.num_receivers, np.int64), edges, messages)
