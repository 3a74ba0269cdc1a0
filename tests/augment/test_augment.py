"""The five methods, through `augment.fit`, and GAug-O's sampler against the dense formula."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from strategies import AWKWARD

import tinygnn as tg
from tinygnn import augment, cli, datasets, models, nn, optim, splits, train
from tinygnn.augment.gaug_o import JointTask, WarmUp
from tinygnn.augment.predictor import NonNegative, Reconstruction
from tinygnn.nn import functional as F
from tinygnn.viz.augment import draw_edit_curves, draw_edits

QUICK = {
    "gaug-m": {"remove": 0.2, "add": 0.3, "predictor_epochs": 3, "neighbours": 2},
    "gaug-o": {"alpha": 0.5, "predictor_epochs": 3, "classifier_epochs": 2, "warm_up": 2},
    "dropedge": {"p": 0.3},
    "adaedge": {"rounds": 2},
    "bgcn": {"share": 1.0},
}


class Own(nn.MessagePassing):
    """A student's layer, which knows nothing of augmentation."""

    def __init__(self, inputs, outputs):
        super().__init__("mean")
        self.linear = nn.Linear(inputs, outputs)

    def update(self, aggregated, x):
        return self.linear(aggregated + x)


BACKBONES = {
    "gcn": lambda inputs, outputs: models.GNN("gcn", inputs, 8, outputs),
    "sage": lambda inputs, outputs: models.GNN("sage", inputs, 8, outputs),
    "gat": lambda inputs, outputs: models.GNN("gat", inputs, 8, outputs, heads=2),
    "jk": lambda inputs, outputs: models.GNN("sage", inputs, 8, outputs, num_layers=3, jk="cat"),
    "own": Own,
}


def blocks(multi_label=False, size=20, noise=1.0):
    graph = datasets.block_model([size] * 3, 6 / size, 0.4 / size, 6, noise, rng=0).graph
    if multi_label:
        graph = graph.replace(y=np.array([[1, 0, 1], [1, 1, 0], [0, 1, 0]])[graph.y])
    return train.NodeTask(graph, splits.random_split(3 * size, 0.3, 0.4, rng=0))


def quick_fit(method, task, backbone="gcn", outputs=3, **options):
    options = {"choices": [QUICK[method]], "epochs": 3, "rng": 0, **options}
    inputs = task.graph.num_features
    return augment.fit(method, lambda: BACKBONES[backbone](inputs, outputs), task, **options)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", augment.METHODS)
def test_every_method_learns_with_every_backbone(method, backbone, multi_label):
    def optimizer(model):
        return optim.Adam(model.parameters(), 0.08)

    task = blocks(multi_label)
    result = quick_fit(method, task, backbone, optimizer=optimizer, epochs=16)
    assert result.score("test") > 0.7 and result.choice == QUICK[method]
    assert result.history.metric == ("micro_f1" if multi_label else "accuracy")
    assert result.inductive == (method in ("gaug-o", "dropedge"))
    assert (result.graph is task.graph) == (method not in ("gaug-m", "adaedge"))
    if method != "bgcn":  # whose output is an average
        np.testing.assert_array_equal(result.model(task.graph.x, result.graph).data, result.output)


@pytest.mark.parametrize("method", augment.METHODS)
def test_test_labels_change_nothing(method):
    task = blocks()
    y = task.graph.y.copy()
    y[task.split.test] = (y[task.split.test] + 1) % 3
    other = train.NodeTask(task.graph.replace(y=y), task.split)
    first, second = (quick_fit(method, t, choices=[{}, QUICK[method]]) for t in (task, other))
    np.testing.assert_array_equal(first.output, second.output)
    assert first.trials == second.trials


def test_a_harmful_edit_loses_to_no_edit_and_trials_are_independent():
    task, harmful = blocks(noise=4), {"remove": 1.0, "predictor_epochs": 1}
    both = quick_fit("gaug-m", task, choices=[{}, harmful], epochs=60)
    alone = quick_fit("gaug-m", task, choices=[harmful], epochs=60)
    assert both.choice == {} and both.inductive and both.graph is task.graph
    assert both.trials == [({}, both.val), (harmful, alone.val)] and alone.val < both.val


def test_for_values_the_lowest_error_wins():
    task = blocks()
    task = train.NodeTask(task.graph.replace(y=task.graph.y * 1.5), task.split)
    result = quick_fit("dropedge", task, outputs=1, choices=None, epochs=20)
    scores = [val for _, val in result.trials]
    assert result.val == min(scores) < max(scores)
    with pytest.raises(ValueError, match="by class"):
        quick_fit("adaedge", task, outputs=1)
    for method in "gaug-m", "gaug-o":  # whose profiles then hold no classes
        assert np.isfinite(quick_fit(method, task, outputs=1).val)


ODD_GRAPHS = {
    "awkward": AWKWARD,
    "weighted": AWKWARD.replace(edge_weight=np.arange(1, 12), edge_attr=np.ones((11, 2))),
    "gated": AWKWARD.replace(edge_gate=np.arange(11) % 2.0),
    "no edges": tg.Graph([], 7),
    "one edge": tg.Graph([[0], [1]], 7),
    "complete": tg.Graph.from_scipy(1 - np.eye(7)),
    "batch": tg.batch([tg.Graph.from_edges([(0, 1), (1, 2)], n) for n in (3, 4)]),
}


@pytest.mark.parametrize("name", ODD_GRAPHS)
@pytest.mark.parametrize("method", augment.METHODS)
def test_odd_graphs(method, name):
    graph = ODD_GRAPHS[name].replace(x=np.eye(7), y=np.arange(7) % 3)
    result = quick_fit(method, train.NodeTask(graph, splits.Split([0, 1, 2], [3, 4], [5, 6])))
    assert result.output.shape == (7, 3) and np.isfinite(result.output).all()
    assert (graph.batch[result.graph.senders] == graph.batch[result.graph.receivers]).all()


def test_mistakes_are_named():
    task, model = blocks(), BACKBONES["gcn"](6, 3)
    with pytest.raises(ValueError, match="choose from gaug-m"):
        augment.fit("gaug", lambda: model, task)
    with pytest.raises(TypeError, match="pass a function"):
        augment.fit("gaug-m", model, task)
    with pytest.raises(ValueError, match="new model at each call"):
        augment.fit("dropedge", lambda: model, task, epochs=1)
    with pytest.raises(ValueError, match="keys among"):
        quick_fit("dropedge", task, choices=[{"add": 1}])
    with pytest.raises(ValueError, match="alpha"):
        quick_fit("gaug-o", task, choices=[{"alpha": 2, "predictor_epochs": 0}])
    for count in -1, 0.5:
        with pytest.raises(ValueError, match="whole number"):
            quick_fit("gaug-m", task, choices=[{"neighbours": count}])
    with pytest.raises(ValueError, match="not a GraphTask"):
        augment.fit("bgcn", lambda: model, train.GraphTask(datasets.csl(1), ([0], [1], [2])))


# Profiles


def test_feature_profiles_keep_the_cosines_of_the_smoothed_tf_idf():
    graph, rng = blocks().graph, np.random.default_rng(0)
    words = rng.random((60, 12)) < np.linspace(0.1, 0.9, 12)
    x = words * np.log(61 / words.sum(axis=0))
    h = x = x / np.linalg.norm(x, axis=1, keepdims=True)
    a = graph.to_scipy().toarray() + np.eye(60)
    for _ in range(8):
        h = 0.9 * (a / np.sqrt(np.outer(a.sum(0), a.sum(0)))) @ h + 0.1 * x
    main = h @ np.linalg.svd(h).Vh[:6].T
    for channels, rows, error in (64, h, 1e-4), (6, main, 0.03):
        z = augment.feature_profiles(graph.replace(x=csr_array(words * 1.0)), channels, rng=0)
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        assert np.abs(z @ z.T - rows @ rows.T).mean() < error


def test_new_neighbours_mostly_share_a_class_and_repeat_no_edge():
    task = blocks(size=40, noise=2)
    choice = {"neighbours": 3, "add": 0.5, "predictor_epochs": 30}
    edited = quick_fit("gaug-m", task, choices=[choice], epochs=40).graph
    counts = augment.count_edits(task.graph, edited)
    assert (edited.in_degree >= task.graph.in_degree + 3).all()
    assert edited.num_edges == task.graph.num_edges + 2 * sum(counts)
    assert counts.intra_added > 4 * counts.inter_added


# GAug-O


@pytest.mark.parametrize("temperature", [0.1, 2.0])
def test_relaxed_bernoulli_is_hard_forwards_and_soft_backwards(temperature):
    p, noise = np.array([0.0, 0.05, 0.3, 0.9, 1.0]), np.array([0.01, 0.04, 0.4, 0.88, 0.999])
    leaf = tg.Tensor(p, requires_grad=True)
    on = augment.relaxed_bernoulli(leaf, noise, temperature)
    on.sum().backward()
    assert on.data.tolist() == [0, 1, 0, 1, 1] and np.isfinite(leaf.grad).all()
    p, noise = p[1:4], noise[1:4]
    y = 1 / (1 + (noise * (1 - p) / (p * (1 - noise))) ** (1 / temperature))
    np.testing.assert_allclose(leaf.grad[1:4], y * (1 - y) / (temperature * p * (1 - p)))


def test_sampled_graphs_and_gradients_average_to_the_dense_ones():
    n, alpha, draws, rng = 9, 0.7, 700, np.random.default_rng(0)
    graph = tg.Graph.from_edges([(0, 1), (1, 2), (3, 4), (5, 5)], n)
    z, wish = 0.1 + rng.random((n, 2)) ** 3, np.triu(rng.random((n, n)), 1)
    z[0] = 1.5  # the longest row, so that most pairs are unlikely
    ours, dense = tg.Tensor(z, requires_grad=True), tg.Tensor(z, requires_grad=True)
    seen = np.zeros((n, n))
    for _ in range(draws):
        sampled = augment.sample_graph(graph, ours, alpha)
        np.add.at(seen, tuple(sampled.edge_index), sampled.edge_gate.data)
        (sampled.edge_gate * wish[tuple(sampled.edge_index)]).sum().backward()

    m = dense @ dense.T
    p = alpha * m / m.max() + (1 - alpha) * graph.to_scipy().toarray()
    noise = rng.random((20 * draws, n, n))
    (F.sigmoid((p / (1 - p)).log() - np.log(noise / (1 - noise))) * wish).sum().backward()
    np.testing.assert_array_equal(seen, seen.T)
    assert seen[5, 5] == draws
    np.testing.assert_allclose(np.triu(seen, 1) / draws, np.triu(p.data, 1), atol=0.06)
    np.testing.assert_allclose(ours.grad, dense.grad / 20, rtol=0.15)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_classification_loss_reaches_the_predictor(backbone):
    task, model = blocks(), BACKBONES[backbone](6, 3).double()
    edges, predictor = Reconstruction(task.graph), models.GAE(NonNegative(6))
    joint = JointTask(task, edges, predictor, beta=0, alpha=0.5)
    joint.loss(model, task.split.train).backward()
    assert all(np.abs(p.grad).max() > 1e-6 for p in predictor.parameters())

    # It is the true slope, through the normalisation too: for an edge that is on, and one off.
    sampled = augment.sample_graph(task.graph, edges.embed(predictor), 0.5)
    gate = tg.Tensor(sampled.edge_gate.data.astype(float), requires_grad=True)
    x = sampled.x.astype(float)

    def loss(gate):
        return F.cross_entropy(model(x, sampled.replace(edge_gate=gate)), sampled.y)

    loss(gate).backward()
    has_others = np.bincount(sampled.receivers, gate.data)[sampled.receivers] > 1
    for state in 0, 1:
        edge = np.flatnonzero((gate.data == state) & has_others)[0]
        nudged = gate.data + 1e-7 * (np.arange(len(gate)) == edge)
        slope = (loss(nudged).item() - loss(gate.data).item()) / 1e-7
        assert slope != 0 and gate.grad[edge] == pytest.approx(slope, rel=1e-3)


def test_a_model_that_ignores_the_gates_is_refused():
    class Dense(nn.Linear):
        def forward(self, x, graph):
            return graph.to_scipy().toarray() @ super().forward(x)

    class OwnMean(nn.Linear):
        def forward(self, x, graph):
            return nn.propagate(graph, super().forward(x)) / graph.in_degree.clip(1)[:, None]

    for new_model in lambda: Dense(6, 3), lambda: OwnMean(6, 3):
        with pytest.raises(ValueError, match="edge_gate, which this model ignores"):
            augment.fit("gaug-o", new_model, blocks(), epochs=1)


def test_warm_up_follows_the_sigmoid():
    schedule, rates = WarmUp(optim.Adam([tg.Tensor([1.0])], 0.01), epochs=11, steepness=3), []
    for _ in range(11):
        rates += schedule.get_last_lr()
        schedule.step()
    s = 1 / (1 + np.exp(-np.linspace(-3, 3, 11)))
    np.testing.assert_allclose(rates, 0.01 * (s - s[0]) / (s[-1] - s[0]), atol=1e-12)


# Diagnostics


def test_learned_edits_respect_classes_and_random_ones_do_not():
    task = blocks(size=40, noise=2)
    trainer = augment.Trainer(lambda: BACKBONES["gcn"](6, 3), task, epochs=20)
    points = augment.edit_curves(trainer, [-0.1, 0, 0.5])
    cut, blind_cut, same, _, joined, blind_joined = (point.counts for point in points)
    assert same == (0, 0, 0, 0) and sum(cut) == sum(blind_cut) and sum(joined) == sum(blind_joined)
    assert cut.inter_removed > 2 * blind_cut.inter_removed
    assert joined.intra_added > 2 * blind_joined.intra_added
    scores = draw_edit_curves(points)[2].lines[0].get_ydata()
    assert list(scores) == [point.score for point in points[::2]]


def test_drawing_names_the_edits():
    path = tg.Graph.from_edges([(0, 1), (1, 2), (2, 3)], y=[0, 1, 1, 0])
    legend = draw_edits(path, augment.ideal_graph(path)).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["1 added", "2 removed"]


def test_ideal_graph_theorem_and_its_caveats():
    y, x = np.array([0, 0, 0, 1, 1, 1]), np.random.default_rng(0).standard_normal((6, 4))
    ideal = augment.ideal_graph(tg.Graph([], x=x, y=y))

    def distinct_rows(layer):
        return len(np.unique(layer.double()(x, ideal).data.round(9) + 0.0, axis=0))

    assert distinct_rows(nn.GCNConv(4, 3)) == distinct_rows(nn.GINConv(nn.Linear(4, 3))) == 2
    # A layer that treats a node unlike its neighbours keeps the nodes apart.
    assert distinct_rows(nn.SAGEConv(4, 3)) == 6
    assert distinct_rows(nn.GINConv(nn.Linear(4, 3), eps=0.5)) == 6
    assert distinct_rows(nn.GATConv(4, 3, heads=4)) > 2
    # A weight that is not zero can still be blind to the difference between the cliques.
    blind, gap = nn.GCNConv(4, 3).double(), x[:3].sum(axis=0) - x[3:].sum(axis=0)
    blind.weight.data -= np.outer(blind.weight.data @ gap, gap) / (gap @ gap)
    assert distinct_rows(blind) == 1 and blind.weight.data.any()


@pytest.mark.parametrize("method", augment.METHODS)
def test_command_line(method, capsys):
    cli.main(["train", "karate", "--augment", method, "--epochs", "10", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["choices"][0]["augment"] in [{}, *augment.METHODS[method].choices]
