"""The words and the layers: cases worked by hand, and properties that hold on every graph."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import AWKWARD, graphs, relabelled, seeds

import tinygnn as tg
from tinygnn import nn
from tinygnn.nn.gcn import gcn_norm
from tinygnn.sampling import NeighbourSampler

LAYERS = {
    "gcn": lambda: nn.GCNConv(3, 2),
    "gcn-wide": lambda: nn.GCNConv(3, 5),
    "gcn-mean": lambda: nn.GCNConv(3, 2, normalize="mean"),
    "sage": lambda: nn.SAGEConv(3, 2, normalize=True),
    "sage-max": lambda: nn.SAGEConv(3, 4, "max"),
    "sage-pool": lambda: nn.SAGEConv(3, 4, "max", project=True),
    "sage-lstm": lambda: nn.SAGEConv(3, 4, "lstm"),
    "gat": lambda: nn.GATConv(3, 2, heads=2),
    "gat-bare": lambda: nn.GATConv(3, 2, heads=3, concat=False, add_self_loops=False),
    "gin": lambda: nn.GINConv(nn.MLP([3, 4, 2], norm=None), eps=0.3, train_eps=True),
}
ORDERLESS = [name for name in LAYERS if name != "sage-lstm"]


def close(ours, expected):
    expected = expected.numpy() if isinstance(expected, tg.Tensor) else expected
    np.testing.assert_allclose(ours.numpy(), expected, rtol=1e-6, atol=1e-9)


def features(graph, seed=0):
    return np.random.default_rng(seed).normal(size=(graph.num_nodes, 3))


def unit_gcn(**options):
    layer = nn.GCNConv(1, 1, **options)
    layer.weight.data[:] = 1
    return layer


def test_messages_follow_the_arrow():
    close(nn.propagate(tg.Graph([[0], [1]]), [5, 7]), [0, 5])


def test_a_repeated_edge_counts_twice_by_every_path():
    graph, x = tg.Graph([[0, 0], [1, 1]]), [3, 0]
    close(nn.propagate(graph, x), [0, 6])
    close(nn.propagate(graph, x, [1, 1]), [0, 6])
    close(nn.aggregate(graph, nn.source(graph, x)), [0, 6])
    close(nn.MessagePassing()(x, graph), [0, 6])


def test_negative_messages_and_empty_nodes():
    graph, messages = tg.Graph([[1, 2, 3], [0, 0, 2]]), tg.Tensor([-5, -1, 4], requires_grad=True)
    close(nn.aggregate(graph, messages, "mean"), [-3, 0, 4, 0])
    largest = nn.aggregate(graph, messages, "max")
    largest.sum().backward()
    close(largest, [-1, 0, 4, 0])
    assert messages.grad.tolist() == [0, 1, 1]


def test_softmax_of_extreme_scores():
    close(nn.edge_softmax(tg.Graph([[1, 2, 0], [0, 0, 1]]), [1000, 1000, -1000]), [0.5, 0.5, 1])


def test_gcn_by_hand():
    close(unit_gcn()([[1], [3], [7]], tg.Graph.from_edges([(0, 1)], 3))[:, 0], [2, 2, 7])
    directed, x = tg.Graph([[0, 1], [2, 2]]), [[1], [2], [3]]
    close(unit_gcn()(x, directed)[:, 0], [1, 2, 2.732051])
    close(unit_gcn(normalize="mean")(x, directed)[:, 0], [1, 2, 2])
    close(unit_gcn(improved=True)(x, directed)[:, 0], [1, 2, 3 / 8**0.5 + 3 / 2])
    looped, a = gcn_norm(tg.Graph.from_edges([(0, 1), (1, 2)]))
    edge = 6**-0.5
    expected = [[1 / 2, edge, 0], [edge, 1 / 3, edge], [0, edge, 1 / 2]]
    close(tg.Tensor(looped.replace(edge_weight=a.numpy()).to_scipy()), expected)


def test_gcn_names_the_node_with_a_negative_degree():
    with pytest.raises(ValueError, match="node 0"):
        unit_gcn()([[1], [1]], tg.Graph.from_edges([(0, 1)], edge_weight=[-3]))


@given(graphs(), seeds, st.sampled_from(["sum", "mean", "max"]))
def test_propagate_is_aggregate_of_weighted_sources(graph, seed, reduce):
    rng = np.random.default_rng(seed)
    x, weight = rng.normal(size=(graph.num_nodes, 2, 3)), rng.normal(size=(graph.num_edges, 2))
    messages = weight[:, :, None] * nn.source(graph, x)
    close(nn.propagate(graph, x, weight, reduce), nn.aggregate(graph, messages, reduce))


@given(st.lists(graphs(), min_size=1, max_size=4), st.sampled_from(["sum", "mean", "max"]))
def test_readout_reduces_each_graph(parts, reduce):
    both = tg.batch(g.replace(x=features(g, i)) for i, g in enumerate(parts))
    rows = [getattr(g.x, reduce)(0) if g.num_nodes else np.zeros(3) for g in tg.unbatch(both)]
    close(nn.readout(both.x, both, reduce), rows)


@pytest.mark.parametrize("name", ORDERLESS)
@given(graphs(), seeds)
def test_relabelling_only_moves_the_rows(name, graph, seed):
    layer, graph = LAYERS[name](), graph.replace(x=features(graph, seed))
    other, new = relabelled(graph, np.random.default_rng(seed))
    close(layer(other.x, other)[new], layer(graph.x, graph))


@pytest.mark.parametrize("name", LAYERS)
@given(graphs(), graphs())
def test_graphs_of_a_batch_do_not_meet(name, g, h):
    layer, x, z = LAYERS[name](), features(g, 0), features(h, 1)
    apart = np.vstack([layer(x, g).numpy(), layer(z, h).numpy()])
    close(layer(np.vstack([x, z]), tg.batch([g, h])), apart)


@pytest.mark.parametrize("name", LAYERS)
def test_gradient_sparse_input_and_dtype(name):
    layer, x = LAYERS[name](), features(AWKWARD)
    assert tg.gradcheck(lambda x: layer(x, AWKWARD), x)
    close(layer(csr_array(x), AWKWARD), layer(x, AWKWARD))
    for dtype in (np.float32, np.float64):
        assert layer(x.astype(dtype), AWKWARD).dtype == dtype


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("num_nodes", [0, 1, 3])
def test_graphs_without_edges_train(name, num_nodes):
    layer, graph = LAYERS[name](), tg.Graph([], num_nodes)
    layer(features(graph), graph).sum().backward()
    grads = [p.grad for p in layer.parameters() if p.grad is not None]
    assert grads and all(np.isfinite(grad).all() for grad in grads)


@pytest.mark.parametrize("name", ORDERLESS)
def test_a_closed_gate_is_a_missing_edge_and_gates_have_gradients(name):
    layer, x, rng = LAYERS[name](), features(AWKWARD), np.random.default_rng(1)
    on = rng.random(AWKWARD.num_edges) < 0.6
    close(layer(x, AWKWARD.replace(edge_gate=on)), layer(x, AWKWARD.select_edges(on)))
    gate = rng.uniform(0.2, 1, AWKWARD.num_edges)
    assert tg.gradcheck(lambda gate: layer(x, AWKWARD.replace(edge_gate=gate)), gate)


@pytest.mark.parametrize("name", LAYERS)
def test_wrong_arguments_are_explained(name):
    layer = LAYERS[name]()
    with pytest.raises(TypeError, match="Graph"):
        layer(features(AWKWARD), AWKWARD.to_scipy())
    with pytest.raises(ValueError, match="7 nodes"):
        layer(np.ones((6, 3)), AWKWARD)
    with pytest.raises(ValueError, match="3 features"):
        layer(np.ones((7, 4)), AWKWARD)


def test_an_edge_that_is_off_cannot_drown_the_attention_of_the_others():
    graph = tg.Graph([[1, 2, 3], [0, 0, 0]], edge_gate=np.array([1, 1, 0], "f4"))
    for loud in 5, 95, 500:
        attention = nn.edge_softmax(graph, np.array([0, 0, loud], "f4")).data
        assert np.isfinite(attention).all() and np.allclose(attention[:2], 0.5)


def test_gcn_on_a_sample_refuses_weights_that_the_whole_graph_lacks():
    sample = NeighbourSampler(tg.Graph.from_edges([(0, 1)]), [-1]).sample([0, 1]).graph
    with pytest.raises(ValueError, match="before sampling"):
        nn.GCNConv(1, 1)(np.ones((2, 1)), sample, np.full(2, 9.0))
