"""No false verdict: "cannot" is checked against real layers, and "separates" by running it."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import AWKWARD, graphs, relabelled, seeds, simple_graphs

import tinygnn as tg
from tinygnn import features, nn, theory, wl
from tinygnn.models import GNN, GraphClassifier
from tinygnn.theory import compare, gallery

MODELS = list(theory.MODELS)
readouts = st.sampled_from(["sum", "mean", "max"])

# Other members of each family than the ones that the witnesses use.
VARIANTS = {
    "gcn": lambda i: nn.GCNConv(i, 6),
    "gcn-mean": lambda i: nn.GCNConv(i, 6, normalize="mean"),
    "sage-mean": lambda i: nn.SAGEConv(i, 6, normalize=True, project=True),
    "sage-max": lambda i: nn.SAGEConv(i, 6, "max", project=True),
    "gat": lambda i: nn.GATConv(i, 6, heads=3, concat=False, residual=True),
    "gin-0": lambda i: nn.GINConv(nn.MLP([i, 6, 6], act="tanh")),
    "gin": lambda i: nn.GINConv(nn.MLP([i, 6, 6], act="tanh"), train_eps=True),
}


@st.composite
def decorated(draw, max_nodes=5):
    """Small, so that ties are common; sometimes with two colours and with weights."""
    graph = draw(graphs(1, max_nodes) | simple_graphs(1, max_nodes))
    rng = np.random.default_rng(draw(seeds))
    x = np.eye(2)[rng.integers(0, draw(st.integers(1, 2)), graph.num_nodes)]
    weight = rng.choice([0, 0.5, 1, 2], graph.num_edges) if draw(st.booleans()) else None
    return graph.replace(x=x, edge_weight=weight)


def randomised(module, seed):
    rng = np.random.default_rng(seed)
    for parameter in module.double().eval().parameters():
        parameter.data[...] = rng.normal(0, 0.7, parameter.shape)
    return module


@pytest.mark.parametrize("model", MODELS)
@given(st.lists(decorated(), min_size=3, max_size=6), seeds)
@settings(max_examples=25)
def test_nodes_of_one_colour_get_one_row(model, some, seed):
    graph = tg.batch(some)
    h = graph.x
    for colours in list(theory.colourings(graph, model, 3))[1:]:
        h = np.tanh(randomised(VARIANTS[model](h.shape[1]), seed)(h, graph).numpy())
        first = np.unique(colours, return_index=True)[1]
        np.testing.assert_allclose(h, h[first[colours]], atol=1e-10)


@pytest.mark.parametrize("model", MODELS)
@given(decorated(4), decorated(4), readouts, st.booleans(), st.none() | st.integers(0, 2))
@settings(max_examples=25)
def test_every_small_case_is_decided_and_right(model, g, h, readout, of_nodes, depth):
    nodes = (0, h.num_nodes - 1) if of_nodes else None
    found = compare(g, h, model, nodes=nodes, depth=depth, readout=readout)

    def gap(network):
        a, b = network(g.x, g).numpy(), network(h.x, h).numpy()
        return abs(a[0] - b[-1]).max()

    pool = None if of_nodes else readout
    if found.verdict == "cannot":
        for layers in [1, 2, 5] if depth is None else [depth]:
            assert gap(theory.random_network(model, 2, layers, pool, rng=99)) < 1e-8
    elif found.verdict == "separates":
        layers = len(found.network.layers)
        assert depth is None or layers <= depth
        again = theory.random_network(model, 2, layers, pool, rng=found.seed)
        assert gap(again) == pytest.approx(found.gap) and found.gap > 1e-9
    else:  # the last of several loops gives GCN its weight, so the order of the edges matters
        loops = [graph.senders[graph.senders == graph.receivers] for graph in (g, h)]
        assert "gcn" in model and any(len(set(at)) < len(at) for at in loops)


@given(graphs(1), seeds, readouts)
def test_a_graph_and_its_relabelling(graph, seed, readout):
    rng = np.random.default_rng(seed)
    graph = graph.replace(x=rng.integers(0, 2, (graph.num_nodes, 1)) * 0.1)
    other, new = relabelled(graph, rng)
    for nodes in None, (0, new[0]):
        found = theory.compare_models(graph, other, nodes=nodes, readout=readout)
        assert {each.verdict for each in found} == {"cannot"}


@pytest.mark.parametrize("spec", features.recipes.FEATURES)
def test_no_feature_separates_a_graph_from_its_relabelling(spec):
    graph = gallery.graph("fused-hexagons")
    other = relabelled(graph, np.random.default_rng(0))[0]
    found = theory.compare_models(graph, other, ["gcn", "gin", *wl.TESTS], features=spec)
    allowed = {"cannot", "undecided"} if spec in theory.evidence.BY_ORDER else {"cannot"}
    assert {each.verdict for each in found} <= allowed


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_last_bit_of_x_decides_nothing(dtype):
    x = np.full((3, 1), 0.1, dtype)
    g, h = (gallery.path(3).replace(x=each) for each in (x, np.nextafter(x, 1)))
    found = theory.compare_models(g, h, [*MODELS, *wl.TESTS])
    assert all(each.verdict == "undecided" and "last digits" in str(each) for each in found)
    assert compare(g, gallery.cycle(3).replace(x=h.x), "1-wl").verdict == "separates"
    large = (g.replace(x=np.full((3, 1), 2**23 + i, dtype)) for i in (0, 1))
    assert compare(*large, "1-wl").verdict == "separates"  # whole numbers are exact


@given(simple_graphs(5, 5), simple_graphs(5, 5))
def test_gin_is_wl(g, h):
    assert compare(g, h, "gin").verdict == ("separates" if wl.distinguishes(g, h) else "cannot")


def test_the_pairs_of_graph8c(real):
    eights = real("graph8c").graphs
    classes = wl.graph_classes(eights)
    groups = [np.flatnonzero(classes == c) for c in np.flatnonzero(np.bincount(classes) > 1)]
    pairs = [(eights[i], eights[j]) for group in groups for i, j in combinations(group, 2)]
    assert len(pairs) == 312
    assert {v.verdict for g, h in pairs for v in theory.compare_models(g, h, ["gin"])} == {"cannot"}
    tied = tg.batch(g for pair in pairs for g in pair)
    for model in MODELS:
        assert np.array_equal(*theory.model_classes(tied, model).reshape(-1, 2).T)
    own = GraphClassifier("gin", 1, 16, 4, num_layers=3)
    assert {compare(g, h, own).verdict for g, h in pairs[::26]} == {"undecided"}


@pytest.mark.parametrize(
    "g, h, options, separating",
    [
        ("c4", "k4", {"nodes": (0, 0)}, "gin-0 gin"),
        ("c4", "k4", {}, "gin-0 gin"),
        ("c7", "k7", {"readout": "max"}, "gin-0 gin"),
        ("star3", "star3", {"nodes": (0, 1)}, "gcn gin-0 gin"),
        ("c3", "c4", {}, " ".join(MODELS)),  # a sum readout counts the nodes
        ("c3", "c4", {"readout": "mean"}, ""),
        ("k1", "k2", {"nodes": (0, 0)}, "sage-mean sage-max gin-0 gin"),
        ("lecture", "lecture", {"nodes": (0, 1)}, ""),
        ("lecture", "lecture", {"nodes": (0, 3), "depth": 1}, "gcn"),  # it sees senders' degrees
        ("lecture", "lecture", {"nodes": (0, 3), "depth": 2}, "gcn gin-0 gin"),
        ("c6", "2c3", {"features": "pagerank,degree"}, ""),
        ("c6", "2c3", {"features": "walks:3"}, " ".join(MODELS)),
        ("fused-hexagons", "linked-pentagons", {"features": "pagerank"}, ""),
        ("fused-hexagons", "linked-pentagons", {"features": "eigenvector"}, ""),
        ("rook", "shrikhande", {"features": "random-walk"}, ""),
        ("rook", "shrikhande", {"features": "cycles:7"}, ""),
        ("rook", "shrikhande", {"features": "cycles:8"}, " ".join(MODELS)),
        ("k0", "k0", {}, ""),
        ("k0", "k1", {"readout": "mean"}, " ".join(MODELS)),
    ],
)
def test_textbook_cases(g, h, options, separating):
    found = [each.verdict for each in theory.compare_models(g, h, **options)]
    assert found == ["separates" if m in separating.split() else "cannot" for m in MODELS]


@pytest.mark.parametrize(
    "spec, verdict", [("closeness", "separates"), ("id", "undecided"), ("id,walks:3", "separates")]
)
def test_wl_with_features(spec, verdict):
    assert compare("c6", "2c3", "1-wl", features=spec).verdict == verdict


def test_the_failures_of_mean_and_max():
    def verdicts(name):
        pair = gallery.pair(name)
        found = theory.compare_models(*pair.graphs, ["sage-max", "sage", "gin"], nodes=pair.nodes)
        return [each.brief for each in found]

    assert verdicts("mean-failure") == ["cannot", "cannot", "separates (1)"]
    assert verdicts("count-failure") == verdicts("mean-failure")
    assert verdicts("max-failure") == ["cannot", "separates (1)", "separates (1)"]


def test_some_layers_lose_a_nodes_own_features_in_a_clique():
    clique = gallery.complete(3).replace(x=np.eye(3))
    found = theory.compare_models(clique, clique, nodes=(0, 1))
    assert [m for m, v in zip(MODELS, found) if v.verdict == "cannot"] == MODELS[:2] + ["gin-0"]


def test_gcn_reads_edge_weights_exactly():
    path = gallery.path(3)
    heavy, doubled = path.replace(edge_weight=[2.0] * 4), path.select_edges(np.tile(range(4), 2))
    assert compare(path, heavy, "gcn").verdict == "separates"
    assert compare(path, heavy, "gin").verdict == compare(heavy, doubled, "gcn").verdict == "cannot"
    assert "does not read edge weights" in compare(path, heavy, "gin").explanation
    barely = path.replace(edge_weight=[1 + 2**-50] * 4)
    assert compare(path, barely, "gcn").verdict == "undecided"


def test_colours_that_go_round_in_a_circle():
    ring = tg.Graph([[0, 1, 2, 3], [1, 2, 3, 0]], x=np.eye(2)[[0, 0, 1, 1]])
    assert compare(ring, ring, "gcn-mean").verdict == "cannot"
    assert compare(ring, ring, "gcn-mean", nodes=(0, 2)).round == 2


def test_features_that_add_up_alike_give_no_false_witness():
    g, h = (tg.Graph([[1, 2], [0, 0]], x=x) for x in ([0.0, 1, 3], [0.0, 2, 2]))
    assert compare(g, h, "gin", nodes=(0, 0), depth=1).verdict == "undecided"
    found = compare(g, h, "gin", nodes=(0, 0))  # a second layer adds them after an MLP
    assert (found.verdict, len(found.network.layers)) == ("separates", 2)


def test_constructed_weights_reach_what_random_ones_lose():
    found = compare("p140", "p140", "gin", nodes=(68, 69))
    assert (found.verdict, found.round, found.gap) == ("separates", 69, 1)
    assert "constructed" in found.explanation


def test_too_many_rounds_are_undecided(monkeypatch):
    monkeypatch.setattr(theory.models, "MAX_WORK", 1e4)
    assert compare("p40", "p40").verdict == "undecided"


def test_sparse_and_integer_features():
    x = np.eye(7, 2, dtype=int)
    for g in AWKWARD.replace(x=x), AWKWARD.replace(x=csr_array(x)):
        found = theory.compare_models(g, AWKWARD.replace(x=x[::-1]), features="degree")
        assert {each.verdict for each in found} == {"separates"}


# A user's own model


@pytest.mark.parametrize("seed", range(10))
def test_rounding_is_not_power(seed):
    g, h = gallery.pair("hexagons-pentagons").graphs
    model = GNN("gin", 1, 32, num_layers=4, rng=seed)
    for judged in model, lambda x, graph: model(x, graph):  # in float64, and as it is
        assert compare(g, h, judged).verdict == "undecided"
    assert compare(g, "c10", model).verdict == "separates"
    assert model.training and model.parameters()[0].dtype == np.float32


@pytest.mark.parametrize("n", [5, 7, 11, 50])
def test_magnified_rounding_is_not_power(n):
    gcn = nn.GCNConv(1, 8, rng=0)
    centred = lambda x, graph: (gcn(x, graph) - gcn.weight.T) * 1e6  # noqa: E731
    for model in centred, lambda x, graph: centred(np.ones_like(x), graph):  # x is not needed
        assert compare(f"c{n}", f"k{n}", model).verdict == "undecided"


@pytest.mark.parametrize("nodes", [None, (0, 0)])
def test_ids_and_random_features_are_not_power(nodes):
    model, rng = GNN("gin", 6, 16), np.random.default_rng(0)
    for inputs in lambda: np.eye(6), lambda: rng.random((6, 6)):
        found = compare("c6", "2c3", lambda x, graph, f=inputs: model(f(), graph), nodes=nodes)
        assert found.verdict == "undecided" and found.gap > 1e-4
    assert compare("c6", "2c3", "gin", features="id", nodes=nodes).verdict == "undecided"


@pytest.mark.parametrize("ids", [np.eye(6), csr_array(np.eye(6, 8)), np.arange(6)])
def test_ids_stored_in_x_are_not_power(ids):
    first = nn.Embedding(6, 4) if ids.ndim == 1 else nn.Linear(ids.shape[1], 4)
    gat = nn.GATConv(4, 4)
    g, h = (gallery.graph(name).replace(x=ids) for name in ("c6", "2c3"))
    found = compare(g, h, lambda x, graph: gat(first(x), graph))
    assert found.verdict == "undecided" and found.gap > 1e-4


def test_real_power_is_recognised():
    found = compare("c6", "2c3", lambda x, graph: features.cycle_counts(graph, 3))
    assert (found.verdict, found.gap) == ("separates", 6)


@pytest.mark.parametrize(
    "arguments, options, message",
    [
        (("c3", "c4", "gnn"), {}, "choose from gcn"),
        (("c3", "c2"), {}, "at least 3"),
        (("c3", "cube"), {}, "no graph 'cube'"),
        (("c3", "c4"), {"nodes": (3, 0)}, "no node 3"),
        (("c3", "c4"), {"nodes": 1}, "a pair"),
        (("c3", "c4"), {"features": ["degree"]}, "one string"),
        (("c3", "c4"), {"depth": -1}, "0 or more"),
        (("c3", "c4"), {"readout": "min"}, "readout"),
        (("c3", tg.Graph([], 1, x=[[np.nan]])), {}, "NaN"),
        (("c3", tg.Graph([], 1, x=[[1, 2]])), {}, "differ in shape"),
        (("c3", nx.path_graph(2)), {}, "from_networkx"),
        (("c3", tg.Graph([[0], [1]], edge_weight=[-3]), "gcn"), {}, "negative degree"),
        (("c3", "c4", lambda x, graph: x * np.nan), {}, "NaN"),
        (("c3", "c4", lambda x, graph: x[:1]), {"nodes": (0, 0)}, "a row for each"),
        (("c3", "c4", GNN), {}, "callable"),
    ],
)
def test_mistakes_are_named(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(*arguments, **options)


def test_a_verdict_is_not_a_boolean():
    with pytest.raises(TypeError, match="three verdicts"):
        bool(compare("c3", "c4"))
