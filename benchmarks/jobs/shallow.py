"""Walks, skip-gram, label propagation and link heuristics."""

import numpy as np

from jobs.rows import add, dgl, in_dgl, in_networkx, in_pyg, nx, our_modules, ours, pyg, torch

sampling, shallow = our_modules("sampling shallow")


def pairs(n):
    return np.random.default_rng(0).permutation(n)[: n // 2 * 2].reshape(2, -1)


def labels(n):
    """Seven classes, and a twentieth of the nodes known."""
    return np.arange(n) % 7, np.arange(n) % 20 == 0


def pyg_propagation(data):
    y, known = map(torch.from_numpy, labels(data.num_nodes))
    return pyg.nn.LabelPropagation(50, 0.9)(y, data.edge_index, known)


add(
    "Splits and sampling",
    "node2vec walks of 40 steps, p = 2, q = 0.5",
    {"hubs": 5000},
    ours(lambda g: sampling.random_walks(g, np.arange(g.num_nodes), 40, 2, 0.5)),
    {"dgl": in_dgl(lambda g: dgl.sampling.node2vec_random_walk(g, g.nodes(), 2, 0.5, 40))},
)
add(
    "Features",
    "label propagation, 50 steps",
    {"hubs": 5000},
    ours(lambda g: shallow.label_propagation(g, *labels(g.num_nodes))),
    {"pyg": in_pyg(pyg_propagation)},
)
add(
    "Features",
    "Adamic-Adar of n / 2 pairs",
    {"hubs": 5000},
    ours(lambda g: shallow.adamic_adar(g, pairs(g.num_nodes))),
    {"networkx": in_networkx(lambda g: list(nx.adamic_adar_index(g, pairs(len(g)).T.tolist())))},
)
