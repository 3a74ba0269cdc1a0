"""The sparse ways of scoring, drawing and editing pairs, against N x N brute force."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import AWKWARD, graphs, seeds

import tinygnn as tg
from tinygnn import augment, datasets
from tinygnn.augment import pairs


def as_set(found):
    return set(map(tuple, found.T.tolist()))


def linked(graph):
    return {(min(u, v), max(u, v)) for u, v in graph.edge_index.T.tolist() if u != v}


def free(graph):
    every = combinations(range(graph.num_nodes), 2)
    return {(u, v) for u, v in every if graph.batch[u] == graph.batch[v]} - linked(graph)


batches = st.lists(graphs(), min_size=1, max_size=3).map(tg.batch)


@given(batches, st.integers(0, 40), st.sampled_from([1, 20, 2**22]), seeds)
def test_top_non_edges_are_the_best_whatever_the_tile(graph, count, tile, seed):
    z = np.random.default_rng(seed).standard_normal((graph.num_nodes, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "TILE", tile)
        found = pairs.top_non_edges(graph, z, count)
    best = sorted(free(graph), key=lambda pair: -z[pair[0]] @ z[pair[1]])[:count]
    assert list(map(tuple, found.T.tolist())) == best


@given(batches, st.integers(0, 12), st.sampled_from([1, 20, 2**22]), seeds)
def test_each_node_gets_its_nearest_whatever_the_tile(graph, k, tile, seed):
    z = np.random.default_rng(seed).standard_normal((graph.num_nodes, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "TILE", tile)
        found = pairs.nearest_non_edges(graph, z, k)
    ranked, best = sorted(free(graph), key=lambda pair: -z[pair[0]] @ z[pair[1]]), set()
    for node in range(graph.num_nodes):
        best.update([pair for pair in ranked if node in pair][:k])
    assert list(map(tuple, found.T.tolist())) == sorted(best)


@given(batches, st.floats(0, 1), st.floats(0, 3), seeds)
def test_learned_edits_cut_the_least_likely_and_never_rejoin_them(graph, remove, add, seed):
    z = np.random.default_rng(seed).standard_normal((graph.num_nodes, 3))
    edited, old = augment.learned_edits(graph, z, remove, add), linked(graph)
    ranked = sorted(old, key=lambda pair: z[pair[0]] @ z[pair[1]])
    assert old & linked(edited) == set(ranked[int(remove * len(old) + 1e-6) :])
    assert len(linked(edited) - old) == min(int(add * len(old) + 1e-6), len(free(graph)))
    assert (edited.senders == edited.receivers).sum() == (graph.senders == graph.receivers).sum()
    blind = augment.random_edits(graph, remove, add)
    assert len(linked(blind) & old) == len(linked(edited) & old)
    assert len(linked(blind) & free(graph)) == len(linked(edited) - old)


def test_removing_has_no_size_limit():
    graph = tg.Graph([[0, 1], [1, 2]], 500_000)
    assert augment.learned_edits(graph, np.ones((500_000, 1)), remove=0.5).num_edges == 1


def test_edits_keep_weights_and_features_of_the_other_edges():
    graph = tg.Graph.from_edges(
        [(0, 1), (1, 2), (2, 3)], edge_weight=[10, 20, 90], edge_attr=[[1], [2], [3]]
    )
    edited = pairs.edit(graph, remove=[[1], [0]], add=[[0], [3]])
    assert edited.is_undirected()
    assert edited.edge_weight.tolist() == [20, 90, 20, 90, 20, 20]
    assert edited.edge_attr.ravel().tolist() == [2, 3, 2, 3, 0, 0]


def test_each_pair_is_drawn_with_its_probability():
    graph, z = tg.Graph([], 5, ptr=[0, 4, 5]), np.random.default_rng(0).random((5, 2))
    seen = np.zeros((5, 5))
    for _ in range(1500):
        seen[tuple(pairs.draw_pairs(graph, z))] += 1 / 1500
    expected = np.triu(1 - np.exp(-z @ z.T), 1) * (graph.batch[:, None] == graph.batch)
    np.testing.assert_allclose(seen, expected, atol=0.04)


@given(batches, seeds)
def test_unlimited_class_edits_give_the_ideal_graph(graph, seed):
    y = np.random.default_rng(seed).integers(2, size=graph.num_nodes)
    same = {(u, v) for u, v in free(graph) | linked(graph) if y[u] == y[v]}
    ideal = augment.ideal_graph(graph.replace(y=y))
    assert linked(ideal) == same
    if 100 * len(linked(graph)) >= len(same):
        assert linked(augment.class_edits(graph, y, remove=1, add=100)) == same
    counts = augment.count_edits(graph.replace(y=y), ideal)
    assert counts == (len(same - linked(graph)), 0, 0, len(linked(graph) - same))


def test_class_edits_keep_to_their_budget_and_leave_unsure_nodes_alone():
    graph = datasets.block_model().graph
    classes = np.where(np.arange(300) % 5, graph.y, -1)
    edited, m = augment.class_edits(graph, classes, 0.05, 0.5), graph.num_edges // 2
    assert augment.count_edits(graph, edited) == (m // 2, 0, 0, m // 20)
    assert (edited.in_degree == graph.in_degree)[classes < 0].all()


def test_block_model_recovers_the_blocks_from_a_poor_guess():
    graph = datasets.block_model([150, 150], p_in=0.1, p_out=0.01).graph
    wrong = np.arange(300) % 5 == 0
    model = augment.BlockModel.fit(graph, 0.2 + 0.6 * np.eye(2)[graph.y ^ wrong], steps=30)
    assert (model.pi.argmax(axis=1) == graph.y).mean() > 0.97
    np.testing.assert_allclose(model.beta, 0.1, rtol=0.25)
    drawn = model.sample(graph)
    assert drawn.num_edges == pytest.approx(graph.num_edges, rel=0.1)
    assert (graph.y[drawn.senders] == graph.y[drawn.receivers]).mean() > 0.8
    assert len(linked(drawn) & linked(graph)) < 0.2 * len(linked(graph))


def test_nothing_holds_all_pairs():
    n = 12_000  # all pairs would take 576 MB
    ring = tg.Graph(np.stack([np.arange(n), np.arange(1, n + 1) % n]))
    z = np.random.default_rng(0).random((n, 4), np.float32)
    tracemalloc.start()
    try:
        edited = augment.learned_edits(ring, z, add=1)
        sampled = augment.sample_graph(ring, tg.Tensor(z, requires_grad=True), 1, new_degree=4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert edited.num_edges == 3 * n and peak < 200e6
    assert sampled.edge_gate.data[n:].sum() / n == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: augment.learned_edits(AWKWARD, np.ones((7, 2)), remove=1.5), "remove is a share"),
        (lambda: augment.learned_edits(AWKWARD, np.ones((6, 2))), "each of the 7 nodes"),
        (lambda: augment.learned_edits(AWKWARD, np.full((7, 2), np.nan)), "finite"),
        (lambda: augment.class_edits(AWKWARD, np.ones(7)), "an integer"),
        (lambda: augment.sample_graph(AWKWARD, np.full((7, 2), np.nan), 1), "finite"),
        (lambda: augment.edge_embedding(tg.Graph([], 0)), "at least one node"),
        (lambda: augment.BlockModel.fit(AWKWARD, np.ones((6, 2))), "each of the 7 nodes"),
        (lambda: augment.count_edits(AWKWARD, AWKWARD), "class number"),
        (lambda: augment.ideal_graph(tg.Graph([], 9000, y=np.zeros(9000, int))), "limit"),
        (lambda: pairs.top_non_edges(tg.Graph([], 10**6), np.ones((10**6, 1)), 1), "gaug-o"),
        (lambda: augment.edge_embedding(AWKWARD.replace(x=np.full((7, 1), np.nan))), "NaN"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
