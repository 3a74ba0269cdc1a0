"""What each test and model leaves together, and what that means for accuracy.

python benchmarks/expressiveness.py [pairs] [verdicts] [brec] [hierarchy] [stronger] [countable]
    [squashing] [csl] [kernel]
"""

import resource
import sys
import time
from collections import Counter
from itertools import combinations, product

import numpy as np
from harness import table

import tinygnn as tg
from tinygnn import datasets, experiment, theory, train, transforms, wl
from tinygnn.features import compute
from tinygnn.features.patterns import Pattern, orbits
from tinygnn.models import GNN, GraphClassifier
from tinygnn.theory.numerical import relabel

TESTS = [
    ("1-wl", None),
    ("1-wl", "cycles:3"),
    ("1-wl", "cycles:4"),
    ("1-wl", "cycles:6"),
    ("1-wl", "walks:6"),
    ("1-wl", "cliques:4"),
    ("1-wl", ",".join(f"subgraphs:{p}" for p in ("square", "paw", "diamond", "k4"))),
    ("1-wl", "homomorphisms:k4,homomorphisms:c5"),
    ("distance", None),
    ("subgraph", None),
    ("2-fwl", None),
]


KINDS = "separates", "cannot", "undecided"
LAYERS = list(theory.MODELS)
STRONGER = ["transformer", "subgraph-gnn", "ppgn"]


def pairs():
    """Pairs of different graphs that are proved to look the same."""
    sets = datasets.load("graph8c"), datasets.load("sr25"), datasets.csl(copies=1, rng=0)
    sets = [tg.batch(graphs) for graphs in sets]

    def together(graphs, method, features):
        sizes = np.bincount(theory.model_classes(graphs, method, features=features))
        return f"{(sizes * (sizes - 1) // 2).sum():,}"

    models = [(model, features) for model in LAYERS for features in (None, "degree")]
    rows = [
        [method, features or "", *(together(graphs, method, features) for graphs in sets)]
        for method, features in [*TESTS, ("3-fwl", None), ("1-wl", "pagerank"), *models]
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
    cases = [*TESTS, *((model, f) for f in (None, "cycles:4") for model in LAYERS)]
    counts = {case: Counter() for case in cases}
    for features in dict.fromkeys(f for _, f in cases):
        methods = [method for method, f in cases if f == features]
        for g, h in zip(graphs[::2], graphs[1::2]):
            for method, found in zip(
                methods, theory.compare_models(g, h, methods, features=features)
            ):
                counts[method, features][found.verdict] += 1
    rows = [[m, f or "", *(count[v] for v in KINDS)] for (m, f), count in counts.items()]
    print(table(["Method", "Features", *KINDS], rows))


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


def stronger():
    """The models beyond 1-WL on BREC's pairs of up to 40 nodes, and on relabelled copies.

    Each "cannot" is also tried on a random float64 network, whose outputs must then agree.
    """
    graphs, rng = datasets.load("brec").graphs, np.random.default_rng(0)
    small = [(g, h) for g, h in zip(graphs[::2], graphs[1::2]) if g.num_nodes <= 40]
    copies = [(g, relabel(g, rng.permutation(g.num_nodes), rng)) for g, _ in small]
    rows = []
    for model in STRONGER:
        network = theory.random_network(model, 2, 4, "sum", rng=100)
        for name, some in ("BREC", small), ("relabelled", copies):
            count, gap = Counter(), 0.0
            for pair in some:
                count[verdict := theory.compare(*pair, model, features="degree").verdict] += 1
                if verdict == "cannot":
                    inputs = [(compute(g, "constant,degree", float), g) for g in pair]
                    a, b = (network(*each).numpy() for each in inputs)
                    gap = max(gap, abs(a - b).max() / abs(a).max())
            rows.append([model, name, *(count[v] for v in KINDS), f"{gap:.0e}"])
    print(table(["Model", "Pairs", *KINDS, "Largest relative gap in a cannot"], rows))


def countable():
    """How many connected patterns of 2, 3, 4, 5 and 6 nodes each test can count."""
    import networkx as nx

    every = [Pattern.of(g.edges) for g in nx.graph_atlas_g()[2:209] if nx.is_connected(g)]
    questions = [
        [(p, {"homomorphisms": True}) for p in every],
        [(p, {}) for p in every],
        [(p, {"root": v}) for p in every for v in orbits(p)],
    ]

    def by_size(test, asked):
        sizes = [p.size for p, how in asked if theory.can_count(test, p, **how).verdict == "can"]
        return ", ".join(str(sizes.count(size)) for size in range(2, 7))

    rows = [[test, *(by_size(test, asked) for asked in questions)] for test in wl.TESTS]
    print(table(["Test", "Homomorphisms", "Copies", "Copies at a node"], rows))


def squashing():
    """Test accuracy on the transfer task, over three seeds."""
    barbell = theory.barbell(10, 3)
    cases = {
        "barbell": (barbell, 8, 21),
        "path of the same length": (theory.barbell(2, 3), 0, 5),
        "barbell, virtual node": (transforms.add_virtual_node(barbell), 8, 21),
        "barbell, ten new edges": (theory.rewire(barbell, 10), 8, 21),
    }

    def accuracy(case, layer, depth, seed):
        data = theory.transfer_task(*case, rng=seed)
        model = GNN(layer, 8, 16, 4, num_layers=depth, rng=seed)
        task = train.NodeTask(data.graph, data.split)
        train.fit(model, task, epochs=200, progress=False, rng=seed)
        return 100 * train.evaluate(model, task).score

    rows, depths = [], (2, 3, 5, 8)
    for layer, (name, case) in product(("gcn", "gin"), cases.items()):
        scores = [[accuracy(case, layer, depth, seed) for seed in range(3)] for depth in depths]
        rows.append([layer, name, *(f"{np.mean(s):.0f} ± {np.std(s):.0f}" for s in scores)])
    print(table(["Layer", "Graph", *(f"{depth} layers" for depth in depths)], rows))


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
    for known, test in StratifiedKFold(10, shuffle=True, random_state=0).split(y, y):
        fit, val = train_test_split(known, test_size=0.1, stratify=y[known], random_state=0)
        best = grid[np.argmax([accuracy(*choice, fit, val) for choice in grid])]
        scores.append(accuracy(*best, known, test))
    print(f"WL kernel and SVM on NCI1: {np.mean(scores):.1%} ± {np.std(scores):.1%}")


if __name__ == "__main__":
    every = pairs, verdicts, brec, hierarchy, stronger, countable, squashing, csl, kernel
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
