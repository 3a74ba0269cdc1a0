"""Metrics, published splits, models without graph layers, and the table that compares them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tinygnn import Graph, cli, datasets, experiment, metrics, splits, train

BLOCKS = datasets.block_model([30, 30, 30], 0.25, 0.01, noise=6, rng=0)
QUICK = {"epochs": 10, "progress": False}
SHORT_WALKS = {"walks_per_node": 3, "walk_length": 10}
SHALLOW = ["label-propagation", "correct-and-smooth", "deepwalk", "node2vec"]


def with_labels(y):
    return replace(BLOCKS, graph=BLOCKS.graph.replace(y=y))


def test_models_share_their_splits_and_differences_are_paired():
    table = experiment.compare(BLOCKS, ["mlp", "gcn", "label-propagation"], 3, **QUICK)
    first, *others = table.summary()["models"]
    for report, row in zip(table.reports[1:], others):
        for a, b in zip(report.runs, table.reports[0].runs):
            assert all(map(np.array_equal, a.split, b.split))
        paired = stats.ttest_rel(row["test_scores"], first["test_scores"])
        assert row["difference"] / row["standard_error"] == pytest.approx(paired.statistic)


@pytest.mark.parametrize("model", SHALLOW)
def test_no_test_label_is_read_and_a_saved_model_answers_the_same(model, tmp_path):
    split = splits.random_split(90, rng=0)
    y = BLOCKS.y.copy()
    y[split.test] = (y[split.test] + 1) % 3
    data = [replace(each, split=split) for each in (BLOCKS, with_labels(y))]
    options = QUICK | (SHORT_WALKS if model in ("deepwalk", "node2vec") else {})
    run, other = (experiment.run(each, model, **options).best for each in data)
    assert run.test > 0.7 and (run.predictor.outputs == other.predictor.outputs).all()
    run.predictor.save(tmp_path / "model.npz")
    loaded = experiment.Predictor.load(tmp_path / "model.npz")
    assert (loaded.output(BLOCKS.graph) == run.predictor.outputs).all()
    with pytest.raises(ValueError, match="only for the graph"):
        loaded.output(BLOCKS.graph.select_edges(np.arange(10)))
    with pytest.raises(ValueError, match="no --inductive"):
        experiment.run(BLOCKS, model, inductive=True)


@pytest.mark.parametrize(
    "models, option", [(["gcn"], "p"), (["deepwalk"], "q"), (["mlp", "gcn"], "walk_length")]
)
def test_a_setting_that_no_model_has_is_refused(models, option):
    with pytest.raises(ValueError, match=f"--{option.replace('_', '-')} does not apply"):
        experiment.compare(BLOCKS, models, **{option: 2})


def test_a_setting_goes_to_the_models_that_have_it():
    models = ["gcn", "deepwalk", "node2vec"]
    table = experiment.compare(BLOCKS, models, 1, q=2, **QUICK, **SHORT_WALKS)
    got = [(report.settings.q, report.settings.walk_length) for report in table.reports]
    assert got == [(None, 40), (1, 10), (2, 10)]


def test_label_propagation_of_values_and_of_several_labels():
    values = experiment.run(with_labels(100.0 + 10 * BLOCKS.y), SHALLOW[0], metric="mae").best
    assert values.test < values.baseline / 2
    several = experiment.run(with_labels(np.eye(3, dtype=int)[BLOCKS.y]), SHALLOW[0]).best
    assert several.test > 0.9


def test_the_mlp_reads_no_edge():
    predictor = experiment.run(BLOCKS, "mlp", **QUICK).best.predictor
    alone = Graph([], x=BLOCKS.graph.x)
    assert (predictor.output(BLOCKS.graph) == predictor.output(alone)).all()


def test_each_run_takes_the_next_published_split_and_the_published_metric():
    published = tuple(splits.random_split(90, rng=seed) for seed in range(2))
    data = replace(BLOCKS, split=published[0], splits=published, metric="macro-f1")
    runs = experiment.run(data, **QUICK).runs
    assert [run.split.test.tolist() for run in runs] == [s.test.tolist() for s in published]
    result = runs[1].evaluation
    assert runs[1].test == metrics.f1(result.target, result.output.argmax(axis=1), "macro")


@pytest.mark.parametrize("classes", [2, 4])
def test_roc_auc_of_classes_is_scikit_learns(classes):
    theirs, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0)
    y, logits = rng.integers(classes, size=50), rng.standard_normal((50, classes))
    chance = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    expected = theirs.roc_auc_score(y, chance[:, 1] if classes == 2 else chance, multi_class="ovr")
    objective = train.scored_by("roc-auc", train.CLASSIFICATION, "class")
    assert objective.score(y, objective.predict(logits)) == pytest.approx(expected)


def test_the_heuristic_sees_the_edges_that_the_mlp_does_not():
    table = experiment.compare(BLOCKS, ["mlp", "gcn"], 1, task="link", **QUICK)
    ours, theirs = (report.best.heuristic for report in table.reports)
    assert ours == theirs and 0.6 < ours[1] < 0.98 and ours[0] in repr(table)


def test_the_command_line(capsys):
    options = ["--epochs", "2", "--runs", "2", "--jobs", "1", "--json"]
    assert cli.main(["train", *options, "--model", "MLP", "label-propagation", "karate"]) == 0
    out, err = capsys.readouterr()
    assert [row["model"] for row in json.loads(out)["models"]] == ["mlp", "label-propagation"]
    assert "86% of edges stay within a class" in err
    assert cli.main(["train", "karate", "--metric", "mae"]) == 1
    assert "choose from accuracy" in capsys.readouterr().err


def test_augmenting_trains_the_papers_backbone_and_names_our_addition():
    data = datasets.block_model([30, 30, 30], 0.03, 0.03, noise=1, rng=0)
    report = experiment.run(data, augment="gaug-m", epochs=15, progress=False)
    assert report.settings.hidden == 128
    assert ("our addition" in repr(report).replace("tinygnn's", "our")) == (
        "neighbours" in report.best.choices["augment"]
    )


@pytest.mark.parametrize(
    "name, counts", [("texas", (183, 279, 87)), ("minesweeper", (10_000, 39_402, 5000))]
)
def test_the_published_counts(name, counts):
    if not any((root / name).is_dir() for root in datasets.data_folders()):
        pytest.skip("needs the public data sets in TINYGNN_DATA")
    data = datasets.load(name)
    assert (data.graph.num_nodes, data.graph.num_edges // 2, len(data.split.train)) == counts
    assert len({split.test.tobytes() for split in data.splits}) == 10
