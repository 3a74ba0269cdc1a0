"""node2vec's walks against its definition, and walk matrices against dense powers."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygnn import Graph, batch, features, sampling, theory
from tinygnn.sampling import _steps

PAW = Graph.from_edges([(0, 1), (0, 2), (1, 2), (2, 3)])


def random_graph(seed, directed, weighted, n=6):
    """With loops, repeats, weights of 0, and often a node without edges out."""
    rng = np.random.default_rng(seed)
    edges, weight = rng.integers(n, size=(2, 11)), rng.choice([0, 0.5, 1, 3], 11)
    if not directed:
        edges, weight = np.hstack([edges, edges[::-1]]), np.tile(weight, 2)
    graph, dense = Graph(edges, n, edge_weight=weight if weighted else None), np.zeros((n, n))
    np.add.at(dense, tuple(edges), weight if weighted else 1)
    return graph, dense


@pytest.mark.parametrize("round_cost", [1, 10**9], ids=["rejection", "weighing"])
@pytest.mark.parametrize("p, q", [(1, 1), (0.25, 4), (4, 0.25), (3, 1), (1e6, 1e-6)])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_frequencies_match_the_definition(weighted, directed, p, q, round_cost, monkeypatch):
    monkeypatch.setattr(_steps, "ROUND_COST", round_cost)
    graph, a = random_graph(3, directed, weighted)
    walks = sampling.random_walks(graph, np.arange(6).repeat(2500), 3, p, q, rng=1)
    counts = np.zeros((6, 6, 6))
    np.add.at(counts, (walks[:, :-2], walks[:, 1:-1], walks[:, 2:]), 1)
    for t, v in np.argwhere(counts.sum(axis=2) > 0):
        chance = a[v] * [1 / p if x == t else 1 if a[t, x] else 1 / q for x in range(6)]
        chance, total = chance / chance.sum() if a[v].any() else np.eye(6)[v], counts[t, v].sum()
        spread = np.sqrt(total * chance * (1 - chance))
        assert (abs(counts[t, v] - total * chance) <= 5 * spread + (chance > 0)).all()


def test_bad_walks_are_refused():
    with pytest.raises(ValueError, match="p and q"):
        sampling.random_walks(PAW, [0], 2, p=0)
    with pytest.raises(ValueError, match="weights of 0 or more"):
        sampling.random_walks(PAW.replace(edge_weight=-np.ones(8)), [0], 2)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.booleans(), st.booleans(), st.booleans(), st.sampled_from([0, 0.5]))
def test_limits_and_periods_match_matrix_powers(seed, directed, weighted, loops, laziness):
    graph, a = random_graph(seed, directed, weighted, n=8)
    a += np.diag(a.diagonal() == 0) * loops
    a += np.diag(a.sum(axis=1) == 0)
    step = laziness * np.eye(8) + (1 - laziness) * a / a.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(theory.walk_matrix(graph, loops, laziness).toarray(), step)
    late = np.linalg.matrix_power(step, 2**16)
    powers = [late @ np.linalg.matrix_power(step, k) for k in range(1, 16)]
    period = 1 + [np.allclose(late, power) for power in powers].index(True)
    assert theory.walk_period(graph, loops, laziness) == period
    limit = theory.stationary_distribution(graph, 0, loops, laziness)
    np.testing.assert_allclose(limit, np.mean(powers[:period], axis=0)[0], atol=1e-8)
    third = theory.walk_distributions(graph, 0, 3, loops, laziness)[3]
    np.testing.assert_allclose(third, (step @ step @ step)[0])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.booleans())
def test_pagerank_without_damping_is_its_limit(seed, directed):
    parts = [random_graph(seed + i, directed, True, n=8) for i in range(2)]
    ranks = [
        np.linalg.solve(
            np.eye(8) - (1 - 1e-10) * (a / a.sum(1, keepdims=True).clip(1e-9)).T, np.ones(8)
        )
        for _, a in parts
    ]
    found = features.pagerank(batch([graph for graph, _ in parts]), damping=1)
    np.testing.assert_allclose(found, np.hstack([r / r.sum() for r in ranks]), atol=1e-4)


def test_the_homework():
    limit = [1 / 4, 1 / 4, 3 / 8, 1 / 8]
    np.testing.assert_allclose(features.pagerank(PAW, damping=1), limit)
    for normalize in True, "mean":
        late = theory.smooth(np.eye(4), PAW, 200, normalize, add_self_loops=False)
        np.testing.assert_allclose(theory.smoothing_limit(np.eye(4), PAW, normalize, False), late)
    np.testing.assert_allclose(late, [limit] * 4)
    square = Graph.from_networkx(nx.cycle_graph(4))
    with pytest.raises(ValueError, match="bipartite"):
        theory.smoothing_limit(np.eye(4), square, add_self_loops=False)
