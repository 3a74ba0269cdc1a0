"""Random walks, and GraphSAINT's way of sampling with them (Zeng et al. 2020)."""

import numpy as np
from numpy.typing import ArrayLike

from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.sampling.samples import Sample, Sampler, induced
from tinygnn.sparse import Edges
from tinygnn.transforms.subgraphs import node_numbers


def random_walks(graph: Graph, starts: ArrayLike, length: int, *, rng: Seed = None) -> np.ndarray:
    """(starts, length + 1) nodes. Each edge out is equally likely; without one, a walk stays.

    >>> random_walks(Graph([[0, 1], [1, 2]], 4), [0, 3], 3).tolist()
    [[0, 1, 2, 2], [3, 3, 3, 3]]
    """
    starts = node_numbers(graph, starts, repeats=True)
    return _towards_senders(graph.edges.reversed, starts, length, generator(rng))


class RandomWalkSampler(Sampler):
    """The subgraph on the nodes that one walk from each seed visits.

    On a directed graph the walks run against the edges, to the nodes that the seeds hear from.

    >>> RandomWalkSampler(Graph([[0, 1, 2], [1, 2, 3]]), walk_length=2).sample([3]).nodes
    array([3, 1, 2])
    """

    def __init__(self, graph: Graph, batch_size: int = 512, walk_length: int = 2) -> None:
        super().__init__(graph, batch_size)
        self.walk_length = walk_length

    def sample(self, seeds: ArrayLike, *, rng: Seed = None) -> Sample:
        seeds = node_numbers(self.graph, seeds)
        walks = _towards_senders(self.graph.edges, seeds, self.walk_length, generator(rng))
        return induced(self.graph, seeds, walks)


def _towards_senders(
    edges: Edges, starts: np.ndarray, length: int, rng: np.random.Generator
) -> np.ndarray:
    if length < 0 or max(len(starts), 64) * length > 2**27:
        raise ValueError(
            f"cannot take {len(starts):,} walks of length {length:,}: the length must be 0 or "
            "more, and all their steps must fit in 1 GB"
        )
    walks = np.tile(starts, (length + 1, 1))
    for here, there in zip(walks, walks[1:] if len(edges) else []):
        degree = edges.degree.take(here)
        choice = (rng.random(len(here)) * degree).astype(np.int64)  # `integers` takes 3x as long
        edges.sorted_senders.take(edges.start.take(here) + choice, out=there, mode="clip")
        np.copyto(there, here, where=degree == 0)
    return walks.T
