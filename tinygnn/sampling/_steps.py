"""One step of many random walks at once, with memory for the edges and for nothing else."""

from functools import cached_property

import numpy as np

from tinygnn.sparse.indexing import sort, spans, stable_order

ROUND_COST = 300  # a round of NumPy calls takes as long as this many proposals


class Steps:
    """The edges tails -> heads, grouped by tail. Those of weight 0 are left out."""

    def __init__(
        self, tails: np.ndarray, heads: np.ndarray, num_nodes: int, weight: np.ndarray | None = None
    ) -> None:
        order = stable_order(tails)
        if weight is not None:
            if not (np.isfinite(weight) & (weight >= 0)).all():
                raise ValueError(
                    "a random walk needs finite edge weights of 0 or more: "
                    "graph.replace(edge_weight=None) drops them"
                )
            order = order[weight[order] > 0]
        self.tails, self.heads, self.num_nodes = tails.take(order), heads.take(order), num_nodes
        self.degree = np.bincount(self.tails, minlength=num_nodes)
        self.start = self.degree.cumsum() - self.degree
        self.chance = None if weight is None else _shares(weight[order], self.tails)
        self.running = None if self.chance is None else np.append(0, self.chance.cumsum())

    def first_order(self, here: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The head of an edge out of each node, by weight; or the node itself if it has none."""
        if not len(self.heads):
            return here
        start, degree = self.start.take(here), self.degree.take(here)
        if self.running is None:  # `integers` takes 3x as long
            edge = start + (rng.random(len(here)) * degree).astype(np.int64)
        else:
            edge = _draw(self.running, start, degree, rng)
        return np.where(degree > 0, self.heads.take(edge, mode="clip"), here)

    def second_order(
        self, before: np.ndarray, here: np.ndarray, p: float, q: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Rejection sampling: propose a first-order step, and accept it in proportion to its bias.

        Where nearly all are rejected, it is cheaper to weigh every edge out. That is done once
        the proposals have cost as much as it would. Both ways are exact, and so is their mixture.
        """
        there, waiting, spent = here.copy(), np.flatnonzero(self.degree.take(here)), 0
        while self.degree.take(at := here.take(waiting)).sum() > spent + ROUND_COST:
            there[waiting] = proposal = self.first_order(at, rng)
            height = rng.random(len(at)) * max(1 / p, 1, 1 / q)
            spent += len(at) + ROUND_COST
            waiting = waiting[height >= self.bias(before.take(waiting), proposal, p, q)]
        degree = self.degree.take(at)
        edges, walker = spans(self.start.take(at), degree), np.arange(len(at)).repeat(degree)
        weight = self.bias(before.take(waiting).take(walker), self.heads.take(edges), p, q)
        weight *= 1 if self.chance is None else self.chance.take(edges)
        running = np.append(0, _shares(weight, walker).cumsum())
        there[waiting] = self.heads[edges[_draw(running, degree.cumsum() - degree, degree, rng)]]
        return there

    def bias(self, before: np.ndarray, there: np.ndarray, p: float, q: float) -> np.ndarray:
        """1 / p for a step back, 1 to a neighbour of the node before, and 1 / q further out."""
        is_near = q == 1 or self.has_edge(before, there)
        return np.where(there == before, 1 / p, np.where(is_near, 1.0, 1 / q))

    def has_edge(self, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
        sought = tails * self.num_nodes + heads
        order, found = stable_order(sought), np.empty(len(sought), bool)
        sought = sought.take(order)  # a search for sorted keys stays in the cache
        found[order] = self.keys.take(self.keys.searchsorted(sought), mode="clip") == sought
        return found

    @cached_property
    def keys(self) -> np.ndarray:
        return sort(self.tails.astype(np.int64) * self.num_nodes + self.heads)


def _shares(weight: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each group sums to 1, so that a light group is not lost in the running sum of heavy ones."""
    return weight / np.bincount(group, weight).take(group)


def _draw(
    running: np.ndarray, start: np.ndarray, count: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One of the `count` places from each `start`, by the shares whose running sum is given."""
    place = running.searchsorted(running.take(start) + rng.random(len(start)), "right") - 1
    return np.minimum(place, start + count - 1)
