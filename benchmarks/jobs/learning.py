"""Jobs with a model: training steps, inference, tracing, augmentation and embeddings."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from inputs import LARGE, edge_features, labelled

from jobs.algorithms import seeds
from jobs.rows import Lazy, add, our_graphs, our_list, our_modules, tg

nn, F, models, optim, train = our_modules("nn nn.functional models optim train")
splits, sampling, augment, embedding = our_modules("splits sampling augment embedding")
trace, viz, hooks, interop = our_modules("trace viz autograd._hooks interop")
torch_peers = Lazy("torch_peers")
SETTINGS = ["pyg-docs", "pyg-edges", "pyg-csr", "dgl"]

# Each returns (optimiser, the batches of one step or epoch, the loss of a batch), as do the
# functions of the same names in `torch_peers.py`.


def adam(net):
    return optim.Adam(net.parameters(), lr=0.01, weight_decay=5e-4)


def own_layer(inputs, outputs):
    """A student's layer that no library can fuse: a non-linear message for each edge."""

    class Contrast(nn.MessagePassing):
        def __init__(self):
            super().__init__("mean")
            self.linear = nn.Linear(inputs, outputs)

        def message(self, x, graph):
            return F.relu(nn.source(graph, x) - nn.target(graph, x))

        def forward(self, x, graph):
            z = self.linear(x)
            return z + super().forward(z, graph)

    return Contrast()


def node_step(g, model, options):
    models.LAYERS["own"] = lambda inputs, outputs, *_: own_layer(inputs, outputs)
    models.LAYERS["sage-lstm"] = lambda inputs, outputs, *_: nn.SAGEConv(inputs, outputs, "lstm")
    attr = edge_features(g) if model == "gine" else None
    options = options if attr is None else {**options, "edge_dim": attr.shape[1]}
    net = models.GNN(model, g.x.shape[1], out_channels=g.y.max() + 1, **options)

    def loss(graph):
        return F.cross_entropy(net(graph.x, graph)[g.train], g.y[g.train])

    return adam(net), [tg.Graph(g.edge_index, x=g.x, edge_attr=attr)], loss


def graph_step(graphs, hidden):
    net = models.GraphClassifier(
        "gin-0", 37, hidden, 2, num_layers=4, norm="batch_norm", dropout=0.5
    )
    batches = tg.DataLoader(our_graphs(graphs), 32, shuffle=True)
    return adam(net), batches, lambda batch: F.cross_entropy(net(batch.x, batch), batch.y)


def diffpool_step(graphs):
    net, graphs = models.DiffPool(3, 64, 2, 8), our_graphs(graphs)
    task = train.GraphTask(graphs, splits.Split(np.arange(len(graphs)), [], []))
    return adam(net), task.batches("train"), partial(task.loss, net)


def gae_step(g):
    net = models.GAE(models.GNN("gcn", g.x.shape[1], 64, 32))
    task = train.LinkTask(splits.link_split(tg.Graph(g.edge_index, x=g.x), supervision=0))
    return adam(net), task.batches("train"), partial(task.loss, net)


def sampled_step(g, draw):
    net, graph = models.GNN("sage", 128, 64, 40), tg.Graph(g.edge_index, x=g.x, y=g.y)
    task = train.SampledTask(
        sampling.NeighbourSampler(graph, [10, 10]), splits.Split([0], [1], [2])
    )
    return adam(net), [None], lambda _: task.loss(net, draw(g.n))


def network(model, hidden=64, cora=False):
    """The papers' sizes and dropout on Cora; elsewhere dropout between the layers only."""
    gat = model == "gat"
    return {
        "hidden_channels": 16 if cora and not gat else hidden,
        "heads": 8 if gat else 1,
        "act": "elu" if gat else "relu",
        "dropout": 0.6 if gat else 0.5,
        "input_dropout": (0.6 if gat else 0.5) * cora,
        "attention_dropout": 0.6 * (gat and cora),
    }


def training(job, shapes, ours, arguments, peers, also_ran=()):
    """A row of forward, backward and Adam. `arguments(input)` go to `ours` and to its namesake."""

    def prepare(library, data):
        make = ours
        if library != "tinygnn":
            make = partial(getattr(torch_peers, ours.__name__), library)
        optimizer, batches, loss = make(*arguments(data))

        def step():
            for batch in batches:
                optimizer.zero_grad()
                loss(batch).backward()
                optimizer.step()

        return step

    peers = {peer: partial(prepare, peer) for peer in [*peers, *also_ran]}
    add("Training", job, shapes, partial(prepare, "tinygnn"), peers, cap=30, also_ran=also_ran)


def nodes(model, shapes, peers=("pyg-csr", "dgl"), width=128, hidden=64):
    options = network(model, hidden, "cora" in shapes)
    job = model if width == 128 else f"{model}, {width} features, {hidden} hidden"
    others = [setting for setting in SETTINGS if setting not in peers]
    if model in ("own", "gine", "sage-lstm"):  # PyG cannot fuse these: CSR has nothing to give
        peers, others = ["pyg-edges", "dgl"], ["pyg-docs"]
    training(
        job, shapes, node_step, lambda gs: (labelled(gs, width), model, options), peers, others
    )


# Each row has the PyG settings that can win it; `training.py` runs them all.
for model in "gcn", "sage", "sage-max", "gat", "own":
    nodes(model, {"cora": 2708}, ["pyg-csr" if model == "sage-max" else "pyg-edges", "dgl"])
    nodes(model, {"hubs": (20_000, LARGE)})
nodes("gcn", {"dense": 1000})
nodes("gat", {"dense": 500})
nodes("sage", {"path": 5000}, SETTINGS[1:])
nodes("sage-max", {"star": 5000})
nodes("sage-lstm", {"grid": 500})
nodes("gine", {"hubs": 2000})
nodes("gcn", {"hubs": 2000}, width=2048, hidden=256)
nodes("sage", {"hubs": 5000}, SETTINGS[1:], width=4, hidden=8)
for width, shapes in {32: {"nci1": 411, "tiny": 320}, 64: {"nci1": 411}}.items():
    job = f"gin, {width} hidden, epoch"
    training(job, shapes, graph_step, lambda gs, w=width: (gs, w), SETTINGS[1:], SETTINGS[:1])
training("DiffPool, epoch", {"proteins": 64}, diffpool_step, lambda gs: [gs], ["pyg-edges"])
training("GAE", {"cora": 2708}, gae_step, lambda gs: gs, ["pyg-edges"])
training(
    "sage on 1,024 sampled seeds",
    {"hubs": (17_000, LARGE)},
    sampled_step,
    lambda gs: (labelled(gs), seeds),
    ["dgl"],
)


def with_gcn(function):
    """Times `function(net, graph, forward_and_backward)`."""

    def prepare(graphs):
        g = labelled(graphs)
        net = models.GNN("gcn", g.x.shape[1], 16, g.y.max() + 1, dropout=0.5, input_dropout=0.5)
        graph = tg.Graph(g.edge_index, x=g.x, y=g.y)

        def both_ways():
            F.cross_entropy(net(graph.x, graph)[g.train], g.y[g.train]).backward()

        return function(net, graph, both_ways)

    return prepare


def watched(watcher, net, graph, both_ways):
    def call():
        with watcher():
            both_ways()

    return call


def idle_hooks(net, graph, both_ways):
    """Too small to see in a pass, so count the looks for an observer and make that many."""
    with patch("tinygnn.autograd._hooks.observers") as observers:
        observers.get.return_value = ()
        both_ways()
    count = observers.get.call_count
    return lambda: [hooks.notify("op") for _ in range(count)]


def page(net, graph, both_ways):
    with trace.Trace() as recorded:
        both_ways()
    return lambda: viz.Page(recorded)._repr_html_()


for job, function in {
    "GCN forward and backward": partial(watched, nullcontext),
    "its idle hooks": idle_hooks,
    "the same in a Trace": partial(watched, lambda: trace.Trace()),
    "the same in detect_nan": partial(watched, lambda: trace.detect_nan()),
    "the step-through page": page,
    "GCN inference": lambda net, graph, _: partial(train.infer, net, graph),
}.items():
    add("Tracing and inference", job, {"cora": 2708}, with_gcn(function))


def exchange(width):
    net = models.GNN("gat", width, 64, 40, heads=8)
    return lambda: interop.load_pyg(net, interop.pyg_state(net))


add("Tracing and inference", "weights to PyG and back", {"values": 2000}, exchange)


def augmenting(function):
    def prepare(graphs):
        graph = tg.Graph(graphs[0].edge_index, x=graphs[0].x)
        z = np.random.default_rng(0).random((graph.num_nodes, 16), np.float32) ** 8 / 4
        return lambda: function(graph, z)

    return prepare


for job, function in {
    "edge predictor, 10 epochs": lambda graph, z: augment.edge_embedding(graph, 10),
    "GAug-M's edits": lambda graph, z: augment.learned_edits(graph, z, 0.1, 0.3),
    "GAug-O's sampled graph": lambda graph, z: augment.sample_graph(graph, z, 0.1, new_degree=8),
}.items():
    add("Augmentation", job, {"cora": 2708}, augmenting(function))


def embedder(graphs):
    graphs = our_graphs(graphs)
    return partial(embedding.UGraphEmb(graphs[0].num_features).embed, graphs)


def learn(graphs):
    return embedding.learn(graphs, pairs=20 * len(graphs), epochs=5, progress=False, rng=0)


add("Distances and embeddings", "learn, 5 epochs", {"aids700": 70}, our_list(learn))
add("Distances and embeddings", "embed", {"nci1": 411}, embedder)
