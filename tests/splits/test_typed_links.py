"""A typed link split hides an edge in its relation and in the reverse; the audit checks that."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygnn import HeteroGraph, models, splits, train

BUYS, FOLLOWS = ("user", "buys", "item"), ("user", "follows", "user")


def shop(seed):
    rng = np.random.default_rng(seed)
    edges = {
        BUYS: rng.integers([[12], [20]], size=(2, 60)),
        FOLLOWS: rng.integers(12, size=(2, 25)),
    }
    return HeteroGraph(edges, {"user": 12, "item": 20}).with_reverses()


def listed(edges):
    return set(map(tuple, edges.T.tolist()))


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from(["buys", "rev_buys", "follows"]))
def test_held_out_edges_are_hidden_both_ways(seed, name):
    graph = shop(seed)
    split, back = (
        splits.typed_link_split(graph, name, 0.2, 0.2, 0.3, rng=seed),
        graph.reverse_of(name),
    )
    for i, stage in enumerate(split):
        seen = listed(stage.graph[name].edge_index)
        assert seen == listed(stage.graph[back].edge_index[::-1])
        assert all(seen.isdisjoint(listed(later.positive)) for later in split[i:])
        assert listed(stage.positive) <= listed(graph[name].edge_index)
        assert (graph[name].size > stage.draw_negatives().T).all() and stage.pairs.min() >= 0
        for other in set(graph.relations) - {graph.edge_type(name), back}:
            assert stage.graph[other].num_edges == graph[other].num_edges
    assert listed(split.test.negative).isdisjoint(listed(graph[name].edge_index))
    assert splits.audit(split) == []


@pytest.mark.parametrize("name", ["rev_buys", "bought by"])
def test_the_audit_finds_a_reverse_that_was_left_whole(name):
    graph = shop(0)
    split, back = (
        splits.typed_link_split(graph, "buys"),
        {("item", name, "user"): graph["rev_buys"]},
    )
    parts = [(HeteroGraph({BUYS: s.graph[BUYS]} | back), "buys", s.positive) for s in split]
    leaks = splits.audit(parts)
    assert {leak.kind for leak in leaks} == {"reverse-edge"} and name in leaks[0].message


def test_the_audit_reads_the_labelled_type():
    y = np.arange(90) % 3
    graph = HeteroGraph({BUYS: [[0], [0]]}, x={"item": np.eye(3)[y]}, y={"item": y})
    leaks = splits.audit(splits.random_split(90, 0.3, 0.3), graph)
    assert "label-in-features" in {leak.kind for leak in leaks}


def test_a_model_learns_the_links_of_a_relation():
    rng, users = np.random.default_rng(0), np.arange(60).repeat(6)
    graph = HeteroGraph(
        {BUYS: [users, users % 4 * 10 + rng.integers(10, size=360)]}
    ).with_reverses()
    model = models.HeteroGNN("sage", graph, 16, 8)
    task = train.TypedLinkTask(splits.typed_link_split(graph, "buys", 0.15, 0.15))
    train.fit(model, task, epochs=80)
    assert train.evaluate(model, task).score > 0.8
