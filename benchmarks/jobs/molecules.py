"""An epoch of GINE and of GPS, as `tinygnn train` builds them for a table of molecules."""

from functools import partial

import numpy as np
from inputs import edge_features

from jobs.rows import Lazy, add, our_modules, tg

F, models, optim = our_modules("nn.functional models optim")
torch_molecules = Lazy("torch_molecules")


def epoch(graphs, model, width, depth):
    sizes, options = ("gine", graphs[0].x.shape[1], width, 1), {"num_layers": depth, "edge_dim": 4}
    if model == "gps":
        net = models.GPS(*sizes, heads=4, **options)
    else:
        net = models.MoleculeGNN(*sizes, skip="sum", **options)
    examples = [
        tg.Graph(g.edge_index, g.n, g.x, np.float32(g.y), edge_attr=edge_features(g))
        for g in graphs
    ]

    def loss(batch):
        return F.l1_loss(net(batch.x, batch)[:, 0], batch.y)

    return optim.Adam(net.parameters(), 0.002), tg.DataLoader(examples, 64, shuffle=True), loss


def prepare(is_ours, model, graphs):
    optimizer, batches, loss = (epoch if is_ours else torch_molecules.epoch)(graphs, model, 64, 4)

    def step():
        for batch in batches:
            optimizer.zero_grad()
            loss(batch).backward()
            optimizer.step()

    return step


for model in "gine", "gps":
    ours, peers = partial(prepare, True, model), {"pyg-edges": partial(prepare, False, model)}
    add("Training", f"{model} on molecules, epoch", {"nci1": 411}, ours, peers, cap=60)
