"""LightGCN against its matrix form and PyG, and the ranking metrics against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygnn import metrics, recommend
from tinygnn.recommend import Interactions, LightGCN, RecommendationTask


def pairs(seed):
    rows = np.random.default_rng(seed).integers([6, 12], size=(50, 2))
    return Interactions.from_names(rows).split(0.15, 0.25, rng=seed)


@given(st.integers(0, 999), st.integers(1, 1500), st.integers(1, 40), st.sampled_from([2, 10**6]))
def test_top_k_is_a_stable_sort(seed, width, k, values):
    scores = np.random.default_rng(seed).integers(values, size=(3, width)).astype(np.float32)
    assert np.array_equal(metrics.top_k(scores, k)[0], np.argsort(-scores, stable=True)[:, :k])


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 14))
def test_recall_and_ndcg_equal_brute_force(seed, k):
    data = pairs(seed)
    model = LightGCN(data.num_users, data.num_items, 4, rng=seed)
    users, items = model(data.graph("val"))
    found = recommend.scores_at_k(model, data, "test", k)
    assert found["user"].tolist() == sorted(set(data.test[:, 0]))
    for user, recall, ndcg in zip(*found.values()):
        had, wanted = ({i for u, i in part if u == user} for part in (data.up_to("val"), data.test))
        ranked = np.argsort(-items.data @ users.data[user], stable=True)
        best = [item for item in ranked if item not in had][:k]
        gain = sum(1 / np.log2(place + 2) for place, item in enumerate(best) if item in wanted)
        assert recall == len(wanted & set(best)) / len(wanted)
        assert np.isclose(ndcg * sum(1 / np.log2(p + 2) for p in range(min(k, len(wanted)))), gain)


def test_ndcg_equals_scikit_learns():
    score = pytest.importorskip("sklearn.metrics").ndcg_score
    rng = np.random.default_rng(0)
    true, scores = rng.random((9, 30)) < 0.3, rng.random((9, 30))
    is_hit = np.take_along_axis(true, metrics.top_k(scores, 5)[0], 1)
    assert np.isclose(metrics.ndcg_at_k(is_hit, true.sum(1)).mean(), score(true, scores, k=5))


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_negatives_are_exactly_the_items_that_a_user_lacks_in_training(seed):
    data = pairs(seed)
    task = RecommendationTask(data)
    for user in range(data.num_users):
        lacked = set(range(data.num_items)) - set(data.train[data.train[:, 0] == user, 1])
        assert set(task.negatives(np.full(400, user))) == lacked


def test_lightgcn_and_its_loss_equal_pygs(monkeypatch):
    torch, gnn = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    data = pairs(0)
    n, task = data.num_users, RecommendationTask(data, penalty=0.1)
    ours, theirs = LightGCN(n, data.num_items, 4), gnn.LightGCN(n + data.num_items, 4, 3)
    table = theirs.embedding.weight
    table.data = torch.tensor(np.vstack([ours.user.data, ours.item.data]))
    edges = torch.tensor(data.train + [0, n]).T
    both_ways = torch.cat([edges, edges.flip(0)], 1)
    vectors = np.vstack([part.data for part in ours(data.graph())])
    assert np.allclose(vectors, theirs.get_embedding(both_ways).detach(), atol=1e-6)

    negatives = task.negatives(data.train[:, 0])
    monkeypatch.setattr(task, "negatives", lambda users: negatives)
    others = torch.stack([edges[0], torch.tensor(negatives + n)])
    loss = theirs.recommendation_loss(theirs(both_ways, edges), theirs(both_ways, others), None, 0)
    (loss + 0.05 * table[torch.cat([*edges, others[1]])].square().sum() / len(negatives)).backward()
    task.loss(ours, data.train).backward()
    assert np.allclose(np.vstack([ours.user.grad, ours.item.grad]), table.grad, atol=1e-6)
