"""What each test and model leaves together, and what that means for accuracy.

python benchmarks/expressiveness.py [pairs] [verdicts] [brec] [hierarchy] [csl] [kernel]
"""

import resource
import sys
import time
from collections import Counter
from itertools import combinations

import numpy as np
from harness import table

import tinygnn as tg
from tinygnn import datasets, experiment, theory, wl
from tinygnn.models import GraphClassifier
from tinygnn.theory.numerical import relabel

TESTS = [
    ("1-wl", None),
    ("1-wl", "cycles:3"),
    ("1-wl", "cycles:4"),
    ("1-wl", "cycles:6"),
    ("1-wl", "walks:6"),
    ("2-fwl", None),
]


def pairs():
    """Pairs of different graphs that are proved to look the same."""
    sets = datasets.load("graph8c"), datasets.load("sr25"), datasets.csl(copies=1, rng=0)
    sets = [tg.batch(graphs) for graphs in sets]

    def together(graphs, method, features):
        sizes = np.bincount(theory.model_classes(graphs, method, features=features))
        return f"{(sizes * (sizes - 1) // 2).sum():,}"

    models = [(model, features) for model in theory.MODELS for features in (None, "degree")]
    rows = [
        [method, features or "", *(together(graphs, method, features) for graphs in sets)]
        for method, features in [*TESTS, ("1-wl", "pagerank"), *models]
    ]
    print(table(["Method", "Features", "graph8c", "sr25", "CSL"], rows))


def verdicts():
    """Pairs that no message passing separates: any "separates" here would be a false verdict."""
    graphs, rng = datasets.load("graph8c").graphs, np.random.default_rng(0)
    classes = wl.graph_classes(graphs)
    groups = [np.flatnonzero(classes == c) for c in np.flatnonzero(np.bincount(classes) > 1)]
    tied = [(graphs[i], graphs[j]) for group in groups for i, j in combinations(group, 2)]
    copies = [(g, relabel(g, rng.permutation(8), rng)) for g in graphs[::50]]
    own, x = GraphClassifier("gin", 1, 32, 8, num_layers=4, rng=0), np.ones((8, 1), np.float32)
    rows = []
    for name, some in ("tied by 1-WL", tied), ("relabelled", copies):
        named = Counter(v.verdict for pair in some for v in theory.compare_models(*pair))
        judged = Counter(theory.compare(*pair, own).verdict for pair in some)
        unequal = sum((own(x, g).numpy() != own(x, h).numpy()).any() for g, h in some)
        rows.append([name, len(some), dict(named), dict(judged), unequal])
    print(table(["graph8c", "Pairs", "Named models", "A random GIN", "Its floats differ"], rows))


def brec():
    """The verdicts on BREC's 400 pairs. Each model's "separates" is a network that was run."""
    graphs = datasets.load("brec").graphs
    cases = [*TESTS, *((model, f) for f in (None, "cycles:4") for model in theory.MODELS)]
    counts = {case: Counter() for case in cases}
    for features in dict.fromkeys(f for _, f in cases):
        methods = [method for method, f in cases if f == features]
        for g, h in zip(graphs[::2], graphs[1::2]):
            for method, found in zip(
                methods, theory.compare_models(g, h, methods, features=features)
            ):
                counts[method, features][found.verdict] += 1
    kinds = "separates", "cannot", "undecided"
    rows = [[m, f or "", *(count[v] for v in kinds)] for (m, f), count in counts.items()]
    print(table(["Method", "Features", *kinds], rows))


def hierarchy():
    """BREC's pairs that each test separates, by group, with its CPU time on one thread."""
    graphs = datasets.load("brec").graphs
    tg.set_num_threads(1)
    rows = []
    for test in wl.TESTS:
        start = time.process_time()
        apart = [wl.distinguishes(g, h, test) for g, h in zip(graphs[::2], graphs[1::2])]
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF)
        by_group = map(sum, np.split(apart, [60, 200, 300]))
        rows.append([test, *by_group, sum(apart), f"{seconds:.1f}", peak.ru_maxrss // 1024])
    groups = "Basic", "Regular", "Extension", "CFI"
    print(table(["Test", *groups, "All", "CPU seconds", "Peak MB so far"], rows))


def csl():
    """As `tinygnn train csl --model gin [--features cycles:8]`."""
    for settings in {}, {"features": "cycles:8"}:
        summary = experiment.run(datasets.load("csl"), model="gin", **settings).summary()
        print(f"GIN on CSL {settings}: {summary['test_mean']:.1%} ± {summary['test_std']:.1%}")


def kernel():
    """An SVM on NCI1, 10 folds. Each fold picks rounds and C on a tenth of its training part."""
    from sklearn.model_selection import StratifiedKFold, train_test_split
    from sklearn.svm import SVC

    data = datasets.load("nci1")
    y, kernels = data.y, {rounds: wl.kernel(data, rounds, normalize=True) for rounds in (3, 5, 7)}

    def accuracy(rounds, c, fit, score):
        svm = SVC(C=c, kernel="precomputed").fit(kernels[rounds][np.ix_(fit, fit)], y[fit])
        return svm.score(kernels[rounds][np.ix_(score, fit)], y[score])

    scores, grid = [], [(rounds, c) for rounds in kernels for c in (10, 100)]
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(y, y):
        fit, val = train_test_split(train, test_size=0.1, stratify=y[train], random_state=0)
        best = grid[np.argmax([accuracy(*choice, fit, val) for choice in grid])]
        scores.append(accuracy(*best, train, test))
    print(f"WL kernel and SVM on NCI1: {np.mean(scores):.1%} ± {np.std(scores):.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, verdicts, brec, hierarchy, csl, kernel)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
