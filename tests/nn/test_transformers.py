"""Attention within graphs, against message passing, NetworkX and PyG."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinygnn as tg
from tinygnn import experiment, models, nn, transforms
from tinygnn.randomness import seeded

SIZES = st.lists(st.integers(0, 6), min_size=1, max_size=5).filter(any)
QUICK = settings(max_examples=25, deadline=None, derandomize=True)


def random_graphs(sizes, seed=0):
    """Directed, with loops, repeated edges and parts that are not connected."""
    rng = np.random.default_rng(seed)
    return [
        tg.Graph(
            rng.integers(max(n, 1), size=(2, n)),
            n,
            x=rng.normal(size=(n, 4)),
            edge_attr=rng.normal(size=(n, 3)),
        )
        for n in sizes
    ]


@QUICK
@given(SIZES, st.integers(0, 4), st.integers(0, 99))
def test_distances_equal_networkx(sizes, most, seed):
    graph = tg.batch(random_graphs(sizes, seed))
    theirs = nx.DiGraph(graph.edge_index.T.tolist())
    theirs.add_nodes_from(range(graph.num_nodes))
    lengths = dict(nx.all_pairs_shortest_path_length(theirs, most))
    pairs = transforms.complete_graph(graph).edge_index.T.tolist()
    assert len(pairs) == len(set(map(tuple, pairs))) == sum(n * n for n in sizes)
    expected = [lengths[u].get(v, most + 1) for u, v in pairs]
    assert transforms.pair_distances(graph, most).tolist() == expected


def test_an_edge_that_is_switched_off_is_on_no_path():
    path = tg.Graph([[0, 1], [1, 2]])
    assert transforms.pair_distances(path, 5)[6] == 2
    assert transforms.pair_distances(path.replace(edge_mask=np.array([1.0, 0.0])), 5)[6] == 6


@QUICK
@given(SIZES, st.sampled_from([1.0, 100.0]))
def test_attention_is_message_passing_on_the_complete_graph(sizes, scale):
    graph = tg.batch(random_graphs(sizes))
    layer, x = nn.SelfAttention(4, 2, max_distance=2, rng=0).double(), graph.x * scale
    complete = transforms.complete_graph(graph)
    qkv = (x @ layer.in_proj_weight.T + layer.in_proj_bias).reshape(-1, 3, 2, 2)
    score = nn.edge_dot(complete, qkv[:, 1], qkv[:, 0]) / 2**0.5
    score = score + layer.distance_bias(transforms.pair_distances(graph, 2))
    h = nn.propagate(complete, qkv[:, 2], nn.edge_softmax(complete, score))
    expected = layer.out_proj(h.reshape(-1, 4))
    np.testing.assert_allclose(layer(x, graph).data, expected.data, atol=1e-9)


@QUICK
@given(SIZES, st.sampled_from(["batch_norm", "layer_norm", None]))
def test_a_graphs_output_does_not_depend_on_its_batch(sizes, norm):
    graphs = random_graphs(sizes)
    model = models.GPS("gine", 4, 8, 2, num_layers=2, edge_dim=3, norm=norm, max_distance=2, rng=0)
    model, together = model.double().eval(), tg.batch(graphs)
    alone = np.vstack([model(graph.x, graph).data for graph in graphs])
    np.testing.assert_allclose(model(together.x, together).data, alone, atol=1e-10)


def test_memory_follows_the_graphs_own_sizes():
    import tracemalloc

    graph = tg.batch([tg.Graph([], 300)] + [tg.Graph([], 2)] * 500)
    layer, x = nn.SelfAttention(4, max_distance=2), np.ones((graph.num_nodes, 4), np.float32)
    tracemalloc.start()
    layer(x, graph).sum().backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 501 * 300**2 * 4 / 20  # a twentieth of one padded array of scores


def test_too_many_pairs_and_bipartite_graphs_are_refused():
    with pytest.raises(ValueError, match="limit"):
        nn.SelfAttention(1)(np.ones((10_000, 1)), tg.Graph([], 10_000))
    with pytest.raises(ValueError, match="bipartite"):
        nn.SelfAttention(1)(np.ones((2, 1)), tg.Graph([], (2, 2)))


@pytest.mark.parametrize("norm", ["batch_norm", "layer_norm", None])
@pytest.mark.parametrize("is_local", [True, False])
def test_gps_equals_pyg_in_values_and_gradients(norm, is_local):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    graph = tg.batch(random_graphs([3, 5, 1, 5]))
    torch.manual_seed(0)
    conv = pyg.GINEConv(torch.nn.Linear(4, 4), edge_dim=3) if is_local else None
    theirs = pyg.GPSConv(4, conv, heads=2, norm=norm).double()
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    conv = nn.GINEConv(nn.Linear(4, 4), edge_dim=3) if is_local else None
    ours = nn.GPSConv(4, conv, heads=2, norm=norm).double()
    ours.load_state_dict({k.replace(".module", ""): v for k, v in theirs.state_dict().items()})

    index, batch, edge_attr = map(torch.tensor, (graph.edge_index, graph.batch, graph.edge_attr))
    expected = theirs(torch.tensor(graph.x), index, batch, edge_attr=edge_attr)
    found = ours(graph.x, graph)
    np.testing.assert_allclose(found.data, expected.detach(), atol=1e-9)
    expected.backward(torch.tensor(graph.x))
    found.backward(graph.x)
    mine = dict(ours.named_parameters())
    for name, parameter in theirs.named_parameters():
        if parameter.grad is not None:
            gradient = mine[name.replace(".module", "")].grad
            np.testing.assert_allclose(gradient, parameter.grad, atol=1e-8, err_msg=name)


def test_eigenvectors_flip_in_training_only_and_for_each_graph():
    path = tg.Graph.from_networkx(nx.lollipop_graph(3, 3)).replace(x=np.ones((6, 2), np.float32))
    dataset = tg.datasets.GraphDataset("paths", [path.replace(y=i % 2) for i in range(40)])
    problem = experiment.Problem.from_dataset(dataset)
    chosen = experiment.default_settings(
        problem, "gps", features="onehot-degree,laplacian:2,degree"
    )
    with seeded(0):
        setup = experiment.TASKS["graph"].set_up(problem, chosen, 0, 0)
        trained, scored = (next(iter(setup.task.batches(stage))) for stage in ("train", "val"))
    plain, flipped = (batch.x.reshape(-1, 6, 9) for batch in (scored, trained))
    assert (plain == plain[0]).all()
    assert np.flatnonzero((flipped != plain[0]).any(axis=(0, 1))).tolist() == [6, 7]
    fitted = setup.preparation.featurizer
    raw, own = (x[..., 6:8] * fitted["std"][1] + fitted["mean"][1] for x in (flipped, plain[0]))
    signs = np.sign((raw * own).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(raw, signs * own, atol=1e-5)
    assert len(np.unique(signs, axis=0)) == 4
