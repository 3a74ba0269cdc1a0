"""Jobs that score and compare: metrics, WL, verdicts, distances and search; and `fit`."""

from functools import partial

import numpy as np
from inputs import labelled

from jobs.rows import (
    Lazy,
    add,
    as_given,
    igraph,
    in_networkx,
    node_labels,
    nx,
    on,
    our_graphs,
    our_list,
    our_modules,
    ours,
    tg,
    to_networkx,
)

distance, embedding, metrics, models, optim, splits, theory, train, transforms, wl = our_modules(
    "distance embedding metrics models optim splits theory train transforms wl"
)
F = Lazy("tinygnn.nn.functional")


def metric(module, function, kind, options, n):
    rng = np.random.default_rng(0)
    arrays = {
        "classes": lambda: rng.integers(40, size=(2, n)),
        "binary": lambda: rng.integers(2, size=(2, n)),
        "labels": lambda: rng.integers(2, size=(2, n // 10, 10)),
        "scores": lambda: (rng.integers(2, size=n), rng.standard_normal(n, np.float32)),
        "queries": lambda: (
            np.eye(100)[rng.integers(100, size=n // 100)],
            rng.random((n // 100, 100)),
        ),
        "values": lambda: rng.standard_normal((2, n), np.float32),
    }[kind]()
    return partial(getattr(module, function), *arrays, **options)


for name, theirs, kind, options in [
    ("accuracy", "accuracy_score", "classes", {}),
    ("confusion_matrix", "confusion_matrix", "classes", {}),
    ("precision", "precision_score", "binary", {}),
    ("recall", "recall_score", "classes", {"average": "weighted"}),
    ("f1", "f1_score", "classes", {"average": "macro"}),
    ("f1", "f1_score", "labels", {"average": "micro"}),
    ("roc_curve", "roc_curve", "scores", {}),
    ("roc_auc", "roc_auc_score", "scores", {}),
    ("average_precision", "average_precision_score", "scores", {}),
    ("rmse", "root_mean_squared_error", "values", {}),
    ("mae", "mean_absolute_error", "values", {}),
    ("mrr", None, "scores", {}),
]:
    peer = partial(metric, Lazy("sklearn.metrics"), theirs, kind, options)
    job, peers = ", ".join([name, *options.values()]), {"scikit-learn": peer} if theirs else {}
    add("Metrics", job, {"values": 100_000}, partial(metric, metrics, name, kind, options), peers)


# With one positive in each row, this is the same number. `hits_at_k` shares its work, `ranks`.
lrap = partial(
    metric, Lazy("sklearn.metrics"), "label_ranking_average_precision_score", "queries", {}
)
add(
    "Metrics",
    "mrr, 100 candidates each",
    {"values": 10_000},
    partial(metric, metrics, "mrr", "queries", {}),
    {"scikit-learn": lrap},
)


def one_edge_in_100_less(g):
    return transforms.drop_edges(g, 0.01, rng=0)


def own_model(g):
    return theory.compare(g, one_edge_in_100_less(g), models.GNN("gin", 1, 32, num_layers=3, rng=0))


def trees(g):
    return theory.unroll(g, g.num_nodes // 2, 3) == theory.unroll(g, g.num_nodes // 2 + 1, 3)


def scipy_energies(graphs):
    """As x . (x - P x), which needs no pass over the edges but loses energies below 1e-16."""
    (g,), sparse = graphs, Lazy("scipy.sparse")
    a = sparse.csr_array((np.ones(g.edge_index.shape[1]), tuple(g.edge_index)), (g.n, g.n))
    a += sparse.eye_array(g.n)
    scale = sparse.diags_array(a.sum(axis=1) ** -0.5)
    p, x, energies = scale @ a @ scale, np.eye(g.n, 16), []
    for _ in range(33):
        x, old = p @ x, x
        energies.append(np.vdot(old, old - x))
    return energies


def hashes(g):
    return nx.weisfeiler_lehman_subgraph_hashes(g, node_attr="label", iterations=5)


reason = partial(add, "WL and theory")
for job, exact, shapes in [
    ("5 rounds of WL", False, {"nci1": 411, "hubs": 5000, "dense": 500}),
    ("5 rounds of WL, exact", True, {"nci1": 411}),
]:
    refine = our_list(lambda graphs, exact=exact: wl.refine(graphs, 5, exact=exact))
    reason(job, shapes, refine, {"networkx": in_networkx(hashes)})
in_grakel = on(lambda gs: [[set(map(tuple, g.edge_index.T.tolist())), node_labels(g)] for g in gs])
grakel = Lazy("grakel")
reason(
    "WL kernel",
    {"nci1": 411},
    our_list(lambda graphs: wl.kernel(graphs, 5)),
    {"grakel": in_grakel(lambda graphs: grakel.WeisfeilerLehman(n_iter=5).fit_transform(graphs))},
    cap=10,
)
GRAPH8C = {"graph8c": (1112, 11_117)}
reason(
    "1-WL classes",
    GRAPH8C,
    our_list(lambda gs: wl.graph_classes(gs)),
    {"networkx": in_networkx(lambda g: nx.weisfeiler_lehman_graph_hash(g))},  # only three rounds
    usual_only=("networkx",),
)
reason("2-FWL classes", GRAPH8C, our_list(lambda gs: wl.graph_classes(gs, "2-fwl")))
reason("1-WL on two copies", {"path": 1000}, our_list(lambda gs: wl.graph_classes(gs * 2)))
reason(
    "verdicts of 7 models",
    {"hubs": 1000},
    ours(lambda g: theory.compare_models(g, one_edge_in_100_less(g))),
)
reason(
    "energy over 32 layers",
    {"hubs": 5000},
    ours(lambda g: theory.energy_by_depth(np.eye(g.num_nodes, 16), g, 32)),
    {"scipy": as_given(scipy_energies)},
)
reason("stable colours", {"grid": 10_000, "hubs": 5000}, ours(lambda g: wl.stable_colours(g)))
reason("WL feature map", {"nci1": 411}, our_list(lambda graphs: wl.feature_map(graphs, 5)))
reason("verdict on one's own model", {"hubs": 300}, ours(own_model))
reason("7 proofs on two copies", {"path": 30}, ours(lambda g: theory.compare_models(g, g)))
reason("GCN classes", GRAPH8C, ours(lambda g: theory.model_classes(g, "gcn")))
reason(
    "smallest graphs",
    {"built in": (1252,)},
    as_given(lambda _: theory.smallest_graphs("gcn", "gin")),
)
reason("two computation trees", {"hubs": 2000}, ours(trees))
reason("WL beside a constructed GIN", {"tiny": 10}, ours(lambda g: theory.wl_and_gin(g)))
reason("smoothing rate", {"hubs": 1000}, ours(lambda g: theory.smoothing_rate(g)))


def guesses(n):
    """True and guessed distances from 20 queries to n graphs."""
    true, noise = np.random.default_rng(0).random((2, 20, n))
    return true.round(1), true + noise


def search(graphs):
    graphs = our_graphs(graphs)
    model, queries = embedding.UGraphEmb(graphs[0].num_features, rng=0), graphs[:5]
    return lambda: embedding.nearest(
        queries, graphs, model.distances(queries, graphs), shortlist=50
    )


def with_labels(graphs):
    return [(igraph.Graph(g.n, g.pairs), list(node_labels(g).values())) for g in graphs]


def igraph_seen_before(graphs):
    def canonical(graph, labels):
        graph.vs["label"] = labels
        graph = graph.permute_vertices(graph.canonical_permutation(color=labels))
        return tuple(graph.vs["label"]), frozenset(graph.get_edgelist())

    seen = {canonical(*g): j for j, g in enumerate(graphs[1::2])}
    return [seen.get(canonical(*g), -1) for g in graphs[::10]]


def embeddings(n):
    z = np.random.default_rng(0).standard_normal((n, 256), np.float32)
    return z, z[:, 0] > 0, np.split(np.arange(n), [n * 6 // 10, n * 8 // 10])


def classify(n):
    z, y, parts = embeddings(n)
    return partial(embedding.classify, z, y, splits.Split(*parts))


def sklearn_classify(n):
    """Also the best of four fits on the validation part."""
    z, y, (fit, val, test) = embeddings(n)
    regression = Lazy("sklearn.linear_model").LogisticRegression

    def call():
        tried = [regression(C=c).fit(z[fit], y[fit]) for c in (0.01, 0.1, 1, 10)]
        return max(tried, key=lambda model: model.score(z[val], y[val])).score(z[test], y[test])

    return call


def fine_tune(graphs):
    model, split = embedding.UGraphEmb(37, rng=0), splits.random_split(len(graphs), 0.2, 0.2, rng=0)
    return embedding.fine_tune(model, graphs, split, epochs=1, progress=False, rng=0)


def networkx_ged(gs):
    same = nx.isomorphism.categorical_node_match("label", None)
    return [nx.graph_edit_distance(gs[0], h, node_match=same) for h in gs]


def networkx_mcs(gs):
    same = nx.isomorphism.categorical_node_match("label", None)
    return [
        next(nx.isomorphism.ISMAGS(gs[0], h, same).largest_common_subgraph(False), {}) for h in gs
    ]


measure = partial(add, "Distances and embeddings")
for job, function, method, theirs in [
    ("exact GED", "ged_matrix", "exact", networkx_ged),
    ("beam GED", "ged_matrix", "beam", None),
    ("Hungarian GED", "ged_matrix", "hungarian", None),
    ("exact MCS", "mcs_matrix", "exact", networkx_mcs),
]:
    call = our_list(lambda gs, f=function, m=method: getattr(distance, f)(gs[:1], gs, m))
    peers = {"networkx": on(lambda gs: [*map(to_networkx, gs)])(theirs)} if theirs else {}
    measure(f"{job} to one graph", {"aids700": 70}, call, peers, cap=4 if "GED" in job else 1)
measure("GED bounds", {"hubs": 30}, ours(lambda g: distance.ged_bounds(g, one_edge_in_100_less(g))))
measure(
    "edit path by beam",
    {"grid": 16},
    ours(lambda g: distance.edit_path(g, transforms.drop_edges(g, 0.2, rng=0), "beam")),
)
measure("search, 5 queries", {"aids700": 70}, search)
measure(
    "seen before",
    {"nci1": 411},
    our_list(lambda gs: embedding.seen_before(gs[::10], gs[1::2])),
    {"igraph": on(with_labels)(igraph_seen_before)},
)
measure("ranking scores", {"values": 1000}, lambda n: partial(embedding.ranking, *guesses(n)))
measure("classify", {"values": 200}, classify, {"scikit-learn": sklearn_classify})
measure("fine-tune, 1 epoch", {"nci1": 100}, our_list(fine_tune))


def with_fit(model, graph, split):
    train.fit(model, train.NodeTask(graph, split), epochs=20, progress=False)


def with_bare_loop(model, graph, split):
    """The same steps and validation passes, with no history, checks or best weights."""
    optimizer = optim.Adam(model.parameters(), lr=0.01)
    for _ in range(20):
        optimizer.zero_grad()
        output = model.train()(graph.x, graph)
        F.cross_entropy(output[split.train], graph.y[split.train]).backward()
        optimizer.step()
        with tg.no_grad():
            output = model.eval()(graph.x, graph).numpy()
        metrics.accuracy(graph.y[split.val], output[split.val].argmax(axis=1))


def twenty_epochs(loop, graphs):
    g = labelled(graphs)
    graph, split = tg.Graph(g.edge_index, x=g.x, y=g.y), splits.random_split(g.n, 0.2, 0.2, rng=0)
    return lambda: loop(models.GNN("gcn", 128, 16, 40, dropout=0.5, rng=0), graph, split)


for job, loop in {"20 epochs by fit": with_fit, "the same by a bare loop": with_bare_loop}.items():
    add("Tracing and inference", job, {"hubs": 300}, partial(twenty_epochs, loop))
