"""The training loop."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import tinygnn as tg
from tinygnn import datasets, models, nn, optim, splits, train
from tinygnn.splits import Split, random_split


class Clock(nn.Module):
    """Its one weight counts the training steps."""

    def __init__(self):
        self.time = nn.Parameter([0.0])


class Scripted(train.Task):
    """After step t, each stage scores what the script says for t."""

    def __init__(self, higher_is_better=True, **scores):
        self.scores, self.asked = scores, []
        self.objective = train.Objective(
            "score",
            lambda output, target: 0 * output.sum(),
            np.asarray,
            lambda target, _: target[0],
            higher_is_better,
        )

    def batches(self, stage):
        self.asked.append(stage)
        return [stage]

    def forward(self, model, stage):
        return model.time, np.array([self.scores[stage][round(model.time.item()) - 1]])

    def loss(self, model, batch):
        return -model.time.sum()


def play(task, model=None, **options):
    model = model or Clock()
    options.setdefault("epochs", len(task.scores["val"]))
    return model, train.fit(model, task, optim.SGD(model.parameters(), lr=1), **options)


def blocks(**changes):
    graph = datasets.block_model([20, 20], 0.3, 0.02, 4, 1.0, rng=0).graph.replace(**changes)
    return train.NodeTask(graph, random_split(40, 0.25, 0.25, rng=0))


def test_the_test_score_is_that_of_the_best_validation_epoch():
    task = Scripted(val=[0.6, 0.8, 0.7], test=[0.9, 0.7, 0.8])
    model, history = play(task)
    assert "test" not in task.asked
    assert (history.best_epoch, history.val_score) == (1, [0.6, 0.8, 0.7])
    assert train.evaluate(model, task).score == 0.7


def test_an_error_is_best_when_lowest():
    assert play(Scripted(False, val=[3, 2, 1, 4]))[1].best_epoch == 2


def test_patience_counts_epochs_since_the_last_gain():
    model, history = play(Scripted(val=[1, 0, 2, 0, 0, 9]), patience=2)
    assert (len(history.val_score), model.time.item()) == (5, 3)


def test_without_validation_the_last_weights_stay():
    model, history = play(Scripted(val=[9, 0, 0]), validate=False)
    assert (model.time.item(), history.best_epoch, history.val_score) == (3, 2, [])


def test_ctrl_c_leaves_the_best_weights():
    def interrupt(history):
        if len(history.val_score) == 4:
            raise KeyboardInterrupt

    model = Clock()
    with pytest.raises(KeyboardInterrupt):
        play(Scripted(val=[1, 5, 2, 3, 9]), model, on_epoch=interrupt)
    assert model.time.item() == 2 and not model.training


def test_it_learns_and_a_seed_repeats_it():
    task, histories = blocks(), []
    for seed in 0, 0, 1:
        model = models.GNN("gcn", 4, 8, 2, dropout=0.5, rng=0)
        histories.append(train.fit(model, task, epochs=30, rng=seed).train_loss)
    assert histories[0] == histories[1] != histories[2]
    assert train.evaluate(model, task).score >= 0.9


def test_test_labels_change_nothing():
    task = blocks()
    flipped = task.graph.y.copy()
    flipped[task.split.test] ^= 1
    first, second = (
        train.fit(models.GNN("sage", 4, 8, 2, rng=0), each, epochs=5, rng=0)
        for each in (task, blocks(y=flipped))
    )
    assert vars(first) == vars(second)


@pytest.mark.parametrize("layer", ["gcn", "sage", "sage-max", "gat", "gin"])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_nan_feature_is_named_even_at_a_node_without_edges(layer, form):
    task = blocks()
    lone, x = int(task.split.test[0]), task.graph.x.copy()
    x[lone, 2] = np.nan
    graph = task.graph.select_edges((task.graph.edge_index != lone).all(axis=0)).replace(x=form(x))
    with pytest.raises(FloatingPointError, match=f"x holds NaN or infinity at node {lone}"):
        train.fit(models.GNN(layer, 4, 8, 2), train.NodeTask(graph, task.split), epochs=3)


def test_a_nan_label_is_named_only_if_it_is_asked_for():
    graph = tg.Graph([], x=np.ones((4, 1), "f4"), y=[np.nan, 1.0, 2.0, np.nan])
    task = train.NodeTask(graph, Split([1, 3], [2], []))
    with pytest.raises(FloatingPointError, match="y holds NaN or infinity at row 3"):
        train.fit(models.GNN("gcn", 1, 2, 1), task)


def test_a_nan_edge_label_is_named():
    graph = blocks().graph
    task = train.EdgeTask(splits.edge_split(graph, np.full(graph.num_edges, np.inf), rng=0))
    with pytest.raises(FloatingPointError, match="y holds NaN or infinity at row 0"):
        train.fit(models.EdgePredictor(models.GNN("gcn", 4, 2), nn.DotHead()), task)


def test_an_unlabelled_node_is_not_blamed_for_divergence():
    graph = blocks(y=np.append(np.nan, np.arange(39.0))).graph
    stages = splits.inductive_node_split(graph, Split(range(1, 20), range(20, 30), range(30, 40)))
    stages = stages._replace(train=splits.NodeStage(graph, np.arange(1, 20)))
    model = models.GNN("gcn", 4, 8, 1)
    with pytest.raises(FloatingPointError, match="data is finite"):
        sgd = optim.SGD(model.parameters(), lr=1e6)
        train.fit(model, train.InductiveNodeTask(stages), sgd)


def test_divergence_is_blamed_on_the_learning_rate():
    model = models.GNN("gcn", 4, 8, 1)
    task = blocks(y=np.arange(40.0))
    with pytest.raises(FloatingPointError, match="data is finite.*learning rate"):
        train.fit(model, task, optim.SGD(model.parameters(), lr=1e6))
    assert all(np.isfinite(weight).all() for weight in model.state_dict().values())


def test_empty_stages_and_no_epochs_are_refused():
    graph, model = blocks().graph, models.GNN("gcn", 4, 8, 2)
    for split, words in (Split([], [1], [2]), "train set"), (Split([0], [], [2]), "val set"):
        with pytest.raises(ValueError, match=words):
            train.fit(model, train.NodeTask(graph, split))
    with pytest.raises(ValueError, match="epochs"):
        train.fit(model, blocks(), epochs=0)
    with pytest.raises(ValueError, match="not 'validation'"):
        train.evaluate(model, blocks(), "validation")
