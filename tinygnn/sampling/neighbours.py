"""Neighbour sampling, from GraphSAGE (Hamilton, Ying and Leskovec 2017)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.sampling.samples import Sample, Sampler
from tinygnn.sparse.indexing import spans
from tinygnn.transforms.subgraphs import node_numbers


class NeighbourSampler(Sampler):
    """Each seed keeps `fanouts[0]` of its edges in, each node so reached `fanouts[1]`, and so on.

    Give one fan-out for each layer; -1 keeps all edges. They are drawn uniformly without
    replacement, and a node that is reached twice draws once.

    >>> star = Graph.from_edges([(0, leaf) for leaf in range(1, 7)])
    >>> sample = NeighbourSampler(star, [2]).sample([0])
    >>> sample, sample.graph.edge_gate  # each of 2 edges stands for 3 of the 6
    (Sample(1 seeds, 3 nodes, 2 edges), array([3., 3.]))
    """

    def __init__(self, graph: Graph, fanouts: Sequence[int], batch_size: int = 512) -> None:
        super().__init__(graph, batch_size)
        given = np.asarray(fanouts)
        if given.ndim != 1 or given.dtype.kind != "i" or ((given < 1) & (given != -1)).any():
            raise ValueError(
                f"give a fan-out for each layer, of 1 or more or -1 for all: [10, 5], not {fanouts}"
            )
        self.fanouts: list[int] = given.tolist()

    def sample(self, seeds: ArrayLike, rng: Seed = None) -> Sample:
        graph, rng = self.graph, generator(rng)
        frontier = node_numbers(graph, seeds)
        number = np.zeros(graph.num_nodes, np.int32)  # in the sample, from 1; 0 if not yet in it
        number[frontier] = np.arange(1, len(frontier) + 1)
        nodes, edges, edge_index, hops = [frontier], [], [], [(len(frontier), 0)]
        for fanout in self.fanouts:
            n, e = hops[-1]
            degree = graph.in_degree.take(frontier)
            count = degree if fanout < 0 else np.minimum(degree, fanout)
            first = graph.edges.start.take(frontier)
            places = spans(first, count)
            if (over := np.flatnonzero(degree > count)).size:
                slots = (count.cumsum() - count).take(over) + np.arange(fanout)[:, None]
                places[slots] = first.take(over) + choose(degree.take(over), fanout, rng)
            edges.append(graph.edges.order.take(places))
            senders = graph.senders.take(edges[-1])
            receivers = np.arange(n - len(frontier), n).repeat(count)

            # Each new sender writes its place into `number`; of its repeats, only one is read back.
            new = senders.compress(number.take(senders) == 0)
            number[new] = place = np.arange(len(new), dtype=np.int32)
            frontier = new.compress(number.take(new) == place)
            number[frontier] = np.arange(n + 1, n + len(frontier) + 1, dtype=np.int32)
            nodes.append(frontier)
            edge_index.append(np.stack([number.take(senders) - 1, receivers]))
            hops.append((n + len(frontier), e + len(senders)))
        return Sample(graph, np.hstack(nodes), np.hstack(edges), np.hstack(edge_index), hops)


def choose(sizes: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """(k, len(sizes)): for each size, k different numbers below it, every set equally likely.

    Floyd's algorithm: draw up to a top that rises by one each time, and take the top itself if the
    draw is a repeat.
    """
    top = (sizes - k + np.arange(k)[:, None]).astype(np.int32)
    chosen = (rng.random(top.shape) * (top + 1)).astype(np.int32)
    for i in range(1, k):
        np.copyto(chosen[i], top[i], where=(chosen[:i] == chosen[i]).any(axis=0))
    return chosen
