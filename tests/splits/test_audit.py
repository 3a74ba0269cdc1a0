"""Each leak, planted in a clean split, is named; and nothing else is."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import tinygnn as tg
from tinygnn import datasets, features, splits, transforms

GRAPH = datasets.block_model([60, 60], 0.15, 0.02, rng=0).graph
LINKS = splits.link_split(GRAPH, 0.1, 0.2, rng=0)
NODES = splits.random_split(120, 0.25, 0.25, rng=0)


def found(split, data=None):
    return {(leak.kind, leak.stage) for leak in splits.audit(split, data)}


def changed(stage, **fields):
    return LINKS._replace(**{stage: replace(getattr(LINKS, stage), **fields)})


def with_edges(graph, pairs):
    return graph.replace(edge_index=np.hstack([graph.edge_index, pairs]))


def test_held_out_edges_that_carry_messages():
    (leak,) = splits.audit(changed("test", graph=GRAPH))
    assert (leak.kind, leak.count) == ("edge-seen", LINKS.test.positive.shape[1])
    assert str(tuple(LINKS.test.positive[:, 0].tolist())) in str(leak)
    early = with_edges(LINKS.train.graph, LINKS.val.positive[::-1, :1])
    assert found(changed("train", graph=early)) == {("reverse-edge", "val")}


def test_shared_targets_and_bad_negatives():
    both = np.hstack([LINKS.train.positive, LINKS.test.positive[::-1]])
    assert found(changed("train", positive=both)) == {("overlap", "test")}
    assert found(changed("val", negative=LINKS.test.positive)) == {("false-negative", "val")}
    assert found(changed("val", negative=LINKS.test.negative[::-1])) == {
        ("shared-negative", "test")
    }


def test_a_students_split_of_directed_halves():
    train, val, test = splits.random_split(GRAPH.num_edges, rng=0)
    seen = GRAPH.select_edges(train)
    own = [(seen, GRAPH.edge_index[:, part], []) for part in (train, val, test)]
    assert {("reverse-edge", "val"), ("reverse-edge", "test")} <= found(own)


@pytest.mark.parametrize(
    "spec", ["degree", "pagerank", "clustering", "onehot-degree", "cycles:3", "betweenness"]
)
@pytest.mark.parametrize("data", [None, GRAPH])
def test_features_from_before_the_split(spec, data):
    bare = GRAPH.replace(x=None)
    add = features.Featurizer.fit(bare, spec)  # takes logarithms and standardises
    early = splits.link_split(add(bare), rng=0)
    assert found(early, data) == {("structural-feature", s) for s in ("train", "val", "test")}
    assert found(splits.link_split(bare, rng=0).transformed(add), data) == set()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "feature",
    [
        lambda g: g.out_degree,
        lambda g: g.in_degree + g.out_degree,
        lambda g: g.to_scipy().sum(axis=0),
        lambda g: list(nx.pagerank(g.to_networkx()).values()),  # stops early
        lambda g: g.to_scipy(),
        lambda g: g.to_scipy().toarray() + np.eye(120),
    ],
)
def test_a_students_own_features_from_before_the_split(feature, directed):
    rng = np.random.default_rng(0)
    pairs, weight = rng.integers(120, size=(600, 2)), rng.random(600)
    graph = tg.Graph.from_edges(pairs, 120, directed, edge_weight=weight)

    def add(g):
        return g.replace(x=feature(g))

    assert ("structural-feature", "test") in found(splits.link_split(add(graph), rng=0), graph)
    assert found(splits.link_split(graph, rng=0).transformed(add), graph) == set()


def test_coordinates_on_a_ladder_are_no_degrees():
    ladder = tg.Graph.from_networkx(nx.grid_2d_graph(500, 3)).replace(x=np.arange(1500.0))
    assert found(splits.link_split(ladder, rng=0), ladder) == set()


def test_virtual_edges_from_before_the_split():
    early = splits.link_split(transforms.add_virtual_edges(GRAPH), rng=0)
    assert ("false-positive", "test") in found(early, GRAPH)


def test_negatives_that_training_has_seen():
    assert found(changed("train", negative=LINKS.test.negative)) == {("shared-negative", "test")}
    assert found(changed("train", negative=LINKS.train.draw_negatives(5000, rng=0))) == set()
    assert found([(stage.graph, stage.positive) for stage in LINKS]) == set()


def test_graph_labels_among_the_features():
    graphs = [tg.Graph([], x=[[i, i % 2]] * 2, y=i % 2) for i in range(120)]
    expected = {("label-in-features", "val"), ("label-in-features", "test")}
    assert found(NODES, graphs) == found(NODES, tg.batch(graphs)) == expected
    assert found(NODES, [g.replace(x=g.x[:, :1]) for g in graphs]) == set()


def test_overlapping_indices_and_masks():
    assert found(NODES, GRAPH) == set()
    assert found(([0, 1], [2], [1, 3])) == {("overlap", "test")}
    assert found((GRAPH.y == 0, GRAPH.y >= 0, np.zeros(120, bool))) == {("overlap", "val")}


@pytest.mark.parametrize("column", [3.0 - GRAPH.y, GRAPH.y == 1])
def test_labels_among_the_features(column):
    graph = GRAPH.replace(x=np.column_stack([GRAPH.x, column]))
    assert found(NODES, graph) == {("label-in-features", "val"), ("label-in-features", "test")}
    known = column * np.isin(np.arange(120), NODES.train)  # training labels may be features
    assert found(NODES, GRAPH.replace(x=np.column_stack([GRAPH.x, known]))) == set()


def test_edge_labels_in_the_weights():
    rating = GRAPH.edge_index.sum(axis=0) % 7
    graph = GRAPH.replace(edge_weight=rating)
    assert found(splits.edge_split(graph, rating, supervision=0)) == {
        ("label-in-features", "train")
    }
    assert found(splits.edge_split(graph, rating)) == set()


def test_signed_weights_and_a_data_set_are_taken():
    signed = GRAPH.replace(edge_weight=-np.ones(GRAPH.num_edges))
    assert found(splits.link_split(signed)) == found(splits.link_split(signed), signed) == set()
    assert found(NODES, datasets.NodeDataset("blocks", GRAPH)) == set()


def test_inductive_nodes():
    seen_early = [splits.NodeStage(GRAPH, nodes) for nodes in NODES]
    assert found(seen_early) == {("node-seen", "val"), ("node-seen", "test")}
    for graph in GRAPH, GRAPH.replace(node_ids=10**12 - np.arange(120)):
        own = [splits.NodeStage(transforms.subgraph(graph, p), np.arange(len(p))) for p in NODES]
        assert found(own) == found(own, graph) == set()

    scaled_early = splits.Scaling.fit(GRAPH.x)(GRAPH)
    assert found(splits.inductive_node_split(scaled_early, NODES)) == {("scaling", "train")}
    assert found(splits.inductive_node_split(GRAPH, NODES, grow=True).standardized()) == set()


def test_sets_of_graphs():
    paths = [
        tg.Graph.from_edges([(i, i + 1) for i in range(n)], x=np.full((n + 1, 1), float(n)))
        for n in range(1, 7)
    ]
    split = [0, 1, 2], [3], [4, 5]
    assert found(split, paths) == set()
    assert found(split, [*paths[:5], paths[0]]) == {("twin-graph", "test")}
    scale = splits.Scaling.fit(tg.batch(paths).x)
    assert found(split, list(map(scale, paths))) == {("scaling", "train")}


def test_the_published_cora_split_and_our_link_split_are_clean(real):
    cora = real("cora")
    assert found(cora.split, cora.graph) == found(splits.link_split(cora.graph)) == set()


def test_what_cannot_be_audited_is_refused():
    with pytest.raises(ValueError, match="three parts"):
        splits.audit(([0], [1]))
    with pytest.raises(ValueError, match="one kind"):
        splits.audit((LINKS.train, [0], [1]))
    with pytest.raises(ValueError, match="origin"):
        splits.audit([splits.NodeStage(tg.Graph([], n), np.arange(n)) for n in (1, 2, 3)])
