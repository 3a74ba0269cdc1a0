import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import graphs, seeds

import tinygnn as tg
from tinygnn import datasets, models, nn, sampling, train, transforms
from tinygnn.sampling.neighbours import choose
from tinygnn.splits import Split
from tinygnn.train import sampled

SAMPLERS = {
    "neighbours": lambda graph: sampling.NeighbourSampler(graph, [3, 3], 16),
    "clusters": lambda graph: sampling.ClusterSampler(graph, min(6, graph.num_nodes), 2),
    "walks": lambda graph: sampling.RandomWalkSampler(graph, 16, 3),
}
MODELS = [
    ("gcn", {}),
    ("gcn", {"num_layers": 3, "skip": "sum", "jk": "max"}),
    ("sage", {}),
    ("sage", {"skip": "cat", "jk": "cat"}),
    ("sage-max", {"num_layers": 1}),
    ("gat", {"heads": 2}),
    ("gin", {}),
    ("gine", {"edge_dim": 2}),
]


def messy(sparse=False):
    """Directed and weighted, with loops, repeats and isolated nodes."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((60, 5), np.float32)
    return tg.Graph(
        rng.integers(55, size=(2, 150)),
        60,
        csr_array(x) if sparse else x,
        rng.integers(3, size=60),
        rng.random(150),
        rng.random((150, 2), np.float32),
    )


def star(leaves):
    return tg.Graph.from_networkx(nx.star_graph(leaves))


@pytest.mark.parametrize("kind", SAMPLERS)
@given(graph=graphs(1, 12), seed=seeds)
def test_a_sample_is_a_true_part_of_the_graph(kind, graph, seed):
    rng, n = np.random.default_rng(seed), graph.num_nodes
    graph = graph.replace(x=rng.random((n, 2)), edge_attr=np.arange(graph.num_edges))
    sampler, nodes = SAMPLERS[kind](graph), rng.permutation(n)[: 1 + n // 2]
    batches = sampler.batches(nodes, rng=rng)
    assert sorted(np.concatenate(batches)) == sorted(nodes)
    sample = sampler.sample(batches[0], rng=rng)
    part = sample.graph
    assert np.array_equal(sample.seeds, batches[0])
    assert len(set(sample.nodes)) == part.num_nodes and len(set(sample.edges)) == part.num_edges
    assert np.array_equal(sample.nodes[part.edge_index], graph.edge_index[:, part.edge_attr])
    assert np.array_equal(part.x, graph.x[sample.nodes])
    if kind != "neighbours":
        assert part.num_edges == np.isin(graph.edge_index, sample.nodes).all(axis=0).sum()


@given(graphs(1, 12), st.lists(st.sampled_from([-1, 1, 2]), min_size=1, max_size=3), seeds)
def test_each_hop_keeps_its_fan_out(graph, fanouts, seed):
    sample = sampling.NeighbourSampler(graph, fanouts).sample([0], rng=seed)
    hop = np.searchsorted([n for n, _ in sample.hops], range(len(sample.nodes)), "right")
    allowed = np.array([999 if k < 0 else k for k in fanouts] + [0])[hop]
    assert np.array_equal(
        sample.graph.in_degree, np.minimum(graph.in_degree[sample.nodes], allowed)
    )


def test_every_set_of_neighbours_is_equally_likely():
    chosen = choose(np.full(20_000, 5), 3, np.random.default_rng(0))
    counts = Counter(map(frozenset, chosen.T.tolist()))
    assert len(counts) == 10 and all(len(s) == 3 and 1850 < c < 2150 for s, c in counts.items())


def test_samples_are_redrawn_but_follow_the_seed():
    sampler = sampling.NeighbourSampler(star(1000), [5])
    assert set(sampler.sample(0).nodes) != set(sampler.sample(0).nodes)
    assert np.array_equal(sampler.sample(0, rng=1).nodes, sampler.sample(0, rng=1).nodes)


@pytest.mark.parametrize("layer", [nn.GCNConv(1, 1, rng=0), nn.GINConv(lambda h: h)])
def test_one_sampled_layer_is_unbiased(layer):
    """Uncorrected, GCN would take every leaf for degree 1, and GIN would sum 2 edges of 17."""
    graph = datasets.karate().graph
    graph = graph.replace(x=1 + np.random.default_rng(0).random((34, 1), np.float32))
    copies = tg.batch([graph] * 2000)
    part = sampling.NeighbourSampler(copies, [2]).sample(copies.ptr[1:] - 1).graph
    estimate = layer(part.x, part).data[:2000].mean()
    assert estimate == pytest.approx(layer(graph.x, graph).data[33, 0], rel=0.02)


@pytest.mark.parametrize(
    "options", [{}, {"improved": True}, {"add_self_loops": False}, {"normalize": "mean"}]
)
def test_gcn_is_exact_on_a_sample_with_all_neighbours(options):
    graph, layer = messy(), nn.GCNConv(5, 4, **options)
    part = sampling.NeighbourSampler(graph, [-1]).sample(np.arange(9)).graph
    np.testing.assert_allclose(
        layer(part.x, part).data[:9], layer(graph.x, graph).data[:9], 0, 1e-5
    )


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("layer, options", MODELS)
def test_all_neighbours_give_the_full_batch_gradient(layer, options, sparse):
    graph, model = messy(sparse), models.GNN(layer, 5, 4, 3, **options)
    split = Split(np.array([58, 3, 7, 20]), np.array([1]), np.array([2]))
    sampler, gradients = sampling.NeighbourSampler(graph, [-1] * len(model.layers)), []
    for task in train.NodeTask(graph, split), train.SampledTask(sampler, split):
        model.zero_grad()
        task.loss(model, split.train).backward()
        trained = [p for p in model.parameters() if p.requires_grad]
        gradients.append(np.concatenate([p.grad.ravel() for p in trained]))
    np.testing.assert_allclose(*gradients, atol=1e-5)


@pytest.mark.parametrize("layer, options", MODELS)
def test_layer_wise_inference_is_exact(layer, options, monkeypatch):
    monkeypatch.setattr(sampled, "EDGES_AT_ONCE", 30)
    graph, model = messy(), models.GNN(layer, 5, 4, 3, norm="batch_norm", dropout=0.5, **options)
    model(graph.x, graph)  # gives the batch norms some statistics
    expected = model.eval()(graph.x, graph).data
    np.testing.assert_allclose(train.infer(model.train(), graph), expected, atol=1e-5)
    np.testing.assert_allclose(
        train.infer(model, graph, [9, 59, 9]), expected[[9, 59, 9]], atol=1e-5
    )


def test_nodes_that_only_send_do_not_reach_the_batch_norm_inside_gin():
    graph = star(6).replace(x=np.ones((7, 1), np.float32), y=np.zeros(7, int))
    model = models.GNN("gin", 1, 4, 2, num_layers=1, norm="batch_norm")
    task = train.SampledTask(sampling.NeighbourSampler(graph, [-1]), Split([1, 2], [3], [4]))
    task.loss(model, np.array([1, 2]))
    (norm,) = (part for part in model.modules() if isinstance(part, nn.BatchNorm1d))
    np.testing.assert_allclose(norm.running_var, 0.9)  # the two leaves are alike; the hub is not


@pytest.mark.parametrize("aggr", ["mean", "max", "sum", "lstm"])
def test_sage_on_a_block_gives_the_first_rows(aggr):
    part = sampling.NeighbourSampler(messy(), [-1]).sample([58, 3, 7]).graph
    layer = nn.SAGEConv(5, 2, aggr, normalize=True, project=True)
    expected = layer(part.x, part).data[:3]
    np.testing.assert_allclose(layer((part.x, part.x[:3]), part.block(3)).data, expected, atol=1e-5)


def test_a_sample_remembers_the_whole_until_its_edges_change():
    graph, layer = messy(), nn.GCNConv(5, 4)
    part = sampling.NeighbourSampler(graph, [-1]).sample(np.arange(9)).graph
    for same in part.replace(y=None), pickle.loads(pickle.dumps(part)):
        assert np.array_equal(layer(same.x, same).data, layer(part.x, part).data)
    assert part.whole is graph and transforms.add_virtual_edges(part).whole is None
    assert part.replace(edge_weight=np.ones(part.num_edges)).whole is None


def test_a_block_keeps_its_count_and_lends_it_to_no_other_graph():
    graph, x = tg.Graph([[1, 2], [0, 0]]), np.ones((3, 1))
    block = graph.block(1)
    for same in block.replace(y=0), block, pickle.loads(pickle.dumps(block)):
        assert nn.propagate(same, x).shape == (1, 1)
    assert nn.propagate(graph, x).shape == (3, 1)


class OwnNet(nn.Module):
    def __init__(self, aggr):
        self.first, self.second = nn.SAGEConv(16, 16, aggr), nn.SAGEConv(16, 3)

    def forward(self, x, graph):
        return self.second(nn.functional.relu(self.first(x, graph)), graph)


@pytest.mark.parametrize("kind", SAMPLERS)
@pytest.mark.parametrize("layer", ["gcn", "sage", "max", "lstm"])
def test_sampled_training_learns(kind, layer):
    graph = datasets.block_model([60] * 3, 0.15, noise=1.5, rng=0).graph
    split = Split(*np.random.default_rng(0).permutation(180).reshape(3, 60))
    model = models.GNN(layer, 16, 16, 3) if layer in ("gcn", "sage") else OwnNet(layer)
    task = train.SampledTask(SAMPLERS[kind](graph), split)
    train.fit(model, task, epochs=8, progress=False)
    score = train.evaluate(model, task).score
    assert score > 0.85 and score == train.evaluate(model, train.NodeTask(graph, split)).score


def test_a_max_on_a_sample_is_not_scaled_up():
    part = sampling.NeighbourSampler(star(6), [2]).sample(0).graph
    assert nn.propagate(part, np.ones(3), reduce="max").data[0] == 1


def test_fan_outs_must_match_the_layers():
    task = train.SampledTask(sampling.NeighbourSampler(messy(), [2]), Split([0], [1], [2]))
    with pytest.raises(ValueError, match="2 layers.*fan-outs, not 1"):
        train.fit(models.GNN("sage", 5, 4, 3), task, progress=False)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda g: sampling.NeighbourSampler(g, []), "fan-out"),
        (lambda g: sampling.NeighbourSampler(g, [5, 0]), "fan-out"),
        (lambda g: sampling.NeighbourSampler(g, 5), "for each layer"),
        (lambda g: sampling.NeighbourSampler(g, [5], 0), "size of at least 1"),
        (lambda g: sampling.NeighbourSampler(g, [5]).sample([-1]), "no node -1"),
        (lambda g: sampling.ClusterSampler(g, 9), "1 to 4 clusters"),
        (lambda g: sampling.random_walks(g, [0], -1), "0 or more"),
        (lambda g: sampling.random_walks(g, [0], 10**9), "1 GB"),
    ],
)
def test_wrong_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(star(3))


def test_a_graph_is_not_a_sampler():
    with pytest.raises(TypeError, match="expected a sampler"):
        train.SampledTask(messy(), Split([0], [1], [2]))


ODD = {
    "one node": tg.Graph([], 1),
    "no edges": tg.Graph([], 3),
    "loops and repeats": tg.Graph([[0, 1, 1], [0, 1, 1]], 2),
    "directed": tg.Graph([[0, 0, 1], [1, 1, 2]], 3, edge_weight=[0, 1, 2]),
    "an empty graph in a batch": tg.Graph([[0, 1], [1, 0]], 3, ptr=[0, 2, 2, 3]),
}


@pytest.mark.parametrize("kind", SAMPLERS)
@pytest.mark.parametrize("name", ODD)
def test_a_sample_of_all_nodes_of_an_odd_graph_is_that_graph(kind, name):
    n = ODD[name].num_nodes
    graph, layer = ODD[name].replace(x=np.eye(n, 3)), nn.GCNConv(3, 2)
    part = SAMPLERS[kind](graph).sample(np.arange(n)).graph
    np.testing.assert_allclose(layer(part.x, part).data, layer(graph.x, graph).data, atol=1e-6)


@given(graphs(1), seeds)
def test_a_walk_follows_edges_or_stays(graph, seed):
    edges = set(map(tuple, graph.edge_index.T.tolist()))
    for walk in sampling.random_walks(graph, [0, 0, graph.num_nodes - 1], 5, rng=seed).tolist():
        for u, v in zip(walk, walk[1:]):
            assert (u, v) in edges if graph.out_degree[u] else u == v


def test_walks_by_hand():
    assert sampling.random_walks(tg.Graph([], 1), 0, 3).tolist() == [[0, 0, 0, 0]]
    visits = np.bincount(sampling.random_walks(star(4), [0] * 4000, 1)[:, 1])
    assert visits[0] == 0 and (abs(visits[1:] - 1000) < 100).all()


@given(graphs(1, 20), st.data())
def test_no_cluster_is_much_larger_than_the_mean(graph, data):
    count = data.draw(st.integers(1, graph.num_nodes))
    sizes = np.bincount(sampling.partition(graph, count))
    assert len(sizes) <= count and sizes.max() <= np.ceil(1.1 * graph.num_nodes / count)


def test_clusters_follow_communities():
    caves = tg.Graph.from_networkx(nx.connected_caveman_graph(12, 10))
    caves = transforms.subgraph(caves, np.random.default_rng(0).permutation(120))
    u, v = sampling.partition(caves, 6)[caves.edge_index]
    assert (u == v).mean() > 0.9  # a random cut keeps a sixth
