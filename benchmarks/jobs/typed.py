"""Training steps on typed graphs, and an epoch and an evaluation on a knowledge graph."""

from functools import partial

import numpy as np
import typed_inputs
from inputs import labelled

from jobs.rows import Lazy, add, our_modules, tg

F, nn, optim, knowledge, recommend = our_modules("nn.functional nn optim knowledge recommend")
torch_typed = Lazy("torch_typed")


def stepping(optimizer, loss):
    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def rgcn(graphs, relations, bases):
    g = labelled(graphs, 64)
    graph, types = tg.Graph(g.edge_index, g.n), typed_inputs.edge_types(g, relations)
    a, b = layers = nn.ModuleList(nn.RGCNConv(64, width, relations, bases) for width in (64, 40))

    def loss():
        return F.cross_entropy(b(F.relu(a(g.x, graph, types)), graph, types)[g.train], g.y[g.train])

    return stepping(optim.Adam(layers.parameters(), 0.01), loss)


def hetero(graphs):
    x, y, edges = typed_inputs.three_types(labelled(graphs, 64))
    graph = tg.HeteroGraph(edges, x=x)
    a, b = layers = nn.ModuleList(
        nn.HeteroConv({key: nn.SAGEConv(64, width) for key in edges}) for width in (64, 40)
    )

    def loss():
        out = b({kind: F.relu(h) for kind, h in a(x, graph).items()}, graph)
        return sum(F.cross_entropy(out[kind], y[kind]) for kind in y)

    return stepping(optim.Adam(layers.parameters(), 0.01), loss)


def lightgcn(n):
    pairs, users, items = typed_inputs.ratings(n)
    data = recommend.Interactions(pairs, pairs[:0], pairs[:0], (np.arange(users), np.arange(items)))
    model, task = recommend.LightGCN(users, items), recommend.RecommendationTask(data, 2048)
    loss = partial(task.loss, model, task.batches("train")[0])
    return stepping(optim.Adam(model.parameters(), 0.001), loss)


def complex_model(n):
    train, test, relations = typed_inputs.triples(n)
    names = np.arange(n), np.arange(relations), np.arange(n)
    return knowledge.ComplEx(n, relations, 100), knowledge.Triples(train, test[:0], test, names)


def complex_epoch(n):
    model, data = complex_model(n)
    task, optimizer = knowledge.TripleTask(data, 512), optim.Adagrad(model.parameters(), 0.1)

    def epoch():
        for batch in task.batches("train"):
            stepping(optimizer, partial(task.loss, model, batch))()

    return epoch


def complex_ranks(n):
    return partial(knowledge.filtered_ranks, *complex_model(n))


def peers(job, *names, **options):
    def prepare(name, data):
        return getattr(torch_typed, job)(name, data, **options)

    return {name: partial(prepare, name) for name in names}


for count, shared in (8, None), (200, 10):
    job, sizes = f"rgcn, {count} relations", {"relations": count, "bases": shared}
    others = peers("rgcn", "pyg-edges", "dgl", **sizes)
    add("Training", job, {"hubs": 2000}, partial(rgcn, **sizes), others, cap=30)
ALL = "pyg-edges", "pyg-csr", "dgl"
add("Training", "sage on 9 relations", {"hubs": 5000}, hetero, peers("hetero", *ALL), cap=30)
add("Training", "lightgcn", {"values": (2000, 10_000)}, lightgcn, peers("lightgcn", *ALL), cap=30)
others = peers("complex_epoch", "pykeen")
add("Training", "complex, epoch", {"values": (135, 675)}, complex_epoch, others, cap=60)
others = peers("complex_ranks", "pykeen")
add("Metrics", "complex, filtered ranks", {"values": 135}, complex_ranks, others, cap=60)
