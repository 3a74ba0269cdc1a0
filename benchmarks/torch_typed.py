"""The jobs of `jobs/typed.py` in PyG, DGL and PyKEEN, with whatever can be cached done first."""

import numpy as np
import torch
import torch.nn.functional as F
import typed_inputs
from inputs import labelled
from torch import from_numpy, nn


def stepping(module, loss):
    optimizer = torch.optim.Adam(module.parameters(), 0.01, fused=True)

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def csr(edges, senders, receivers, weight=None):
    weight = torch.ones(edges.shape[1]) if weight is None else weight
    return torch.sparse_coo_tensor(edges.flip(0), weight, (receivers, senders)).to_sparse_csr()


def rgcn(peer, graphs, relations, bases):
    g = labelled(graphs, 64)
    types = typed_inputs.edge_types(g, relations)
    order = np.argsort(types)
    edges, types = from_numpy(g.edge_index[:, order]), from_numpy(types[order])
    x, y, train = map(from_numpy, (g.x, g.y, g.train))
    if peer == "dgl":
        import dgl

        graph, form = dgl.graph(tuple(edges), num_nodes=g.n), ("basis", bases) if bases else ()
        _, slot, size = torch.unique(types * g.n + edges[1], False, True, True)
        norm = 1 / size[slot, None]
        layers = [dgl.nn.RelGraphConv(64, width, relations, *form) for width in (64, 40)]

        def run(layer, h):
            return layer(graph, h, types, norm, presorted=True)
    else:
        from torch_geometric.nn import RGCNConv

        layers = [RGCNConv(64, width, relations, bases, is_sorted=True) for width in (64, 40)]

        def run(layer, h):
            return layer(h, edges, types)

    def loss():
        return F.cross_entropy(run(layers[1], run(layers[0], x).relu())[train], y[train])

    return stepping(nn.ModuleList(layers), loss)


def hetero(peer, graphs):
    parts = typed_inputs.three_types(labelled(graphs, 64))
    x, y, edges = ({key: from_numpy(value) for key, value in part.items()} for part in parts)
    counts = {kind: len(rows) for kind, rows in x.items()}
    if peer == "dgl":
        import dgl

        graph = dgl.heterograph({key: tuple(e.int()) for key, e in edges.items()}, counts)
        layers = [
            dgl.nn.HeteroGraphConv({key[1]: dgl.nn.SAGEConv(64, width, "mean") for key in edges})
            for width in (64, 40)
        ]

        def run(layer, h):
            return layer(graph, h)
    else:
        from torch_geometric.nn import HeteroConv, SAGEConv

        if peer == "pyg-csr":
            edges = {key: csr(e, counts[key[0]], counts[key[2]]) for key, e in edges.items()}
        layers = [HeteroConv({key: SAGEConv(64, width) for key in edges}) for width in (64, 40)]

        def run(layer, h):
            return layer(h, edges)

    def loss():
        out = run(layers[1], {kind: h.relu() for kind, h in run(layers[0], x).items()})
        return sum(F.cross_entropy(out[kind], y[kind]) for kind in y)

    return stepping(nn.ModuleList(layers), loss)


def lightgcn(peer, n):
    pairs, users, items = typed_inputs.ratings(n)
    edges, count = from_numpy(pairs + [0, users]).T, users + items
    u, i = edges[:, torch.randperm(edges.shape[1])[:2048]]
    edges = torch.cat([edges, edges.flip(0)], dim=1)
    weight = torch.bincount(edges[0], minlength=count)[edges].prod(dim=0) ** -0.5
    if peer == "dgl":
        import dgl

        graph, model = dgl.graph(tuple(edges.int()), num_nodes=count), nn.Embedding(count, 64)
        table = model.weight

        def embed():
            h = total = table
            for _ in range(3):
                h = dgl.ops.u_mul_e_sum(graph, h, weight[:, None])
                total = total + h
            return total / 4
    else:
        from torch_geometric.nn import LightGCN

        model = LightGCN(count, 64, 3, normalize=False)
        table = model.embedding.weight
        given = (csr(edges, count, count, weight),) if peer == "pyg-csr" else (edges, weight)

        def embed():
            return model.get_embedding(*given)

    def loss():
        rows = torch.cat([u, i, torch.randint(users, count, i.shape)])
        user, liked, other = embed().index_select(0, rows).split(len(u))
        size = table.index_select(0, rows).square().sum() / len(u)
        return F.softplus((user * (other - liked)).sum(dim=1)).mean() + 5e-5 * size

    return stepping(model, loss)


def _pykeen(n):
    from pykeen.models import ComplEx
    from pykeen.triples import CoreTriplesFactory

    train, test, relations = typed_inputs.triples(n)
    train, test = from_numpy(train), from_numpy(test)
    factory = CoreTriplesFactory.create(train, n, relations, create_inverse_triples=True)
    model = ComplEx(triples_factory=factory, embedding_dim=100, regularizer=None, random_seed=0)
    return model, train, test


def complex_epoch(peer, n):
    """The same batches and loss as ours, in a bare loop, without PyKEEN's own training loop."""
    model, train, _ = _pykeen(n)
    forth = train * torch.tensor([1, 2, 1])  # its relation r is 2 r, and the inverse 2 r + 1
    rows = torch.cat([forth, forth.flip(1) + torch.tensor([0, 1, 0])])
    optimizer = torch.optim.Adagrad(model.parameters(), 0.1, fused=True)

    def epoch():
        for batch in rows[torch.randperm(len(rows))].split(512):
            optimizer.zero_grad()
            F.cross_entropy(model.score_t(batch[:, :2]), batch[:, 2]).backward()
            optimizer.step()

    return epoch


def complex_ranks(peer, n):
    from pykeen.evaluation import RankBasedEvaluator

    model, train, test = _pykeen(n)
    evaluator = RankBasedEvaluator(metrics=["mrr"], add_defaults=False)
    options = {"batch_size": 512, "use_tqdm": False, "additional_filter_triples": [train]}
    return lambda: evaluator.evaluate(model, test, **options)
