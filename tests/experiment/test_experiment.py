"""From a problem to a score: no leaks, the same results anywhere, and models that reload."""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import tinygnn as tg
from tinygnn import datasets, experiment, metrics, train
from tinygnn.experiment import Predictor, Problem
from tinygnn.experiment.predictor import fingerprint
from tinygnn.splits import Split, random_split

BLOCKS = datasets.block_model([30, 30], 0.3, 0.02, 4, 1.5, rng=0)
SPLIT = random_split(60, 0.2, 0.2, BLOCKS.y, rng=0)


def blocks(**changes):
    return datasets.NodeDataset("blocks", BLOCKS.graph.replace(**changes), SPLIT)


def rings(y=None, split=None):
    """Cycles and paths, without features."""
    sizes = range(3, 23)
    pairs = [[(i, (i + 1) % n) for i in range(n - n % 2)] for n in sizes]
    y = [n % 2 for n in sizes] if y is None else y
    graphs = [tg.Graph.from_edges(p, n, y=label) for p, n, label in zip(pairs, sizes, y)]
    return datasets.GraphDataset("rings", graphs, split)


def same(first, second):
    assert first.summary() == second.summary()
    for a, b in zip(first.runs, second.runs):
        np.testing.assert_equal(a.model.state_dict(), b.model.state_dict())


def test_threads_and_processes_give_the_serial_results():
    options = {"runs": 3, "epochs": 5, "features": "degree"}
    serial = experiment.run(BLOCKS, **options)
    assert len({tuple(run.split.test) for run in serial.runs}) == 3
    with ThreadPoolExecutor(3) as threads:
        same(serial, experiment.run(BLOCKS, executor=threads, **options))
    same(serial, experiment.run(BLOCKS, jobs=2, **options))


def test_a_dask_cluster_gives_the_serial_results():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"model": "gin", "folds": 3, "epochs": 3}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        report = experiment.run(rings(), executor=client.get_executor(), **options)
    same(report, experiment.run(rings(), **options))


def test_every_graph_is_tested_once():
    report = experiment.run(rings(), epochs=1, layers=1)
    assert sorted(np.concatenate([run.split.test for run in report.runs])) == list(range(20))


@pytest.mark.parametrize("options", [{}, {"sampler": "neighbour"}, {"virtual_node": True}])
def test_training_does_not_depend_on_test_values(options):
    y = 1000 + 50.0 * BLOCKS.y
    other = np.where(np.isin(np.arange(60), SPLIT.test), -1e6, y)
    first, second = (experiment.run(blocks(y=v), epochs=5, **options).best for v in (y, other))
    assert vars(first.history) == vars(second.history) and first.test != second.test


def test_an_inductive_model_does_not_depend_on_test_nodes():
    x, graph = BLOCKS.graph.x.copy(), BLOCKS.graph
    x[SPLIT.test] = 1e3
    cut = graph.edge_index[:, ~np.isin(graph.edge_index, SPLIT.test).any(axis=0)]
    options = {"epochs": 5, "inductive": True, "features": "onehot-degree,pagerank"}
    first, second = (experiment.run(d, **options) for d in (blocks(), blocks(x=x, edge_index=cut)))
    assert vars(first.best.history) == vars(second.best.history)


def test_a_graph_model_does_not_depend_on_test_graphs():
    data = rings(split=Split(np.arange(12), np.arange(12, 16), np.arange(16, 20)))
    star = tg.Graph.from_edges([(0, i) for i in range(1, 50)], y=0)
    other = replace(data, graphs=data[:16] + [star] * 4)
    first, second = (experiment.run(each, epochs=3).best for each in (data, other))
    assert vars(first.history) == vars(second.history)


def test_link_features_come_from_the_edges_that_a_stage_sees():
    problem = Problem.from_dataset(blocks(x=None), "link")
    settings = experiment.default_settings(problem, features="onehot-degree:60")
    for stage in experiment.TASKS[problem.task].set_up(problem, settings, 0, 0).task.split:
        assert stage.graph.num_edges < problem.graph.num_edges
        assert np.array_equal(stage.graph.x.argmax(axis=1), stage.graph.in_degree)


def test_units_do_not_matter_and_scores_are_in_the_users_own():
    x, y = BLOCKS.graph.x, BLOCKS.y + 0.5
    plain = experiment.run(blocks(y=y), "sage", epochs=30).best
    data = blocks(x=1e4 * x + 1e5, y=1e6 * y - 3e6)
    scaled = experiment.run(data, "sage", epochs=30).best
    assert scaled.test == pytest.approx(1e6 * plain.test, rel=0.02)
    predicted = scaled.predictor.predict(data.graph)["prediction"]
    assert metrics.rmse(data.y[SPLIT.test], predicted[SPLIT.test]) == pytest.approx(scaled.test)
    assert scaled.baseline == pytest.approx(0.5e6) and scaled.test < 0.6 * scaled.baseline


def test_missing_labels_and_features_are_left_out():
    x, y = BLOCKS.graph.x.copy(), BLOCKS.y.copy()
    x[::7, 0], y[::3] = np.nan, -1
    run = experiment.run(replace(blocks(x=x, y=y), split=None), epochs=30).best
    assert sorted(np.concatenate(run.split)) == np.flatnonzero(y >= 0).tolist()
    assert run.test >= 0.85


@pytest.mark.parametrize("model", ["gcn", "sage", "sage-max", "gat", "gin"])
def test_every_model_learns_without_features(tmp_path, model):
    """Two cliques differ only in who is in them, and a hub only in its role."""
    pairs = [(u, v) for u in range(20) for v in range(u) if u % 2 == v % 2]
    cliques = tg.Graph.from_edges(pairs, y=np.arange(20) % 2)
    stars = tg.Graph.from_edges(
        [(v - v % 4, v) for v in range(40) if v % 4], y=np.arange(40) % 4 == 0
    )
    for graph, features in (cliques, "id,degree"), (stars, "onehot-degree,degree"):
        np.savetxt(edges := tmp_path / "edges", graph.edge_index.T)
        np.savetxt(nodes := tmp_path / "nodes", list(enumerate(graph.y)))
        run = experiment.run(experiment.load(edges, nodes=nodes), model, epochs=40).best
        assert run.test == 1 and run.choices == {"features": features}


def test_ids_follow_the_nodes_into_another_numbering():
    graph = blocks(x=None, node_ids=np.array([f"n{i}" for i in range(60)])).graph
    data = datasets.NodeDataset("named", graph)
    predictor = experiment.run(data, features="id", epochs=5).best.predictor
    backwards = graph.replace(edge_index=59 - graph.edge_index, node_ids=graph.node_ids[::-1])
    np.testing.assert_allclose(predictor.output(backwards)[::-1], predictor.output(graph), 0, 1e-5)
    with pytest.raises(ValueError, match="has none of them"):
        predictor.output(graph.replace(node_ids=None))


@pytest.mark.parametrize(
    "data, options",
    [
        (blocks(), {"model": "jknet", "jk": "lstm", "norm": "batch_norm", "act": "prelu"}),
        (blocks(), {"model": "gat", "skip": "sum", "virtual_edges": True, "virtual_node": True}),
        (blocks(), {"sampler": "cluster", "features": "id,cycles:4", "batch_size": 30}),
        (blocks(), {"sampler": "walk", "self_loops": True, "head_layers": 2}),
        (blocks(y=np.eye(3)[BLOCKS.y]), {"model": "sage"}),
        (blocks(y=BLOCKS.graph.x[:, :2]), {"model": "gin"}),
        (blocks(edge_attr=BLOCKS.graph.x[BLOCKS.graph.senders]), {"model": "gine"}),
        (rings(), {"model": "diffpool", "clusters": (3, 2)}),
        (rings(np.arange(20.0)), {"model": "gin", "virtual_node": True}),
    ],
    ids=range(9),
)
def test_a_saved_model_gives_the_outputs_that_were_scored(tmp_path, data, options):
    run = experiment.run(data, runs=1, epochs=3, hidden=8, **options).best
    run.predictor.save(tmp_path / "m.npz")
    loaded, graph = Predictor.load(tmp_path / "m.npz"), Problem.from_dataset(data).graph
    output = loaded.output(graph.replace(y=None))
    np.testing.assert_allclose(output[run.split.test], run.evaluation.output, 1e-4, 1e-5)
    assert {len(column) for column in loaded.predict(graph).values()} == {len(data.y)}


@pytest.mark.parametrize("model, head", [("vgae", "dot"), ("sage", "bilinear")])
def test_suggested_links_are_the_best_of_all_pairs(model, head):
    problem = Problem.from_dataset(BLOCKS, "link")
    predictor = experiment.run(problem, model, epochs=3, head=head).best.predictor
    table = experiment.answers(predictor, problem, top=2)
    scores = predictor.output(problem.graph, np.indices((60, 60)).reshape(2, -1)).reshape(60, 60)
    scores[problem.graph.to_scipy().toarray() + np.eye(60) > 0] = -np.inf
    best = np.sort(scores, axis=1)[:, :-3:-1].ravel()
    np.testing.assert_allclose(scores[table["source"], table["target"]], best, 1e-4, 1e-6)


@pytest.mark.parametrize("method", ["gaug-m", "gaug-o", "dropedge", "adaedge", "bgcn"])
def test_an_augmented_model_reloads(tmp_path, method):
    run = experiment.run(blocks(), epochs=2, hidden=8, augment=method).best
    run.predictor.save(tmp_path / "m.npz")
    output = Predictor.load(tmp_path / "m.npz").output(BLOCKS.graph)
    np.testing.assert_allclose(output[SPLIT.test], run.evaluation.output, 1e-4, 1e-5)
    assert "augment" in run.choices


def test_a_model_of_an_edited_graph_answers_for_that_graph_alone(tmp_path):
    graph, plain = BLOCKS.graph, experiment.run(BLOCKS, epochs=1).best.predictor
    replace(plain, outputs=np.eye(60), fingerprint=fingerprint(graph)).save(tmp_path / "m.npz")
    tied = Predictor.load(tmp_path / "m.npz")
    assert np.array_equal(tied.output(graph.select_edges(np.s_[::-1])), np.eye(60))
    for other in graph.select_edges(np.s_[1:]), graph.replace(x=-graph.x):
        with pytest.raises(ValueError, match="only for the graph"):
            tied.output(other)


def test_ctrl_c_hands_over_the_best_model_so_far(monkeypatch):
    finished, kept, loss = experiment.run(blocks(), epochs=4).best, [], train.Task.loss
    steps = iter(range(99))

    def interrupted(*arguments):
        if next(steps) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(train.Task, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        experiment.run(blocks(), runs=3, on_run=kept.append)
    (run,) = kept
    assert run.interrupted and run.val == finished.val
    np.testing.assert_equal(run.model.state_dict(), finished.model.state_dict())


@pytest.mark.parametrize("task, options", [("link", {}), ("node", {"inductive": True})])
def test_the_whole_graphs_degree_does_not_reach_training(tmp_path, task, options):
    degree, x = BLOCKS.graph.in_degree, BLOCKS.graph.x.copy()
    x[0, 0] = np.nan
    with_degree = blocks(x=np.column_stack([x, degree]).astype("f4"))
    one_hot = blocks(x=np.eye(60, dtype="f4")[degree])
    for given, clean, more in [
        (with_degree, blocks(x=x), {}),
        (one_hot, blocks(x=None), {"features": "onehot-degree,degree"}),
    ]:
        run = experiment.run(given, task=task, epochs=3, **options).best
        expected = experiment.run(clean, task=task, epochs=3, **options, **more).best
        # The features may differ in memory layout, and so the products in their last bit.
        assert run.history.train_loss == pytest.approx(expected.history.train_loss, rel=1e-6)
        run.predictor.save(tmp_path / "m.npz")
        pairs = np.array([[0], [1]]) if task == "link" else None
        output = Predictor.load(tmp_path / "m.npz").output(given.graph, pairs)
        np.testing.assert_allclose(output, expected.predictor.output(clean.graph, pairs), atol=1e-6)


RING = np.array([range(12), [*range(1, 12), 0]])
X, Y = np.arange(24.0).reshape(12, 2), np.arange(12) % 2
AWKWARD = {  # the graph, and what a node task and a link task say about it; None if they work
    "empty": (tg.Graph([], 0, X[:0], Y[:0]), "0 labelled nodes", "no edges"),
    "one node": (tg.Graph([], 1, X[:1], Y[:1]), "1 labelled nodes", "no edges"),
    "no edges": (tg.Graph([], 12, X, Y), None, "no edges"),
    "directed": (tg.Graph(RING, 12, X, Y), None, None),
    "loops, repeats": (tg.Graph(np.hstack([RING, RING, RING[[0, 0]]]), 12, X, Y), None, None),
    "NaN features": (tg.Graph(RING, 12, np.where(X % 5, X, np.nan), Y), None, None),
    "infinite features": (tg.Graph(RING, 12, np.where(X % 5, X, np.inf), Y), "infin", "infin"),
    "integer features": (tg.Graph(RING, 12, X.astype(int), Y), None, None),
    "x is a vector": (tg.Graph(RING, 12, X[:, 0], Y), None, None),
    "one class": (tg.Graph(RING, 12, X, 0 * Y), "nothing to learn", None),
    "words as labels": (tg.Graph(RING, 12, X, Y.astype(str)), "numeric labels", None),
    "too few labels": (tg.Graph(RING, 12, X, Y[:1]), "a label for each node", None),
}


@pytest.mark.parametrize("task", ["node", "link"])
@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_graph_trains_or_is_refused_by_name(case, task):
    graph, message = AWKWARD[case][0], AWKWARD[case][1 if task == "node" else 2]
    data = datasets.NodeDataset(case, graph)
    if message is not None:
        with pytest.raises(ValueError, match=message):
            experiment.run(data, task=task, epochs=2)
    else:
        run = experiment.run(data, task=task, epochs=2).best
        table = experiment.answers(run.predictor, Problem.from_dataset(data, task), top=1)
        assert 0 <= run.test <= 1 and table["probability"].shape == (12,)


def test_a_failed_run_does_not_lose_the_runs_that_finished_after_it():
    finished, kept = experiment.run(blocks(), epochs=1).best, []

    class Immediate(Executor):
        def submit(self, job, number):
            future = Future()
            future.set_exception(OSError("lost")) if number == 1 else future.set_result(finished)
            return future

    with pytest.raises(OSError, match="lost"):
        experiment.run(blocks(), runs=4, executor=Immediate(), on_run=kept.append)
    assert len(kept) == 3
