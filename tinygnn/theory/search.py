"""Counterexamples by brute force: the smallest things that one method confuses and another not."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from tinygnn import wl
from tinygnn.graph import Graph, unbatch
from tinygnn.sparse import Edges
from tinygnn.theory.aggregators import pooled
from tinygnn.theory.gallery import Pair
from tinygnn.theory.inputs import Graphs, prepared
from tinygnn.theory.models import colourings
from tinygnn.theory.verdicts import compare


def model_classes(
    graphs: Graphs,
    model: str,
    *,
    depth: int | None = None,
    readout: str = "sum",
    features: str | None = None,
) -> np.ndarray:
    """One number for each graph, equal exactly where `compare` would say "cannot".

    `model` may also be one of `wl.TESTS`, which have no readout. The result is (len(graphs),).
    `depth`, `readout` and `features` are as for `compare`.

    >>> model_classes(["p4", "star3", "p5"], "sage-mean")
    array([0, 0, 1])
    """
    together = prepared(graphs, features)
    if model.lower() in wl.TESTS:
        return wl.graph_classes(together, model, rounds=depth, edge_features=True)
    classes = np.zeros(together.num_graphs, np.int64)
    for colours in colourings(together, model, depth):
        classes = wl.number(classes, pooled(readout, together.members, colours))
        if classes.max(initial=-1) == len(classes) - 1:
            break
    return classes


def smallest_multisets(confused_by: str, separated_by: str) -> tuple[str, str] | None:
    """Two multisets of one-hot colours, as letters, for two of "sum", "mean" and "max".

    `confused_by` gives both the same result, and `separated_by` does not. None if there are none
    among all multisets of one to six letters from a, b and c.

    >>> smallest_multisets("mean", "sum"), smallest_multisets("max", "mean")
    (('a', 'aa'), ('ab', 'aab'))
    """
    bags = [bag for size in range(1, 7) for bag in combinations_with_replacement(range(3), size)]
    edges = Edges.segments(np.arange(len(bags)).repeat([len(bag) for bag in bags]), len(bags))
    weak, strong = (pooled(by, edges, np.concatenate(bags)) for by in (confused_by, separated_by))
    words = ["".join("abc"[letter] for letter in bag) for bag in bags]
    return next(((words[i], words[j]) for i, j in _disagreements(weak, strong)), None)


def smallest_graphs(
    confused_by: str,
    separated_by: str,
    *,
    connected: bool = False,
    depth: int | None = None,
    readout: str = "sum",
) -> Pair | None:
    """The first such pair among all graphs of 1 to 7 nodes, ordered by nodes and then by edges.

    `confused_by` cannot tell the two apart, and `separated_by` can. Each is a model or a WL test,
    and may bring features: "gin+cycles:3". `connected` searches only connected graphs. `depth` and
    `readout` are as for `compare`.

    >>> smallest_graphs("1-wl", "2-fwl").graphs  # two triangles and a hexagon
    (Graph(num_nodes=6, num_edges=12, x=[6, 1]), Graph(num_nodes=6, num_edges=12, x=[6, 1]))
    """
    atlas, methods = _atlas(connected), [by.partition("+") for by in (confused_by, separated_by)]
    weak, strong = (
        model_classes(atlas, model, depth=depth, readout=readout, features=features)
        for model, _, features in methods
    )
    model, _, features = methods[1]
    graphs = unbatch(atlas)
    for i, j in _disagreements(weak, strong):
        g, h = graphs[i], graphs[j]
        found = compare(g, h, model, depth=depth, readout=readout, features=features)
        if found.verdict == "separates":  # different colours are not yet a witness
            return Pair(g, h, story=f"{confused_by} confuses them, and {separated_by} does not")
    return None


def _disagreements(weak: np.ndarray, strong: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each i < j with one `weak` class and two `strong` ones, the smallest j first."""
    for j in range(len(weak)):
        for i in np.flatnonzero((weak[:j] == weak[j]) & (strong[:j] != strong[j])).tolist():
            yield i, j


@cache
def _atlas(connected: bool) -> Graph:
    """Read and Wilson's Atlas of Graphs, as NetworkX has it, in one batch."""
    import networkx as nx

    networks = [g for g in nx.graph_atlas_g()[1:] if not connected or nx.is_connected(g)]
    ptr = np.cumsum([0, *map(len, networks)])
    pairs = [(at + u, at + v) for at, g in zip(ptr.tolist(), networks) for u, v in g.edges]
    return prepared(Graph.from_edges(pairs, ptr[-1], ptr=ptr))
