"""HeteroGraph: conversion, reverses, metapaths and batches."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinygnn as tg
from tinygnn import Graph, HeteroGraph, nn

WRITES, CITES = ("author", "writes", "paper"), ("paper", "cites", "paper")
seeds = given(st.integers(0, 10_000))
quick = settings(max_examples=20, deadline=None)


def random_graph(seed):
    rng = np.random.default_rng(seed)
    a, p, e = rng.integers(1, 6), rng.integers(2, 6), rng.integers(0, 9)
    writes = Graph(rng.integers([[a], [p]], size=(2, e)), (a, p), edge_weight=rng.random(e))
    x = {"author": rng.random((a, 2)), "paper": rng.random((p, 2))}
    relations = {WRITES: writes, CITES: rng.integers(p, size=(2, 4))}
    return HeteroGraph(relations, x=x, y={"paper": rng.integers(3, size=p)})


def dense(graph):
    counts = np.zeros((graph.num_senders, graph.num_receivers))
    np.add.at(counts, tuple(graph.edge_index), 1)
    return counts


def assert_same(a, b):
    assert a.num_nodes == b.num_nodes and a.edge_types == b.edge_types
    assert all(np.array_equal(a[key].edge_index, b[key].edge_index) for key in a.relations)
    assert all(np.array_equal(a.x[kind], b.x[kind]) for kind in a.nodes)
    assert np.array_equal(a.y["paper"], b.y["paper"])
    assert not a[WRITES].num_edges or np.allclose(a[WRITES].edge_weight, b[WRITES].edge_weight)


@quick
@seeds
def test_conversion_and_pickling_lose_nothing(seed):
    graph = random_graph(seed)
    assert_same(graph, HeteroGraph.from_homogeneous(*graph.to_homogeneous(), *graph.metadata()))
    assert_same(graph, pickle.loads(pickle.dumps(graph)))


@quick
@seeds
def test_a_metapath_is_the_product_of_adjacency_matrices(seed):
    graph = random_graph(seed).with_reverses()
    steps = "writes", "cites", "rev_writes"
    expected = np.linalg.multi_dot([dense(graph[step]) for step in steps])
    path = graph.metapath(*steps)
    assert np.array_equal(dense(path), expected > 0)
    assert np.array_equal(path.edge_weight, expected[tuple(path.edge_index)])
    few, many = (graph.metapath(*steps, walks=walks, rng=seed) for walks in (2, 5000))
    assert few.in_degree.max() <= 2 and (dense(few) <= (expected > 0)).all()
    assert np.array_equal(dense(many), expected > 0)


@quick
@seeds
def test_a_layer_gives_the_same_on_a_batch(seed):
    graphs = [random_graph(seed + i) for i in range(3)]
    both = next(iter(tg.DataLoader(graphs, 3)))
    layer = nn.HeteroConv({key: nn.SAGEConv(2, 3) for key in (WRITES, CITES)})
    apart = np.vstack([layer(graph.x, graph)["paper"].data for graph in graphs])
    assert np.allclose(layer(both.x, both)["paper"].data, apart)
    assert nn.readout(both.x["paper"], both["paper"]).shape == (3, 2)
    for graph, part in zip(graphs, tg.unbatch(both), strict=True):
        assert_same(graph, part)


def test_reverses_are_added_once():
    friends, written = ("author", "knows", "author"), ("paper", "by", "author")
    edges = {WRITES: [[0], [1]], written: [[1], [0]], friends: [[0, 1], [1, 0]], CITES: [[0], [1]]}
    graph = HeteroGraph(edges).with_reverses()
    assert graph.edge_types == [*edges, ("paper", "rev_cites", "paper")]
    assert graph.with_reverses().edge_types == graph.edge_types
    assert (graph.reverse_of("writes"), graph.reverse_of("knows")) == (written, friends)


def test_errors_name_the_type_or_the_relation():
    with pytest.raises(ValueError, match=r"writes.*receiver 5"):
        HeteroGraph({WRITES: [[0], [5]]}, x={"paper": np.ones((2, 1))})
    with pytest.raises(ValueError, match=r"'paper'.*x needs one row"):
        HeteroGraph({WRITES: [[0], [1]]}, {"paper": 3}, x={"paper": np.ones((2, 1))})
    with pytest.raises(TypeError, match="sender type"):
        HeteroGraph({"writes": [[0], [1]]})
    with pytest.raises(ValueError, match="each step"):
        random_graph(0).metapath("cites", "writes")
