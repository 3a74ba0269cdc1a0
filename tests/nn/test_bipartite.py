"""Two kinds of node, and edge features that have a gradient."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import AWKWARD, seeds

import tinygnn as tg
from tinygnn import features, interop, models, nn, sampling

LAYERS = {
    "sage": lambda lib: lib.SAGEConv((3, 6), 4),
    "sage-max": lambda lib: lib.SAGEConv((3, 6), 4, "max", normalize=True),
    "sage-pool": lambda lib: lib.SAGEConv((3, 6), 4, "sum", project=True),
    "gat": lambda lib: lib.GATConv((3, 6), 4, heads=2),
    "gat-no-loops": lambda lib: lib.GATConv((3, 6), 4, 2, False, add_self_loops=False),
    "gat-residual": lambda lib: lib.GATConv((3, 6), 4, heads=2, residual=True),
    "gat-edges": lambda lib: lib.GATConv((3, 6), 4, heads=2, edge_dim=2),
    "gat-shared": lambda lib: lib.GATConv(3, 4, heads=2),
    "gin": lambda lib: lib.GINConv(lib.MLP([3, 5, 2], norm=None), 0.3, train_eps=True),
    "gine": lambda lib: lib.GINEConv(lib.MLP([3, 5, 2], norm=None), 0.3, edge_dim=2),
}


def bipartite(senders, receivers, edges, rng):
    index = np.stack([rng.integers(senders, size=edges), rng.integers(receivers, size=edges)])
    return tg.Graph(index, (senders, receivers))


@pytest.mark.parametrize("name", LAYERS)
@given(st.integers(1, 6), st.integers(1, 6), st.integers(1, 14), seeds)
def test_outputs_and_gradients_equal_pygs(name, senders, receivers, edges, seed):
    senders = max(senders, receivers * (name == "gat-edges"))  # or PyG fails to fill its loops
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    rng, ours, theirs = np.random.default_rng(seed), LAYERS[name](nn), LAYERS[name](pyg).double()
    for parameter in ours.double().parameters():
        parameter.copy_(rng.normal(size=parameter.shape))
    theirs.load_state_dict({k: torch.tensor(v) for k, v in interop.pyg_state(ours).items()})
    graph, width = bipartite(senders, receivers, edges, rng), 3 if "gin" in name else 6
    shapes = [(senders, 3), (receivers, 3 if name == "gat-shared" else width)]
    shapes += [(edges, 2)] * (name in ("gat-edges", "gine"))
    arrays = [rng.normal(size=shape) for shape in shapes]
    mine = [tg.Tensor(array, requires_grad=True) for array in arrays]
    other = [torch.tensor(array, requires_grad=True) for array in arrays]

    out = ours(tuple(mine[:2]), graph.replace(edge_attr=mine[2]) if mine[2:] else graph)
    expected = theirs(tuple(other[:2]), torch.tensor(graph.edge_index.copy()), *other[2:])
    np.testing.assert_allclose(out.data, expected.detach(), atol=1e-9)
    out.backward(gradient := rng.normal(size=out.shape))
    expected.backward(torch.tensor(gradient))
    for a, b in zip(mine, other):
        np.testing.assert_allclose(a.grad, b.grad, atol=1e-8)


def test_a_layer_of_ones_own_gets_each_side():
    class Contrast(nn.MessagePassing):
        def message(self, x, graph):
            return nn.source(graph, x) - nn.target(graph, x)

        def update(self, aggregated, x):
            return aggregated + 100 * x

    graph = tg.Graph([[0, 1, 2], [0, 0, 1]], x=([[10], [20], [30]], [[1], [2]]))
    assert graph.size == (3, 2) and Contrast()(graph.x, graph).tolist() == [[128], [228]]


def test_batches_number_each_side_on():
    rng = np.random.default_rng(0)
    parts = [
        bipartite(s, r, 5, rng).replace(x=(rng.random((s, 3)), rng.random((r, 6))), y=s)
        for s, r in [(2, 3), (4, 2), (1, 5)]
    ]
    both, layer = pickle.loads(pickle.dumps(tg.batch(parts))), nn.SAGEConv((3, 6), 4)
    alone = np.vstack([layer(part.x, part).data for part in parts])
    np.testing.assert_allclose(layer(both.x, both).data, alone)
    assert nn.readout(alone, both).shape == (3, 4)
    for back, part in zip(tg.unbatch(both), parts, strict=True):
        assert (back.size, back.y) == (part.size, part.y)
        assert np.array_equal(back.edge_index, part.edge_index)
        assert all(map(np.array_equal, back.x, part.x))


def test_a_matrix_and_back():
    matrix = np.array([[0, 2, 0], [1, 0, 3]])
    assert (tg.Graph.from_scipy(matrix, bipartite=True).to_scipy() == matrix).all()


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda g: tg.Graph([[0], [2]], (3, 2)), "receiver 2"),
        (lambda g: g.replace(x=np.ones((3, 1))), "as a pair"),
        (lambda g: nn.SAGEConv(1, 1)(np.ones((3, 1)), g), "as a pair"),
        (lambda g: nn.SAGEConv(1, 1)((np.ones((3, 1)),) * 2, g), "2 receivers"),
        (lambda g: nn.GCNConv(1, 1)(np.ones((3, 1)), g), "use SAGEConv"),
        (features.pagerank, "bipartite"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(tg.Graph([[0, 2], [1, 1]], (3, 2)))


@pytest.mark.parametrize("name", ["gcn", "gcn-mean", "sage", "sage-max", "gat", "gin", "gine"])
def test_a_block_gives_the_seeds_rows_of_the_whole_graph(name):
    rng, n, e = np.random.default_rng(0), AWKWARD.num_nodes, AWKWARD.num_edges
    graph = AWKWARD.replace(
        x=rng.normal(size=(n, 3)), edge_weight=rng.random(e), edge_attr=rng.normal(size=(e, 2))
    )
    layer = models.layer_spec(name)(3, 4, models.LayerOptions(False, 4, edge_dim=2))
    part = sampling.NeighbourSampler(graph, [-1]).sample([2, 0]).graph
    out = layer((part.x, part.x[:2]), part.block(2))
    np.testing.assert_allclose(out.data, layer(graph.x, graph).data[[2, 0]], atol=1e-6)


@pytest.mark.parametrize("name", ["gat", "gine"])
def test_an_encoder_of_edge_features_gets_its_gradient(name):
    rng, model = np.random.default_rng(0), models.GNN(name, 3, 4, edge_dim=2).double()
    x, attr = rng.normal(size=(AWKWARD.num_nodes, 3)), rng.normal(size=(AWKWARD.num_edges, 2))

    def output(attr):
        both = tg.batch([AWKWARD.replace(edge_attr=attr)] * 2)
        return model(np.vstack([x, x]), both)

    assert tg.gradcheck(output, attr)
