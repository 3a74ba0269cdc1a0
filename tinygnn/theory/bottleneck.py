"""A task that shows over-squashing: carry one node's class across a bridge.

After the transfer tasks of Di Giovanni et al. 2023, https://arxiv.org/abs/2302.02941.
"""

from itertools import combinations, pairwise

import numpy as np

from tinygnn.datasets import NodeDataset
from tinygnn.graph import Graph, batch
from tinygnn.randomness import Seed, generator
from tinygnn.splits import Split
from tinygnn.transforms.subgraphs import node_numbers


def barbell(clique: int, bridge: int) -> Graph:
    """Two cliques of `clique` nodes, joined by a path of `bridge` edges. The first and the last
    node are at the far ends, `bridge` + 2 steps apart.

    >>> barbell(2, 1).edge_index[:, :3].T.tolist()  # cliques of two make it a path
    [[0, 1], [1, 2], [2, 3]]
    """
    if not 2 <= clique <= 1000 or not 1 <= bridge <= 1000:
        raise ValueError(f"clique is 2 to 1000 and bridge 1 to 1000, not {clique} and {bridge}")
    path = range(clique - 1, clique + bridge)
    left, right = range(clique), range(path[-1], path[-1] + clique)
    return Graph.from_edges([*combinations(left, 2), *pairwise(path), *combinations(right, 2)])


def transfer_task(
    graph: Graph,
    source: int,
    target: int,
    copies: int = 1000,
    classes: int = 4,
    *,
    rng: Seed = None,
) -> NodeDataset:
    """A batch of `copies` of the graph. In each, node `target` must name the class of `source`.

    Every node has a random one of the `classes`, one-hot, drawn by `rng`. The source has it in
    columns of its own, so x has 2 * classes. The split holds the targets, in shares of 2 : 1 : 1.
    A guess is right with a chance of 1 / classes.

    >>> data = transfer_task(barbell(3, 1), 0, 5, copies=8, rng=0)
    >>> data.graph.x.shape, data.split.test.tolist()
    ((48, 8), [41, 47])
    """
    n, (source, target) = graph.num_nodes, node_numbers(graph, [source, target], repeats=True)
    if copies < 4 or classes < 2:
        raise ValueError(f"the task needs at least 4 copies and 2 classes, not {copies}, {classes}")
    column = generator(rng).integers(0, classes, (copies, n))
    y = column[:, source].repeat(n)
    column[:, source] += classes
    x = np.eye(2 * classes, dtype=np.float32)[column.ravel()]
    together = batch([graph.replace(x=None, y=None, ptr=None)] * copies)
    split = Split(*np.split(together.ptr[:-1] + target, [copies // 2, 3 * copies // 4]))
    return NodeDataset("transfer", together.replace(x=x, y=y, y_level="node"), split)
