import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import eye_array, issparse
from strategies import AWKWARD, graphs, seeds, simple_graphs

import tinygnn as tg
from tinygnn import transforms


def weighted_edges(graph):
    weight = np.ones(graph.num_edges) if graph.edge_weight is None else graph.edge_weight
    return sorted(zip(*graph.edge_index.tolist(), weight.tolist()))


@pytest.mark.parametrize(
    "arguments, message",
    [
        (([[0], [-1]], 2), "node -1"),
        (([[0], [2]], 2), "node 2"),
        (([[0], [1]], 2, np.ones((3, 1))), r"x needs .* 2 nodes.*\(3, 1\)"),
        (([[0, 1], [1, 2], [2, 0]], 3), "from_edges"),
        (([[0.5], [1]], 2), "integer"),
        (([[0], [10**12]],), "node_ids"),
        (([[0], [1]], 2, None, None, [1, 2]), "edge_weight"),
        (([[0], [1]], 2, None, None, [np.nan]), "edge 0"),
        (([], -1), "-1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tg.Graph(*arguments)


def test_a_graph_cannot_change_under_its_cache():
    edge_index = np.array([[0], [1]])
    graph = tg.Graph(edge_index)
    edge_index[1] = 0
    assert graph.receivers.tolist() == [1]
    with pytest.raises(AttributeError, match="replace"):
        graph.x = np.ones((2, 1))
    with pytest.raises(ValueError, match="read-only"):
        graph.edge_index[1] = 0
    assert graph.replace(x=np.ones(2)).edges is graph.edges
    assert graph.replace(edge_index=[[1], [0]]).in_degree.tolist() == [1, 0]


def test_pickling_keeps_the_fields():
    graph = pickle.loads(pickle.dumps(AWKWARD.replace(y=3)))
    assert graph.y == 3 and graph.edge_index.tolist() == AWKWARD.edge_index.tolist()


@given(graphs() | simple_graphs(), seeds, st.booleans())
def test_networkx_and_scipy_round_trips(graph, seed, weighted):
    rng = np.random.default_rng(seed)
    weight = rng.integers(1, 3, graph.num_edges) if weighted else None
    graph = graph.replace(x=rng.random((graph.num_nodes, 2)), edge_weight=weight)
    network = graph.to_networkx()
    back = tg.Graph.from_networkx(network)
    assert (back.num_nodes, weighted_edges(back)) == (graph.num_nodes, weighted_edges(graph))
    matrix = graph.to_scipy().toarray()
    np.testing.assert_array_equal(tg.Graph.from_scipy(matrix).to_scipy().toarray(), matrix)
    if graph.num_nodes:
        np.testing.assert_array_equal(back.x, graph.x)
        np.testing.assert_array_equal(nx.to_numpy_array(network), matrix)


def test_networkx_names_weights_and_features_survive():
    network = nx.Graph([("b", (1, 2), {"weight": 3, "edge_attr": [1, 0]})])
    graph = tg.Graph.from_networkx(network)
    assert graph.node_ids.tolist() == ["b", (1, 2)]
    assert graph.edge_weight.tolist() == [3, 3] and graph.edge_attr.tolist() == [[1, 0], [1, 0]]
    assert list(graph.to_networkx().edges(data="weight")) == [("b", (1, 2), 3)]
    assert tg.Graph.from_networkx(network, weight=None).edge_weight is None
    assert graph.replace(edge_attr=[1, 2]).to_networkx().is_directed()


def test_batch_counts_nodes_that_no_edge_names():
    both = tg.batch([tg.Graph.from_edges([(0, 1)], 3), tg.Graph.from_edges([(0, 1)], 2)])
    assert both.edge_index.T.tolist() == [[0, 1], [1, 0], [3, 4], [4, 3]]


@given(st.lists(graphs(), max_size=4), seeds)
def test_unbatch_undoes_batch(parts, seed):
    rng = np.random.default_rng(seed)
    parts = [
        g.replace(x=rng.random((g.num_nodes, 2)), y=i, edge_weight=rng.random(g.num_edges))
        for i, g in enumerate(parts)
    ]
    back = tg.unbatch(tg.batch([tg.batch(parts[:2]), *parts[2:]] if parts else []))
    assert len(back) == len(parts)
    for ours, original in zip(back, parts):
        for name in ("edge_index", "x", "y", "edge_weight"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(original, name))


@pytest.mark.parametrize(
    "labels, shape",
    [([0, 1], (2,)), ([[0, 1], [1, 1, 0]], (5,)), ([[[0, 1]], [[1, 1]]], (2, 2))],
)
def test_labels_join_by_their_kind(labels, shape):
    assert tg.batch([tg.Graph([], n, y=y) for n, y in zip((2, 3), labels)]).y.shape == shape


def test_the_level_of_y_is_stated_and_kept():
    graphs = [tg.Graph([], n, y=[0, 1], y_level="graph") for n in (2, 3)]
    assert tg.batch(graphs[:1]).y.shape == (1, 2) and tg.batch(graphs).y.shape == (2, 2)
    assert {g.y_level for g in tg.unbatch(tg.batch(graphs))} == {"graph"}
    assert graphs[0].to_networkx().graph["y"].tolist() == [0, 1]
    with pytest.raises(ValueError, match="y_level"):
        tg.batch([tg.Graph([], n, y=[0, 1]) for n in (2, 3)])
    with pytest.raises(ValueError, match="each of the 3 nodes"):
        tg.Graph([], 3, y=[0, 1], y_level="node")


def test_an_edge_between_two_graphs_is_refused():
    with pytest.raises(ValueError, match="edge 1 joins two graphs"):
        tg.Graph([[0, 1], [1, 2]], 4, ptr=[0, 2, 4])


def test_positions_follow_their_nodes():
    graph = tg.Graph([[0], [2]], 3, pos=np.arange(6.0).reshape(3, 2))
    assert tg.unbatch(tg.batch([graph, graph]))[1].pos.tolist() == graph.pos.tolist()
    assert transforms.subgraph(graph, [2, 0]).pos.tolist() == [[4, 5], [0, 1]]
    assert transforms.add_virtual_node(graph).pos.shape == (4, 2)
    assert tg.Graph.from_networkx(graph.to_networkx()).pos.tolist() == graph.pos.tolist()


def test_a_mask_does_not_erase_what_an_edge_stands_for():
    graph = tg.Graph([[0, 1], [2, 2]], edge_count=np.array([3.0, 3.0]))
    assert graph.replace(edge_mask=np.array([1.0, 0.0])).edge_gate.tolist() == [3, 0]
    assert graph.replace(edge_gate=graph.edge_gate * 2).edge_gate.tolist() == [6, 6]


def test_batch_of_mixed_graphs():
    plain = tg.Graph([[0], [1]], x=np.eye(2))
    mixed = tg.batch([plain, plain.replace(x=eye_array(2), edge_weight=[5])])
    assert issparse(mixed.x) and mixed.edge_weight.tolist() == [1, 5]
    with pytest.raises(ValueError, match="have x and some do not"):
        tg.batch([plain, plain.replace(x=None)])
    with pytest.raises(ValueError, match="rows of x differ"):
        tg.batch([plain, plain.replace(x=np.ones((2, 3)))])


def test_a_batch_without_edges_keeps_its_edge_features():
    loader = tg.DataLoader([tg.Graph([], 1, edge_attr=np.ones((0, 2)))])
    assert len(loader.dataset) == 1 and next(iter(loader)).edge_attr.shape == (0, 2)


def test_loader_shuffles_anew_each_epoch_and_repeats_with_its_seed():
    def two_epochs():
        loader = tg.DataLoader([tg.Graph([], 1, y=i) for i in range(20)], 6, shuffle=True, rng=1)
        return [np.concatenate([batch.y for batch in loader]).tolist() for _ in range(2)]

    first, second = two_epochs()
    assert first != second and sorted(first) == sorted(second) == list(range(20))
    assert two_epochs() == [first, second]


def test_import_loads_only_numpy_and_scipy_sparse():
    heavy = {"networkx", "matplotlib", "tqdm", "pooch", "threadpoolctl", "scipy.stats"}
    code = f"import sys, tinygnn; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_edges_from_networkx_come_in_its_own_order(kind):
    whole = kind()
    for weight, pair in enumerate(np.random.default_rng(0).integers(7, size=(30, 2)).tolist()):
        whole.add_edge(*pair, weight=weight)
    for network in whole, whole.subgraph([5, 1, 3]), whole.subgraph(range(6)):
        graph, expected = tg.Graph.from_networkx(network), list(network.edges(data="weight"))
        listed = zip(*graph.node_ids[graph.edge_index], graph.edge_weight)
        assert list(listed)[: len(expected)] == expected


def test_a_graph_shares_only_edges_that_cannot_change():
    edges = np.array([[0, 1], [1, 2]])
    view = edges[:]
    view.flags.writeable = False
    built = tg.Graph(edges), tg.Graph(view)
    edges[0, 0] = 2
    assert [graph.senders[0] for graph in built] == [0, 0]
    assert built[0].replace(num_nodes=5).edge_index is built[0].edge_index


def test_one_edge_number_is_not_a_selection():
    with pytest.raises(ValueError, match="list of edge numbers"):
        tg.Graph([[0, 1], [1, 2]]).select_edges(1)


@pytest.mark.parametrize("ptr", [[], 2, [[0, 2]]])
def test_ptr_is_a_list_of_starts(ptr):
    with pytest.raises(ValueError, match="ptr must rise"):
        tg.Graph([], 2, ptr=ptr)
