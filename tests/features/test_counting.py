"""Pattern counts, against trying every map."""

from dataclasses import asdict
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import graphs, simple_graphs

import tinygnn as tg
from tinygnn import features
from tinygnn.features import counting, patterns
from tinygnn.features.patterns import Pattern

SMALL = [g for g in nx.graph_atlas_g()[2:53] if nx.is_connected(g)]  # 2 to 5 nodes


@given(graphs(1, 6) | simple_graphs(4, 6), st.sampled_from(SMALL), st.integers(0, 4), st.booleans())
@settings(max_examples=80)
def test_counts_equal_brute_force(graph, network, root, in_pieces):
    a, n, root = graph.to_scipy().toarray() != 0, graph.num_nodes, root % len(network)
    a = (a | a.T) & ~np.eye(n, dtype=bool)
    maps = np.array(list(product(range(n), repeat=len(network))))
    maps = maps[np.all([a[maps[:, u], maps[:, v]] for u, v in network.edges], axis=0)].tolist()
    copies = {
        (m[root], frozenset(frozenset((m[u], m[v])) for u, v in network.edges))
        for m in maps
        if len(set(m)) == len(m)
    }
    pattern = Pattern.of(network.edges)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "MAX_HELD", 20 if in_pieces else 2**19)
        homomorphisms = features.homomorphism_counts(graph, pattern, root)
        subgraphs = features.subgraph_counts(graph, pattern, root)
    assert homomorphisms.tolist() == [sum(m[root] == v for m in maps) for v in range(n)]
    assert subgraphs.tolist() == [sum(at == v for at, _ in copies) for v in range(n)]
    total = features.subgraph_counts(graph, pattern.graph).sum()
    assert total == len(network) * len({edges for _, edges in copies})


def test_cliques_equal_networkx_and_cycles_our_own_count():
    network = nx.karate_club_graph()
    club, expected = tg.Graph.from_networkx(network), np.zeros((34, 7), int)
    for clique in nx.enumerate_all_cliques(network):
        expected[clique, len(clique)] += 1
    assert np.array_equal(features.clique_counts(club, 6), expected[:, 3:])
    cycles = [features.subgraph_counts(club, f"c{k}", 0) for k in range(3, 8)]
    assert np.array_equal(np.transpose(cycles), features.cycle_counts(club, 7))


def test_a_pattern_in_a_spec_survives_saving():
    house = patterns.parse("house").graph
    fitted = features.Featurizer.fit(house, "cliques:4, subgraphs:0-1-2-0+2-3, homomorphisms:p3")
    assert fitted.spec == "cliques:4,subgraphs:0-1-2-0+2-3,homomorphisms:p3"
    assert features.Featurizer(**asdict(fitted))(house).x.shape == (5, 2 + 3 + 2)


def test_a_patterns_name_reads_back():
    for pattern in (Pattern.of(network.edges) for network in SMALL):
        assert patterns.parse(str(pattern)) == pattern
        again = patterns.parse(patterns.name(pattern))
        assert patterns.canonical(again) == patterns.canonical(pattern)


@pytest.mark.parametrize(
    "pattern, message",
    [
        ("cube", "no pattern 'cube'"),
        ("k99999999", "2 to 8"),
        ("c2", "at least 3"),
        ("0-1+2-3", "connected"),
        ("1-2-3", "from 0"),
        ("0-1-1", "loops"),
        (tg.Graph([[0], [1]], 3), "connected"),
        (nx.path_graph(3), "tinygnn Graph"),
        ("star7", "2\\^53"),
        ("0-1-2-3-4-0-2-4-1-3", "too many"),
    ],
)
def test_refusals(pattern, message):
    dense = tg.Graph(np.indices((300, 300)).reshape(2, -1))
    with pytest.raises((ValueError, TypeError), match=message):
        features.homomorphism_counts(dense, pattern)
