"""The networks of `jobs/learning.py` in PyG and DGL.

pyg-docs   as PyG's documentation writes it: an edge list, dense features, the default Adam
pyg-edges  an edge list, with cached normalisation and loops, sparse features and fused Adam
pyg-csr    the same with a CSR adjacency matrix
dgl        with 32-bit indices, cached normalisation, sparse features and fused Adam

The tuned settings also multiply before they average in GraphSAGE, as tinygnn does.
"""

import torch
import torch.nn.functional as F
from inputs import edge_features
from scipy.sparse import issparse
from torch import nn


def adam(peer, *modules):
    parameters, fused = nn.ModuleList(modules).parameters(), None if peer == "pyg-docs" else True
    return torch.optim.Adam(parameters, 0.01, weight_decay=5e-4, fused=fused)


def sparse_tensor(x):
    parts = map(torch.from_numpy, (x.indptr.astype("int64"), x.indices.astype("int64"), x.data))
    return torch.sparse_csr_tensor(*parts, x.shape)


def tensors(graphs):
    return [(*map(torch.from_numpy, (g.edge_index, g.x)), torch.tensor(int(g.y))) for g in graphs]


class Sum(nn.Module):
    """layer(x) = combine(graph, neighbours(x)) + root(x), where `combine` is the peer's kernel."""

    def __init__(self, inputs, outputs, combine, root, before=False):
        super().__init__()
        self.combine, self.before = combine, before
        self.neighbours = nn.Linear(inputs, outputs, bias=False)
        self.root = nn.Linear(inputs, outputs, bias=False) if root else None
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x, graph):
        if self.before:
            h = self.neighbours(self.combine(graph, x))
        else:
            h = self.combine(graph, self.neighbours(x))
        return (h if self.root is None else h + self.root(x)) + self.bias


class GraphFirst(nn.Module):
    """A DGL layer, called in PyG's order."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, graph):
        return self.layer(graph, x).flatten(1)


class Residual(nn.Module):
    """layer(x) = z + combine(graph, z), with z = linear(x): the student's own layer."""

    def __init__(self, inputs, outputs, combine):
        super().__init__()
        self.linear, self.combine = nn.Linear(inputs, outputs), combine

    def forward(self, x, graph):
        z = self.linear(x)
        return z + self.combine(graph, z)


class WithEdges(nn.Module):
    """GINE with tinygnn's sizes. `make(mlp)` is the peer's layer, and `apply` calls it."""

    def __init__(self, inputs, outputs, make, apply):
        super().__init__()
        mlp = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))
        self.layer, self.edge_map, self.call = make(mlp), nn.Linear(4, inputs), apply

    def forward(self, x, graph):
        graph, attr = graph
        return self.call(self.layer, x, graph, self.edge_map(attr))


def pyg_layer(peer, model, inputs, outputs, heads, attention_dropout):
    import torch_geometric.nn as gnn

    class Contrast(gnn.MessagePassing):
        def forward(self, graph, x):
            return self.propagate(graph, x=x)

        def message(self, x_j, x_i):
            return F.relu(x_j - x_i)

    tuned = peer != "pyg-docs"
    if model == "own":
        return Residual(inputs, outputs, Contrast("mean"))
    if model == "gine":
        return WithEdges(inputs, outputs, gnn.GINEConv, lambda layer, *args: layer(*args))
    if model == "sage-lstm":
        return gnn.SAGEConv(inputs, outputs, "lstm")
    if model == "gcn":
        return gnn.GCNConv(inputs, outputs, cached=tuned)
    if model == "gat":
        options = {"dropout": attention_dropout, "add_self_loops": not tuned}
        return gnn.GATConv(inputs, outputs // heads, heads, **options)
    if model == "sage" and tuned:
        mean = gnn.SimpleConv("mean")
        return Sum(inputs, outputs, lambda graph, x: mean(x, graph), root=True)
    return gnn.SAGEConv(inputs, outputs, "max" if model == "sage-max" else "mean")


def dgl_layer(peer, model, inputs, outputs, heads, attention_dropout):
    import dgl

    def normalised_sum(graph, x):
        return dgl.ops.copy_u_sum(graph, x * graph.ndata["scale"]) * graph.ndata["scale"]

    def mean(graph, x):
        return dgl.ops.copy_u_sum(graph, x) * graph.ndata["scale"] ** 2

    def contrast(graph, z):
        messages = F.relu(dgl.ops.u_sub_v(graph, z, z))
        return dgl.ops.copy_e_sum(graph, messages) * graph.ndata["scale"] ** 2

    if model == "own":
        return Residual(inputs, outputs, contrast)
    if model == "gine":
        return WithEdges(inputs, outputs, dgl.nn.GINEConv, lambda layer, x, g, e: layer(g, x, e))
    if model == "sage-lstm":
        return GraphFirst(dgl.nn.SAGEConv(inputs, outputs, "lstm"))
    if model == "gat":
        layer = dgl.nn.GATConv(inputs, outputs // heads, heads, attn_drop=attention_dropout)
        layer.set_allow_zero_in_degree(True)  # skips a check on every call
        return GraphFirst(layer)
    if model == "sage-max":
        return Sum(inputs, outputs, dgl.ops.copy_u_max, root=True, before=True)
    return Sum(inputs, outputs, mean if model == "sage" else normalised_sum, root=model == "sage")


def node_step(peer, g, model, options):
    edge_index, _, x, y, train = g
    edge_index, y, train = map(torch.from_numpy, (edge_index, y, train))
    n, width = x.shape
    keep_sparse = issparse(x) and peer != "pyg-docs" and model != "sage-max"
    x = sparse_tensor(x) if keep_sparse else torch.from_numpy(x.toarray() if issparse(x) else x)

    if peer != "pyg-docs" and (model == "gat" or (model, peer) == ("gcn", "dgl")):
        edge_index = torch.cat([edge_index, torch.arange(n).repeat(2, 1)], dim=1)
    if peer == "dgl":
        import dgl

        graph = dgl.graph(tuple(edge_index), num_nodes=n).int()
        graph.ndata["scale"] = graph.in_degrees().clamp(min=1)[:, None] ** -0.5
    elif peer == "pyg-csr":
        from torch_geometric.utils import to_torch_csr_tensor

        graph = to_torch_csr_tensor(edge_index.flip(0), size=(n, n))
    else:
        graph = edge_index.flip(0) if model == "sage-lstm" else edge_index  # sorted by receiver
    if model == "gine":
        graph = graph, torch.from_numpy(edge_features(g))

    make, hidden = dgl_layer if peer == "dgl" else pyg_layer, options["hidden_channels"]
    first = make(peer, model, width, hidden, options["heads"], options["attention_dropout"])
    second = make(peer, model, hidden, int(y.max()) + 1, 1, options["attention_dropout"])

    def loss(graph):
        h, p = x, options["input_dropout"]
        if keep_sparse:
            values = F.dropout(x.values(), p)
            h = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
        elif p:
            h = F.dropout(x, p)
        h = F.dropout(getattr(F, options["act"])(first(h, graph)), options["dropout"])
        return F.cross_entropy(second(h, graph)[train], y[train])

    return adam(peer, first, second), [graph], loss


def graph_step(peer, graphs, hidden):
    graphs = tensors(graphs)
    mlps = [
        nn.Sequential(
            nn.Linear(width, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, hidden)
        )
        for width in (37, hidden, hidden, hidden)
    ]
    if peer == "dgl":
        import dgl

        examples = []
        for edges, x, y in graphs:
            examples.append((dgl.graph(tuple(edges), num_nodes=len(x)), y))
            examples[-1][0].ndata["x"] = x
        batches = dgl.dataloading.GraphDataLoader(examples, batch_size=32, shuffle=True)
        layers = [GraphFirst(dgl.nn.GINConv(mlp)) for mlp in mlps]

        def unpack(batch):
            graph, y = batch
            sizes = graph.batch_num_nodes()
            return graph.ndata["x"], graph, y, lambda h: dgl.ops.segment_reduce(sizes, h)
    else:
        import torch_geometric as pyg

        examples = [pyg.data.Data(x, edges, y=y) for edges, x, y in graphs]
        batches = pyg.loader.DataLoader(examples, 32, shuffle=True)
        layers = [pyg.nn.GINConv(mlp) for mlp in mlps]

        def unpack(batch):
            graph, owner, count = batch.edge_index, batch.batch, batch.num_graphs
            if peer == "pyg-csr":
                size = (batch.num_nodes,) * 2
                graph = pyg.utils.to_torch_csr_tensor(graph, size=size, is_coalesced=True)
            return batch.x, graph, batch.y, lambda h: pyg.nn.global_add_pool(h, owner, count)

    norms, output = [nn.BatchNorm1d(hidden) for _ in layers], nn.Linear(37 + 4 * hidden, 2)

    def loss(batch):
        h, graph, y, readout = unpack(batch)
        vectors = [readout(h)]
        for layer, norm in zip(layers, norms):
            h = F.relu(norm(layer(h, graph)))
            vectors.append(readout(h))
        return F.cross_entropy(output(F.dropout(torch.cat(vectors, dim=1), 0.5)), y)

    return adam(peer, *layers, *norms, output), batches, loss


def diffpool_step(peer, graphs):
    """Sparse layers come before the pooling, since padded ones are slower."""
    import torch_geometric.nn as gnn
    from torch_geometric import data, loader, utils

    embed, assign = (gnn.GraphSAGE(3, 64, 2, out, norm="batch_norm") for out in (64, 8))
    coarse = nn.ModuleList(gnn.DenseSAGEConv(64, 64) for _ in range(2))
    norms = nn.ModuleList(nn.BatchNorm1d(size) for size in (3, 64, 64, 64))
    head = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 2))
    examples = [data.Data(x, edges, y=y) for edges, x, y in tensors(graphs)]

    def loss(batch):
        x, index, owner = norms[0](batch.x), batch.edge_index, batch.batch
        z, mask = utils.to_dense_batch(norms[1](embed(x, index)).relu(), owner)
        scores, _ = utils.to_dense_batch(assign(x, index), owner)
        h, a, link, entropy = gnn.dense_diff_pool(z, utils.to_dense_adj(index, owner), scores, mask)
        for layer, norm in zip(coarse, norms[2:]):
            h = norm(layer(h, a).flatten(0, 1)).relu().view_as(h)
        logits = head(torch.cat([z.sum(1), h.sum(1)], dim=1))
        return F.cross_entropy(logits, batch.y) + link + 0.1 * entropy

    batches = loader.DataLoader(examples, 32, shuffle=True)
    return adam(peer, embed, assign, coarse, norms, head), batches, loss


def gae_step(peer, g):
    import torch_geometric as pyg

    split = pyg.transforms.RandomLinkSplit(0.05, 0.1, is_undirected=True, split_labels=True)
    seen = split(pyg.data.Data(edge_index=torch.from_numpy(g.edge_index), num_nodes=g.n))[0]
    words, positive = sparse_tensor(g.x), seen.pos_edge_label_index
    gae = pyg.nn.GAE(pyg.nn.GCN(g.x.shape[1], 64, 2, 32, cached=True))

    def loss(index):
        negative = pyg.utils.negative_sampling(index, g.n, positive.shape[1])
        return gae.recon_loss(gae.encode(words, index), positive, negative)

    return adam(peer, gae), [seen.edge_index], loss


def sampled_step(peer, g, draw):
    import dgl

    edge_index, x, y = map(torch.from_numpy, (g.edge_index, g.x, g.y))
    graph = dgl.graph(tuple(edge_index), num_nodes=g.n).formats("csc")
    sampler = dgl.dataloading.NeighborSampler([10, 10])
    first, second = dgl.nn.SAGEConv(128, 64, "mean"), dgl.nn.SAGEConv(64, 40, "mean")

    def loss(_):
        nodes, seeds, blocks = sampler.sample_blocks(graph, torch.from_numpy(draw(g.n)))
        h = first(blocks[0], x.index_select(0, nodes)).relu()
        return F.cross_entropy(second(blocks[1], h), y[seeds])

    return adam(peer, first, second), [None], loss
