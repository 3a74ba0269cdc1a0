from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import combinations, permutations
from multiprocessing import get_context

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import relabelled, seeds, simple_graphs

import tinygnn as tg
from tinygnn import distance

PATH = tg.Graph.from_edges([(0, 1), (1, 2)])
TRIANGLE = tg.Graph.from_edges([(0, 1), (1, 2), (2, 0)])


@st.composite
def molecules(draw, max_nodes=6):
    graph = draw(simple_graphs(max_nodes=max_nodes))
    return graph.replace(x=np.array([draw(st.integers(0, 2)) for _ in range(graph.num_nodes)]))


def random_graph(n, degree, seed, kinds=3):
    graph = tg.Graph.from_networkx(nx.gnm_random_graph(n, n * degree // 2, seed))
    return graph.replace(x=np.random.default_rng(seed).integers(kinds, size=n))


def brute_force_ged(g, h):
    """Every permutation, with a spare node on each side so that deleting one is an option."""
    n = max(g.num_nodes, h.num_nodes) + 1
    a, b = (np.pad(k.to_scipy().toarray(), (0, n - k.num_nodes)) for k in (g, h))
    x, y = (np.pad(k.x + 1, (0, n - k.num_nodes)) for k in (g, h))
    p = np.array(list(permutations(range(n))))
    return ((y[p] != x).sum(1) + (b[p[:, :, None], p[:, None]] != a).sum((1, 2)) // 2).min()


def agree(g, h, us, vs):
    a, b = g.to_scipy().toarray(), h.to_scipy().toarray()
    return (g.x[us] == h.x[vs]).all() and (a[np.ix_(us, us)] == b[np.ix_(vs, vs)]).all()


def brute_force_mcs(g, h):
    for k in range(min(g.num_nodes, h.num_nodes), 0, -1):
        for us in combinations(range(g.num_nodes), k):
            if any(agree(g, h, list(us), list(vs)) for vs in permutations(range(h.num_nodes), k)):
                return k
    return 0


def assert_leads_to_h(path):
    network = nx.Graph(path.g.to_networkx())
    for kind, nodes in path.edits:
        if kind == "delete edge":
            network.remove_edge(*nodes)
        elif kind == "delete node":
            assert network.degree[nodes[0]] == 0
            network.remove_node(nodes[0])
        elif kind == "insert edge":
            assert set(nodes) <= set(network) and not network.has_edge(*nodes)
            network.add_edge(*nodes)
        else:
            assert (nodes[0] in network) == (kind == "relabel node")
            network.add_node(nodes[0], x=path.h.x[path.image[nodes[0]]])
    result = nx.relabel_nodes(network, dict(enumerate(path.image.tolist())))
    assert nx.utils.graphs_equal(result, path.h.to_networkx())


@settings(max_examples=100)
@given(molecules(), molecules())
def test_every_method_against_brute_force(g, h):
    truth = brute_force_ged(g, h)
    assert distance.ged(g, h) == distance.ged(h, g) == truth
    assert distance.ged(g, h, "hausdorff") <= truth <= distance.ged(g, h, "hungarian")
    lower, upper = distance.ged_bounds(g, h, width=1)
    assert lower <= truth <= upper <= distance.ged(g, h, "beam", width=1)


@given(molecules(8), molecules(8), st.sampled_from(["exact", "beam", "hungarian"]))
def test_the_path_turns_g_into_h_at_the_stated_cost(g, h, method):
    path = distance.edit_path(g, h, method, width=1)
    assert_leads_to_h(path)
    assert len(path) == distance.ged(g, h, method, width=1)
    assert len(path) == distance.ged(g, h) or not path.exact


@given(molecules(5), molecules(5))
def test_common_subgraph_against_brute_force(g, h):
    us, vs = distance.common_subgraph(g, h)
    assert distance.mcs(g, h) == len(set(us)) == len(set(vs)) == brute_force_mcs(g, h)
    assert agree(g, h, us, vs)
    assert distance.mcs(g, h, "beam", width=1) <= len(us)


@pytest.mark.parametrize("seed", range(3))
def test_against_networkx(seed):
    g, h = random_graph(6, 2, seed), random_graph(5, 3, seed + 10)
    a, b, same = g.to_networkx(), h.to_networkx(), lambda u, v: u["x"] == v["x"]
    assert distance.ged(g, h) == nx.graph_edit_distance(a, b, node_match=same)


@settings(max_examples=15)
@given(st.lists(molecules(), max_size=5), st.booleans())
def test_matrices_equal_single_calls(graphs, normalize):
    for matrix, single in (distance.ged_matrix, distance.ged), (distance.mcs_matrix, distance.mcs):
        expected = [[single(g, h, normalize=normalize) for h in graphs] for g in graphs]
        assert matrix(graphs, normalize=normalize).tolist() == expected
        assert matrix(graphs[:2], graphs, normalize=normalize).tolist() == expected[:2]
        pairs = distance.paired(graphs, graphs[::-1], measure=single.__name__, normalize=normalize)
        assert pairs.tolist() == [row[-1 - i] for i, row in enumerate(expected)]


@given(molecules(9), seeds)
def test_node_order_does_not_count(graph, seed):
    shuffled = relabelled(graph, np.random.default_rng(seed))[0]
    assert (distance.ged(graph, shuffled), distance.mcs(graph, shuffled)) == (0, graph.num_nodes)


def test_by_hand():
    assert distance.ged(PATH, TRIANGLE) == 1
    assert distance.ged(PATH, tg.Graph([], 1), normalize=True) == 4 / 2
    assert distance.mcs(PATH, TRIANGLE, normalize=True) == 2 / 3
    star = tg.Graph.from_networkx(nx.star_graph(3))  # degrees 3 1 1 1 against 1 2 2 1
    assert distance.ged(star, tg.Graph.from_networkx(nx.path_graph(4)), "hausdorff") == 1


@pytest.mark.parametrize("n", [16, 17, 32, 33, 64, 65, 130])
def test_large_graphs_at_each_word_size(n):
    g = random_graph(n, 4, n, kinds=5)
    cut = g.select_edges(np.minimum(*g.edge_index) != g.edge_index.min())
    h = relabelled(cut, np.random.default_rng(0))[0]
    assert distance.ged(g, h) == (g.num_edges - h.num_edges) // 2 > 0
    us, vs = distance.common_subgraph(g, h, "beam", width=4)
    assert agree(g, h, us, vs) and len(us) > n // 4

    other = random_graph(n - 3, n // 2, 1)
    path = distance.edit_path(g, other, "beam", width=4)
    assert_leads_to_h(path)
    assert (
        distance.ged(g, other, "hausdorff") <= len(path) == distance.ged(g, other, "beam", width=4)
    )


def test_twins_keep_cliques_and_stars_easy():
    clique, star = (tg.Graph.from_networkx(k) for k in (nx.complete_graph(30), nx.star_graph(39)))
    assert distance.ged(clique, star, limit=10**5) == 10 + (435 - 29) + 10


def test_an_exact_call_never_returns_a_bound():
    g, h = random_graph(12, 4, 0), random_graph(12, 4, 1)
    calls = {
        distance.ged: [distance.ged, distance.edit_path],
        distance.mcs: [distance.mcs, distance.common_subgraph],
    }
    for measure, functions in calls.items():
        for function in functions:
            with pytest.raises(distance.WorkLimitError, match="between") as stop:
                function(g, h, limit=200)
            assert stop.value.lower <= measure(g, h) <= stop.value.upper

    graphs = [random_graph(n, 3, n) for n in (4, 5, 10, 11, 12)]
    with pytest.raises(distance.WorkLimitError, match="values open") as stop:
        distance.ged_matrix(graphs, limit=200)
    truth = distance.ged_matrix(graphs)
    assert (stop.value.lower <= truth).all() and (truth <= stop.value.upper).all()


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, get_context("spawn"))]
)
def test_executors_give_the_same_matrix(pool):
    graphs = [random_graph(n, 2, n) for n in range(3, 9)]
    with pool(1) as executor:
        assert (distance.ged_matrix(graphs, executor=executor) == distance.ged_matrix(graphs)).all()


def test_labels_are_whole_rows_of_any_type():
    x = np.array([[1, 0], [0, 1], [-0.0, 1]])
    assert distance.ged(PATH.replace(x=csr_array(x)), PATH.replace(x=abs(x).astype("f4"))) == 0
    assert distance.ged(PATH.replace(x=x), PATH.replace(x=x[[1, 0, 1]])) == 2
    assert distance.ged(PATH.replace(x=list("CCO")), PATH.replace(x=["Cl", "C", "C"])) == 1
    assert distance.ged(PATH, PATH.replace(edge_weight=[2, 3, 2, 3])) == 0


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (tg.Graph([[0], [1]]), "without its reverse"),
        (tg.Graph([[1], [1]]), "loop at node 1"),
        (tg.Graph.from_edges([(0, 1), (0, 1)]), "repeated"),
        (tg.batch([PATH, PATH]), "unbatch"),
        (PATH.replace(x=[1, 2, 3]), "same number of columns"),
        (tg.Graph([], 10**6), "up to 1,000 nodes"),
    ],
)
def test_refusals_name_the_cause(graph, cause):
    with pytest.raises(ValueError, match=cause):
        distance.ged(graph, PATH)


def test_wrong_calls():
    with pytest.raises(ValueError, match="NaN"):
        distance.ged(*[PATH.replace(x=[1, np.nan, 2])] * 2)
    with pytest.raises(ValueError, match="unknown method"):
        distance.mcs(PATH, PATH, "hungarian")
    with pytest.raises(ValueError, match="positive"):
        distance.ged(PATH, PATH, "beam", width=0)
    with pytest.raises(ValueError, match="in parts"):
        distance.ged_matrix([PATH] * 5000)
    with pytest.raises(TypeError, match="list of graphs"):
        distance.ged_matrix(PATH, [PATH])


def test_published_distances(real, data_folder):
    graphs, truth = (
        real("aids700"),
        np.load(data_folder / "aids700" / "exact_ged.npy")[560::10, :560],
    )
    assert (distance.ged_matrix(graphs[560::10], graphs[:560]) == truth).all()
    assert (distance.ged_matrix(graphs[560::10], graphs[:560], "beam") == truth).mean() >= 0.97
