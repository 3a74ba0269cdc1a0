"""Random walks, and GraphSAINT's way of sampling with them (Zeng et al. 2020)."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.sampling._steps import Steps
from tinygnn.sampling.samples import Sample, Sampler, induced
from tinygnn.transforms.subgraphs import node_numbers


def random_walks(
    graph: Graph, starts: ArrayLike, length: int, p: float = 1, q: float = 1, *, rng: Seed = None
) -> np.ndarray:
    """(starts, length + 1) nodes. Having come from t to v, a walk takes v -> x in proportion to

        weight[v, x] * (1 / p if x is t;  1 if there is an edge t -> x;  1 / q otherwise)

    graph   with or without `edge_weight`. At a node without edges out, a walk stays.
    starts  a node for each walk. The first step goes by weight alone.
    length  the number of steps
    p       below 1, walks like to step back
    q       below 1, they like to move away; above 1, they stay close

    This is node2vec's walk (Grover and Leskovec 2016, https://arxiv.org/abs/1607.00653).

    >>> random_walks(Graph([[0, 1], [1, 2]], 4), [0, 3], 3).tolist()
    [[0, 1, 2, 2], [3, 3, 3, 3]]
    >>> random_walks(Graph.from_edges([(0, 1), (1, 2), (2, 3)]), [0], 4, p=1e9, rng=0).tolist()
    [[0, 1, 2, 3, 2]]
    """
    if not (1e-12 <= p <= 1e12 and 1e-12 <= q <= 1e12):
        raise ValueError(f"p and q must be positive (from 1e-12 to 1e12), not {p} and {q}")
    starts = node_numbers(graph, starts, repeats=True)
    steps = graph.cached(
        "steps", lambda: Steps(graph.senders, graph.receivers, graph.num_nodes, graph.edge_weight)
    )
    return _walk(steps, starts, length, generator(rng), p, q)


class RandomWalkSampler(Sampler):
    """The subgraph on the nodes that one walk from each seed visits. Weights are ignored.

    On a directed graph the walks run against the edges, to the nodes that send to the seeds. A
    batch has `batch_size` seeds, and a walk takes `walk_length` steps.

    Zeng et al. 2020, https://arxiv.org/abs/1907.04931

    >>> RandomWalkSampler(Graph([[0, 1, 2], [1, 2, 3]]), walk_length=2).sample([3]).nodes
    array([3, 1, 2])
    """

    def __init__(self, graph: Graph, batch_size: int = 512, walk_length: int = 2) -> None:
        super().__init__(graph, batch_size)
        self.walk_length = walk_length

    def sample(self, seeds: ArrayLike, *, rng: Seed = None) -> Sample:
        graph, seeds = self.graph, node_numbers(self.graph, seeds)
        back = graph.cached(
            "steps back", lambda: Steps(graph.receivers, graph.senders, graph.num_nodes)
        )
        return induced(graph, seeds, _walk(back, seeds, self.walk_length, generator(rng)))


def _walk(
    steps: Steps,
    starts: np.ndarray,
    length: int,
    rng: np.random.Generator,
    p: float = 1,
    q: float = 1,
) -> np.ndarray:
    if length < 0 or max(len(starts), 64) * length > 2**27:
        raise ValueError(
            f"cannot take {len(starts):,} walks of length {length:,}: the length must be 0 or "
            "more, and all their steps must fit in 1 GB"
        )
    walks = np.tile(starts.astype(np.int64), (length + 1, 1))
    for t in range(length):
        if t == 0 or p == q == 1:
            walks[t + 1] = steps.first_order(walks[t], rng)
        else:
            walks[t + 1] = steps.second_order(walks[t - 1], walks[t], p, q, rng)
    return walks.T
