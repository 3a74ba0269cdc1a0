"""Constructed GINs, computation trees, counterexamples, over-smoothing and the command."""

import json

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import graphs, seeds, simple_graphs

import tinygnn as tg
from tinygnn import datasets, nn, theory, wl
from tinygnn.cli import main
from tinygnn.models import GNN
from tinygnn.theory import gallery
from tinygnn.viz import theory as figures


def coloured(graph, seed):
    return graph.replace(x=np.random.default_rng(seed).integers(1, 3, (graph.num_nodes, 1)) / 10)


@given(graphs(), seeds)
def test_constructed_gin_gives_the_one_hot_of_each_colour(graph, seed):
    graph = coloured(graph, seed)
    network, inputs = theory.gin_like_wl(graph, 3, rng=seed)
    assert all(type(layer) is nn.GINConv for layer in network.layers)
    for h, colours in zip(
        network.states(inputs.x, inputs), wl.refine(graph, 3, direction="in")[1:]
    ):
        assert np.array_equal(h.numpy(), np.eye(h.shape[1])[colours])
    assert theory.wl_and_gin(graph).agree.all()


@pytest.mark.parametrize(
    "eps, centre, neighbours", [(0, "ab", ("b", "a")), (1, "ab", ("bb", "aa"))]
)
def test_a_whole_eps_lets_the_centre_trade_places(eps, centre, neighbours):
    stars = list(map(gallery.neighbourhood, centre, neighbours))
    assert not theory.wl_and_gin(stars, 1, eps=eps).agree[1]
    assert theory.wl_and_gin(stars, 1).agree[1]


def test_own_network_beside_wl():
    lecture = gallery.graph("lecture")
    rounds = theory.wl_and_gin(lecture, network=GNN("gin", 1, 16))
    assert rounds.agree.all() and "{0 1} {2} {3} {4}" in str(rounds)
    assert theory.wl_and_gin(lecture, network=GNN("sage", 1, 16)).classes.max() == 0


@given(graphs(1, 6), seeds, st.integers(0, 3))
def test_equal_trees_are_equal_colours(graph, seed, depth):
    graph = coloured(graph, seed) if seed % 2 else graph
    trees = [theory.unroll(graph, v, depth) for v in range(graph.num_nodes)]
    colours = wl.refine(graph, depth, direction="in")[-1]
    assert np.array_equal([[a == b for a in trees] for b in trees], colours == colours[:, None])
    assert len(set(trees)) == colours.max() + 1


def test_the_lectures_tree():
    tree = theory.unroll(gallery.graph("lecture"), 0, 2)
    assert (repr(tree), tree.size) == ("0(1(0 4) 4(0 1 3))", 8)


def test_gallery_names_stand_for_graphs():
    assert theory.unroll("c3", 0, 3) == theory.unroll("c4", 0, 3) != theory.unroll("k4", 0, 3)
    assert theory.wl_and_gin("lecture").agree.all() and theory.wl_and_gin(["p4", "c4"]).agree.all()


def test_smallest_multisets():
    assert theory.smallest_multisets("max", "sum") == ("a", "aa")
    assert theory.smallest_multisets("sum", "mean") is None
    assert theory.smallest_multisets("mean", "max") is None


def test_smallest_graphs():
    def shapes(*methods, **options):
        pair = theory.smallest_graphs(*methods, **options)
        return pair and [sorted(graph.in_degree.tolist()) for graph in pair.graphs]

    assert shapes("gcn", "gin") == [[0, 0], [1, 1]]
    assert shapes("sage-max", "gin", connected=True) == [[1, 1, 2], [2, 2, 2]]
    assert shapes("gin", "gin+cycles:3") == shapes("1-wl", "2-fwl")
    assert shapes("gin", "gcn") is shapes("gin", "gin+pagerank") is shapes("2-fwl", "gin") is None


def test_the_gallery_has_the_graphs_that_it_names():
    def same(name, network):
        return nx.is_isomorphic(gallery.graph(name).to_networkx(), network)

    k4 = nx.complete_graph(4)
    assert same("rook", nx.cartesian_product(k4, k4))
    assert nx.intersection_array(gallery.graph("shrikhande").to_networkx()) == ([6, 3], [1, 2])
    assert same("fused-hexagons", nx.hexagonal_lattice_graph(1, 2))
    assert same("star3", nx.star_graph(3)) and same("csl3", nx.circulant_graph(41, [1, 3]))
    assert wl.graph_classes(datasets.csl(1), "2-fwl").tolist() == list(range(10))


@given(simple_graphs(1), seeds, st.sampled_from([True, "mean"]))
def test_smoothing_against_dense_algebra(graph, seed, normalize):
    rng = np.random.default_rng(seed)
    strength = rng.uniform(0.7, 1.3, graph.num_nodes)
    graph = graph.replace(edge_weight=strength[graph.senders] * strength[graph.receivers])
    x, a = rng.normal(size=(graph.num_nodes, 2)), graph.to_scipy().toarray() + np.eye(len(strength))
    d = a.sum(axis=1)
    p = a / d[:, None] if normalize == "mean" else a / np.sqrt(d * d[:, None])
    laplacian = np.diag(d) - a if normalize == "mean" else np.eye(len(d)) - p
    powers = [np.linalg.matrix_power(p, k) @ x for k in (0, 1, 2, 3, 4096)]

    energies = theory.energy_by_depth(x, graph, 3, normalize)
    np.testing.assert_allclose(energies, [np.vdot(h, laplacian @ h) for h in powers[:4]], atol=1e-9)
    np.testing.assert_allclose(theory.smoothing_limit(x, graph, normalize), powers[-1], atol=1e-8)
    assert (energies[1:] <= theory.smoothing_rate(graph) * energies[:-1] + 1e-9).all()


def test_smoothing_rate_of_larger_graphs():
    expected = ((1 + 2 * np.cos(2 * np.pi / 201)) / 3) ** 2
    assert theory.smoothing_rate(gallery.cycle(201)) == pytest.approx(expected)
    assert theory.smoothing_rate(gallery.graph("70k3")) == 0


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: theory.unroll(gallery.complete(20), 0, 9), "smaller depth"),
        (lambda: theory.unroll(gallery.complete(2), 2, 1), "no node 2"),
        (lambda: theory.gin_like_wl(gallery.path(1000)), "fewer rounds"),
        (lambda: theory.gin_like_wl(gallery.path(3), eps=0.1), "multiple of 1/8"),
        (lambda: theory.dirichlet_energy([1, 2], tg.Graph([[0], [1]])), "undirected"),
        (lambda: theory.smoothing_limit([1, 2], gallery.path(3)), "a row for each"),
        (lambda: theory.smallest_multisets("min", "sum"), "'min'"),
        (lambda: gallery.graph("k99999"), "too large"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_equal_trees_are_drawn_alike():
    g = gallery.graph("lecture")
    ax = figures.draw_trees(theory.unroll(g, 4, 2), theory.unroll(g, 4, 2))
    left, right = np.split(np.array([text.get_position() for text in ax.texts]), 2)
    assert len(left) == 10 and not np.ptp(right - left, axis=0).any()
    plt.close("all")


def verdicts(capsys, *words):
    assert main(["compare", *map(str, words), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["verdicts"]
    return {(each["model"], each["features"]): each["verdict"] for each in found}


def test_command_on_a_named_pair(capsys, tmp_path):
    found = verdicts(capsys, "hexagon-triangles", "--plot", tmp_path / "pair.png")
    assert (tmp_path / "pair.png").read_bytes().startswith(b"\x89PNG")
    for (model, features), verdict in found.items():
        is_stronger = model in ("subgraph-gnn", "ppgn", *wl.TESTS[1:])
        assert verdict == ("separates" if is_stronger or "cycles" in features else "cannot")
    assert main(["compare", "star3", "--nodes", "0", "1", "--explain"]) == 0
    assert "degree-weighted" not in (out := capsys.readouterr().out) and "seed 0" in out
    plt.close("all")


def test_command_stays_quick_on_dense_graphs(capsys):
    assert verdicts(capsys, "k90", "k90", "--models", "gin")["gin", "cycles:3"] == "cannot"


def test_command_on_files(capsys, tmp_path):
    options = "--models", "gin", "--features", "none"
    both = [nx.cycle_graph(6), gallery.graph("2c3").to_networkx()]
    (tmp_path / "two.g6").write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in both))
    assert verdicts(capsys, tmp_path / "two.g6", *options) == {("gin", "none"): "cannot"}

    (path := tmp_path / "path.txt").write_text("ann bob\nbob eve\n")
    assert verdicts(capsys, path, "p3", *options)["gin", "none"] == "cannot"
    assert verdicts(capsys, path, "--nodes", "ann", "bob", *options)["gin", "none"] == "separates"

    for name, atoms in ("a", "CCN"), ("b", "CCO"):  # read alone, both would have the same x
        molecule = nx.path_graph(3)
        nx.set_node_attributes(molecule, dict(enumerate(atoms)), "atom")
        nx.write_graphml(molecule, tmp_path / f"{name}.graphml")
    files = tmp_path / "a.graphml", tmp_path / "b.graphml"
    assert verdicts(capsys, *files, *options)["gin", "none"] == "separates"


@pytest.mark.parametrize(
    "words, message",
    [
        ("c6", "two graphs"),
        ("c6 missing.txt", "no file missing.txt"),
        ("c6 c5 --nodes 0 9", "no node 9"),
        ("c6 c5 --models gnn", "no model"),
        ("c6 c5 --features colour", "no feature"),
    ],
)
def test_command_names_mistakes(capsys, words, message):
    assert main(["compare", *words.split()]) == 1
    assert message in capsys.readouterr().err


UNUSUAL = {
    "empty": tg.Graph([], 0),
    "one node": tg.Graph([], 1),
    "no edges": tg.Graph([], 3),
    "loops and repeats": tg.Graph.from_edges([(0, 0), (0, 1), (0, 1), (1, 2)]),
    "directed": tg.Graph([[0, 1], [1, 2]]),
    "x as a vector": tg.Graph.from_edges([(0, 1), (1, 2)], x=[0.5, 0.1, 0.5]),
    "NaN": tg.Graph([], 2, x=[[np.nan], [1]]),
}
HOLDS = {  # on every graph, unless the input is refused
    "refine": lambda g: np.array_equal(wl.refine(g)[-1], wl.stable_colours(g)),
    "tests": lambda g: not any(wl.distinguishes(g, g, test) for test in wl.TESTS),
    "kernel": lambda g: np.ptp(wl.kernel([g, g])) == 0,
    "compare": lambda g: {v.verdict for v in theory.compare_models(g, g)} == {"cannot"},
    "features": lambda g: theory.compare(g, g, features="pagerank,closeness").verdict == "cannot",
    "own model": lambda g: theory.compare(g, g, lambda x, graph: x).verdict == "undecided",
    "classes": lambda g: not any(theory.model_classes([g, g], m).any() for m in theory.ALL_MODELS),
    "gin": lambda g: theory.wl_and_gin(g, 2).agree.all(),
}


@pytest.mark.parametrize("name", UNUSUAL)
@pytest.mark.parametrize("claim", HOLDS)
def test_unusual_graphs(claim, name):
    if name == "NaN":
        with pytest.raises(ValueError, match="NaN"):
            HOLDS[claim](UNUSUAL[name])
    else:
        assert HOLDS[claim](UNUSUAL[name])
