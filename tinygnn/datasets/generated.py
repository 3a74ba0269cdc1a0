"""Data sets that need no download."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse import eye_array

from tinygnn.datasets.containers import GraphDataset, NodeDataset
from tinygnn.graph import Graph
from tinygnn.randomness import Seed, generator
from tinygnn.splits import Split

CSL_SKIPS = (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
HOUSE = ((0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1))


def karate() -> NodeDataset:
    """Zachary's karate club (1977), unweighted: which of two leaders did each member follow?

    Features are one-hot ids. Only the two leaders are labelled for training; every fourth of the
    other members is for validation.
    """
    import networkx as nx

    club = nx.karate_club_graph()
    y = np.array([int(side != "Mr. Hi") for _, side in club.nodes(data="club")])
    graph = Graph.from_networkx(club, weight=None).replace(x=eye_array(34, dtype=np.float32), y=y)
    members = np.arange(1, 33)
    split = Split(np.array([0, 33]), members[members % 4 == 0], members[members % 4 != 0])
    return NodeDataset("karate", graph, split)


def csl(copies: int = 15, rng: Seed = None) -> GraphDataset:
    """Circular skip links (Murphy et al. 2019): a 41-cycle with chords, whose length is the class.

    Every node has degree 4, so message passing sees no difference between the ten classes. Each
    class has `copies` graphs, with the nodes in random order.

    Paper: https://arxiv.org/abs/1903.02541
    """
    rng, ring, graphs = generator(rng), np.arange(41), []
    for label, skip in enumerate(CSL_SKIPS):
        pairs = np.stack([np.tile(ring, 2), np.concatenate([ring + 1, ring + skip]) % 41], axis=1)
        for _ in range(copies):
            x = np.ones((41, 1), np.float32)
            graphs.append(Graph.from_edges(rng.permutation(41)[pairs], 41, x=x, y=label))
    return GraphDataset("csl", graphs)


def block_model(
    sizes: Sequence[int] = (100, 100, 100),
    p_in: float = 0.08,
    p_out: float = 0.01,
    num_features: int = 16,
    noise: float = 3.0,
    rng: Seed = None,
) -> NodeDataset:
    """Two nodes are joined with probability `p_in` within a block and `p_out` between blocks.

    A node's label is its block, and its features are the block's random centre plus noise. `sizes`
    counts the nodes of each block, and x is (sum of sizes, `num_features`).

    >>> block_model([3, 2], p_in=1, p_out=0).graph.in_degree
    array([2, 2, 2, 1, 1])
    """
    if not (0 <= p_in <= 1 and 0 <= p_out <= 1):
        raise ValueError(f"p_in and p_out are probabilities, not {p_in} and {p_out}")
    rng, first, pairs = generator(rng), np.cumsum([0, *sizes]), []
    for a, b in combinations_with_replacement(range(len(sizes)), 2):
        # Draw how many pairs are joined and then which, so that no n x n array is needed.
        possible = sizes[a] * sizes[b]
        count = rng.binomial(possible, p_in if a == b else p_out)
        u, v = np.divmod(rng.choice(possible, count, replace=False), sizes[b])
        u, v = u + first[a], v + first[b]
        pairs.append(np.stack([u, v], axis=1)[u < v])
    y = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.standard_normal((len(sizes), num_features), np.float32)
    x = centres[y] + noise * rng.standard_normal((len(y), num_features), np.float32)
    return NodeDataset("block-model", Graph.from_edges(np.concatenate(pairs), len(y), x=x, y=y))


def ba_shapes(
    base_nodes: int = 300, houses: int = 80, noise: float = 0.01, rng: Seed = None
) -> NodeDataset:
    """Houses on a Barabasi-Albert graph (Ying et al. 2019), to test explanations against the truth.

    base_nodes  each joins 5 earlier ones, and has class 0
    houses      each has five nodes in a row of numbers: two in the middle (class 1), two at the
                bottom (2) and the roof (3). One edge joins a middle node to the base.
    noise       random edges, as a share of the others. None falls inside a house.

    x is a column of ones, so a node's class can only follow from the edges of its house.

    Paper: https://arxiv.org/abs/1903.03894

    >>> ba_shapes(10, 1, rng=0).y[10:]
    array([1, 1, 2, 2, 3])
    """
    import networkx as nx

    if base_nodes < 6 or houses < 1 or not 0 <= noise <= 1:
        raise ValueError("ba_shapes needs base_nodes >= 6, houses >= 1 and noise from 0 to 1")
    rng, n = generator(rng), base_nodes + 5 * houses
    base = nx.barabasi_albert_graph(base_nodes, 5, seed=int(rng.integers(2**31)))
    first = np.arange(base_nodes, n, 5)
    walls = (first[:, None, None] + HOUSE).reshape(-1, 2)
    paths = np.stack([first, rng.integers(base_nodes, size=houses)], axis=1)
    pairs = np.vstack([np.array(base.edges), walls, paths])
    extra = rng.integers(n, size=(round(noise * len(pairs)), 2))
    house = np.r_[-1 - np.arange(base_nodes), np.arange(houses).repeat(5)]
    extra = extra[house[extra[:, 0]] != house[extra[:, 1]]]
    pairs = np.unique(np.sort(np.vstack([pairs, extra]), axis=1), axis=0)
    y = np.r_[np.zeros(base_nodes, int), np.tile([1, 1, 2, 2, 3], houses)]
    return NodeDataset("ba-shapes", Graph.from_edges(pairs, n, x=np.ones((n, 1), np.float32), y=y))
