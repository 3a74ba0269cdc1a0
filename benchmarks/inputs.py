"""The inputs of the speed benchmarks, as plain arrays or files, so that no peer imports tinygnn.

Each takes its size n. A graph input is a list of `Arrays`, with one entry unless it is a set.
"""

import pickle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import skewed_edges

LARGE = 170_000


class Arrays(NamedTuple):
    edge_index: np.ndarray
    n: int
    x: Any = None
    y: Any = None
    train: Any = None

    @property
    def pairs(self):
        """Each undirected edge once."""
        return self.edge_index.T[self.edge_index[0] < self.edge_index[1]]


def undirected(u, v, n, **fields):
    keys = np.append(u * n + v, v * n + u)[np.tile(u != v, 2)]
    return Arrays(np.stack(np.divmod(np.unique(keys), n)), n, **fields)


def hubs(n):
    """Power-law degrees with a mean of 10. The large one has the size of ogbn-arxiv."""
    return [Arrays(skewed_edges(n, 2_300_000 if n == LARGE else 10 * n), n)]


def dense(n):
    """About 100 neighbours each."""
    return [undirected(*np.random.default_rng(0).integers(n, size=(2, 50 * n)), n)]


def path(n):
    return [undirected(np.arange(n - 1), np.arange(1, n), n)]


def ring(n):
    return [undirected(np.arange(n), np.arange(1, n + 1) % n, n)]


def star(n):
    return [undirected(np.zeros(n - 1, int), np.arange(1, n), n)]


def grid(n):
    at = np.arange(round(n**0.5) ** 2).reshape(round(n**0.5), -1)
    return [undirected(np.append(at[:-1], at[:, :-1]), np.append(at[1:], at[:, 1:]), at.size)]


def tiny(n):
    """n random trees of 5 nodes, with labels like NCI1's."""
    rng, rest, kinds = np.random.default_rng(0), np.arange(1, 5), np.eye(37, dtype=np.float32)
    return [
        undirected(rng.integers(rest), rest, 5, x=kinds[rng.integers(4, size=5)], y=i % 2)
        for i in range(n)
    ]


def cora(n):
    """Disjoint copies of Cora, with n nodes in all."""
    import tinygnn as tg
    from tinygnn import datasets, transforms

    data = datasets.load("cora")
    g = tg.batch([transforms.normalize_features(data.graph)] * (n // 2708))
    train = (g.ptr[:-1, None] + data.split.train).ravel()
    return [Arrays(g.edge_index.copy(), n, g.x, g.y, train)]


def published(name, n):
    """n graphs of a set, evenly spaced, with repeats if it has fewer."""
    from tinygnn import datasets

    graphs = datasets.load(name).graphs
    chosen = (graphs[i * len(graphs) // n] for i in range(n))
    return [Arrays(g.edge_index.copy(), g.num_nodes, g.x, g.y) for g in chosen]


def files(folder, n):
    """n nodes and 5 n edges in each format that the readers and the commands are timed on."""
    import networkx as nx

    rng = np.random.default_rng(0)
    pairs, x = rng.integers(n, size=(5 * n, 2)), rng.normal(size=(n, 16))
    folder.mkdir()
    np.savetxt(folder / "edges.txt", pairs, "%d %d")
    np.savetxt(folder / "names.txt", pairs, "user%d user%d")
    columns = ",".join(["id", *"abcdefghijklmnop", "label"])
    nodes = np.column_stack([np.arange(n), x, x[:, :4].argmax(axis=1)])
    np.savetxt(folder / "nodes.csv", nodes, f"%d,{'%.4f,' * 16}c%d", header=columns, comments="")
    if n <= 20_000:
        nx.write_graphml(nx.Graph(pairs.tolist()), folder / "graph.graphml")
    return folder


def make(folder, shape, n):
    """Pickle the input, unless that is done, and say where it is."""
    if (file := Path(folder, f"{shape}-{n}.pickle")).exists():
        return file
    if shape in ("values", "built in"):
        data = n
    elif shape == "files":
        data = files(file.with_suffix(""), n)
    elif shape in ("nci1", "proteins", "aids700", "graph8c"):
        data = published(shape, n)
    else:
        data = {f.__name__: f for f in (hubs, dense, path, ring, star, grid, tiny, cora)}[shape](n)
    file.write_bytes(pickle.dumps(data))
    return file


def labelled(graphs, width=128):
    """The graph, with random features, 40 classes and half its nodes to train on if it has none."""
    (g,) = graphs
    if g.x is not None:
        return g
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((g.n, width), np.float32), rng.integers(40, size=g.n)
    return g._replace(x=x, y=y, train=np.sort(rng.permutation(g.n)[: g.n // 2]))


def edge_features(g):
    return np.random.default_rng(0).standard_normal((g.edge_index.shape[1], 4), np.float32)
