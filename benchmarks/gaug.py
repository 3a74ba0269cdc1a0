"""Table 2 of Zhao et al. (2021), with every choice made on validation data.

    python benchmarks/gaug.py --runs 10 --jobs 2     train what is missing, then print the table
    python benchmarks/gaug.py --runs 0               only print it
    python benchmarks/gaug.py --speed                a GAug-O epoch against dense PyTorch
    python benchmarks/gaug.py --dense 3              their accuracy, over 3 runs
    python benchmarks/gaug.py --memory               peak memory on PubMed
    python benchmarks/gaug.py --edits flickr         what learned and random edits change

The first `--tuning` runs of a cell try each of the method's default choices. The one with the best
mean validation score, which may be "no edit", is then used for all runs. Air-USA is so small that
one split says little, so each of its runs draws its own split and makes its own choice. Every
result is appended to `--results` at once, so the script can be stopped and started again.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from harness import isolated, peak_megabytes, seconds, table

import tinygnn as tg
from tinygnn import augment, datasets, experiment, models, optim, splits, train, transforms
from tinygnn.augment.gaug_o import JointTask, Together
from tinygnn.augment.pairs import edit
from tinygnn.augment.predictor import NonNegative, Reconstruction
from tinygnn.augment.profiles import profiles

DATA = "cora", "flickr", "air-usa", "citeseer", "blogcatalog"
METHODS = "bgcn", "adaedge", "gaug-m", "dropedge", "gaug-o"
BACKBONES = {  # the paper's, all with 128 hidden units
    "gcn": ("gcn", {"dropout": 0.5}),
    "sage": ("sage", {"dropout": 0.5}),
    "gat": (
        "gat",
        {"heads": 8, "act": "elu", "dropout": 0.6, "input_dropout": 0.6, "attention_dropout": 0.6},
    ),
    "jk-net": ("sage", {"num_layers": 3, "jk": "cat", "dropout": 0.5}),
}
PAPER = {  # test micro-F1: the plain model, then METHODS
    "gcn/cora": (81.6, 81.2, 81.9, 83.5, 82.0, 83.6),
    "gcn/flickr": (61.2, 52.7, 61.2, 68.2, 61.4, 62.2),
    "gcn/air-usa": (56.0, 56.5, 57.2, 61.2, 56.9, 61.4),
    "gcn/citeseer": (71.6, 72.4, 72.8, 72.3, 71.8, 73.3),
    "gcn/blogcatalog": (75.0, 72.0, 75.3, 77.6, 75.4, 75.9),
    "sage/cora": (81.3, 80.5, 81.5, 83.2, 81.6, 82.0),
    "sage/air-usa": (57.0, 53.5, 57.1, 60.1, 57.1, 57.1),
    "gat/cora": (81.3, 80.8, 82.0, 82.1, 81.9, 82.2),
    "gat/air-usa": (52.0, 54.1, 54.5, 59.0, 52.8, 54.6),
    "jk-net/cora": (78.8, 80.2, 80.4, 81.8, 80.4, 80.5),
    "jk-net/air-usa": (58.2, 55.9, 59.4, 60.2, 59.1, 60.4),
}


@cache
def load(name):
    data = datasets.load(name)
    is_text = name in ("cora", "citeseer")
    graph = transforms.normalize_features(data.graph) if is_text else data.graph
    return train.NodeTask(graph, data.split)


def splits_anew(cell):
    return cell.endswith("air-usa")


def trainer_for(cell, seed):
    backbone, name = cell.split("/")
    task, (layer, options) = load(name), BACKBONES[backbone]
    if splits_anew(cell):
        split = splits.random_split(task.graph.num_nodes, 0.2, 0.7, task.graph.y, rng=seed)
        task = train.NodeTask(task.graph, split)
    sizes = task.graph.num_features, 128, int(task.graph.y.max()) + 1
    lr = 0.005 if backbone == "gat" else 0.01
    return augment.Trainer(
        lambda: models.GNN(layer, *sizes, **options),
        task,
        lambda model: optim.Adam(model.parameters(), lr, weight_decay=5e-4),
        patience=50,
        progress=False,
        rng=seed,
    )


class Results:
    """A file with one line of JSON for each model that was trained."""

    def __init__(self, path):
        self.path, self.rows = path, {}
        lines = path.read_text().splitlines() if path.exists() else []
        for row in (json.loads(line) for line in lines if line.endswith("}}")):  # not cut short
            self.rows[self.key(**row["trial"])] = row["scores"]

    @staticmethod
    def key(cell, method, choice, seed):
        return cell, method if choice else "", json.dumps(choice, sort_keys=True), seed

    def get(self, *trial):
        return self.rows.get(self.key(*trial))

    def add(self, scores, **trial):
        self.rows[self.key(**trial)] = scores
        with self.path.open("a") as file:
            file.write("\n" + json.dumps({"trial": trial, "scores": scores}))

    def runs(self, cell, method, choice):
        found = []
        while scores := self.get(cell, method, choice, len(found)):
            found.append(scores)
        return found

    def trials(self, cell, method):
        """For each run that tried every choice, a list of (choice, scores)."""
        choices = [{}, *augment.METHODS[method].choices]
        runs = zip(*(self.runs(cell, method, choice) for choice in choices))
        return [list(zip(choices, run)) for run in runs]

    def best(self, cell, method):
        """The choice with the best mean validation score."""
        trials = self.trials(cell, method)
        means = np.mean([[scores["val"] for _, scores in run] for run in trials], axis=0)
        return trials[0][np.argmax(means)][0]

    def chosen(self, cell, method):
        """For each run, the (choice, scores) that counts."""
        trials = self.trials(cell, method)
        if splits_anew(cell) or not trials:  # one run's validation nodes are another's test nodes
            return [max(run, key=lambda trial: trial[1]["val"]) for run in trials]
        best = self.best(cell, method)
        return [(best, scores) for scores in self.runs(cell, method, best)]


def one_run(cell, seed, args):
    """Whatever this run of this cell still lacks. The methods share the plain model."""
    tg.set_num_threads(max(1, (os.cpu_count() or 1) // args.jobs))
    results, trainer = Results(args.results), trainer_for(cell, seed)
    for method in args.methods:
        tunes = seed < args.tuning or splits_anew(cell)
        choices = augment.METHODS[method].choices if tunes else [results.best(cell, method)]
        for choice in [{}, *choices]:
            if not results.get(cell, method, choice, seed):
                start = time.process_time()
                (result,) = augment.trials(method, trainer, [choice])
                scores = {"val": result.val, "test": result.score("test")}
                scores["seconds"] = round(time.process_time() - start, 1)
                results.add(scores, cell=cell, method=method, choice=choice, seed=seed)


def report(results, cells):
    scores, choices = [], []
    for cell in cells:
        if not (plain := results.runs(cell, "", {})):
            continue
        columns = [[({}, run) for run in plain], *(results.chosen(cell, m) for m in METHODS)]
        count = min(len(runs) for runs in columns if runs)
        scores.append([cell, count])
        for column, runs in enumerate(columns):
            test, ours = [100 * run["test"] for _, run in runs[:count]], "not run"
            if runs:
                shown = column == 0 or any(choice for choice, _ in runs)
                ours = f"{np.mean(test):.1f} ± {np.std(test):.1f}" if shown else "no edit"
            scores[-1].append(ours + (f" ({PAPER[cell][column]})" if cell in PAPER else ""))
        names = ([str(choice) for choice, _ in runs] or ["-"] for runs in columns[1:])
        choices.append([cell, *map(statistics.mode, names)])
    print("Test micro-F1: mean ± standard deviation (the paper's)\n")
    print(table(["cell", "runs", "plain", *METHODS], scores))
    print("\nChosen most often on validation\n")
    print(table(["cell", *METHODS], choices))


# GAug-O against its dense form, with the authors' settings for Cora


AUTHORS = {"alpha": 1.0, "beta": 0.8, "temperature": 1.2}


def sparse_form(seed, predictor_lr=0.01, **changes):
    """The trainer, and its arguments for the joint stage, with the dense form's predictor."""
    tg.manual_seed(seed)
    trainer = trainer_for("gcn/cora", seed)
    edges, model = Reconstruction(trainer.graph, trainer.graph.x), trainer.new_model()
    predictor = edges.fit(models.GAE(NonNegative(trainer.graph.num_features)), 160)
    trainer.train(trainer.task, model, epochs=30, validate=False, patience=None)
    task = JointTask(trainer.task, edges, predictor, **(AUTHORS | changes))
    both = Together(trainer.optimizer(model), optim.Adam(predictor.parameters(), predictor_lr))
    return trainer, (task, model, both)


def sparse_epoch():
    _, (task, model, both) = sparse_form(0)  # with no cap on the new edges
    return seconds(lambda: train.fit(model, task, both, epochs=10, progress=False)) / 10


def dense_epoch():
    from gaug_dense import DenseGAugO

    task = load("cora")
    return seconds(DenseGAugO(task.graph, task.split, **AUTHORS).epoch)


def dense_scores(seed):
    import torch
    from gaug_dense import DenseGAugO

    torch.manual_seed(seed)
    task = load("cora")
    epochs = DenseGAugO(task.graph, task.split, **AUTHORS).fit(160, 30, 40)
    return max(epochs, key=lambda scores: scores[0])


def sparse_scores(seed, **changes):
    trainer, joint = sparse_form(seed, **changes)
    result = trainer.train(*joint, epochs=40)
    return result.val, result.score("test")


SPARSE_FORMS = {
    "sparse": {},
    "sparse, new_degree=8": {"new_degree": 8},
    "sparse, the predictor frozen": {"predictor_lr": 0},
    "no sampling (alpha=0)": {"alpha": 0},
}


def compare_accuracy(runs):
    rows = {"dense": [isolated(dense_scores, seed) for seed in range(runs)]}
    for name, changes in SPARSE_FORMS.items():
        rows[name] = [sparse_scores(seed, **changes) for seed in range(runs)]
    means = [[name, *(100 * np.mean(scores, axis=0)).round(1)] for name, scores in rows.items()]
    print(table(["GAug-O on Cora", "validation", "test"], means))


def compare_edits(name, runs=3):
    """With the 16-unit GCN, and scored on all nodes that are neither for training nor for test."""
    graph, split = load(name).graph, load(name).split
    rest = np.setdiff1d(np.arange(graph.num_nodes), np.concatenate([split.train, split.test]))
    amounts, epochs = ((0.02, 0.6), 200) if name in ("cora", "citeseer") else ((0.3, 0), 10)
    z = augment.edge_embedding(graph, epochs, rng=0)
    sizes = graph.num_features, 16, int(graph.y.max()) + 1

    def trainer(graph, split, seed):
        task = train.NodeTask(graph, split)
        return augment.Trainer(
            lambda: models.GNN("gcn", *sizes, dropout=0.5), task, progress=False, rng=seed
        )

    def joined(z):
        return edit(graph, add=augment.nearest_non_edges(graph, z, 8))

    both = profiles(trainer(graph, split, 0))
    graphs = {
        "none": graph,
        "random": augment.random_edits(graph, *amounts, rng=0),
        "learned": augment.learned_edits(graph, z, *amounts),
        "ideal": augment.class_edits(graph, graph.y, *amounts, rng=0),
        "no edges": graph.select_edges(np.arange(0)),
        "8 neighbours by profile": joined(both),
        "by its features alone": joined(both[:, : -sizes[2]]),
        "by its classes alone": joined(both[:, -sizes[2] :]),
    }
    rows = []
    for kind, edited in graphs.items():
        f1 = [trainer(edited, split._replace(val=rest), seed).plain.val for seed in range(runs)]
        alone = f"{(edited.in_degree == 0).mean():.0%}"
        rows.append([kind, *augment.count_edits(graph, edited), alone, f"{100 * np.mean(f1):.1f}"])
    print(table([name, *augment.EditCounts._fields, "nodes alone", "F1"], rows))


def pubmed(method):
    experiment.run(datasets.load("pubmed"), augment=method, progress=False)
    return round(peak_megabytes()), round(time.process_time())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    every = [f"{backbone}/{name}" for backbone in BACKBONES for name in DATA]
    parser.add_argument("--cells", nargs="+", choices=every, default=list(PAPER), metavar="NET/SET")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--tuning", type=int, default=3, help="runs that try every choice")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--results", type=Path, default=Path("build/gaug.jsonl"))
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--dense", type=int, metavar="RUNS")
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--edits", choices=DATA)
    args = parser.parse_args()
    if min(args.tuning, args.jobs) < 1:
        parser.error("--tuning and --jobs must be at least 1")

    if args.speed:
        ours, dense = isolated(sparse_epoch), isolated(dense_epoch)
        row = [f"{1000 * ours:.1f} ms", f"{1000 * dense:.0f} ms", f"{dense / ours:.1f}x"]
        print(table(["tinygnn", "dense PyTorch", "ratio"], [row]))
    elif args.dense:
        compare_accuracy(args.dense)
    elif args.edits:
        compare_edits(args.edits)
    elif args.memory:
        rows = [[method, *isolated(pubmed, method)] for method in ("gaug-m", "gaug-o")]
        print(table(["PubMed", "peak MB", "CPU seconds"], rows))
    else:
        args.results.parent.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
            for seed in range(args.runs):  # round by round, so that every cell has some runs
                count = len(args.cells)
                list(pool.map(one_run, args.cells, [seed] * count, [args] * count))
        report(Results(args.results), args.cells)


if __name__ == "__main__":
    main()
