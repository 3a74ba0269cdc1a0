"""Every kind of task learns, and none learns from what it holds out."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import seeds, simple_graphs

import tinygnn as tg
from tinygnn import datasets, models, nn, splits, train

GRAPH = datasets.block_model([100] * 3, 0.15, 0.005, noise=1, rng=0).graph
NODES = splits.random_split(300, 0.2, 0.3, rng=0)
# For classes c: labels of each kind, how many outputs they need, and a score that shows learning.
KINDS = {
    "accuracy": (lambda c: c, 3, 0.9),
    "micro_f1": (lambda c: np.stack([c > 0, c < 2], axis=1), 2, 0.9),
    "rmse": (lambda c: c.astype(np.float32), 1, 0.4),
}


def score(model, task, epochs=60):
    train.fit(model, task, epochs=epochs, progress=False)
    return train.evaluate(model, task).score


@pytest.mark.parametrize("metric", KINDS)
@pytest.mark.parametrize("level", ["node", "inductive", "concat", "bilinear"])
def test_labels_of_every_kind_are_learnt(level, metric):
    labels, outputs, bar = KINDS[metric]
    graph, model = GRAPH.replace(y=labels(GRAPH.y)), models.GNN("sage", 16, 16, outputs)
    if level == "node":
        task = train.NodeTask(graph, NODES)
    elif level == "inductive":
        task = train.InductiveNodeTask(splits.inductive_node_split(graph, NODES))
    else:
        task = train.EdgeTask(splits.edge_split(GRAPH, graph.y[GRAPH.senders]))
        head = nn.ConcatHead(8, outputs) if level == "concat" else nn.BilinearHead(8, outputs)
        model = models.EdgePredictor(models.GNN("sage", 16, 16, 8), head)
    result = score(model, task)
    assert task.objective.metric == metric
    assert result > bar if task.objective.higher_is_better else result < bar


@pytest.mark.parametrize("maker", [splits.link_split, splits.inductive_link_split])
@pytest.mark.parametrize("kind", [models.GAE, models.VGAE])
def test_links_within_blocks_are_learnt(kind, maker):
    split = maker(GRAPH, 0.2, 0.3)
    assert score(kind(models.GNN("gcn", 16, 16, 8)), train.LinkTask(split)) > 0.7


def test_links_of_a_random_graph_cannot_be_learnt():
    """Any score well above a half could only come from a leak."""
    graph = datasets.block_model([300], 0.04, rng=0).graph
    task = train.LinkTask(splits.link_split(graph, 0.1, 0.3))
    assert score(models.GAE(models.GNN("gcn", 16, 32, 16)), task) < 0.56


def test_link_prediction_on_cora(real):
    model = models.GAE(models.GNN("gcn", 1433, 64, 32, dropout=0.5, input_dropout=0.5))
    assert score(model, train.LinkTask(splits.link_split(real("cora").graph)), 100) > 0.9


@settings(max_examples=15)
@given(seeds, st.booleans(), st.sampled_from([0, 0.3]))
def test_no_held_out_edge_ever_carries_a_message(seed, directed, supervision):
    pairs = np.random.default_rng(seed).integers(15, size=(35, 2))
    graph = tg.Graph.from_edges(pairs, 15, directed, x=np.eye(15))
    split = splits.link_split(graph, 0.2, 0.2, supervision, rng=seed)
    val, test = (set(map(frozenset, stage.positive.T.tolist())) for stage in split[1:])
    trained_on = []

    class Watched(models.GAE):
        def forward(self, x, graph, pairs):
            carried = set(map(frozenset, graph.edge_index.T.tolist()))
            assert not carried & (test if tested else val | test)
            if self.training:
                trained_on.append(pairs.tobytes())
            return super().forward(x, graph, pairs)

    model, task, tested = Watched(models.GNN("gcn", 15, 4)), train.LinkTask(split), False
    train.fit(model, task, epochs=3, progress=False)
    tested = True
    train.evaluate(model, task)
    assert len(set(trained_on)) == 3  # new negatives in every epoch


def test_the_reported_score_is_that_of_the_best_validation_epoch():
    class Scripted(train.Task):
        objective = train.Objective(
            "score", lambda out, _: out.sum() * 0, np.asarray, lambda t, _: t[0]
        )

        def batches(self, stage):
            return [stage]

        def forward(self, model, stage):
            model.epoch += stage == "train"
            scores = [0.9, 0.7, 0.8] if stage == "test" else [0.6, 0.8, 0.7]
            return model.bias, np.array([scores[model.epoch]])

    model = nn.Linear(1, 1)
    model.register_buffer("epoch", -1)
    assert score(model, Scripted(), epochs=3) == 0.7


def test_a_models_penalty_is_added_in_training():
    graphs = [GRAPH.replace(y=i % 2) for i in range(4)]
    task, model = train.GraphTask(graphs, ([0, 1], [2], [3])), models.DiffPool(16, 4, 2, 3)
    (batch,) = task.batches("train")
    logits, penalty = model.with_penalty(batch.x, batch)
    plain = nn.functional.cross_entropy(logits, batch.y).item()
    assert penalty.item() > 0.01
    assert task.loss(model, batch).item() == pytest.approx(plain + penalty.item())


def test_node_statistics_are_learnt():
    task = train.NodeStatisticsTask(GRAPH.replace(x=np.ones((300, 1))), NODES, "degree,pagerank")
    assert task.graph.y[NODES.train].std(axis=0) == pytest.approx(1)
    assert score(models.GNN("gin", 1, 16, 2, norm="batch_norm"), task, 100) < 0.4


@given(st.lists(simple_graphs(min_nodes=1, max_nodes=6), min_size=3, max_size=3))
def test_isomorphism_labels_agree_with_networkx(graphs):
    for pair in train.IsomorphismTask(graphs, ([0], [1], [2])).pairs:
        assert nx.is_isomorphic(*(g.to_networkx() for g in tg.unbatch(pair))) == pair.y[0]


def test_isomorphism_is_learnt():
    graphs = [tg.Graph.from_networkx(nx.gnm_random_graph(8, 12, seed)) for seed in range(60)]
    task = train.IsomorphismTask(graphs, splits.random_split(60, 0.2, 0.3))
    model = models.Siamese(models.GraphClassifier("gin", 1, 16, 8, num_layers=3))
    before = train.evaluate(model, task).loss
    assert score(model, task, 10) > 0.95 and train.evaluate(model, task).loss < before


def test_unlabelled_nodes_do_not_change_the_objective():
    y = np.eye(3)[GRAPH.y]
    y[NODES.train[0]] = np.nan
    graph, split = GRAPH.replace(y=y), NODES._replace(train=NODES.train[1:])
    inductive = train.InductiveNodeTask(splits.inductive_node_split(graph, split))
    assert train.NodeTask(graph, split).objective == inductive.objective == train.MULTI_LABEL


def test_a_graph_may_have_as_many_targets_as_nodes():
    graphs = [tg.Graph([], n, y=[0.5, n]) for n in (1, 2, 2, 2)]
    task = train.GraphTask(graphs, ([0, 1], [2], [3]), batch_size=1)
    assert {b.y.shape for stage in ("train", "test") for b in task.batches(stage)} == {(1, 2)}


def test_mismatched_parts_are_named():
    with pytest.raises(ValueError, match="vector of integers"):
        score(models.GNN("gcn", 16, 4, 3), train.NodeTask(GRAPH.replace(y=1.0 * GRAPH.y), NODES))
    with pytest.raises(ValueError, match="for each node"):
        score(models.GraphClassifier("gcn", 16, 4, 3), train.NodeTask(GRAPH, NODES))
    with pytest.raises(TypeError, match="unbatch"):
        train.GraphTask(GRAPH, NODES)
    with pytest.raises(TypeError, match="link_split"):
        train.LinkTask(NODES)
    model = models.EdgePredictor(models.GNN("gcn", 16, 4), nn.BilinearHead(4, 2))
    with pytest.raises(ValueError, match="one logit"):
        score(model, train.LinkTask(splits.link_split(GRAPH)))
